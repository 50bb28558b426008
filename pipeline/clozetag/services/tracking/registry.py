"""Reading models from MLflow."""

from pathlib import Path

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.exceptions import MlflowException

from clozetag.errors import UsageError
from clozetag.services.tracking.store import Store, transfer_timeout

# Where `Run.log_model` leaves the model's own folder.
FILES = "data/model"


class LoggedModel:
    """What a `runs:/` or `models:/` URI stands for now. Use it within `store.environment()`."""

    def __init__(self, store: Store, uri: str) -> None:
        client = store.client()
        kind, _, path = uri.partition(":/")
        name, _, rest = path.partition("/")
        if kind == "runs":
            run, rest = client.get_run(name).info, rest or "model"
            logged = client.search_logged_models([run.experiment_id], f"source_run_id = '{run.run_id}'")
            self.uri = f"runs:/{name}/{rest}"
            # Newest first. Through a `runs:/` URI, MLflow reports any failed download as a missing file.
            self._location = next((one.artifact_location for one in logged if one.name == rest), self.uri)
        elif rest or "@" in name:
            self.uri = self._location = _pinned(client, name, rest)
        else:
            self.uri, self._location = uri, client.get_logged_model(name).artifact_location

    def download(self, name: str, parent: Path) -> Path:
        """A small file of the model's folder or, given "", the folder."""
        with transfer_timeout(small=bool(name)):
            uri = f"{self._location}/{FILES}/{name}".rstrip("/")
            return Path(download_artifacts(uri, dst_path=str(parent)))


def _pinned(client: MlflowClient, name: str, version: str) -> str:
    """By number, from `NAME@ALIAS`, or from a name and a number, a stage or `latest`."""
    name, _, alias = name.partition("@")
    if alias:
        found = [client.get_model_version_by_alias(name, alias)]
    elif version.isdigit():
        found = [client.get_model_version(name, version)]
    else:
        by_stage = client.get_registered_model(name).latest_versions
        found = [one for one in by_stage if version.lower() in ("latest", one.current_stage.lower())]
    if not found:
        raise UsageError(f"The model {name} has no version {version}. Name a number, or NAME@ALIAS.")
    return f"models:/{name}/{max(int(one.version) for one in found)}"


def is_wrong_reference(error: Exception) -> bool:
    """Whether MLflow answered that there is no such model, as opposed to not answering."""
    codes = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE", "NOT_FOUND")
    return isinstance(error, MlflowException) and error.error_code in codes
