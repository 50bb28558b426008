"""Reading models from MLflow."""

from pathlib import Path

from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.runs_artifact_repo import RunsArtifactRepository
from mlflow.store.artifact.utils.models import get_model_name_and_version

from clozetag.tracking.store import Store, transfer_timeout

# Where `Run.log_model` leaves the model's own folder.
FILES = "data/model"


class LoggedModel:
    """What a `runs:/` or `models:/` URI stands for now. Use it within `store.environment()`."""

    def __init__(self, store: Store, uri: str) -> None:
        client = store.client()
        if uri.startswith("models:"):
            self.uri = "/".join(["models:", *map(str, get_model_name_and_version(client, uri))])
        else:
            run_id, name = RunsArtifactRepository.parse_runs_uri(uri)
            client.get_run(run_id)  # A download's error would not tell a wrong id from a dead server.
            self.uri = f"runs:/{run_id}/{name or 'model'}"
        self.files = get_artifact_repository(self.uri)

    def download(self, name: str, parent: Path) -> Path:
        """A small file of the model's folder or, given "", the folder."""
        with transfer_timeout(small=bool(name)):
            return Path(self.files.download_artifacts(f"{FILES}/{name}".rstrip("/"), str(parent)))


def is_wrong_reference(error: Exception) -> bool:
    """Whether MLflow answered that there is no such model, as opposed to not answering."""
    codes = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE", "NOT_FOUND")
    return isinstance(error, MlflowException) and error.error_code in codes
