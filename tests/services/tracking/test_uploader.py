"""Against a real MLflow server, which is at times down."""

import contextlib
import os
import socket
import subprocess
import sys
from unittest import mock

import pytest
from requests import Session

from clozetag.errors import ClozetagError, UsageError
from clozetag.model.manifest import MANIFEST_FILE, Manifest
from clozetag.model.references import resolve_model
from clozetag.services.tracking.outbox import outbox_folder, pending_logs
from clozetag.services.tracking.runs import tracked_run
from clozetag.services.tracking.store import TrackingStore
from clozetag.settings import Settings
from s3_server import free_port, listens, wait_until

# The app that `mlflow server` runs, without the seconds and processes of its job queue.
# It takes longer over some files than a request may, as when it passes them to or from S3.
SERVE = """
import sys, time
from flask import request
from mlflow.server import app

@app.before_request
def delay():
    if request.path.endswith("/slow"):
        time.sleep(6)

app.run("127.0.0.1", int(sys.argv[1]))
"""


@contextlib.contextmanager
def server(port, folder):
    store = TrackingStore(f"sqlite:///{folder}/server.db")
    store.client()
    environment = os.environ | {
        "_MLFLOW_SERVER_FILE_STORE": store.uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": "mlflow-artifacts:/",
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": str(folder / "served"),
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
    }
    with subprocess.Popen([sys.executable, "-c", SERVE, str(port)], env=environment) as process:
        try:
            wait_until(lambda: listens(port))
            yield
        finally:
            process.kill()


def write_model(folder, model_id):
    (folder / "pos").mkdir(parents=True, exist_ok=True)
    manifest = Manifest(model_id=model_id, event_types=[], entity_types=[])
    for name, content in {MANIFEST_FILE: manifest.model_dump_json(), "pos/weights": model_id}.items():
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_text(content)
    return folder


def test_records_and_models_outlast_an_outage(tmp_path, monkeypatch, capsys):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@127.0.0.1:{port}")
    with tracked_run("train", Settings()) as first:
        first.log_model(write_model(tmp_path / "model", "one"))
    assert "Connection refused" in capsys.readouterr().err
    assert "the next run sends it" in first.hint

    with server(port, tmp_path):
        with tracked_run("train", Settings()) as second:
            second.log_model(write_model(tmp_path / "model", "two"))
        assert second.hint == f"MLflow run: http://127.0.0.1:{port}/#/experiments/1/runs/{second.run_id}"
        client = TrackingStore.from_environment().client()
        runs = client.search_runs(["1"], order_by=["start_time"])
        assert [run.info.status for run in runs] == ["FINISHED", "FINISHED"]
        assert not pending_logs(outbox_folder(TrackingStore.from_environment()))

        import mlflow

        for run, model_id in zip(runs, ["one", "two"], strict=True):
            uri = f"runs:/{run.info.run_id}/model"
            by_run = resolve_model(uri)
            version = mlflow.register_model(uri, "news").version
            client.set_registered_model_alias("news", "champion", version)
            by_alias = resolve_model("models:/news@champion")
            assert (by_run.reference, by_alias.reference) == (uri, f"models:/news/{version}")
            assert by_run.folder == by_alias.folder
            assert (by_alias.folder / "pos/weights").read_text() == model_id
        assert resolve_model("models:/news/latest") == by_alias
        (logged,) = client.get_run(second.run_id).outputs.model_outputs
        assert resolve_model(f"models:/{logged.model_id}").folder == by_alias.folder
        for wrong in (
            "models:/news/Production",
            f"runs:/{second.run_id}/other",
            "models:/news@champ",
            "models:/news/9",
            "models:/olds/1",
            "runs:/f00/model",
            "models:/",
        ):
            with pytest.raises(UsageError):
                resolve_model(wrong)

    assert resolve_model("models:/news@champion") == by_alias
    warning = capsys.readouterr().err
    assert "this machine's copy of models:/news/2" in warning and "hunter2" not in warning
    # An output folder may know better than this machine where the alias last pointed.
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    assert resolve_model("models:/news@champion", "models:/news/1").manifest.model_id == "one"
    assert resolve_model("models:/news@champion", "models:/olds/1") == by_alias
    for unknown in (["models:/news@challenger"], ["models:/news@champion", "models:/news/3"]):
        with pytest.raises(ClozetagError, match="Connection refused"):
            resolve_model(*unknown)


def test_a_model_may_take_longer_than_a_request(tmp_path, monkeypatch):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    (write_model(tmp_path / "model", "one") / "slow").write_text("weights")
    with server(port, tmp_path):
        with tracked_run("train", Settings()) as run:
            run.log_model(tmp_path / "model")
        assert run.uploaded
        assert (resolve_model(f"runs:/{run.run_id}/model").folder / "slow").read_text() == "weights"


def test_a_server_that_hangs(monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
        with tracked_run("annotate", Settings()):
            pass
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        with mock.patch.object(Session, "send", autospec=True, side_effect=Session.send) as send:
            for uri in ("runs:/f00/model", "models:/news/1", "models:/news@champion", "models:/m-f00"):
                with pytest.raises(ClozetagError, match="timed out"):
                    resolve_model(uri)
        assert {call.kwargs["timeout"] for call in send.call_args_list} == {1}  # Not a transfer's minutes.
    assert "timed out" in capsys.readouterr().err
    (record,) = pending_logs(outbox_folder(TrackingStore.from_environment()))
    assert record.entries()[-1]["status"] == "FINISHED"
