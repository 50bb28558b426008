"""`annotate`: the entry point of the command and of the job."""

import contextlib
import time
from collections.abc import Callable

from clozetag.annotate.batches import Pool
from clozetag.annotate.inputs import list_inputs
from clozetag.annotate.logbook import log_run, set_flags
from clozetag.annotate.plan import RunPlan
from clozetag.annotate.pool import RayPool
from clozetag.annotate.progress import Progress
from clozetag.annotate.settings import AnnotateSettings
from clozetag.annotate.summary import RunSummary, summarise
from clozetag.annotate.update import next_state, update_folder
from clozetag.errors import ClozetagError, UsageError
from clozetag.model.references import ResolvedModel, resolve_model
from clozetag.services import storage
from clozetag.services.process import sigterm_raises
from clozetag.services.storage import persistent_path
from clozetag.services.tracking.runs import tracked_run
from clozetag.tables import layout
from clozetag.tables.folder import Folder, check_ownership
from clozetag.tables.metadata import FolderState, ModelInfo, new_run_id
from clozetag.tables.store import FileStore
from clozetag.tables.writer import open_writer

OpenPool = Callable[[ResolvedModel, AnnotateSettings], contextlib.AbstractContextManager[Pool]]


def annotate(
    settings: AnnotateSettings, progress: Progress | None = None, open_pool: OpenPool = RayPool
) -> RunSummary:
    """Bring the output folder up to date with the inputs. The summary holds the exit status."""
    began, progress = time.monotonic(), progress or Progress()
    store = FileStore(persistent_path(settings.output, "output"))
    stopped = ClozetagError(
        "Stopped by SIGTERM. What was tagged is saved: the same command goes on from there."
    )
    with sigterm_raises(stopped), store.explaining_errors(), contextlib.ExitStack() as stack:
        stack.callback(progress.close)
        check_ownership(store)
        folder = Folder(store)
        settings, listing, readings = list_inputs(settings, folder)
        listed = time.monotonic()
        model = _choose_model(settings, folder.state)
        record = ModelInfo(reference=model.reference, **model.manifest.model_dump())
        fetching = time.monotonic() - listed

        if settings.dry_run:
            from clozetag.annotate.dry_run import preview

            folder.state = next_state(folder, record, settings, readings, new_run_id())
            summary = preview(folder, listing, settings, readings, model, progress)
            summary.seconds = round(time.monotonic() - began, 3)
            return summary

        del folder  # It may be out of date by the time that the lease is ours.
        writer = stack.enter_context(open_writer(store, new_run_id()))
        writer.state = next_state(writer, record, settings, readings, writer.run_id)
        with tracked_run("annotate", _without_secrets(settings), scope=store.name) as tracked:
            tracked.log_params({"model_id": record.model_id, "model_reference": record.reference})
            tracked.set_tags({"clozetag.run_id": writer.run_id})
            plan = RunPlan(writer, listing, settings, readings)
            with open_pool(model, settings) as pool:
                stats = update_folder(writer, plan, settings, pool, progress)
                working = time.monotonic() - began - fetching - pool.startup_seconds
            progress.close()
            summary = summarise(writer, plan.entries(), listing, settings, stats)
            summary.seconds = round(time.monotonic() - began, 3)
            summary.startup_seconds = round(fetching + pool.startup_seconds, 3)
            if stats.tagged:
                summary.actors, summary.words_per_second = pool.size, round(stats.words / working, 1)
            earlier = set_flags(summary, store)
            marker = summary.model_dump_json(indent=2, exclude={"mlflow_hint"})
            writer.put(layout.run_file(writer.run_id), marker.encode())
            log_run(tracked, summary, earlier)
        summary.mlflow_hint = tracked.hint
    return summary


def _choose_model(settings: AnnotateSettings, state: FolderState) -> ResolvedModel:
    if settings.model or not state.model:
        return resolve_model(settings.model or None, state.model.reference if state.model else "")
    try:
        return resolve_model(state.model.reference)
    except UsageError as error:
        raise UsageError(
            f"{error} The output folder was last tagged with it; name one with --model."
        ) from None


def _without_secrets(settings: AnnotateSettings) -> AnnotateSettings:
    public = storage.public_name
    places = {"input": tuple(map(public, settings.input)), "output": public(settings.output)}
    return settings.model_copy(update=places | {"roots": {k: public(v) for k, v in settings.roots.items()}})
