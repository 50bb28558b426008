import json
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pytest

from annotate_helpers import rule_model, run_annotate, write_jsonl
from clozetag.document import Document, Mention
from clozetag.errors import UsageError
from clozetag.labels.examples import Example, Label, load_examples
from clozetag.train.review import selection
from clozetag.train.review.run import review
from clozetag.train.review.selection import TaggedSentence, select_sentences


def sentence(word, tail, score=0.6, type_="deed"):
    return TaggedSentence(f"{word} {tail}", [Mention(type_, word, 0, len(word), score)], [])


def many(word, count, **more):
    return [sentence(word, "x" * (n + 1), **more) for n in range(count)]


def first_words(sentences):
    return [one.text.split()[0] for one in sentences]


def test_uncertainty_frequency_variety_and_rarity_each_count():
    assert first_words(select_sentences([sentence("sure", "a", 0.99), sentence("unsure", "a")], 1)) == [
        "unsure"
    ]
    assert first_words(select_sentences([*many("once", 1), *many("often", 9)], 1)) == ["often"]
    assert (
        len(set(first_words(select_sentences([*many("one", 9), *many("two", 7), *many("three", 5)], 3)))) == 3
    )
    common = [one for word in "abcdefghij" for one in many(word, 20)]
    assert "rare" in first_words(select_sentences([*common, sentence("rare", "a", type_="other")], 5))
    taught = [Example(f"known {'y' * n}", (Label("deed", 0, 5),)) for n in range(9)]
    assert first_words(
        select_sentences([sentence("a", "b"), sentence("c", "d", type_="other")], 1, taught)
    ) == ["c"]


def test_repeats_labelled_sentences_and_overlong_ones_are_left_out():
    pool = [sentence("fell", "by 3%."), sentence("Fell", "by 41%"), sentence("rose", "again.")]
    pool += [sentence("ran", "on " * 200), TaggedSentence("No tag.", [], [])]
    chosen = select_sentences(pool, 9, [Example("It was so. Rose  again.", ())])
    assert [word.lower() for word in first_words(chosen)] == ["fell"]


def test_examples_are_split_into_sentences_in_the_models_language(tmp_path):
    model = rule_model(tmp_path)
    manifest = json.loads((model / "clozetag.json").read_text())
    (model / "clozetag.json").write_text(json.dumps(manifest | {"language": "de"}))
    known = "Am 3. Mai kam Bo."  # English rules would end a sentence at the day.
    with mock.patch("annotate_helpers.tag_by_rule", lambda _, text: whole(text)):
        run_annotate(
            write_jsonl(tmp_path / "c.jsonl", {"a": known, "b": "Cy ging."}), tmp_path / "out", model
        )
    (tmp_path / "e.jsonl").write_text(json.dumps({"text": f"Es regnete. {known}", "entities": []}))
    assert review(str(tmp_path / "out"), str(tmp_path / "r"), 9, [str(tmp_path / "e.jsonl")]).sentences == 1


def whole(text):
    return Document(text, [(0, len(text))], [], [Mention("name", text[:2], 0, 2, 0.5)])


@pytest.fixture
def out(tmp_path):
    texts = {"a": "no tag here. 🎉 Zoë <b>waved\u2028twice.", "b": "Bo jumped. Cy hopped."}
    run_annotate(write_jsonl(tmp_path / "corpus.jsonl", texts), tmp_path / "out", rule_model(tmp_path))
    return str(tmp_path / "out")


def test_the_files_hold_the_same_tags_in_each_formats_offsets(out, tmp_path):
    known = write_jsonl(tmp_path / "known.jsonl", [{"text": "Bo jumped.", "events": []}])
    result = review(out, str(tmp_path / "round"), 10, [str(known)])
    assert (result.sentences, result.by_type["entities"]) == (2, {"name": 2, "unicorn": 0})

    examples = {one.text: one for one in load_examples(result.files["examples"])}
    text = "🎉 Zoë <b>waved\u2028twice."
    assert examples.keys() == {text, "Cy hopped."}
    assert examples[text] == Example(text, (Label("deed", 9, 14),), (Label("name", 2, 5),))
    tasks = {task["data"]["text"]: task for task in json.loads(Path(result.files["tasks"]).read_bytes())}
    assert [(one["from_name"], one["value"]) for one in tasks[text]["predictions"][0]["result"]] == [
        ("events", {"start": 10, "end": 15, "text": "waved", "labels": ["deed"]}),
        ("entities", {"start": 3, "end": 6, "text": "Zoë", "labels": ["name"]}),
    ]
    config = ElementTree.parse(result.files["config"])
    labels = {group.get("name"): [one.get("value") for one in group] for group in config.iter("Labels")}
    assert labels == {"events": ["deed"], "entities": ["name", "unicorn"]}

    with pytest.raises(UsageError, match="may hold your corrections"):
        review(out, str(tmp_path / "round"), 10)
    with pytest.raises(UsageError, match="no sentence to review"):
        review(out, str(tmp_path / "next"), 10, [str(known), result.files["examples"]])


def test_a_rare_type_survives_the_draw_from_a_large_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "SAMPLED_MENTIONS", 60)
    texts = {str(n): f"Ana is {'x' * (n % 400)}{'y' * (n // 400)}." for n in range(2000)} | {
        "z": "it rained."
    }
    run_annotate(write_jsonl(tmp_path / "corpus.jsonl", texts), tmp_path / "out", rule_model(tmp_path))
    result = review(str(tmp_path / "out"), str(tmp_path / "round"), 5)
    assert (result.sentences, result.by_type["events"]) == (5, {"deed": 1})


def test_a_folder_without_sentences_is_refused(out, tmp_path):
    run_annotate(tmp_path / "corpus.jsonl", out, store_text=False)
    with pytest.raises(UsageError, match="store_text=false"):
        review(out, str(tmp_path / "round"), 10)
