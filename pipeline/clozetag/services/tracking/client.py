"""Queries to MLflow, which unlike logging wait for their answer."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from clozetag.errors import ClozetagError, UsageError
from clozetag.services.process import environment
from clozetag.services.scratch import scratch_folder
from clozetag.services.tracking.store import TrackingStore, describe_failure, transfer_timeout


@contextlib.contextmanager
def mlflow_client(purpose: str) -> Iterator[MlflowClient]:
    """`purpose` follows "Cannot" in the message of a failure."""
    store = TrackingStore.from_environment()
    try:
        # Some of its functions print to standard error, past `logging`.
        with environment(store.environment(retry=True)), contextlib.redirect_stderr(io.StringIO()):
            yield store.client()
    except ClozetagError:
        raise
    except Exception as error:  # A server's, a database's and an artifact store's share no base class.
        raise ClozetagError(
            f"Cannot {purpose} in MLflow at {store.name}: {describe_failure(error)}. Check "
            "MLFLOW_TRACKING_URI, and run the command again."
        ) from None


def run_summary(run_id: str, *, is_mlflow_id: bool) -> bytes:
    """The record that an `annotate` run logged, by MLflow's id of the run or by clozetag's."""
    with mlflow_client(f"look up the run {run_id}") as client, scratch_folder() as scratch:
        try:
            if is_mlflow_id:
                runs = [client.get_run(run_id)]
            else:
                # Unlike the client's, this function reads every page of experiments.
                experiments = [one.experiment_id for one in mlflow.search_experiments()]
                runs = client.search_runs(experiments, f"tags.`clozetag.run_id` = '{run_id}'")
        except MlflowException as error:
            if not is_not_found(error):
                raise
            runs = []
        if not runs:
            raise UsageError(
                f"MLflow at {TrackingStore.from_environment().name} has no run {run_id}. Check the id, or "
                "name its output folder with --folder."
            )
        if runs[0].data.tags.get("clozetag.kind") != "annotate" or runs[0].info.status != "FINISHED":
            raise UsageError(
                f"{run_id} is not a finished run of `annotate`. To compare the models of `train` runs, write "
                "runs:/RUN_ID/model and add --examples FILE."
            )
        with transfer_timeout(small=True):
            file = client.download_artifacts(runs[0].info.run_id, "summary.json", str(scratch))
        return Path(file).read_bytes()


def is_not_found(error: Exception) -> bool:
    """Whether MLflow answered that there is no such model or run, as opposed to not answering."""
    codes = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE", "NOT_FOUND")
    return isinstance(error, MlflowException) and error.error_code in codes
