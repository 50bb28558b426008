"""Logging a run. MLflow is never imported or waited for here: see `uploader`."""

import contextlib
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from clozetag.errors import ClozetagError
from clozetag.services.scratch import scratch_folder
from clozetag.services.storage import redact
from clozetag.services.terminal import warn
from clozetag.services.tracking.outbox import RunLog, outbox_folder
from clozetag.services.tracking.store import TrackingStore

MAX_KEY = 250
MAX_VALUE = 6000


class Run:
    """Nested mappings are logged under dotted keys. Credentials in URLs are removed from every string."""

    def __init__(self) -> None:
        self.log: RunLog | None = None
        self.hint = "MLflow: this run was not recorded."
        """After the run: where it is, and the command that opens it."""
        self.run_id: str | None = None
        """After the run: MLflow's id, if it was reached. A logged model is `runs:/<run_id>/model`."""
        self.uploaded = False
        """After the run: whether MLflow has all of it."""
        self._params: dict[str, str] = {}

    def log_params(self, params: Mapping[str, Any]) -> None:
        """MLflow never changes a parameter, so a second value for one goes to `<key>.resolved`."""
        fresh = {}
        for key, value in _flatten(params, _text).items():
            if self._params.get(key, value) != value:
                key = f"{key}.resolved"[-MAX_KEY:]
            if key not in self._params:
                fresh[key] = self._params[key] = value
        self._append("params", values=fresh)

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        """A value of None is left out."""
        values = {key: float(value) for key, value in _flatten(metrics).items() if value is not None}
        self._append("metrics", values=values, step=int(step or 0))

    def set_tags(self, tags: Mapping[str, Any]) -> None:
        self._append("tags", values=_flatten(tags, _text))

    def log_dict(self, obj: Any, name: str) -> None:
        """As an artifact: YAML if `name` ends so, else JSON."""
        self._append("dict", name=name, content=_public(obj))

    def log_text(self, text: str, name: str) -> None:
        """As an artifact, unchanged: a plot or a page that holds no secret."""
        self._append("text", name=name, content=text)

    def log_model(self, folder: str | Path) -> None:
        self._write(lambda log: log.keep_model(Path(folder)))
        self._append("model")

    def _append(self, entry: str, **values: Any) -> None:
        self._write(lambda log: log.append(entry, **values))

    def _write(self, action: Callable[[RunLog], None]) -> None:
        try:
            if self.log:
                action(self.log)
        except OSError as error:
            self.log = None
            warn(f"The rest of this run is not recorded in MLflow: {error}.")


@contextlib.contextmanager
def tracked_run(
    kind: Literal["train", "evaluate", "annotate", "distill", "promote"],
    settings: BaseModel,
    *,
    scope: str | None = None,
) -> Iterator[Run]:
    """An MLflow run for the length of the block. Trouble with MLflow is a warning, never an error.

    `scope` names what only one run at a time works on, such as a leased output folder. When a run
    finishes, earlier runs of its scope that other machines left RUNNING are closed as KILLED.
    """
    run = Run()
    with contextlib.ExitStack() as stack:
        try:
            run.log = stack.enter_context(_uploaded_log(run, kind, scope, _subject(settings)))
        except (OSError, ClozetagError) as error:
            warn(f"This run is not recorded in MLflow: {error}")
        run.log_params(settings.model_dump(mode="json"))
        try:
            yield run
        except BaseException as error:
            # Its message could quote the corpus.
            run.set_tags({"clozetag.error": type(error).__name__})
            run._append("end", status="FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        run._append("end", status="FINISHED")


@contextlib.contextmanager
def _uploaded_log(run: Run, kind: str, scope: str | None, subject: str) -> Iterator[RunLog]:
    store = TrackingStore.from_environment()
    start = kind, subject, scope and _text(scope)
    with contextlib.ExitStack() as stack:
        try:
            log = stack.enter_context(RunLog.begin(outbox_folder(store), *start))
            kept = f"kept in {log.folder}, and the next run sends it"
        except OSError:  # A container's home may be read-only while its server is fine.
            log = stack.enter_context(RunLog.begin(stack.enter_context(scratch_folder()), *start))
            kept = f"lost, as {outbox_folder(store)} cannot be written"
        uploader = subprocess.Popen(
            [sys.executable, "-P", "-m", "clozetag.services.tracking.uploader", log.folder],
            env=store.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C ends the run, and the uploader then records that.
        )
        try:
            yield log
        finally:
            outcome = json.loads(uploader.communicate()[0] or '{"failure": "the sending process died"}')
            run.run_id = outcome.get("run_id")
            for warning in outcome.get("warnings", []):
                warn(warning)
            if outcome["failure"]:
                warn(f"MLflow at {store.name} did not take this run: {outcome['failure']}.")
                run.hint = f"MLflow: the run's record is {kept}."
            elif run.run_id:
                run.uploaded = run.log is not None
                run.hint = store.hint(outcome["experiment_id"], run.run_id)


def _subject(settings: BaseModel) -> str:
    """What the run writes, else the model that it judges. MLflow's lists show little but a run's name."""
    place = _text(getattr(settings, "output", None) or getattr(settings, "model", None) or "").rstrip("/")
    return place.partition(":/")[2] if place.startswith(("models:", "runs:")) else place.rpartition("/")[2]


def _flatten(
    values: Mapping[str, Any], convert: Callable[[Any], Any] = lambda value: value, prefix: str = ""
) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            flat |= _flatten(value, convert, f"{prefix}{name}.")
        else:
            flat[_key(f"{prefix}{name}")] = convert(value)
    return flat


def _key(name: str) -> str:
    """Keys hold users' type names, and MLflow refuses any that is not also a plain relative path."""
    parts = re.sub(r"[^\w.:/ -]", "_", redact(name))[:MAX_KEY].split("/")
    return "/".join(re.sub(r"^\.+", "_", part) or "_" for part in parts)[:MAX_KEY]


def _text(value: Any) -> str:
    public = _public(value)
    text = public if isinstance(public, str) else json.dumps(public, ensure_ascii=False)
    return text[:MAX_VALUE]


def _public(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value).encode(errors="replace").decode()
    if isinstance(value, Mapping):
        return {_public(str(key)): _public(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_public(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return _public(to_jsonable_python(value, serialize_unknown=True))
