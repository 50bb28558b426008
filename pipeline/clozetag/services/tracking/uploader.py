"""The process that sends run logs to MLflow: `python -m clozetag.services.tracking.uploader LOG_FOLDER`.

It starts with the run, so MLflow's slow import overlaps the work, and a store that hangs holds up only
this process. It sends the run's log as it grows, and those that earlier runs left. Its standard input
closes when the run ends or is killed; it then sends the rest, and prints its outcome as JSON.
"""

import contextlib
import getpass
import importlib.metadata
import json
import os
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from clozetag.services.process import locked
from clozetag.services.scratch import scratch_folder
from clozetag.services.tracking.outbox import LogEntry, RunLog, pending_logs
from clozetag.services.tracking.store import TrackingStore, describe_failure, transfer_timeout

POLL_SECONDS = 2
RETRY_SECONDS = 30
# How long the end of a run is held up at most, should a store neither answer nor time out.
SERVER_SECONDS = 20
DATABASE_SECONDS = 60
MODEL_SECONDS = 900
RECORD_TAG = "clozetag.record"
SCOPE_TAG = "clozetag.scope"
MODEL_NAME = "model"
# What MLflow answers about a run that its user has deleted. Trying again cannot help.
_GONE = {"INVALID_PARAMETER_VALUE", "INVALID_STATE", "RESOURCE_DOES_NOT_EXIST"}


class RunRefusedError(Exception):
    """MLflow will never take the rest of this log."""


class Uploader:
    """Any step may be repeated after a failure."""

    def __init__(self, store: TrackingStore) -> None:
        self.store = store
        self.client = store.client()
        self.version = importlib.metadata.version("clozetag")

    def send(self, log: RunLog, *, ended: bool) -> dict[str, Any]:
        """Send what is new, and return the receipt. A run that has `ended` without saying so was killed."""
        entries = log.entries()
        if not entries:
            raise RunRefusedError("its record is empty")
        receipt = log.receipt() or self._open_run(log, entries[0])
        log.save_receipt(receipt)
        fresh, last = entries[receipt["sent"] :], entries[-1]
        try:
            self._send_values(receipt["run_id"], fresh)
            try:
                with transfer_timeout(small=True):
                    self._send_files(receipt["run_id"], fresh, log)
            finally:  # An artifact store that is down must not leave the run RUNNING.
                if ended:
                    self.client.set_terminated(receipt["run_id"], last.get("status", "KILLED"), last["time"])
        except MlflowException as error:
            if error.error_code in _GONE and self._is_gone(receipt["run_id"]):
                raise RunRefusedError("it was deleted from MLflow") from None
            raise
        if ended and last.get("status") == "FINISHED" and entries[0]["scope"]:
            self._close_predecessors(log, entries[0], receipt["experiment_id"])
        log.save_receipt(receipt | {"sent": len(entries)})
        return receipt

    def _open_run(self, log: RunLog, start: LogEntry) -> dict[str, Any]:
        experiment_id = self._experiment(start["experiment"])
        # An earlier request may have been carried out though its answer never came.
        found = self.client.search_runs([experiment_id], f"tags.`{RECORD_TAG}` = '{log.folder.name}'")
        tags = {
            RECORD_TAG: log.folder.name,
            "clozetag.kind": start["kind"],
            "clozetag.version": self.version,
            "mlflow.user": _user(),
        } | ({SCOPE_TAG: start["scope"]} if start["scope"] else {})
        began = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(start["time"] / 1000))
        name = " ".join(filter(None, [start["kind"], start.get("subject", "")[:60], began]))
        run = found[0] if found else self.client.create_run(experiment_id, start["time"], tags, name)
        return {"experiment_id": experiment_id, "run_id": run.info.run_id, "sent": 0}

    def _experiment(self, name: str) -> str:
        if experiment := self.client.get_experiment_by_name(name):
            return experiment.experiment_id
        artifacts = self.store.artifacts
        try:
            return self.client.create_experiment(name, artifacts.as_uri() if artifacts else None)
        except MlflowException:
            if experiment := self.client.get_experiment_by_name(name):  # Another run was quicker.
                return experiment.experiment_id
            raise

    def _send_values(self, run_id: str, entries: list[LogEntry]) -> None:
        def logged(kind: str) -> list[tuple[str, Any, LogEntry]]:
            matching = (entry for entry in entries if entry["entry"] == kind)
            return [(key, value, entry) for entry in matching for key, value in entry["values"].items()]

        tags = {key: RunTag(key, value) for key, value, _ in logged("tags")}
        params = [Param(key, value) for key, value, _ in logged("params")]
        metrics = [Metric(key, value, at["time"], at["step"]) for key, value, at in logged("metrics")]
        self.client.log_batch(run_id, metrics, params, list(tags.values()), synchronous=True)

    def _send_files(self, run_id: str, entries: list[LogEntry], log: RunLog) -> None:
        for entry in entries:
            if entry["entry"] == "dict":
                self.client.log_dict(run_id, entry["content"], entry["name"])
            elif entry["entry"] == "text":
                self.client.log_text(run_id, entry["content"], entry["name"])
            elif entry["entry"] == "model" and log.model.exists():
                self._send_model(run_id, log)
                shutil.rmtree(log.model.rename(log.model.with_name("model.sent")))

    def _send_model(self, run_id: str, log: RunLog) -> None:
        """As files and the name of a loader, so that nothing is pickled."""
        mlflow.set_experiment(experiment_id=log.receipt()["experiment_id"])
        with scratch_folder() as scratch, transfer_timeout(small=False), contextlib.ExitStack() as stack:
            stack.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
            tempfile.tempdir = str(scratch)  # MLflow copies the model there, and a kill must not leave that.
            mlflow.models.Model.log(
                artifact_path=None,
                flavor=mlflow.pyfunc,
                name=MODEL_NAME,
                run_id=run_id,
                loader_module="clozetag.model.pyfunc",
                data_path=str(log.model),
                pip_requirements=[f"clozetag=={self.version}"],
            )

    def _is_gone(self, run_id: str) -> bool:
        try:
            return self.client.get_run(run_id).info.lifecycle_stage == "deleted"
        except MlflowException as error:
            return error.error_code == "RESOURCE_DOES_NOT_EXIST"

    def _close_predecessors(self, log: RunLog, start: LogEntry, experiment_id: str) -> None:
        """For runs whose log went with their container. One with a log here is closed from that."""
        earlier = f"attributes.status = 'RUNNING' and attributes.start_time < {start['time']}"
        for run in self.client.search_runs([experiment_id], earlier):
            tags = run.data.tags
            if tags.get(SCOPE_TAG) == start["scope"] and not log.folder.with_name(tags[RECORD_TAG]).exists():
                self.client.set_terminated(run.info.run_id, "KILLED")


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user id often has no name.
        return "unknown"


class _UploadLoop:
    def __init__(self, log: RunLog) -> None:
        self.store = TrackingStore.from_environment()
        self.log = log
        self.run_ended = threading.Event()
        self.outcome: dict[str, Any] = {"failure": "it did not answer in time", "warnings": []}
        self.uploader: Uploader | None = None
        self.earlier = [other for other in pending_logs(log.folder.parent) if other != log]

    def work(self) -> None:
        with locked(self.log.folder, wait=True):
            while True:
                ended = self.run_ended.is_set()
                try:
                    self._round(ended)
                except RunRefusedError as error:
                    self._drop(self.log, error)
                    self.outcome |= {"failure": None, "run_id": None}
                    return
                except Exception as error:
                    self.outcome["failure"] = describe_failure(error)
                    if self.run_ended.is_set():
                        return
                    self.run_ended.wait(RETRY_SECONDS)
                else:
                    if ended:
                        return
                    self.run_ended.wait(POLL_SECONDS)

    def _round(self, ended: bool) -> None:
        self.uploader = self.uploader or Uploader(self.store)
        self.outcome |= self.uploader.send(self.log, ended=ended)
        if ended:
            self.log.discard()
            self.outcome["failure"] = None
        while self.earlier:
            self._send_earlier(self.uploader, self.earlier.pop(0))

    def _send_earlier(self, uploader: Uploader, log: RunLog) -> None:
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(locked(log.journal))
                stack.enter_context(locked(log.folder))
            except OSError:
                return  # Its run is alive, or another uploader has it.
            try:
                uploader.send(log, ended=True)
                log.discard()
            except RunRefusedError as error:
                self._drop(log, error)
            except Exception as error:
                self.outcome["warnings"].append(
                    f"MLflow did not take the earlier run in {log.folder}: {describe_failure(error)}."
                )

    def _drop(self, log: RunLog, error: RunRefusedError) -> None:
        log.discard()
        self.outcome["warnings"].append(f"{log.folder.name} is not recorded: {error}.")

    def timeout(self) -> float:
        if any(log.model.exists() for log in pending_logs(self.log.folder.parent)):
            return MODEL_SECONDS
        return DATABASE_SECONDS if self.store.database else SERVER_SECONDS


def main() -> None:
    report, sys.stdout = sys.stdout, sys.stderr
    uploader = _UploadLoop(RunLog(Path(sys.argv[1])))
    worker = threading.Thread(target=uploader.work, daemon=True)
    worker.start()
    sys.stdin.read()
    uploader.run_ended.set()
    worker.join(uploader.timeout())
    with contextlib.suppress(BrokenPipeError):
        print(json.dumps(uploader.outcome), file=report, flush=True)
    os._exit(0)  # Neither a stuck thread nor unloading MLflow is worth waiting for.


if __name__ == "__main__":
    main()
