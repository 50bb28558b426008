"""Keeps the tests apart from the user's own stores, and starts the servers that they share."""

import os
import tempfile

import pytest

import clozetag  # noqa: F401  Switches telemetry off before any test imports a library.

pytest_plugins = ["annotate_fixtures", "browsers", "models", "s3_server"]

USERS_SETTINGS = ("AWS_", "MLFLOW_TRACKING_", "MLFLOW_REGISTRY_", "MLFLOW_EXPERIMENT_", "RAY_ADDRESS")


@pytest.fixture(scope="session", autouse=True)
def _isolated(s3_environment):
    """Runs and their records go to a temporary folder, and S3 means the tests' own server.

    The cache folder stays the user's, so that downloads happen once.
    """
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="clozetag-") as data:
        for name in [name for name in os.environ if name.startswith(USERS_SETTINGS)]:
            patch.delenv(name)
        for name, value in s3_environment.items():
            patch.setenv(name, value)
        patch.setenv("XDG_DATA_HOME", data)
        patch.setenv("DO_NOT_TRACK", "1")
        yield


@pytest.fixture(scope="session")
def ray_cluster(_isolated):
    """One embedded Ray. Its workers keep the environment that it started with, which covers `s3`."""
    from clozetag.services.cluster.session import ray_session

    with ray_session():
        yield
