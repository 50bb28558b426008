"""A run's account of itself: what `--json` prints, and what `_runs/<run_id>.json` holds."""

import importlib.metadata
from typing import Any

from pydantic import Field

from clozetag.annotate.settings import AnnotateSettings
from clozetag.annotate.tally import RunStats
from clozetag.corpus.listing import Listing
from clozetag.services import storage
from clozetag.tables.drift import Flag
from clozetag.tables.folder import Folder
from clozetag.tables.layout import FORMAT_VERSION
from clozetag.tables.metadata import SourceEntry
from clozetag.tables.run_history import DocumentCounts, RunRecord, SourceCounts

SHOWN_SOURCES = 5


class RunSummary(RunRecord):
    flags: list[Flag] = Field(default_factory=list)
    """Types whose rate is far from that of earlier runs."""
    retagged: int
    """Of those tagged, how many only for a new model or a retag."""
    resumed: int
    """Of those unchanged, how many a run had tagged before it was cut short."""
    departed: int
    """Documents that stay although they have left their source."""
    spared: int
    """Those of them that --prune leaves, as a rejected row of unknown id may be any of them."""
    moved: int
    """Documents that left their source or their id, and whose rows are now under the new one."""
    forgotten: int
    """Rows passed over because their id or text was forgotten."""
    skipped_files: dict[str, int]
    problems: list[str]
    """Inputs that are missing, empty or could not be listed."""
    first_rejects: dict[str, str]
    """By source, for a few sources."""
    completes: list[str]
    """Earlier runs that were cut short. Rows that they published carry their ids."""
    dry_run: bool
    estimated_seconds: float | None = None
    """Of a dry run: how long the real one would take."""
    inputs: list[str]
    format_version: int = FORMAT_VERSION
    mlflow_hint: str | None = None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"mlflow_hint"})


def summarise(
    folder: Folder,
    entries: dict[str, SourceEntry],
    listing: Listing,
    settings: AnnotateSettings,
    stats: RunStats,
) -> RunSummary:
    """`entries` are those beneath the inputs, as the run leaves them."""
    model = folder.state.model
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
        events=stats.types["events"].total(),
        entities=stats.types["entities"].total(),
        actor_peak_memory=stats.peak_memory,
        by_type={table: dict.fromkeys(names, 0) | stats.types[table] for table, names in types.items()},
        score_counts=stats.score_counts,
        clumping=stats.clumping(),
        sources=SourceCounts(
            listed=len(listing.sources),
            read=len(stats.read),
            unreadable=unreadable,
            outdated=sum(entry.is_outdated(model.model_id) for entry in entries.values()),
        ),
        retagged=stats.retagged,
        resumed=stats.resumed,
        departed=sum(entry.departed for entry in entries.values()),
        spared=sum(entry.departed for entry in entries.values() if entry.suspect_rows),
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
        inputs=[storage.public_name(place) for place in settings.input],
        output=folder.store.name,
        model=model,
    )
