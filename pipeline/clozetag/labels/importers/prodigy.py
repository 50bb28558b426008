"""What Prodigy's `db-out` writes."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from clozetag.labels.importers.drafts import Draft, Export, Offsets, Place, Rows
from clozetag.labels.importers.offsets import place_marks

# These ask about the span shown. Accepting it says nothing of the rest of the text.
_YES_OR_NO = ("ner", "spans", "classification", "choice")


class _Span(Offsets):
    answer: str = "accept"


class _Task(BaseModel):
    answer: str | None = None
    spans: list[_Span] | None = None
    view: str | None = Field(None, alias="_view_id")
    is_binary: bool | None = Field(None, alias="_is_binary")
    annotator: Any = Field(None, validation_alias=AliasChoices("_annotator_id", "_session_id"))


def read_prodigy(rows: Rows, export: Export) -> None:
    """One annotator's passes over a text, as for a label at a time, are joined. The later span wins."""
    is_answered = any("answer" in row for _, row in rows)  # Other programs write `spans` too.
    drafts: dict[tuple[str, str], Draft] = {}
    for line, row in rows:
        with export.reading(Place(line)):
            task, text = _Task.model_validate(row), export.text_of(row, "text")
            if reason := _why_not(task, is_answered, export.options.partial):
                export.left_out[reason] += 1
                continue
            accepted = [span for span in task.spans or () if span.answer == "accept"]
            marks = place_marks(text, accepted, export, utf16=False)
            who = str(task.annotator or "")
            if earlier := drafts.pop((text, who), None):
                export.notes["Further answers on a text by the same annotator, joined"] += 1
                taken = {offset for mark in marks for offset in range(mark.start, mark.end)}
                marks += [mark for mark in earlier.marks if taken.isdisjoint(range(mark.start, mark.end))]
            rank = (task.view == "review",)
            drafts[text, who] = Draft(Place(line), text, marks, task=text, annotator=who, rank=rank)
    export.drafts += drafts.values()


def _why_not(task: _Task, is_answered: bool, partial: bool) -> str | None:
    if task.answer is None and (is_answered or task.spans is None):
        return "with no answer"
    if task.answer not in (None, "accept"):
        return "rejected" if task.answer == "reject" else "ignored"
    if (task.is_binary or task.view in _YES_OR_NO) and not partial:
        return "with a yes to one span, which leaves the rest undecided (--partial keeps them)"
    return None
