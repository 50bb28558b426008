"""A night's work, from the ledgers to the published tables. It knows nothing of Ray or of models."""

import tempfile

from clozetag import storage
from clozetag.annotation.batches import Pool
from clozetag.annotation.plan import Plan, Task, prunable, prune_refusal
from clozetag.annotation.progress import Progress
from clozetag.annotation.settings import AnnotateSettings
from clozetag.annotation.tally import Tally
from clozetag.corpus.settings import ReadSettings
from clozetag.output import layout
from clozetag.output.folder import Folder
from clozetag.output.journal import drop_stale_journals
from clozetag.output.records import ModelRecord, State
from clozetag.output.removal import finish_forgetting, prune, scrub_text
from clozetag.output.writer import Writer


def next_state(folder: Folder, model: ModelRecord, settings: AnnotateSettings, run_id: str) -> State:
    reading = settings.model_dump(mode="json", include=set(ReadSettings.model_fields), exclude_defaults=True)
    reading.pop("roots", None)
    return State(
        model=model,
        store_text=folder.state.store_text if settings.store_text is None else settings.store_text,
        readings=folder.state.readings | {settings.reading_fingerprint(): reading},
        roots=folder.state.roots | {name: storage.public_name(url) for name, url in settings.roots.items()},
        started=[*folder.unfinished_runs(), run_id],
    )


def run_night(
    writer: Writer, plan: Plan, settings: AnnotateSettings, pool: Pool, progress: Progress
) -> Tally:
    """`writer.state` is already this run's."""
    tally = Tally()

    def work_through(tasks: list[Task], retag_limit: int | None) -> None:
        if not tasks:
            return
        # Imported late: they need Arrow and DuckDB, and a night with nothing to do does not.
        from clozetag.annotation.flow import Flow
        from clozetag.annotation.survey import Surveyor

        with tempfile.TemporaryFile() as spool_file:
            surveyor = Surveyor(writer, settings, writer.scratch, spool_file, progress)
            surveys = surveyor.survey_all(tasks, retag_limit)
            for survey in surveys:
                tally.add(survey)
            Flow(writer, pool, tally, progress).run(surveys)

    writer.put(layout.STATE, writer.state)
    finish_forgetting(writer)
    drop_stale_journals(writer)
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
