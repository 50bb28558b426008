"""`clozetag review`."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from pydantic import BaseModel

from clozetag.errors import UsageError
from clozetag.labels.examples import SECTIONS, Example, Label, load_examples
from clozetag.labels.ontology import Ontology
from clozetag.services import storage
from clozetag.services.files import json_line, read_start, write_file
from clozetag.tables.database import open_tables
from clozetag.tables.folder import Folder
from clozetag.tables.store import FileStore
from clozetag.train.review import selection
from clozetag.train.review.selection import MAX_SENTENCE_CHARS, TaggedSentence

FILES = {"examples": "examples.jsonl", "tasks": "label-studio.json", "config": "label-studio.xml"}
Types = Mapping[str, Sequence[str]]
"""By section. A section that the model lacks is left out, and so stays "not annotated"."""


class Review(BaseModel):
    sentences: int
    by_type: dict[str, dict[str, int]]
    """The mentions in them, for every type of the model."""
    files: dict[str, str]


def review(output: str, target: str, count: int, example_files: Sequence[str] = ()) -> Review:
    store = FileStore(output)
    store.refuse_among_tables(target)
    files = {what: f"{target.rstrip('/')}/{name}" for what, name in FILES.items()}
    for file in filter(read_start, files.values()):
        raise UsageError(
            f"{storage.public_name(file)} exists, and may hold your corrections. Name another --output."
        )
    with store.explaining_errors():
        folder = Folder.existing(store)
    if not (model := folder.state.model) or not folder.table_files():
        raise UsageError(f"{store.name} has no tagged document yet. Run `clozetag annotate` first.")
    if not folder.state.store_text:
        raise UsageError(
            f"{store.name} stores no sentences (store_text=false). Annotate a part of the corpus into "
            "another folder, with its text, and review that."
        )
    sections = {"events": model.event_types, "entities": model.entity_types}
    types = {section: names for section, names in sections.items() if names}
    ontology = Ontology.model_validate({key: {name: {} for name in names} for key, names in types.items()})
    examples = [one for file in example_files for one in load_examples(file, ontology, keep_unknown=True)]

    with store.explaining_errors(), open_tables(folder) as tables:
        sample = selection.sample_sentences(tables, model, count + len(examples))
    chosen = selection.select_sentences(sample, count, examples, model.language)
    if not chosen:
        raise UsageError(
            f"{store.name} has no sentence to review: one that has a mention, has at most "
            f"{MAX_SENTENCE_CHARS} characters, and is not among the examples. Annotate more text."
        )
    write_file(files["tasks"], as_tasks(chosen, types, model.model_id))
    write_file(files["config"], labelling_config(types))
    write_file(files["examples"], as_examples(chosen, types))

    by_type = {section: dict.fromkeys(names, 0) for section, names in types.items()}
    for section, counts in by_type.items():
        for mention in (mention for one in chosen for mention in getattr(one, section)):
            counts[mention.type] += 1
    public = {what: storage.public_name(file) for what, file in files.items()}
    return Review(sentences=len(chosen), by_type=by_type, files=public)


def as_examples(sentences: Sequence[TaggedSentence], types: Types) -> str:
    def line(one: TaggedSentence) -> str:
        events, entities = (tuple(map(Label.of, getattr(one, s))) if s in types else None for s in SECTIONS)
        return Example(one.text, events, entities).json_line(doc_id=one.doc_id, source=one.source)

    return "".join(map(line, sentences))


def as_tasks(sentences: Sequence[TaggedSentence], types: Types, model_id: str) -> str:
    tasks = (
        {
            "data": {"text": one.text, "doc_id": one.doc_id, "source": one.source},
            "predictions": [{"model_version": model_id, "result": _regions(one, types)}],
        }
        for one in sentences
    )
    return "[\n" + ",\n".join(json_line(task).rstrip() for task in tasks) + "\n]\n"


def labelling_config(types: Types) -> str:
    view = ElementTree.Element("View")
    # Label Studio otherwise shows runs of white space as one, while its offsets count them all.
    ElementTree.SubElement(view, "Style").text = ".htx-text { white-space: pre-wrap; }"
    for section, names in types.items():
        ElementTree.SubElement(view, "Header", value=section.capitalize())
        labels = ElementTree.SubElement(view, "Labels", name=section, toName="text")
        for name in names:
            ElementTree.SubElement(labels, "Label", value=name)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def _regions(sentence: TaggedSentence, types: Types) -> list[dict[str, Any]]:
    def utf16(offset: int) -> int:
        return len(sentence.text[:offset].encode("utf-16-le")) // 2

    return [
        {
            "id": f"{section}-{n}",
            "from_name": section,
            "to_name": "text",
            "type": "labels",
            "score": round(one.score, 3),
            "value": {
                "start": utf16(one.start_char),
                "end": utf16(one.end_char),
                "text": one.text,
                "labels": [one.type],
            },
        }
        for section in types
        for n, one in enumerate(getattr(sentence, section))
    ]
