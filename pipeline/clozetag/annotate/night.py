"""A night's work, from the ledgers to the published tables. It knows nothing of Ray or of models."""

import tempfile

from clozetag.annotate.batches import Pool
from clozetag.annotate.plan import Plan, Task, prunable, prune_refusal
from clozetag.annotate.progress import Progress
from clozetag.annotate.readings import Readings
from clozetag.annotate.settings import AnnotateSettings
from clozetag.annotate.tally import Tally
from clozetag.services import storage
from clozetag.tables import layout
from clozetag.tables.folder import Folder
from clozetag.tables.forgetting import finish_forgetting
from clozetag.tables.journal import Journal, drop_stale_journals
from clozetag.tables.records import ModelRecord, State
from clozetag.tables.removal import prune, scrub_text
from clozetag.tables.writer import Writer


def next_state(
    folder: Folder, model: ModelRecord, settings: AnnotateSettings, readings: Readings, run_id: str
) -> State:
    return State(
        model=model,
        store_text=folder.state.store_text if settings.store_text is None else settings.store_text,
        readings=readings.added_to(folder.state.readings),
        roots=folder.state.roots | {name: storage.public_name(url) for name, url in settings.roots.items()},
        started=[*folder.unfinished_runs(), run_id],
        unmatched=folder.unmatched_parts(),
    )


def run_night(
    writer: Writer, plan: Plan, settings: AnnotateSettings, pool: Pool, progress: Progress
) -> Tally:
    """`writer.state` is already this run's."""
    tally = Tally()

    def work_through(tasks: list[Task], retag_limit: int | None) -> None:
        if tasks:
            # Imported late: they need Arrow and DuckDB, and a night with nothing to do does not.
            from clozetag.annotate.flow import Flow
            from clozetag.annotate.survey import Surveyor

            with tempfile.TemporaryFile() as spool_file:
                surveyor = Surveyor(writer, plan, writer.scratch, spool_file, progress)
                surveys = surveyor.survey_all(tasks, retag_limit)
                for survey in surveys:
                    tally.add(survey)
                tally.moved += surveyor.moved
                if surveyor.screen.has_learnt:
                    writer.put(layout.FORGOTTEN, writer.forgotten)
                writer.state.unmatched = sorted({*writer.unmatched_parts(), *surveyor.readings})
                writer.put(layout.STATE, writer.state)
                # A moved document's old key may take another text, so its new one is published first.
                surveys.sort(key=lambda survey: not survey.reading.moved_in)
                Flow(writer, pool, tally, progress).run(surveys)
            finish_forgetting(writer)
        if writer.state.unmatched:
            from clozetag.tables.moves import finish_moves

            tally.moved = max(tally.moved, finish_moves(writer, writer.state.unmatched, plan.named))
            writer.state.unmatched = []
            writer.put(layout.STATE, writer.state)

    writer.put(layout.STATE, writer.state)
    finish_forgetting(writer)
    drop_stale_journals(writer)
    for part in plan.marked_for_retag():
        Journal(writer, part.number).drop()  # Its tags are older than the request too.
        writer.note(part)
    # The night's news is published before any of the archive is tagged again.
    work_through(plan.news(), retag_limit=0)
    if settings.retag_limit != 0:
        work_through(plan.archive(), settings.retag_limit)

    tally.refusal = prune_refusal(plan.entries(), settings)
    if settings.prune and not tally.refusal and (leaving := plan.confirmed(prunable(plan.entries()))):
        prune(writer, leaving)
        tally.removed = sum(leaving.values())
    scrub_text(writer)
    return tally
