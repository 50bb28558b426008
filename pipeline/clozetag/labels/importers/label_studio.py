"""Label Studio's JSON, which has a row for each task, and JSON-MIN, which has one for each annotation."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from clozetag.labels.examples import SECTIONS
from clozetag.labels.importers.annotations import Annotation, Export, Location
from clozetag.labels.importers.offsets import ToolSpan, align_spans
from clozetag.labels.json_rows import JsonRow, JsonRows
from clozetag.labels.spans import LabelError

_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "id"}


class _Result(BaseModel):
    from_name: str = ""
    to_name: str = ""
    value: dict[str, Any] = {}


class _Completion(BaseModel):
    result: list[_Result] = []
    completed_by: Any = None
    was_cancelled: bool | None = Field(None, validation_alias=AliasChoices("was_cancelled", "skipped"))
    last_action: str | None = None
    ground_truth: bool | None = None
    updated_at: Any = Field(None, validation_alias=AliasChoices("updated_at", "created_at"))


class _LabelStudioTask(BaseModel):
    id: Any = None
    data: JsonRow
    annotations: list[_Completion] = Field([], validation_alias=AliasChoices("annotations", "completions"))
    predictions: list[_Completion | int] = []


def read_label_studio(rows: JsonRows, export: Export) -> None:
    tasks = []
    for line, row in rows:
        where = Location(line, f"task {str(row['id'])[:40]}" if "id" in row else "")
        with export.reading(where):
            tasks.append(
                (where, _LabelStudioTask.model_validate(row if _is_task(row) else _from_minimal(row)))
            )
    key = export.options.text_field or _text_key([task for _, task in tasks])
    for where, task in tasks:
        for made in (*task.annotations, *task.predictions):
            if isinstance(made, _Completion):
                export.sections.update(set(SECTIONS) & {result.from_name.lower() for result in made.result})
        done = [one for one in task.annotations if not one.was_cancelled and one.last_action != "rejected"]
        if not done:
            export.left_out[_skip_reason(task)] += 1
        for completion in done:
            with export.reading(where):
                export.annotations.append(_annotation(where, task, completion, key, export))


def _is_task(row: JsonRow) -> bool:
    return isinstance(row.get("data"), dict) and "annotation_id" not in row


def _from_minimal(row: JsonRow) -> JsonRow:
    """JSON-MIN puts the task's data, and the regions under the name of each control, into one object."""
    controls = {key: value for key, value in row.items() if holds_regions(value)}
    result = [{"from_name": key, "value": value} for key, values in controls.items() for value in values]
    completion = row | {"result": result, "completed_by": row.get("annotator")}
    return {
        "id": row.get("id"),
        "data": {key: value for key, value in row.items() if key not in {*controls, *_BOOKKEEPING}},
        "annotations": [completion] if result or row.get("annotation_id") else [],
    }


def holds_regions(value: Any) -> bool:
    regions = value if isinstance(value, list) else ()
    return any(isinstance(region, dict) and {"start", "labels"} <= region.keys() for region in regions)


def _text_key(tasks: list[_LabelStudioTask]) -> str:
    """An export does not say which of a task's fields was shown. It is the one that holds the spans."""
    votes = Counter({"text": 0})
    for task in tasks[:200]:
        spans = [result.value.get("text") for one in task.annotations for result in one.result[:20]]
        for key, text in task.data.items():
            if isinstance(text, str):
                votes[key] += sum(isinstance(words, str) and words in text for words in spans)
    if not any(votes.values()):
        keys = {key for task in tasks for key, text in task.data.items() if isinstance(text, str)}
        return keys.pop() if len(keys) == 1 else "text"
    shown = {result.to_name for task in tasks for one in task.annotations for result in one.result}
    return max(votes, key=lambda key: (votes[key], key in shown))


def _skip_reason(task: _LabelStudioTask) -> str:
    if task.annotations:
        return "skipped or rejected in Label Studio"
    return "with predictions, but no annotation" if task.predictions else "with no annotation"


def _annotation(
    where: Location, task: _LabelStudioTask, completion: _Completion, key: str, export: Export
) -> Annotation:
    text = export.text_of(task.data, key)
    spans: list[ToolSpan] = []
    for result in completion.result:
        other, words = task.data.get(result.to_name), str(result.value.get("text", ""))
        if "start" in result.value and isinstance(other, str) and other != text and words in other:
            export.notes[f"Regions outside {key!r}, passed over (--text-field names another field)"] += 1
        else:
            spans.extend(_spans(result))
    who = completion.completed_by
    return Annotation(
        where,
        text,
        align_spans(text, spans, export.notes, utf16=True),
        task=(str(task.id), text),
        annotator=str((who.get("email") or who.get("id") if isinstance(who, dict) else who) or ""),
        rank=(bool(completion.ground_truth), str(completion.updated_at or "")),
    )


def _spans(result: _Result) -> Iterator[ToolSpan]:
    """Choices, relations and the like give none."""
    value = result.value
    if "startOffset" in value:
        raise LabelError("its spans are in HTML or paragraphs. Label plain text, with the <Text> tag.")
    if "start" not in value:
        return
    labels = value.get("labels") or []
    if isinstance(paths := value.get("taxonomy"), list):
        labels = [path[-1] for path in paths if isinstance(path, list) and path]
    section = result.from_name.lower() if result.from_name.lower() in SECTIONS else None
    for label in labels if isinstance(labels, list) else [labels]:
        yield ToolSpan.model_validate(value | {"label": label, "section": section})
