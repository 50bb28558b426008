"""What each format's reader makes of an export, and which of those annotations become examples."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from pydantic import ValidationError

from clozetag.corpus.causes import RejectError
from clozetag.corpus.fields import lookup
from clozetag.errors import UsageError
from clozetag.labels.examples import MAX_BYTES
from clozetag.labels.importers.offsets import AlignedSpan
from clozetag.labels.importers.options import Options
from clozetag.labels.json_rows import JsonRow
from clozetag.labels.problems import Problems, listed, quoted
from clozetag.labels.spans import LabelError

# People label in order, so this many texts in a row without a label were probably never reached.
_MAX_EMPTY_RUN = 10


class Location(NamedTuple):
    line: int
    """0 in a file that has no lines."""
    name: str = ""
    """Such as `task 17`, for a file whose lines tell little."""


@dataclass
class Annotation:
    """One person's labels of one text."""

    where: Location
    text: str
    spans: list[AlignedSpan]
    task: object = None
    """What the annotations of one text have in common. None: it is the only one."""
    annotator: str = ""
    rank: tuple[Any, ...] = ()
    """Of one task's, the highest is kept, and of equals the last."""
    maybe_unread: bool = False
    """It has no span, and the format does not say whether anybody has looked at it."""
    sections: tuple[str, ...] | None = None
    """What it is annotated for. None: for what the file as a whole is."""


class Export:
    """One file as it is being read."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.problems = Problems(name, limit=None) if options.skip_bad else Problems(name)
        self.fatal = Problems(name)
        self.annotations: list[Annotation] = []
        self.sections: set[str] = set()
        """Those that the labelling project is known to have had, even if no label is in them."""
        self.left_out: Counter[str] = Counter()
        """Texts, by reason."""
        self.notes: Counter[str] = Counter()
        """What else was done or passed over, and how often."""

    def report(self, where: Location, message: str, *, fatal: bool = False) -> None:
        """A mistake in one text or, if `fatal`, one that leaving texts out would not mend."""
        prefix = where.name if where.line else f"{self.name}, {where.name}"
        problems = self.fatal if fatal else self.problems
        problems.add(where.line or None, f"{prefix}: {message}" if prefix else message)

    @contextlib.contextmanager
    def reading(self, where: Location) -> Iterator[None]:
        """A mistake gives up the whole text, since the words of a lost label would count as "none"."""
        try:
            yield
        except (LabelError, RejectError) as error:
            self.report(where, str(error))
        except ValidationError as error:
            first = error.errors()[0]
            key = next((step for step in reversed(first["loc"]) if isinstance(step, str)), "a label")
            cause = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Input ")
            self.report(where, f"`{key}` {cause}. Mend it, or name the file's format with --format.")

    def text_of(self, row: JsonRow, *usual: str) -> str:
        for key in [self.options.text_field] if self.options.text_field else usual:
            if isinstance(text := lookup(row, key), str):
                return text
        raise LabelError(f"there is no text. Name its key with --text-field: {listed(row)}.")


def too_large(name: str) -> UsageError:
    return UsageError(f"{name} unpacks to over {MAX_BYTES // 10**6} MB, the limit. Export it in parts.")


def select_annotations(export: Export) -> list[Annotation]:
    annotations = [annotation for annotation in export.annotations if annotation.text.strip()]
    export.left_out["that are blank"] += len(export.annotations) - len(annotations)
    return _without_unread(_one_per_task(annotations, export), export)


def _one_per_task(annotations: list[Annotation], export: Export) -> list[Annotation]:
    wanted, annotators = export.options.annotator, sorted({one.annotator for one in annotations} - {""})
    if wanted and annotators and wanted not in annotators:
        raise UsageError(f"{export.name} has no annotator {quoted(wanted)}. It has {listed(annotators)}.")
    tasks: dict[object, list[Annotation]] = {}
    for one in annotations:
        tasks.setdefault(id(one) if one.task is None else one.task, []).append(one)
    disputed = f"Texts whose annotations differ, where one was kept (--annotator: {listed(annotators)})"
    chosen = []
    for task in tasks.values():
        if kept := [one for one in task if not wanted or one.annotator in (wanted, "")]:
            chosen.append(max(reversed(kept), key=lambda one: one.rank))
            export.notes[disputed] += len({frozenset(one.spans) for one in kept if not one.maybe_unread}) > 1
        else:
            export.left_out["of other annotators"] += 1
    return chosen


def _without_unread(annotations: list[Annotation], export: Export) -> list[Annotation]:
    runs = [len(list(run)) for unread, run in groupby(one.maybe_unread for one in annotations) if unread]
    if export.options.empty == "skip":
        export.left_out["without a label"] += sum(runs)
        return [annotation for annotation in annotations if not annotation.maybe_unread]
    if runs and not export.options.empty:
        if 2 * sum(runs) > len(annotations) or max(runs) >= _MAX_EMPTY_RUN:
            raise UsageError(
                f"{export.name} has no label in {sum(runs):,} of its {len(annotations):,} texts, and does "
                "not say whether anybody has read them. Add `--empty none` if they hold no mention, or "
                "`--empty skip` to leave them out."
            )
        note = "Texts without a label, taken to hold no mention (--empty skip leaves them out)"
        export.notes[note] += sum(runs)
    return annotations
