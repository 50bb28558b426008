"""The HTML report: one file that loads nothing. Its template is in `templates`."""

import base64
import functools
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from clozetag.document import base_direction
from clozetag.labels.problems import counted
from clozetag.services.terminal import duration, plain
from clozetag.tables.drift import flags_by_run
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


@dataclass
class TypeRow:
    name: str
    mentions: int
    rate: float | None
    score_counts: list[int]


def folder_page(name: str, state: FolderState, runs: Sequence[RunRecord], overview: "Overview") -> str:
    """A report on the whole folder. `runs` are oldest first."""
    model, sections = state.model, {}
    for table in MENTION_TABLES:
        known = [] if not model else model.event_types if table == "events" else model.entity_types
        found = {type_: bins for (section, type_), bins in overview.score_counts.items() if section == table}
        types = {type_: list[int]() for type_ in known} | found
        sections[table] = [TypeRow(t, sum(b), rate(sum(b), overview.words), b) for t, b in types.items()]
    prefix = os.path.commonprefix([one.source for one in overview.samples])  # noqa: RUF071  May be URLs.
    samples = {"store_text": state.store_text, "common_folder": prefix[: prefix.rfind("/") + 1]}
    return _render(runs, sections, name=name, model=model, overview=overview, **samples)


def run_page(runs: Sequence[RunRecord]) -> str:
    """A report on the last of `runs`, from their records alone: it reads no table and quotes no text."""
    shown = next((run for run in reversed(runs) if run.words), last := runs[-1])
    sections = {
        table: [
            TypeRow(
                type_, mentions, shown.rate(table, type_), shown.score_counts.get(table, {}).get(type_, [])
            )
            for type_, mentions in shown.by_type[table].items()
        ]
        for table in MENTION_TABLES
    }
    return _render(runs, sections, name=last.output, model=last.model, overview=None, shown=shown)


def _render(runs: Sequence[RunRecord], sections: dict[str, list[TypeRow]], **values: Any) -> str:
    nonempty = [run for run in runs if run.words][-TREND_RUNS:]
    inline = {name: _inline(f"report.{name}") for name in ("css", "js")}
    return _template().render(
        signature=Markup(SIGNATURE),
        inline=inline,
        runs=runs,
        nonempty=nonempty,
        rates_by_run=lambda table, type_: [run.rate(table, type_) for run in nonempty],
        flags=flags_by_run(runs),
        sections={
            t: sorted(rows, key=lambda r: (-r.mentions, r.name)) for t, rows in sections.items() if rows
        },
        RATE_WORDS=RATE_WORDS,
        SCORE_BINS=SCORE_BINS,
        **values,
    )


@functools.cache
def _template() -> jinja2.Template:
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
    return environment.get_template("report.html")


def _printable(value: object) -> str:
    """Control characters are written out. Direction marks stay, and the templates confine them."""
    text = str(value).translate(_OVERRIDES_TO_EMBEDDINGS)
    return _BETWEEN_DIRECTION_MARKS.sub(lambda match: plain(match[0]), text)


def _inline(name: str) -> dict[str, str]:
    """The page's policy allows its one style and its one script by their digests, and nothing else."""
    text = resources.files(__package__).joinpath("templates", name).read_text("utf-8")
    return {"text": Markup(text), "digest": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}
