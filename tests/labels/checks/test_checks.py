import json

import pytest

from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.labels.checks.inputs import CheckedInputs
from clozetag.labels.checks.run import check, check_for_training
from clozetag.labels.examples import load_examples
from clozetag.labels.ontology_file import load_ontology

ONTOLOGY = "events:\n  acquisition: [acquisition]\nentities:\n  company:\n  city:\n"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(ontology=ONTOLOGY, examples=None, corpus=None, dev=None):
        (tmp_path / "o.yaml").write_text(ontology)
        names = []
        for name, rows in {"e.jsonl": examples, "d.jsonl": dev, "c.jsonl": corpus}.items():
            lines = [{"text": row} if isinstance(row, str) else row for row in rows or ()]
            content = b"\n".join(it if isinstance(it, bytes) else json.dumps(it).encode() for it in lines)
            (tmp_path / name).write_bytes(content)
            names.append(None if rows is None else name)
        return CheckedInputs("o.yaml", *names[:2], names[2:] if corpus is not None else [], ReadSettings())

    return write


def example(text, events=None, **entities):
    row = {"text": text, "entities": [{"type": type_, "text": words} for type_, words in entities.items()]}
    return row | ({"events": [{"type": "acquisition", "text": events}]} if events else {})


def found(findings, *but):
    return [(one.check, one.file[-7:], one.line) for one in findings if one.check not in but]


def test_the_errors_of_all_three_come_at_once(files):
    given = files(
        ONTOLOGY + "  drug: {treshold: 0.5}\n",
        [
            example("Tern rose.", compny="Tern"),
            {"text": "Tern", "entities": [{"type": "drug", "start": 0, "end": 3}]},
        ],
        [{"body": "Hello."}],
    )
    errors = check(given).errors
    assert found(errors) == [
        ("ontology", "o.yaml", 6),
        ("examples", "e.jsonl", 1),
        ("examples", "e.jsonl", 2),
        ("corpus", "c.jsonl", None),
    ]
    for error, remedy in zip(errors, ["'threshold'", "'company'", "cuts a word", "text_field"], strict=True):
        assert remedy in error.message
    with pytest.raises(UsageError) as raised:
        check_for_training(given)
    assert str(raised.value).splitlines() == list(map(str, errors))


@pytest.mark.parametrize("ontology", ["events: [a\n", "", "- a\n"])
def test_examples_are_checked_without_a_readable_ontology(files, ontology):
    checked = check(files(ontology, [example("Tern rose.", company="Skua")]))
    assert [one.check for one in checked.errors] == ["ontology", "examples"] and not checked.warnings


def test_missing_files_and_an_empty_corpus(files):
    assert len(check(CheckedInputs("no.yaml", "no.jsonl", None, ["nowhere"], ReadSettings())).errors) == 3
    assert "holds no text" in check(files(corpus=[" "])).errors[0].message


def test_a_file_of_nothing_but_errors_is_given_up(files):
    given = files(examples=[b"oops", b"{"] * 2000)
    assert "Stopped reading" in check(given).errors[-1].message
    with pytest.raises(UsageError) as raised:
        check_for_training(given)
    assert len(str(raised.value).splitlines()) == 51


def test_an_error_that_recurs_is_shown_once(files):
    with pytest.raises(UsageError) as raised:
        check_for_training(files(examples=[example("Tern rose.", ship="Tern")] * 9))
    (line,) = str(raised.value).splitlines()
    assert "line 1: 'ship'" in line and line.endswith("Also on 8 other lines: 2, 3, 4, 5, 6 and 3 more.")


def test_a_settings_file_is_told_from_an_ontology(files):
    (error,) = check(files("ontology: types.yaml\noutput: model\n")).errors
    assert "--config" in error.message


def test_doubtful_types_have_their_lines(files):
    ontology = """events:
  strike:
  attack:
    threshold: 1
    words:
      - raid
      - Strikes
entities:
  - name: T1
    terms: [Tern]
  - name: attack
    terms: [Tern]
"""
    warnings = check(files(ontology)).warnings
    assert sorted((one.line, one.check) for one in warnings) == [
        (4, "threshold"),
        (7, "shared-word"),
        (9, "opaque-name"),
        (11, "both-sections"),
        (12, "shared-word"),
    ]


def test_too_few_examples(files):
    rows = [example(f"Tern rose {n}%.", company="Tern") for n in range(5)] + [
        example("Oslo", city="Oslo")
    ] * 5
    warnings = [one for one in check(files(examples=rows)).warnings if one.check == "few-examples"]
    assert [one.line for one in warnings] == [1, 5]
    assert "no example is annotated for events" in warnings[0].message
    assert "'city' has 1 example" in warnings[1].message


def test_doubtful_labels_have_their_lines(files):
    rows = [
        {"text": "Ternfreight", "entities": [{"type": "company", "start": 0, "end": 4, "text": "Tern"}]},
        example("Orlo, a bank.", company="Orlo,"),
        example("We saw Pike. Optics fell.", company="Pike. Optics"),
        example("It took over the whole of it.", events="took over the whole of it"),
        example("Oslo Steel fell.", company="Oslo Steel", city="Oslo"),
        example("Skua rose.", company="Skua"),
        example("It rained. Skua  rose.", city="Skua"),
        example("Skua rose.", company="Skua"),
        example("We like Oslo."),
        {"text": "Nothing."},
    ]
    warnings = check(files(examples=rows, dev=rows[5:6])).warnings
    kinds = "cuts-word punctuation spans-sentences long-trigger overlap - conflict duplicate "
    kinds += "missed-name unannotated"
    expected = [(kind, "e.jsonl", line) for line, kind in enumerate(kinds.split(), 1) if kind != "-"]
    assert set(found(warnings, "few-examples")) == {*expected, ("dev-overlap", "d.jsonl", 1)}


def test_a_missing_section_is_no_conflict_and_an_unused_one_is_named(files):
    rows = [example("Tern bought it.", "bought", company="Tern"), example("Tern bought it.", company="Tern")]
    assert not found(check(files(examples=rows)).warnings, "few-examples")
    warnings = check(files("entities: [company]", rows[:1])).warnings
    assert found(warnings, "few-examples") == [("unused-section", "e.jsonl", 1)]


def test_words_that_the_corpus_lacks(files):
    ontology = "events:\n  buy: [purchase, takeovr]\n  sue: {words: [lawsuit], keywords: [litigated]}\n"
    corpus = ["The takeover followed two purchases.", "Lawsuits were filed by the owners.", b"{broken\n"]
    absent, unread = check(files(ontology, corpus=corpus)).warnings
    assert absent.line == 2 and absent.message.endswith(": 'takeovr'. Did you mean 'takeover'?")
    assert found([unread]) == [("unread-corpus", "c.jsonl", 3)]


def test_a_corpus_need_not_name_an_entitys_class(files):
    assert not check(files("entities: {club: [club, team]}", corpus=["Harwick won the match."])).warnings


def test_a_corpus_in_another_language(files):
    corpus = ["Der Konzern hat gestern einen kleineren Wettbewerber aus dem Süden des Landes übernommen."]
    (warning,) = check(files(corpus=corpus)).warnings
    assert "German" in warning.message and "`language: de`" in warning.message
    assert not check(files("language: de\nevents: [Übernahme]", corpus=corpus)).warnings


def test_suggestions_come_from_the_examples_and_the_corpus(files):
    rows = [example("Tern, a shipping firm based here, purchased it.", "purchased", company="Tern")]
    corpus = [
        "They are purchasing more from carriers such as Tern.",
        "The head of Tern, a former sailor, made no purchase.",
    ]
    suggested = {
        (one.type, one.key, one.source): one.words for one in check(files(ONTOLOGY, rows, corpus)).suggestions
    }
    assert suggested == {
        ("acquisition", "words", "examples"): {"purchased": 1},
        ("acquisition", "keywords", "corpus"): {"purchasing": 1},
        ("company", "words", "examples"): {"firm": 1},
        ("company", "words", "corpus"): {"carrier": 1},
    }


def test_training_gets_what_the_loaders_give_and_is_only_warned(files, capsys):
    rows = [example("Tern rose.", company="Tern"), example("Tern rose.", city="Tern")]
    inputs = files(examples=rows, corpus=["One. Two.", "One."])
    check_for_training(inputs)
    assert inputs.ontology == load_ontology("o.yaml")
    assert inputs.examples.examples == load_examples("e.jsonl", inputs.ontology)
    assert inputs.corpus.sentences == ["One.", "Two."]
    assert "e.jsonl, line 2: 'Tern rose.' is on line 1 too" in capsys.readouterr().err


def test_training_reads_clean_text_and_a_hidden_label_is_reported(files):
    text = '<p title="Bern">Tern &amp; Co left Z&uuml;rich.</p>'
    labels = [{"type": "company", "text": "Tern &amp; Co"}, {"type": "city", "text": "Z&uuml;rich"}]
    rows = [{"text": text, "entities": [*labels, {"type": "city", "text": "Bern"}]}]
    inputs = files(examples=rows, dev=rows, corpus=["<li>See www.tern.example/a</li>"])
    for (one,) in (inputs.examples.sentences, inputs.dev.sentences):
        assert one.text == "Tern & Co left Zürich."
        assert [one.text[label.start : label.end] for label in one.entities] == ["Tern & Co", "Zürich"]
    assert (inputs.corpus.sentences, inputs.address_types) == (["See ~"], ())
    assert [(one.check, one.line) for one in inputs.warnings] == [("hidden-label", 1)] * 2


def test_a_labelled_or_listed_address_keeps_addresses_in_the_text(files):
    text = "Ask sales@tern.example today."
    rows = [{"text": text, "entities": [{"type": "company", "text": "tern.example"}]}]
    ontology = ONTOLOGY + "  site: {terms: [www.tern.example]}\n"
    inputs = files(ontology, rows, corpus=[text])
    assert (inputs.address_types, inputs.corpus.sentences) == (("company", "site"), [text])
    assert len(inputs.examples.sentences[0].entities) == 1
