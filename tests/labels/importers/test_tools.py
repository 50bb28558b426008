"""Label Studio, doccano, Prodigy and spaCy."""

import io
import json
import zipfile
import zlib

import pytest

from clozetag.errors import UsageError

TEXT = "Tern bought Skua."
TERN, SKUA = ("ORG", "Tern"), ("ORG", "Skua")


def region(start, end, label="ORG", control="label", text=TEXT, **value):
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label]} | value
    return {"from_name": control, "to_name": "text", "type": "labels", "value": value}


def task(*annotations, id=1, text=TEXT, **more):
    annotations = [one if isinstance(one, dict) else {"result": one} for one in annotations]
    return {"id": id, "data": {"text": text}, "annotations": annotations} | more


def test_label_studio_takes_only_submitted_annotations(imported):
    tasks = [
        task([region(0, 4), {"type": "relation", "from_id": "a"}, {"value": {"choices": ["good"]}}]),
        task([], id=2, text="It rained."),
        task({"result": [region(0, 4)], "was_cancelled": True}, id=3),
        task(id=4, predictions=[{"result": [region(0, 4)]}]),
        task(id=5, predictions=[7], drafts=[{"result": [region(0, 4)]}]),
    ]
    assert imported(json.dumps(tasks)) == [
        {"text": TEXT, "entities": [TERN]},
        {"text": "It rained.", "entities": []},
    ]
    assert imported.file.format == "label-studio" and sum(imported.file.left_out.values()) == 3


def test_of_several_annotators_the_ground_truth_wins_and_then_the_latest(imported):
    late = {"result": [region(12, 16)], "completed_by": 2, "updated_at": "2026-02-01T10:00:00Z"}
    early = {"result": [region(0, 4)], "completed_by": {"email": "a@x.example"}, "updated_at": "2026-01-01"}
    assert imported([task(late, early)])[0]["entities"] == [SKUA]
    assert list(imported.file.notes.values()) == [1]
    assert imported([task(late, early | {"ground_truth": True})])[0]["entities"] == [TERN]
    assert imported([task(late, early)], annotator="a@x.example")[0]["entities"] == [TERN]
    with pytest.raises(UsageError, match=r"no annotator 'b'. It has '2', 'a@x.example'"):
        imported([task(late, early)], annotator="b")


def test_a_corrected_review_comes_back_in_its_sections(imported):
    regions = [region(5, 11, "acquisition", "events"), region(0, 4, "company", "entities")]
    expected = [
        {"text": TEXT, "events": [("acquisition", "bought")], "entities": [("company", "Tern")]},
        {"text": "It rained.", "events": [], "entities": []},
    ]
    assert imported([task(regions), task([], id=2, text="It rained.")]) == expected
    minimal = [
        {"text": TEXT, "id": 1, "ID": "x", "annotation_id": 1}
        | {r["from_name"]: [r["value"]] for r in regions},
        {"text": "It rained.", "id": 2, "annotation_id": 2},
        {"text": "Not reached.", "id": 3, "annotation_id": None},
    ]
    assert imported(json.dumps(minimal, indent=2)) == expected
    # Every predicted event was deleted, which says that there are none.
    assert imported([task(regions[1:], predictions=[{"result": regions}])])[0]["events"] == []


def test_label_studio_finds_the_field_that_was_shown(imported):
    row = task([region(0, 4)], data={"text": "A headline", "body": TEXT})
    assert imported([row]) == [{"text": TEXT, "entities": [TERN]}]


def test_label_studio_counts_utf16_units_or_code_points(imported):
    text = "🎉🎉 Tern and Tern\nFreight"
    regions = [region(5, 9), region(12, 24, "FULL")]
    regions[0]["value"]["text"], regions[1]["value"]["text"] = "Tern", "Tern\\nFreight"
    assert imported([task(regions, text=text)])[0]["entities"] == [TERN, ("FULL", "Tern\nFreight")]
    assert not imported.file.notes


def test_wrong_offsets_are_mended_only_by_words_that_occur_once(imported):
    shifted = region(1, 5)
    shifted["value"]["text"] = "Tern"
    assert imported([task([shifted])])[0]["entities"] == [TERN]
    with pytest.raises(UsageError, match=r"line 1: task 9: 1 to 5 is 'ern ', not 'Tern'"):
        imported([task([shifted], id=9, text="Tern and Tern")])


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "text": TEXT, "label": [[0, 4, "ORG"]], "Comments": []},
        {"id": 1, "data": TEXT, "label": [[0, 5, "ORG"]]},
        {"text": TEXT, "labels": [[0, 4, "ORG"]], "meta": {}},
        {"text": TEXT, "entities": [[0, 4, "ORG"]], "cats": ["deal"]},
        {"text": TEXT, "entities": [{"id": 3, "start_offset": 0, "end_offset": 4, "label": "ORG"}]},
        {
            "text": TEXT,
            "annotations": [{"label": 2, "label_name": "ORG", "start_offset": 0, "end_offset": 4}],
        },
    ],
)
def test_doccanos_shapes(imported, row):
    assert imported([row]) == [{"text": TEXT, "entities": [TERN]}]
    assert imported.file.format == "doccano"


@pytest.mark.parametrize(
    ("before", "width"),
    [("🎉🎉", 4), ("🎉🎉", 2), ("a\r\nb\r\nc", 5), ("a\r\nb\r\nc", 7), ("👩‍🚒", 1), ("🎉\r\n🎉\r\nc", 7)],
)
def test_the_counting_is_told_by_the_edges_of_words(imported, before, width):
    labels = [[width + 1, width + 5, "ORG"], [width + 13, width + 17, "ORG"]]
    assert imported([{"text": f"{before} {TEXT}", "label": labels}])[0]["entities"] == [TERN, SKUA]


def test_texts_without_a_label_may_be_unread(imported):
    labelled = [{"text": f"{TEXT} {n}", "label": [[0, 4, "ORG"]]} for n in range(20)]
    empty = [{"text": f"Rain {n}.", "label": []} for n in range(10)]
    assert imported(json.dumps(labelled + empty[:2]))[-1] == {"text": "Rain 1.", "entities": []}
    for rows in (labelled + empty, labelled[:1] + empty[:2]):
        with pytest.raises(UsageError, match="--empty none"):
            imported(rows)
    assert len(imported(labelled + empty, empty="none")) == 30
    assert len(imported(labelled + empty, empty="skip")) == 20


def test_doccanos_zip_has_a_file_for_each_annotator(imported):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, labels in {"ann": [[0, 4, "ORG"]], "bob": [], "unknown": []}.items():
            archive.writestr(f"{name}.jsonl", json.dumps({"id": 1, "text": TEXT, "label": labels}))
    assert imported(content.getvalue()) == [{"text": TEXT, "entities": [TERN]}]
    with pytest.raises(UsageError, match="cannot be unpacked"):
        imported(content.getvalue()[:-30])


def answer(text=TEXT, *spans, **more):
    spans = [{"start": start, "end": end, "label": label} for start, end, label in spans]
    return {"text": text, "spans": spans, "answer": "accept", "_view_id": "ner_manual"} | more


def test_prodigy_takes_only_accepted_and_whole_answers(imported):
    rows = [
        answer(TEXT, (0, 4, "ORG")),
        {"text": "It rained.", "answer": "accept"},
        answer("Rain fell.", (0, 4, "ORG"), answer="reject"),
        answer("Snow fell.", answer="ignore"),
        {"text": "Not reached."},
        answer("Orlo and Skua", (0, 4, "ORG"), _view_id="ner"),
    ]
    assert imported(rows) == [{"text": TEXT, "entities": [TERN]}, {"text": "It rained.", "entities": []}]
    assert imported.file.format == "prodigy" and len(imported.file.left_out) == 4
    assert imported(rows, partial=True)[-1]["entities"] == [("ORG", "Orlo")]


def test_prodigy_joins_one_annotators_passes(imported):
    rows = [answer(TEXT, (0, 4, "BIRD"), (12, 16, "ORG")), answer(TEXT, (0, 4, "ORG"))]
    assert imported(rows) == [{"text": TEXT, "entities": [TERN, SKUA]}]
    assert imported([rows[0], rows[1] | {"_annotator_id": "b"}]) == [{"text": TEXT, "entities": [TERN]}]


@pytest.mark.parametrize(
    "row",
    [
        {"text": TEXT, "label": [[0, "x", "ORG"]]},
        {"text": TEXT, "label": [[4, 0, "ORG"]]},
        {"text": TEXT, "label": [[0, 4]]},
        {"text": None, "label": [[0, 4, "ORG"]]},
        {"text": TEXT, "spans": [{"label": "ORG"}]},
        {"text": "é", "spans": [{"label": "ORG", "start": -1, "end": 99}]},
        {"data": {"text": TEXT}, "annotations": [{"result": 3}]},
        task([region(0, 4, startOffset=0)]),
    ],
)
def test_a_malformed_row_is_named(imported, row):
    with pytest.raises(UsageError, match="export, line 1: "):
        imported([row])


def test_docbin(imported):
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    def doc(**given):
        return Doc(Vocab(), words=["🎉", "Tern", "bought", "Skua"], spaces=[True] * 3 + [False], **given)

    whole, grouped = doc(ents=["O", "B-ORG", "O", "B-ORG"]), doc(ents=["O"] * 4)
    grouped.spans["events"] = [Span(grouped, 2, 3, "acquisition")]
    grouped.spans["guesses"] = [Span(grouped, 1, 3, "ORG")]
    content = DocBin(docs=[whole, grouped, doc(), doc(ents=["", "B-ORG", "", ""])]).to_bytes()
    text = "🎉 Tern bought Skua"
    assert imported(content) == [
        {"text": text, "events": [], "entities": [TERN, SKUA]},
        {"text": text, "events": [("acquisition", "bought")], "entities": []},
    ]
    assert len(imported.file.left_out) == 2 and "guesses" in str(imported.file.notes)
    assert imported(content, spans_key="guesses")[0]["entities"] == [("ORG", "Tern bought")]
    with pytest.raises(UsageError, match="not a whole DocBin"):
        imported(zlib.compress(zlib.decompress(content)[:-40]))
