"""GPUs that Ray reports and torch cannot use, as on Apple Silicon."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

DRIVER = """
import sys
from pathlib import Path

import pytest, torch

import annotate_helpers
from clozetag.annotate.pool import RayPool
from clozetag.services.cluster.session import ray_session
from clozetag.errors import UsageError
from clozetag.train.ray_train import fit_on_ray
from clozetag.train.process_group import WorkerConfig

folder = Path(sys.argv[1])
corpus = annotate_helpers.write_jsonl(folder / "day.jsonl", {"a": "Ana waved."})
model = annotate_helpers.rule_model(folder, "first")

def load(model, runtime, device):
    (folder / "tagged-on").write_text(device)
    return annotate_helpers.load_rules(model)

def work(group):
    return lambda checkpoint: (checkpoint / "trained-on").write_text(group.device.type)

def annotate(device):
    pool = lambda model, settings: RayPool(model, settings, load)
    annotate_helpers.run_annotate(corpus, folder / "tags", model, pool, device=device)

def train(device):
    fit_on_ray(work, WorkerConfig(None, device, 0), str(folder / "checkpoints"), "run", folder / "model")

torch.cuda.is_available = lambda: True  # The driver's torch says nothing of the workers'.
with ray_session():
    import ray

    assert ray.cluster_resources()["GPU"] == 1
    for command in (annotate, train):
        with pytest.raises(UsageError, match="torch cannot use"):
            command("cuda")
        command("auto")
"""


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPU.")
def test_auto_falls_back_to_cpus_and_cuda_is_refused(tmp_path):
    paths = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
    environment = os.environ | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}', "PYTHONPATH": paths}
    environment.pop("CUDA_VISIBLE_DEVICES", None)
    done = subprocess.run(
        [sys.executable, "-c", DRIVER, tmp_path], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "tagged-on").read_text() == (tmp_path / "model/trained-on").read_text() == "cpu"
