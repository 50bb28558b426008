"""Chosen sentences as examples, and as Label Studio's tasks with their labelling config."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from clozetag.document import Mention
from clozetag.services.files import json_line
from clozetag.train.review.selection import Sentence

Types = Mapping[str, Sequence[str]]
"""By section. A section that the model lacks is left out, and so stays "not annotated"."""


def as_examples(sentences: Sequence[Sentence], types: Types) -> str:
    def label(one: Mention) -> dict[str, Any]:
        return {"type": one.type, "text": one.text, "start": one.start_char, "end": one.end_char}

    rows = (
        {
            "text": one.text,
            **{section: list(map(label, getattr(one, section))) for section in types},
            "doc_id": one.doc_id,
            "source": one.source,
        }
        for one in sentences
    )
    return "".join(map(json_line, rows))


def as_tasks(sentences: Sequence[Sentence], types: Types, model_id: str) -> str:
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


def _regions(sentence: Sentence, types: Types) -> list[dict[str, Any]]:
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
