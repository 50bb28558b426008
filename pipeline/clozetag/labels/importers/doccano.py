"""doccano's JSON Lines, in the shapes of its versions and project types, and the zip that it comes in."""

import zipfile
from pathlib import PurePosixPath
from typing import Any

from clozetag.corpus.fields import lookup
from clozetag.labels.importers.annotations import Annotation, Export, Location
from clozetag.labels.importers.offsets import ToolSpan, align_spans
from clozetag.labels.json_rows import JsonRow, JsonRows, json_rows
from clozetag.labels.problems import Problems
from clozetag.labels.spans import LabelError

SPAN_KEYS = ("label", "labels", "entities", "annotations")


def read_doccano(rows: JsonRows, export: Export) -> None:
    for line, row in rows:
        _read_row(row, Location(line), "", export)


def read_doccano_zip(archive: zipfile.ZipFile, export: Export) -> None:
    """It holds a file for each annotator, or `all.jsonl` for a shared project."""
    for member in archive.namelist():
        path = PurePosixPath(member)
        if path.suffix in (".jsonl", ".json") and not path.name.startswith("."):
            problems = Problems(f"{export.name}, {member}")
            for line, row in json_rows(archive.read(member), problems, fold_keys=False):
                if path.stem == "unknown":  # Some versions put the texts that nobody has labelled here.
                    export.left_out["with no annotation"] += 1
                else:
                    _read_row(row, Location(0, f"{member}, line {line}"), path.stem, export)
            export.problems.found += problems.found


def _read_row(row: JsonRow, where: Location, annotator: str, export: Export) -> None:
    with export.reading(where):
        text = export.text_of(row, "text", "data")
        lists = [items for key in SPAN_KEYS if isinstance(items := lookup(row, key), list)]
        if not lists:
            export.left_out["with no annotation"] += 1
            return
        by_user: dict[str, list[ToolSpan]] = {}
        for item in max(lists, key=lambda items: sum(not isinstance(item, str) for item in items)):
            user = item.get("user_name") or item.get("user") if isinstance(item, dict) else None
            by_user.setdefault(str(user or annotator), []).append(_offsets(item))
        export.annotations += [
            Annotation(
                where,
                text,
                align_spans(text, spans, export.notes, utf16=True),
                task=(str(row.get("id", where)), text),
                annotator=user,
                rank=(bool(spans),),
                maybe_unread=not spans and not row.get("annotation_approver"),
            )
            for user, spans in (by_user or {annotator: []}).items()
        ]


def _offsets(item: Any) -> ToolSpan:
    if isinstance(item, list) and len(item) >= 3:
        item = dict(zip(("start", "end", "label"), item, strict=False))
    if not isinstance(item, dict):
        raise LabelError("a label is not [start, end, name]. Export a sequence labelling project.")
    label = item.get("label_name", item.get("label"))
    return ToolSpan.model_validate(
        {
            "start": item.get("start_offset", item.get("start")),
            "end": item.get("end_offset", item.get("end")),
            "label": str(label) if isinstance(label, int) else label,  # Early versions give the label's id.
            "text": item.get("text"),
        }
    )
