"""Sending a record to MLflow. Any step may be repeated after a failure."""

import contextlib
import getpass
import importlib.metadata
import shutil
import tempfile
import time
from typing import Any

import mlflow
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from clozetag.services.scratch import scratch_folder
from clozetag.services.tracking.records import Entry, Record
from clozetag.services.tracking.store import Store, transfer_timeout

RECORD_TAG = "clozetag.record"
SCOPE_TAG = "clozetag.scope"
MODEL_NAME = "model"
# What MLflow answers about a run that its user has deleted. Trying again cannot help.
_GONE = {"INVALID_PARAMETER_VALUE", "INVALID_STATE", "RESOURCE_DOES_NOT_EXIST"}


class RecordRefusedError(Exception):
    """MLflow will never take the rest of this record."""


class Delivery:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.client = store.client()
        self.version = importlib.metadata.version("clozetag")

    def send(self, record: Record, *, ended: bool) -> dict[str, Any]:
        """Send what is new, and return the receipt. A run that has `ended` without saying so was killed."""
        entries = record.entries()
        if not entries:
            raise RecordRefusedError("its record is empty")
        receipt = record.receipt() or self._open_run(record, entries[0])
        record.save_receipt(receipt)
        fresh, last = entries[receipt["sent"] :], entries[-1]
        try:
            self._send_values(receipt["run_id"], fresh)
            try:
                with transfer_timeout(small=True):
                    self._send_files(receipt["run_id"], fresh, record)
            finally:  # An artifact store that is down must not leave the run RUNNING.
                if ended:
                    self.client.set_terminated(receipt["run_id"], last.get("status", "KILLED"), last["time"])
        except MlflowException as error:
            if error.error_code in _GONE and self._is_gone(receipt["run_id"]):
                raise RecordRefusedError("it was deleted from MLflow") from None
            raise
        if ended and last.get("status") == "FINISHED" and entries[0]["scope"]:
            self._close_predecessors(record, entries[0], receipt["experiment_id"])
        record.save_receipt(receipt | {"sent": len(entries)})
        return receipt

    def _open_run(self, record: Record, start: Entry) -> dict[str, Any]:
        experiment_id = self._experiment(start["experiment"])
        # An earlier request may have been carried out though its answer never came.
        found = self.client.search_runs([experiment_id], f"tags.`{RECORD_TAG}` = '{record.folder.name}'")
        tags = {
            RECORD_TAG: record.folder.name,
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

    def _send_values(self, run_id: str, entries: list[Entry]) -> None:
        def logged(kind: str) -> list[tuple[str, Any, Entry]]:
            matching = (entry for entry in entries if entry["entry"] == kind)
            return [(key, value, entry) for entry in matching for key, value in entry["values"].items()]

        tags = {key: RunTag(key, value) for key, value, _ in logged("tags")}
        params = [Param(key, value) for key, value, _ in logged("params")]
        metrics = [Metric(key, value, at["time"], at["step"]) for key, value, at in logged("metrics")]
        self.client.log_batch(run_id, metrics, params, list(tags.values()), synchronous=True)

    def _send_files(self, run_id: str, entries: list[Entry], record: Record) -> None:
        for entry in entries:
            if entry["entry"] == "dict":
                self.client.log_dict(run_id, entry["content"], entry["name"])
            elif entry["entry"] == "text":
                self.client.log_text(run_id, entry["content"], entry["name"])
            elif entry["entry"] == "model" and record.model.exists():
                self._send_model(run_id, record)
                shutil.rmtree(record.model.rename(record.model.with_name("model.sent")))

    def _send_model(self, run_id: str, record: Record) -> None:
        """As files and the name of a loader, so that nothing is pickled."""
        mlflow.set_experiment(experiment_id=record.receipt()["experiment_id"])
        with scratch_folder() as scratch, transfer_timeout(small=False), contextlib.ExitStack() as stack:
            stack.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
            tempfile.tempdir = str(scratch)  # MLflow copies the model there, and a kill must not leave that.
            mlflow.models.Model.log(
                artifact_path=None,
                flavor=mlflow.pyfunc,
                name=MODEL_NAME,
                run_id=run_id,
                loader_module="clozetag.model.pyfunc",
                data_path=str(record.model),
                pip_requirements=[f"clozetag=={self.version}"],
            )

    def _is_gone(self, run_id: str) -> bool:
        try:
            return self.client.get_run(run_id).info.lifecycle_stage == "deleted"
        except MlflowException as error:
            return error.error_code == "RESOURCE_DOES_NOT_EXIST"

    def _close_predecessors(self, record: Record, start: Entry, experiment_id: str) -> None:
        """For runs whose record went with their container. One with a record here is closed from that."""
        earlier = f"attributes.status = 'RUNNING' and attributes.start_time < {start['time']}"
        for run in self.client.search_runs([experiment_id], earlier):
            tags = run.data.tags
            if (
                tags.get(SCOPE_TAG) == start["scope"]
                and not record.folder.with_name(tags[RECORD_TAG]).exists()
            ):
                self.client.set_terminated(run.info.run_id, "KILLED")


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user id often has no name.
        return "unknown"
