"""A grid's runs in MLflow. They are sent from this process, as the grid must also read them back."""

import contextlib
import os
from collections.abc import Iterator

from clozetag.services.scratch import scratch_folder
from clozetag.services.tracking.outbox import RunLog
from clozetag.services.tracking.runs import Run
from clozetag.services.tracking.store import TrackingStore
from clozetag.services.tracking.uploader import Uploader

_GRID, _KEY, _PARENT = "clozetag.grid", "clozetag.trial", "mlflow.parentRunId"


class GridRuns:
    """A grid's name has one parent run, however often the grid is started."""

    def __init__(self, name: str) -> None:
        self._store = TrackingStore.from_environment()
        self._uploader = Uploader(self._store)
        self._experiment = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "clozetag"
        if not self._search(f"tags.`{_GRID}` = '{name}'"):
            with self._run("grid") as run:
                run.set_tags({_GRID: name, "mlflow.runName": name})
        self._parent = self._search(f"tags.`{_GRID}` = '{name}'")[0].info
        self.hint = self._store.hint(self._parent.experiment_id, self._parent.run_id)

    def finished(self, key: str) -> dict[str, float] | None:
        """The metrics of a finished run with this key."""
        found = self._search(
            f"tags.`{_PARENT}` = '{self._parent.run_id}' and tags.`{_KEY}` = '{key}' "
            "and attributes.status = 'FINISHED'"
        )
        return found[0].data.metrics if found else None

    @contextlib.contextmanager
    def child(self, name: str, key: str) -> Iterator[Run]:
        with self._run("trial") as run:
            run.set_tags({_PARENT: self._parent.run_id, _KEY: key, "mlflow.runName": name})
            yield run

    def log_table(self, table: str) -> None:
        self._uploader.client.log_text(self._parent.run_id, table, "table.md")

    def _search(self, condition: str) -> list:
        client = self._uploader.client
        experiment = client.get_experiment_by_name(self._experiment)
        return client.search_runs([experiment.experiment_id], condition) if experiment else []

    @contextlib.contextmanager
    def _run(self, kind: str) -> Iterator[Run]:
        run, status = Run(), "FAILED"
        start = {"kind": kind, "scope": None, "experiment": self._experiment}
        with scratch_folder() as scratch, RunLog.begin(scratch, **start) as log:
            run.log = log
            try:
                yield run
                status = "FINISHED"
            finally:
                log.append("end", status=status)
                self._uploader.send(log, ended=True)
