"""The HTML report: one file that loads nothing. Its template is in `templates`."""

import base64
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from clozetag.document import base_direction
from clozetag.labels.problems import counted
from clozetag.services.terminal import duration, plain
from clozetag.tables.drift import Flag, flags_by_run
from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.metadata import FolderState
from clozetag.tables.run_history import RATE_WORDS, SCORE_BINS, RunRecord, rate

if TYPE_CHECKING:
    from clozetag.pages.overview import Overview

SIGNATURE = '<meta name="generator" content="clozetag report">'
TREND_RUNS = 30
# An override reverses the letters of words. An embedding leaves them legible, and has the same closing mark.
_OVERRIDES_TO_EMBEDDINGS = str.maketrans("\u202d\u202e", "\u202a\u202b")
_BETWEEN_DIRECTION_MARKS = re.compile("[^\u202a-\u202c\u2066-\u2069]+")


@dataclass(frozen=True)
class Point:
    """One type on one night."""

    run: RunRecord
    mentions: int
    rate: float
    flag: Flag | None


@dataclass
class TypeRow:
    name: str
    mentions: int
    rate: float | None
    score_counts: list[int]
    trend: list[Point]
    commonest: list[tuple[str, int]] = field(default_factory=list)


def folder_page(name: str, state: FolderState, runs: Sequence[RunRecord], overview: "Overview") -> str:
    """All that the folder holds. `runs` are oldest first."""
    history, model, sections = _History(runs), state.model, {}
    for table in MENTION_TABLES:
        found = {type_: bins for (section, type_), bins in overview.score_counts.items() if section == table}
        known = [] if not model else model.event_types if table == "events" else model.entity_types
        sections[table] = [
            TypeRow(
                type_,
                mentions := sum(found.get(type_, ())),
                rate(mentions, overview.words),
                found.get(type_, []),
                history.trend(table, type_),
                overview.commonest.get((table, type_), []),
            )
            for type_ in dict.fromkeys([*known, *found])
        ]
    prefix = os.path.commonprefix([one.source for one in overview.samples])  # noqa: RUF071  May be URLs.
    return _render(
        history,
        sections,
        name=name,
        model=model,
        overview=overview,
        store_text=state.store_text,
        common_folder=prefix[: prefix.rfind("/") + 1],
    )


def run_page(runs: Sequence[RunRecord]) -> str:
    """The last of `runs`, from their records alone: it costs no table, and can quote no text."""
    history, last = _History(runs), runs[-1]
    shown = history.nonempty[-1] if history.nonempty else last
    sections = {
        table: [
            TypeRow(
                type_,
                mentions,
                shown.rate(table, type_),
                shown.score_counts.get(table, {}).get(type_, []),
                history.trend(table, type_),
            )
            for type_, mentions in shown.by_type[table].items()
        ]
        for table in MENTION_TABLES
    }
    return _render(history, sections, name=last.output, model=last.model, overview=None, shown=shown)


class _History:
    def __init__(self, runs: Sequence[RunRecord]) -> None:
        self.runs = runs
        self.nonempty = [run for run in runs if run.words][-TREND_RUNS:]
        self.flags = flags_by_run(runs)

    def trend(self, table: str, name: str) -> list[Point]:
        def flag(run: RunRecord) -> Flag | None:
            return next(
                (one for one in self.flags[run.run_id] if (one.table, one.type) == (table, name)), None
            )

        return [
            Point(run, run.count(table, name), run.rate(table, name) or 0, flag(run)) for run in self.nonempty
        ]


def _render(history: _History, sections: dict[str, list[TypeRow]], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else _printable(value),
    )
    environment.filters |= {
        "n": "{:,.0f}".format,
        "count": counted,
        "duration": duration,
        "direction": base_direction,
    }
    inline = {name: _inline(f"report.{name}") for name in ("css", "js")}
    return environment.get_template("report.html").render(
        signature=Markup(SIGNATURE),
        inline=inline,
        runs=history.runs,
        nonempty=history.nonempty,
        flags=history.flags,
        sections={
            table: sorted(rows, key=lambda row: (-row.mentions, row.name))
            for table, rows in sections.items()
            if rows
        },
        RATE_WORDS=RATE_WORDS,
        SCORE_BINS=SCORE_BINS,
        **values,
    )


def _printable(value: object) -> str:
    """Control characters are written out. Direction marks stay, and the templates confine them."""
    text = str(value).translate(_OVERRIDES_TO_EMBEDDINGS)
    return _BETWEEN_DIRECTION_MARKS.sub(lambda match: plain(match[0]), text)


def _inline(name: str) -> dict[str, str]:
    """The page's policy allows its one style and its one script by their digests, and nothing else."""
    text = resources.files(__package__).joinpath("templates", name).read_text("utf-8")
    return {"text": Markup(text), "digest": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}
