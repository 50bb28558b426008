import pytest

from clozetag.errors import UsageError

TEXT = "Tern bought Skua."
ROWS = [{"text": TEXT, "label": [[0, 4, "ORG"], [5, 11, "Commerce-Buy"], [12, 16, "MISC"]]}]
ONTOLOGY = "events: [commerce_buy]\nentities: [organization]"


def test_the_ontology_gives_sections_and_spellings(imported):
    assert imported(ROWS, ONTOLOGY, rename={"org": "Organization"}, drop=("MISC",)) == [
        {"text": TEXT, "events": [("commerce_buy", "bought")], "entities": [("organization", "Tern")]}
    ]


def test_unknown_labels_come_at_once_with_their_flags(imported):
    with pytest.raises(UsageError, match=r"(?s)--rename 'ORG=organization'.*--drop 'MISC'"):
        imported(ROWS, ONTOLOGY, skip_bad=True)
    assert not (imported.folder / "examples.jsonl").exists()


def test_a_section_without_a_label_in_the_file_is_not_annotated(imported):
    assert imported(ROWS, ONTOLOGY, drop=("ORG", "MISC")) == [
        {"text": TEXT, "events": [("commerce_buy", "bought")]}
    ]
    assert imported.summary.entities is None


def test_flags_that_match_no_label(imported):
    assert imported(ROWS, events=("Commerce*",), drop=("PER",))[0]["events"] == [("Commerce-Buy", "bought")]
    assert "--drop 'PER' matches no label" in imported.summary.warnings[0]
    with pytest.raises(UsageError, match="--events 'Comerce' matches no label"):
        imported(ROWS, events=("Comerce",))


def test_our_own_examples_keep_what_each_is_annotated_for(imported):
    rows = [
        {"text": TEXT, "events": [{"type": "buy", "text": "bought"}], "doc_id": "7"},
        {"text": "It rained.\u2028\x9b", "entities": []},
        {"text": "Not reached."},
    ]
    assert imported(rows) == [{"text": TEXT, "events": [("buy", "bought")]}, rows[1]]
    assert (imported.folder / "examples.jsonl").read_text().isascii()


def test_a_control_called_entities_may_hold_events(imported):
    value = {"start": 5, "end": 11, "text": "bought", "labels": ["commerce_buy"]}
    rows = [{"text": TEXT, "entities": [value], "annotation_id": 1}]
    assert imported(rows, ONTOLOGY) == [{"text": TEXT, "events": [("commerce_buy", "bought")]}]


def test_half_an_emoji_keeps_its_offsets(imported):
    rows = [{"text": "\ud83c Tern", "spans": [{"start": 2, "end": 6, "label": "ORG"}]}]
    assert imported(rows) == [{"text": "\ufffd Tern", "entities": [("ORG", "Tern")]}]
