"""`train` on real Ray Train workers."""

import os
import signal
import threading
import time

import mlflow
import psutil
import pytest
import torch
from safetensors.torch import load_file

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.model.folder import read_card
from clozetag.model.starter import DATA
from clozetag.services.tracking.store import TrackingStore
from clozetag.train.run import train
from models import tiny_settings, write_model

FIT = {"rounds": 50, "checkpoint_rounds": 10, "batch_size": 8}


def kill_a_worker_after_a_checkpoint(checkpoints, killed):
    seen = set()
    for _ in range(20_000):
        seen.update(checkpoints.glob("*/checkpoint_*/state.pt"))
        if len(seen) >= 3:  # By then Ray's controller has registered the first.
            ours = psutil.Process().children(recursive=True)
            killed.append([one.pid for one in ours if one.name().startswith("ray::RayTrainW")][-1])
            os.kill(killed[0], signal.SIGKILL)
            return
        time.sleep(0.02)


def test_two_workers_and_a_kill_give_one_workers_model(ray_cluster, tiny_backbone, tmp_path):
    output, killed = tmp_path / "model", []
    killer = threading.Thread(
        target=kill_a_worker_after_a_checkpoint, args=(tmp_path / "model.checkpoints", killed), daemon=True
    )
    killer.start()
    summary = train(
        tiny_settings(tiny_backbone, output, workers=2, fit=FIT, dev=str(DATA / "examples.jsonl"))
    )

    assert killed
    assert any("resumed" in step for step in read_card(output).training["history"])
    alone = load_file(write_model(tiny_backbone, tmp_path / "alone", fit=FIT) / "heads.safetensors")
    for name, weights in load_file(output / "heads.safetensors").items():
        torch.testing.assert_close(weights, alone[name], atol=0.02, rtol=0, msg=name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["alone", "model"]

    client = mlflow.MlflowClient(TrackingStore.from_environment().uri)
    run = client.get_run(summary.mlflow_run_id)
    assert (run.info.status, run.data.params["model_id"]) == ("FINISHED", summary.model_id)
    assert {"loss.identification", "loss.localization", "loss.typing", "scores.dev.events.f1"} <= set(
        run.data.metrics
    )
    assert len(client.list_artifacts(summary.mlflow_run_id, "plots")) == 4
    assert Tagger.load(f"runs:/{summary.mlflow_run_id}/model").manifest.model_id == summary.model_id


def test_a_workers_refusal_reaches_the_user(ray_cluster, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError, match=r"encoder\.backbone"):
        train(tiny_settings(tmp_path / "empty", tmp_path / "model"))
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]
