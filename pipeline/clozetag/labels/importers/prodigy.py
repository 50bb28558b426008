"""What Prodigy's `db-out` writes."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from clozetag.labels.importers.annotations import Annotation, Export, Location
from clozetag.labels.importers.offsets import ToolSpan, align_spans
from clozetag.labels.json_rows import JsonRows

# These ask about the span shown. Accepting it says nothing of the rest of the text.
_YES_OR_NO = ("ner", "spans", "classification", "choice")


class _Span(ToolSpan):
    answer: str = "accept"


class _ProdigyAnswer(BaseModel):
    answer: str | None = None
    spans: list[_Span] | None = None
    view: str | None = Field(None, alias="_view_id")
    is_binary: bool | None = Field(None, alias="_is_binary")
    annotator: Any = Field(None, validation_alias=AliasChoices("_annotator_id", "_session_id"))


def read_prodigy(rows: JsonRows, export: Export) -> None:
    """One annotator's passes over a text, as for a label at a time, are joined. The later span wins."""
    is_answered = any("answer" in row for _, row in rows)  # Other programs write `spans` too.
    annotations: dict[tuple[str, str], Annotation] = {}
    for line, row in rows:
        with export.reading(Location(line)):
            task, text = _ProdigyAnswer.model_validate(row), export.text_of(row, "text")
            if reason := _skip_reason(task, is_answered, export.options.partial):
                export.left_out[reason] += 1
                continue
            accepted = [span for span in task.spans or () if span.answer == "accept"]
            aligned = align_spans(text, accepted, export.notes, utf16=False)
            who = str(task.annotator or "")
            if earlier := annotations.pop((text, who), None):
                export.notes["Further answers on a text by the same annotator, joined"] += 1
                taken = {offset for span in aligned for offset in range(span.start, span.end)}
                aligned += [span for span in earlier.spans if taken.isdisjoint(range(span.start, span.end))]
            rank = (task.view == "review",)
            annotations[text, who] = Annotation(
                Location(line), text, aligned, task=text, annotator=who, rank=rank
            )
    export.annotations += annotations.values()


def _skip_reason(task: _ProdigyAnswer, is_answered: bool, partial: bool) -> str | None:
    if task.answer is None and (is_answered or task.spans is None):
        return "with no answer"
    if task.answer not in (None, "accept"):
        return "rejected" if task.answer == "reject" else "ignored"
    if (task.is_binary or task.view in _YES_OR_NO) and not partial:
        return "with a yes to one span, which leaves the rest undecided (--partial keeps them)"
    return None
