"""Models in MLflow: fetching a logged one, and the versions and `champion` alias of a registered one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from clozetag.errors import ClozetagError, UsageError
from clozetag.services.tracking.client import mlflow_client
from clozetag.services.tracking.store import TrackingStore, transfer_timeout

# Where `Run.log_model` leaves the model's own folder.
FILES = "data/model"
ALIAS = "champion"
_MAX_TAG = 5000


class LoggedModel:
    """What a `runs:/` or `models:/` URI stands for now. Use it within `store.environment()`."""

    def __init__(self, store: TrackingStore, uri: str) -> None:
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


@dataclass(frozen=True)
class Version:
    number: int
    uri: str
    tags: Mapping[str, str]

    @classmethod
    def of(cls, version: ModelVersion) -> "Version":
        return cls(int(version.version), f"models:/{version.name}/{version.version}", version.tags)


class RegisteredModel:
    def __init__(self, name: str) -> None:
        # It goes into URIs and search filters, neither of which can escape a character.
        if not re.fullmatch(r"\w[\w.-]{0,199}", name):
            raise UsageError(
                f"{name!r} cannot name a model. Use letters, digits and _ . - as in --name news."
            )
        self.name = name

    def champion(self) -> Version | None:
        with mlflow_client(f"read the champion of {self.name}") as client:
            try:
                number = client.get_registered_model(self.name).aliases.get(ALIAS)
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
                return None
            return Version.of(client.get_model_version(self.name, number)) if number else None

    def versions(self) -> list[Version]:
        """Newest first."""
        with mlflow_client(f"list the versions of {self.name}") as client:
            found = client.search_model_versions(f"name = '{self.name}'")
            return sorted(map(Version.of, found), key=lambda version: -version.number)

    def add(self, source: str, tags: dict[str, str]) -> Version:
        """`source` is a `runs:/` URI."""
        with mlflow_client(f"register {self.name}"):
            return Version.of(mlflow.register_model(source, self.name, tags=tags))

    def tag(self, version: Version, tags: Mapping[str, str]) -> None:
        with mlflow_client(f"tag {version.uri}") as client:
            for key, value in tags.items():
                client.set_model_version_tag(self.name, str(version.number), key, value[:_MAX_TAG])

    def set_champion(self, version: Version, instead_of: int | None) -> None:
        """MLflow has no compare-and-set. Asking again narrows a race from minutes to a moment."""
        current = self.champion()
        if (current.number if current else None) != instead_of:
            raise ClozetagError(f"The champion of {self.name} changed meanwhile. Run the command again.")
        with mlflow_client(f"move the champion of {self.name}") as client:
            client.set_registered_model_alias(self.name, ALIAS, str(version.number))
