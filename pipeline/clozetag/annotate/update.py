"""A night's work, from the ledgers to the published tables. It knows nothing of Ray or of models."""

import tempfile

from clozetag.annotate.batches import Pool
from clozetag.annotate.plan import PartPlan, RunPlan, prunable, prune_refusal
from clozetag.annotate.progress import Progress
from clozetag.annotate.readings import SourceSettings
from clozetag.annotate.settings import AnnotateSettings
from clozetag.annotate.tally import RunStats
from clozetag.services import storage
from clozetag.tables import layout
from clozetag.tables.folder import Folder
from clozetag.tables.forget import apply_blocklist
from clozetag.tables.journal import Journal, drop_stale_journals
from clozetag.tables.metadata import FolderState, ModelInfo
from clozetag.tables.removal import prune, scrub_text
from clozetag.tables.writer import Writer


def next_state(
    folder: Folder, model: ModelInfo, settings: AnnotateSettings, readings: SourceSettings, run_id: str
) -> FolderState:
    return FolderState(
        model=model,
        store_text=folder.state.store_text if settings.store_text is None else settings.store_text,
        readings=readings.added_to(folder.state.readings),
        roots=folder.state.roots | {name: storage.public_name(url) for name, url in settings.roots.items()},
        started=[*folder.unfinished_runs(), run_id],
        unmatched=folder.unmatched_parts(),
    )


def update_folder(
    writer: Writer, plan: RunPlan, settings: AnnotateSettings, pool: Pool, progress: Progress
) -> RunStats:
    """`writer.state` is already this run's."""
    stats = RunStats()

    def work_through(tasks: list[PartPlan], retag_limit: int | None) -> None:
        if tasks:
            # Imported late: they need Arrow and DuckDB, and a night with nothing to do does not.
            from clozetag.annotate.changes import ChangeDetector
            from clozetag.annotate.scheduler import Scheduler

            with tempfile.TemporaryFile() as spill_file:
                surveyor = ChangeDetector(writer, plan, writer.scratch, spill_file, progress)
                surveys = surveyor.survey_all(tasks, retag_limit)
                for survey in surveys:
                    stats.add(survey)
                stats.moved += surveyor.moved
                if surveyor.blocklist.has_changed:
                    writer.put(layout.FORGOTTEN, writer.forgotten)
                writer.state.unmatched = sorted({*writer.unmatched_parts(), *surveyor.readings})
                writer.put(layout.STATE, writer.state)
                # A moved document's old key may take another text, so its new one is published first.
                surveys.sort(key=lambda survey: not survey.update.moved_in)
                Scheduler(writer, pool, stats, progress).run(surveys)
            apply_blocklist(writer)
        if writer.state.unmatched:
            from clozetag.tables.moves import finish_moves

            stats.moved = max(stats.moved, finish_moves(writer, writer.state.unmatched, plan.named))
            writer.state.unmatched = []
            writer.put(layout.STATE, writer.state)

    writer.put(layout.STATE, writer.state)
    apply_blocklist(writer)
    drop_stale_journals(writer)
    for part in plan.marked_for_retag():
        Journal(writer, part.number).drop()  # Its tags are older than the request too.
        writer.write_manifest(part)
    # The night's news is published before any of the archive is tagged again.
    work_through(plan.changed_parts(), retag_limit=0)
    if settings.retag_limit != 0:
        work_through(plan.outdated_parts(), settings.retag_limit)

    stats.refusal = prune_refusal(plan.entries(), settings)
    if settings.prune and not stats.refusal and (leaving := plan.confirmed(prunable(plan.entries()))):
        prune(writer, leaving)
        stats.removed = sum(leaving.values())
    scrub_text(writer)
    return stats
