"""What the checks find."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from clozetag.labels.problems import MAX_SHOWN, Problem, counted, listed

MAX_WARNINGS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Finding(Problem):
    check: str
    """A stable name for its kind."""


def error_lines(errors: Sequence[Finding]) -> Iterator[str]:
    """One that recurs, as a type that left the ontology does, is shown once with its other lines."""
    places: dict[Finding, list[int | None]] = {}
    for error in dict.fromkeys(errors):
        places.setdefault(replace(error, line=None), []).append(error.line)
    distinct = [_recurring(error, *lines) for error, lines in places.items()]
    return _lines(distinct, [error.file for error in distinct], MAX_SHOWN, "in")


def _recurring(error: Finding, first: int | None, *others: int | None) -> Finding:
    also = f" Also on {counted(len(others), 'other line')}: {listed(others, 5)}." if others else ""
    return replace(error, line=first, message=error.message + also)


def warning_lines(warnings: Sequence[Finding]) -> Iterator[str]:
    """A few of each kind, so that a common one does not bury the others."""
    return _lines(warnings, [warning.check for warning in warnings], MAX_WARNINGS_SHOWN, "of the kind")


def _lines(findings: Sequence[Finding], groups: Sequence[str], limit: int, preposition: str) -> Iterator[str]:
    total, seen = Counter(groups), Counter[str]()
    for finding, group in zip(findings, groups, strict=True):
        seen[group] += 1
        if seen[group] <= limit or total[group] == limit + 1:
            yield str(finding)
        elif seen[group] == limit + 1:
            yield f"{total[group] - limit:,} more {preposition} {group}. `clozetag check --json` lists them."
