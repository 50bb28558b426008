"""`annotate`: the entry point of the command and of the job."""

import contextlib
import time
from collections.abc import Callable, Iterator

from clozetag.annotate.inputs import list_inputs
from clozetag.annotate.plan import RunPlan
from clozetag.annotate.pool import RayPool
from clozetag.annotate.progress import Progress
from clozetag.annotate.settings import AnnotateSettings
from clozetag.annotate.summary import RunSummary, summarise
from clozetag.annotate.update import update_folder
from clozetag.errors import ClozetagError, UsageError
from clozetag.model.references import ResolvedModel, resolve_model
from clozetag.pages.render import run_page
from clozetag.services import storage
from clozetag.services.process import sigterm_raises
from clozetag.services.terminal import warn
from clozetag.services.tracking.runs import Run, tracked_run
from clozetag.tables import layout
from clozetag.tables.drift import flags
from clozetag.tables.folder import Folder, check_ownership
from clozetag.tables.metadata import FolderState, ModelInfo, new_run_id
from clozetag.tables.recovery import open_writer
from clozetag.tables.run_history import RunRecord, rate, recent_runs, without_forgotten_files
from clozetag.tables.store import FileStore

OpenPool = Callable[[ResolvedModel, AnnotateSettings], RayPool]


def annotate(settings: AnnotateSettings, open_pool: OpenPool = RayPool) -> RunSummary:
    """Bring the output folder up to date with the inputs. The summary holds the exit status."""
    began, progress = time.monotonic(), Progress()
    store = FileStore(storage.persistent_path(settings.output, "output"))
    stopped = "Stopped by SIGTERM. What was tagged is saved: the same command goes on from there."
    with sigterm_raises(ClozetagError(stopped)), store.explaining_errors(), contextlib.ExitStack() as stack:
        stack.callback(progress.close)
        check_ownership(store)
        folder = Folder(store)
        settings, listing, source_settings = list_inputs(settings, folder)
        listed = time.monotonic()
        model = _choose_model(settings, folder.state)
        info = ModelInfo(reference=model.reference, **model.manifest.model_dump())
        fetching = time.monotonic() - listed

        def make_plan(folder: Folder, run_id: str) -> RunPlan:
            old, roots = (
                folder.state,
                {name: storage.public_name(url) for name, url in settings.roots.items()},
            )
            folder.state = FolderState(
                model=info,
                store_text=old.store_text if settings.store_text is None else settings.store_text,
                readings=source_settings.added_to(old.readings),
                roots=old.roots | roots,
                started=[*folder.unfinished_runs(), run_id],
                unmatched=folder.unmatched_parts(),
            )
            return RunPlan(folder, listing, settings, source_settings)

        if settings.dry_run:
            from clozetag.annotate.dry_run import dry_run

            summary = dry_run(make_plan(folder, new_run_id()), model, progress)
            summary.seconds = round(time.monotonic() - began, 3)
            return summary

        del folder  # It may be stale by the time that the lease is acquired.
        writer = stack.enter_context(open_writer(store, new_run_id()))
        plan = make_plan(writer, writer.run_id)
        with tracked_run("annotate", _without_secrets(settings), scope=store.name) as tracked:
            tracked.log_params({"model_id": info.model_id, "model_reference": info.reference})
            tracked.set_tags({"clozetag.run_id": writer.run_id})
            with open_pool(model, settings) as pool:
                stats = update_folder(writer, plan, pool, progress)
                working = time.monotonic() - began - fetching - pool.startup_seconds
            progress.close()
            summary = summarise(plan, plan.entries(), stats)
            summary.seconds = round(time.monotonic() - began, 3)
            summary.startup_seconds = round(fetching + pool.startup_seconds, 3)
            if stats.tagged:
                summary.actors, summary.words_per_second = pool.size, round(stats.words / working, 1)
            earlier: list[RunRecord] = []
            with _best_effort("This run is not compared with earlier ones"):
                summary.flags = flags(summary, earlier := recent_runs(store))
            record = summary.model_dump_json(indent=2, exclude={"mlflow_hint"})
            writer.put(layout.run_file(writer.run_id), without_forgotten_files(record.encode(), writer))
            _log_run(tracked, summary, earlier)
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


def _log_run(tracked: Run, summary: RunSummary, earlier: list[RunRecord]) -> None:
    """The names are public: see docs/deployment.md."""
    values = summary.as_json()
    counts = {name: value for name, value in values.items() if type(value) in (int, float)}
    del counts["format_version"]
    groups = {name: values[name] for name in ("documents", "sources", "by_type")}
    # Counts scale with the run's size, so it is the rates that compare across runs.
    rates = {
        table: {name: rate(mentions, summary.words) for name, mentions in types.items()}
        for table, types in summary.by_type.items()
    }
    tracked.log_metrics(counts | groups | {"rate": rates, "flags": len(summary.flags)})
    # A reason may quote a source's field names, which in a file with no header are the corpus's text.
    del values["first_rejects"]
    tracked.log_dict(values, "summary.json")
    with _best_effort("This run has no report in MLflow"):
        tracked.log_text(run_page([*earlier, summary]), "report.html")


@contextlib.contextmanager
def _best_effort(consequence: str) -> Iterator[None]:
    """The tables are published by now, so an error in reporting must not fail the run."""
    try:
        yield
    except Exception as error:
        warn(f"{consequence}: {type(error).__name__}. `clozetag report` shows the cause.")
