import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from clozetag.services.tracking.outbox import outbox_folder, pending_logs
from clozetag.services.tracking.runs import tracked_run
from clozetag.services.tracking.store import TrackingStore
from clozetag.settings import Settings
from s3_server import wait_until


class Night(Settings):
    input: tuple[str, ...] = ("s3://key:hunter2@news/raw", "https://example.org/a?signature=hunter2")
    model: str | None = None


def runs():
    client = TrackingStore.from_environment().client()
    experiment = client.get_experiment_by_name("clozetag")
    return client.search_runs([experiment.experiment_id], order_by=["start_time"]) if experiment else []


def statuses():
    return [run.info.status for run in runs()]


def test_a_run_is_recorded_without_secrets(tmp_path):
    with pytest.raises(ValueError, match="corpus"), tracked_run("annotate", Night()) as run:
        run.log_params({"model": "models:/news/3", "long": "x" * 9000})
        run.log_metrics({"loss": 2.0}, step=1)
        run.log_metrics({"loss": 1.0, "events": {"M&A/../deal": 3, "größe": 1}, "f1": None}, step=2)
        run.set_tags({"source": "s3://key:hunter2@news"})
        run.log_dict({"from": ["s3://key:hunter2@news"]}, "summary.json")
        raise ValueError("the corpus says zanzibar")

    (stored,) = runs()
    client = TrackingStore.from_environment().client()
    assert (stored.info.run_id, stored.info.status) == (run.run_id, "FAILED")
    assert stored.data.params["input"] == '["s3://news/raw", "https://example.org/a"]'
    assert stored.data.params["model.resolved"] == "models:/news/3"
    assert stored.data.metrics == {"loss": 1.0, "events.M_A/_/deal": 3.0, "events.größe": 1.0}
    assert [metric.value for metric in client.get_metric_history(run.run_id, "loss")] == [2.0, 1.0]
    assert [artifact.path for artifact in client.list_artifacts(run.run_id)] == ["summary.json"]
    assert f"ui --backend-store-uri sqlite:///{tmp_path}/data/clozetag/mlflow.db" in run.hint
    assert os.listdir(tmp_path) == ["data"]
    everything = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"hunter2" not in everything and b"zanzibar" not in everything


def test_runs_may_create_the_store_at_once(capsys):
    def one_run(_):
        with tracked_run("evaluate", Night()):
            pass

    with ThreadPoolExecutor() as threads:
        list(threads.map(one_run, range(3)))
    assert statuses() == ["FINISHED"] * 3
    assert capsys.readouterr().err == ""


HOLD_A_RUN = """
import os, sys
from clozetag.settings import Settings
from clozetag.services.tracking import runs
start = runs.subprocess.Popen
def announce(*arguments, **options):
    uploader = start(*arguments, **options)
    print(uploader.pid, flush=True)
    return uploader
runs.subprocess.Popen = announce
with runs.tracked_run("annotate", Settings(), scope="out"):
    sys.stdin.read()
"""


def test_killed_runs_are_closed_and_live_ones_are_not(tmp_path, monkeypatch):
    def hold(count, **environment):
        process = subprocess.Popen(
            [sys.executable, "-c", HOLD_A_RUN],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | environment,
        )
        uploader = int(process.stdout.readline())
        wait_until(lambda: len(runs()) == count)
        return process, uploader

    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///shared.db")
    here, elsewhere, live = hold(1), hold(2, XDG_DATA_HOME=str(tmp_path / "container")), hold(3)
    for process, uploader in (here, elsewhere):
        os.kill(uploader, signal.SIGKILL)
        process.kill()
        process.communicate()
    assert statuses() == ["RUNNING"] * 3

    with tracked_run("annotate", Night(), scope="out"):
        pass
    assert statuses() == ["KILLED", "KILLED", "RUNNING", "FINISHED"]

    live[0].kill()  # Its uploader outlives it, and says so.
    live[0].communicate()
    wait_until(lambda: not pending_logs(outbox_folder(TrackingStore.from_environment())))
    assert statuses() == ["KILLED", "KILLED", "KILLED", "FINISHED"]


def test_a_deleted_run_does_not_block_later_ones(capsys):
    with tracked_run("train", Night()) as run:
        (stored,) = wait_until(runs)
        TrackingStore.from_environment().client().delete_run(stored.info.run_id)
        run.log_metrics({"loss": 1})
    assert "deleted from MLflow" in capsys.readouterr().err
    assert not pending_logs(outbox_folder(TrackingStore.from_environment()))


def test_an_unwritable_home_is_a_warning(tmp_path, capsys):
    (tmp_path / "data").write_text("A file, where a folder should be.")
    with tracked_run("train", Night()) as run:
        run.log_metrics({"loss": 1})
    assert "did not take this run" in capsys.readouterr().err
    assert "lost" in run.hint


def test_a_new_database_keeps_even_the_default_experiments_artifacts_beside_it(tmp_path):
    client = TrackingStore(f"sqlite:///{tmp_path}/new/runs.db").client()
    assert client.get_experiment("0").artifact_location == f"{tmp_path}/new/artifacts/0"
    assert not (tmp_path / "mlruns").exists()
