"""MLflow's tracking store: its URI, its timeouts, and a client for it."""

import hashlib
import os
import shlex
import shutil
import sqlite3
import sys
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from clozetag.services.process import environment
from clozetag.services.scratch import create_once
from clozetag.services.storage import describe, persistent_path, redact

if TYPE_CHECKING:
    from mlflow import MlflowClient

SQLITE = "sqlite:///"
# By default MLflow waits four minutes for a server that is down.
CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT": "120",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",
    "AWS_EC2_METADATA_DISABLED": "true",  # For artifacts on S3. On EC2, `telemetry` has set it to false.
}
# For a file of a few kilobytes. Less than the time for which a run's end waits for a server.
SMALL_FILE_SECONDS = 15
# A run's log can be sent later. A query should outlast one 503 or one dropped connection.
RETRY_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0",
}


@dataclass(frozen=True)
class TrackingStore:
    uri: str = field(repr=False)
    """It may hold a password: show `name`."""

    @classmethod
    def from_environment(cls) -> "TrackingStore":
        uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}{user_data_path('clozetag') / 'mlflow.db'}"
        if uri.startswith(SQLITE):
            uri = SQLITE + persistent_path(uri.removeprefix(SQLITE), "The database of MLFLOW_TRACKING_URI")
        return cls(uri.rstrip("/"))

    @property
    def name(self) -> str:
        return redact(self.uri)

    @property
    def key(self) -> str:
        """Names this store's files on this machine. A new password leaves it as it is."""
        return hashlib.sha256(self.name.encode()).hexdigest()[:16]

    @property
    def database(self) -> Path | None:
        return Path(self.uri.removeprefix(SQLITE).partition("?")[0]) if self.uri.startswith(SQLITE) else None

    @property
    def artifacts(self) -> Path | None:
        """Beside an SQLite file, as MLflow would put them under whatever the current folder is."""
        return self.database.parent / "artifacts" if self.database else None

    def hint(self, experiment_id: str, run_id: str) -> str:
        if self.uri.startswith("http"):
            return f"MLflow run: {self.name}/#/experiments/{experiment_id}/runs/{run_id}"
        program = "mlflow" if shutil.which("mlflow") else str(Path(sys.executable).with_name("mlflow"))
        command = shlex.join([program, "ui", "--backend-store-uri", self.name])
        return f"MLflow run {run_id}. Open it with: MLFLOW_DISABLE_TELEMETRY=true {command}"

    def environment(self, *, retry: bool = False) -> dict[str, str]:
        """To use MLflow in. Parts of it ignore a client's URI, and would make a database of their own."""
        defaults = CLIENT_DEFAULTS | (RETRY_DEFAULTS if retry else {})
        return {**defaults, **os.environ, "MLFLOW_TRACKING_URI": self.uri}

    def client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        if self.database:  # MLflow's migrations survive neither a kill nor a second process.
            create_once(self.database, self._create_database)
        return MlflowClient(self.uri, os.environ.get("MLFLOW_REGISTRY_URI") or self.uri)

    def _create_database(self, folder: Path) -> Path:
        from mlflow import MlflowClient

        MlflowClient(f"{SQLITE}{folder / 'mlflow.db'}")
        # A client has no option for this, and puts the `Default` experiment's in the current folder.
        with closing(sqlite3.connect(folder / "mlflow.db")) as connection, connection:
            connection.execute("UPDATE experiments SET artifact_location = ?", [f"{self.artifacts}/0"])
        return folder / "mlflow.db"


def experiment_name() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "clozetag"


def transfer_timeout(*, small: bool) -> AbstractContextManager[None]:
    """A longer timeout for artifacts: a server is silent while it passes one to or from its own store.

    MLflow applies its variable for this to GCS and Azure alone. Use this only after the server has answered
    a plain request, so that a dead one is still given up on in seconds.
    """
    variables, request = {**CLIENT_DEFAULTS, **os.environ}, "MLFLOW_HTTP_REQUEST_TIMEOUT"
    seconds = SMALL_FILE_SECONDS if small else int(variables["MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT"])
    return environment({request: str(max(seconds, int(variables[request])))})


def describe_failure(error: BaseException) -> str:
    """The innermost cause, such as "Connection refused", without the layers of wrapping or any secret."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return describe(error)[:400].rstrip(".")
