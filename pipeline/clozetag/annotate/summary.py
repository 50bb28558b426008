"""A run's statistics and summary: what `--json` prints, and what `_runs/<run_id>.json` holds."""

import importlib.metadata
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import Field

from clozetag.annotate.plan import RunPlan, spared_sources
from clozetag.services import storage
from clozetag.tables.layout import FORMAT_VERSION, MENTION_TABLES
from clozetag.tables.metadata import SourceEntry
from clozetag.tables.run_history import SCORE_BINS, DocumentCounts, Flag, RunRecord, SourceCounts

if TYPE_CHECKING:
    import pyarrow as pa

SHOWN_SOURCES = 5


@dataclass
class RunStats:
    read: set[str] = field(default_factory=set)
    """The names of the sources read."""
    tagged: int = 0
    retagged: int = 0
    resumed: int = 0
    forgotten: int = 0
    removed: int = 0
    moved: int = 0
    words: int = 0
    score_counts: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    squares: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By table and type, the sum over the documents of the square of their mentions."""
    peak_memory: int = 0
    refusal: str | None = None

    def count_mentions(self, rows: "pa.Table") -> None:
        """By type, score and document. `rows` are one batch's journal rows."""
        import pyarrow.compute as pc

        mentions = rows.select(["kind", "type", "score", "source", "doc_id"]).drop_null()

        def groups(table: "pa.Table", *keys: str) -> "pa.Table":
            return table.group_by(["kind", "type", *keys], use_threads=False).aggregate([([], "count_all")])

        bins = pc.min_element_wise(pc.floor(pc.multiply(mentions["score"], SCORE_BINS)), SCORE_BINS - 1)
        for group in groups(mentions.append_column("bin", bins), "bin").to_pylist():
            counts = self.score_counts.setdefault(group["kind"], {})
            counts.setdefault(group["type"], [0] * SCORE_BINS)[int(group["bin"])] += group["count_all"]
        by_document = groups(mentions, "source", "doc_id").rename_columns({"count_all": "size"})
        for group in groups(by_document, "size").to_pylist():
            self.squares[group["kind"], group["type"]] += group["count_all"] * group["size"] ** 2

    def by_type(self, table: str) -> dict[str, int]:
        return {name: sum(bins) for name, bins in self.score_counts.get(table, {}).items()}

    def clumping(self, table: str) -> dict[str, float]:
        return {name: round(self.squares[table, name] / n, 2) for name, n in self.by_type(table).items()}


class RunSummary(RunRecord):
    flags: list[Flag] = Field(default_factory=list)
    """Types whose rate is far from that of earlier runs."""
    retagged: int
    """How many were tagged only for a new model or a retag."""
    resumed: int
    """Of those unchanged, how many a run had tagged before it was interrupted."""
    departed: int
    """Documents that stay although they have left their source."""
    spared: int
    """Those of them that --prune leaves, as a rejected row may be any of them."""
    moved: int
    """Documents that left their source or their id, and whose rows are now under the new one."""
    forgotten: int
    """Rows skipped because their id or text was forgotten."""
    skipped_files: dict[str, int]
    problems: list[str]
    """Inputs that are missing, empty or could not be listed."""
    first_rejects: dict[str, str]
    """By source, for a few sources."""
    completes: list[str]
    """Earlier runs that were interrupted. Rows that they published carry their ids."""
    dry_run: bool
    estimated_seconds: float | None = None
    """Of a dry run: how long the real one would take."""
    inputs: list[str]
    format_version: int = FORMAT_VERSION
    mlflow_hint: str | None = None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"mlflow_hint"})


def summarise(plan: RunPlan, entries: dict[str, SourceEntry], stats: RunStats) -> RunSummary:
    """`entries` are those under the inputs, as the run leaves them."""
    folder, listing, settings, model = plan.folder, plan.listing, plan.settings, plan.folder.state.model
    assert model is not None
    present = sum(entry.documents for entry in entries.values())
    rejected = sum(entry.rejects for entry in entries.values())
    unreadable = sum(not entry.complete for entry in entries.values())
    failures = []
    if settings.fail_on.unreadable and listing.problems:
        failures.append("An input is missing, empty or could not be listed.")
    if settings.fail_on.unreadable and unreadable:
        failures.append(
            f"{unreadable:,} of the sources could not be read to the end; the next run tries again."
        )
    if rejected > settings.fail_on.rejected * (present + rejected):
        failures.append(
            f"{rejected:,} of {present + rejected:,} rows stand rejected, which is over "
            f"{100 * settings.fail_on.rejected:g}% (fail_on.rejected)."
        )
    with_rejects = sorted((entry.complete, name) for name, entry in entries.items() if entry.first_reject)
    types = {"events": model.event_types, "entities": model.entity_types}
    return RunSummary(
        run_id=folder.state.started[-1],
        release=importlib.metadata.version("clozetag"),
        documents=DocumentCounts(
            tagged=stats.tagged,
            unchanged=max(present - stats.tagged, 0),
            removed=stats.removed,
            rejected=rejected,
        ),
        words=stats.words,
        events=sum(stats.by_type("events").values()),
        entities=sum(stats.by_type("entities").values()),
        actor_peak_memory=stats.peak_memory,
        by_type={table: dict.fromkeys(names, 0) | stats.by_type(table) for table, names in types.items()},
        score_counts=stats.score_counts,
        clumping={table: stats.clumping(table) for table in MENTION_TABLES},
        sources=SourceCounts(
            listed=len(listing.sources),
            read=len(stats.read),
            unreadable=unreadable,
            outdated=sum(entry.is_outdated(model.model_id) for entry in entries.values()),
        ),
        retagged=stats.retagged,
        resumed=stats.resumed,
        departed=sum(entry.departed for entry in entries.values()),
        spared=sum(entries[name].departed for name in spared_sources(entries)),
        moved=stats.moved,
        forgotten=stats.forgotten,
        undecodable=sum(entry.undecodable for entry in entries.values()),
        skipped_files=dict(listing.skipped),
        problems=listing.problems,
        first_rejects={name: str(entries[name].first_reject) for _, name in with_rejects[:SHOWN_SOURCES]},
        failures=[*failures, stats.refusal] if stats.refusal else failures,
        exit_status=2 if stats.refusal else 3 if failures else 0,
        completes=folder.state.started[:-1],
        dry_run=settings.dry_run,
        inputs=[storage.public_name(url) for url in settings.input],
        output=folder.store.name,
        model=model,
    )
