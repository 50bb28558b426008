import json
from collections import Counter
from importlib.resources import files

import pytest

from clozetag.errors import UsageError
from clozetag.labels.examples import Example, Label, load_examples, sentence_examples
from clozetag.labels.ontology import Ontology
from clozetag.labels.ontology_file import load_ontology

ONTOLOGY = Ontology.model_validate({"events": {"acquisition": {}}, "entities": {"company": {}}})
TEXT = "Tern bought Skua."
ROW = {"text": TEXT, "events": [{"type": "acquisition", "start": 5, "end": 11}], "entities": []}
EXAMPLE = Example(TEXT, (Label("acquisition", 5, 11),), ())


@pytest.fixture
def load(tmp_path):
    def load(*rows, ontology=ONTOLOGY):
        lines = [row if isinstance(row, bytes) else json.dumps(row).encode() for row in rows]
        (tmp_path / "examples.jsonl").write_bytes(b"\n".join(lines))
        return load_examples(tmp_path / "examples.jsonl", ontology)

    return load


def test_a_missing_key_is_not_an_empty_list(load):
    examples = load(ROW, {"text": "Hi.", "events": []}, {"text": "Hi.", "events": None, "id": 7})
    assert examples == [EXAMPLE, Example("Hi.", (), None), Example("Hi.", None, None)]
    assert [example.line for example in examples] == [1, 2, 3]


@pytest.mark.parametrize(
    "label",
    [
        {"type": "acquisition", "text": "bought"},
        {"Type": "Acquisition ", "Text": "Bought"},
        {"type": "acquisition", "start": "5", "end": 11.0},
        {"type": "acquisition", "start": 4, "end": 12},
        {"type": "acquisition", "text": "bought", "start_char": 5, "end_char": 11, "score": 0.9},
    ],
)
def test_ways_to_write_a_label(load, label):
    assert load(ROW | {"events": [label, label]}) == [EXAMPLE]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf\r\n%b\r\n\r\n%b\r\n" % ((json.dumps(ROW).encode(),) * 2),
        json.dumps([ROW, ROW], indent=2).encode(),
        f"{json.dumps(ROW)}\n{json.dumps(ROW)}".encode("utf-16"),
    ],
)
def test_ways_to_save_the_file(load, content):
    assert load(content) == [EXAMPLE, EXAMPLE]


def test_words_are_found_whole_and_by_occurrence(load):
    text = "🎉 Terns like Tern, and Tern likes Cafe\u0301\nd’Or."
    labels = [{"type": "company", "text": "Tern", "occurrence": 2}, {"type": "company", "text": "Café d'Or"}]
    [example] = load({"text": text, "entities": labels})
    assert example.entities == (Label("company", 23, 27), Label("company", 34, 44))


def test_all_problems_come_at_once_with_their_lines(load):
    def event(**label):
        return {"text": "Tern bought Skua, and Skua sold.", "events": [{"type": "acquisition"} | label]}

    cases = [
        (event(type="aquisition", text="bought"), "Did you mean 'acquisition'"),
        (event(type="company", text="Tern"), "Move it to `entities`"),
        (event(type=None, text="Tern"), "no `type`"),
        (event(text="Skua"), "occurs 2 times"),
        (event(text="Skua", occurrence=3), "Give 1 to 2"),
        (event(text="buys"), "not in the text"),
        (event(start=5, end=10), "'bough', which cuts a word"),
        (event(start=5, end=99), "no span"),
        (event(start=-1, end=4), "whole number"),
        (event(start=0, end=4, text="bought"), "is 'Tern', not 'bought'"),
        (event(), "no place"),
        (b'{"text": "cut short', "not a JSON object"),
        (b'{"text": "a", "events": [], "events": []}', "given twice"),
        (b'{"text": ' + b"[" * 100_000, "nested too deeply"),
        ({"sentence": "Hi."}, "needs a `text`"),
        ({"text": "Hi.", "entites": []}, "Did you mean 'entities'"),
        ({"text": "Hi.", "events": ["acquisition"]}, "or [] for none"),
    ]
    with pytest.raises(UsageError) as raised:
        load(*(row for row, _ in cases))
    messages = str(raised.value).splitlines()
    for line, (message, (_, remedy)) in enumerate(zip(messages, cases, strict=True), 1):
        assert f"examples.jsonl, line {line}:" in message
        assert remedy in message


def test_other_encodings_are_refused(load):
    with pytest.raises(UsageError, match=r"line 2: .*UTF-8"):
        load(ROW, '{"text": "café"}'.encode("cp1252"))


def test_a_section_that_the_ontology_lacks_is_not_annotated(load):
    ontology = Ontology(entities=ONTOLOGY.entities)
    assert load(ROW, ontology=ontology) == [Example(TEXT, None, ())]
    with pytest.raises(UsageError, match="no example with `entities`"):
        load({"text": TEXT, "events": []}, ontology=ontology)


def test_documents_are_cut_into_sentences_but_labels_are_not():
    document = Example(
        " It rained.\nTern bought Wow! Toys. Fine.", (Label("a", 17, 23),), (Label("c", 24, 33),)
    )
    assert sentence_examples([document, Example("One. Two.", None, ())], "en") == [
        Example("It rained.", (), ()),
        Example("Tern bought Wow! Toys.", (Label("a", 5, 11),), (Label("c", 12, 21),)),
        Example("Fine.", (), ()),
        Example("One.", None, ()),
        Example("Two.", None, ()),
    ]


def test_the_starter_has_enough_complete_examples():
    folder = files("clozetag.model") / "starter_data"
    ontology = load_ontology(folder / "ontology.yaml")
    examples = load_examples(folder / "examples.jsonl", ontology)
    counts = Counter(label.type for example in examples for label in example.events + example.entities)
    assert min(counts[name] for name in (*ontology.events, *ontology.entities)) >= 8


def test_a_part_keeps_the_labels_that_lie_wholly_in_it():
    names = (Label("a", 0, 8), Label("b", 4, 8), Label("c", 9, 18))
    assert Example("New York and Paris", None, names).part(4, 12) == Example(
        "York and", None, (Label("b", 0, 4),)
    )
