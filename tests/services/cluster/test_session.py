import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from clozetag.errors import ClozetagError
from clozetag.services.cluster.session import joined_ray
from s3_server import free_port, wait_until

DRIVER = """
import json, os, sys, time
from clozetag.services.cluster.session import ray_session
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with ray_session():
    import ray

    @ray.remote
    class Worker:
        def home(self): return os.environ["HOME"]
        def stay_busy(self): time.sleep(600)

    worker = Worker.remote()
    home = ray.get(worker.home.remote())
    worker.stay_busy.remote()
    folder = ray._private.worker._global_node.temp_dir
    print(json.dumps({"home": home, "cpus": ray.cluster_resources()["CPU"], "folder": folder}), flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("killed", [False, True])
def test_the_embedded_ray_leaves_nothing_behind(tmp_path, killed):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", DRIVER], env=environment, text=True, **pipes) as driver:
        seen = json.loads(driver.stdout.readline())
        children = psutil.Process(driver.pid).children(recursive=True)
        assert len(children) > 3 and list(tmp_path.iterdir())
        if killed:
            driver.kill()
        assert driver.communicate() == ("", "")
    assert seen["home"] == os.environ["HOME"]
    assert seen["cpus"] == 1 or sys.platform != "linux"
    wait_until(lambda: not any(map(alive, children)), seconds=30)
    assert not list(tmp_path.iterdir()) and not Path(seen["folder"]).exists()


@pytest.mark.parametrize(
    ("address", "message"), [("http://127.0.0.1:{}", "host:port"), ("127.0.0.1:{}", "No Ray cluster answers")]
)
def test_a_wrong_address_fails_at_once(monkeypatch, address, message):
    monkeypatch.setenv("RAY_ADDRESS", address.format(free_port()))
    with pytest.raises(ClozetagError, match=message), joined_ray():
        pass


JOINER = """
import os
from clozetag.services.cluster.session import ray_session
with ray_session():
    import ray
    names = ["AWS_SECRET_ACCESS_KEY", "MLFLOW_TRACKING_URI", "UNRELATED"]
    print(*ray.get(ray.remote(lambda: [os.environ.get(name) for name in names]).remote()))
"""


def test_workers_of_a_joined_cluster_get_the_drivers_stores(ray_cluster):
    import ray

    names = ["RAY_AUTH_TOKEN", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]
    cluster = ray.get(ray.remote(lambda: {name: os.environ[name] for name in names}).remote())
    own = {"AWS_SECRET_ACCESS_KEY": "hunter2", "MLFLOW_TRACKING_URI": "sqlite:////runs.db", "UNRELATED": "x"}
    environment = os.environ | cluster | own | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
    done = subprocess.run([sys.executable, "-c", JOINER], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("hunter2 sqlite:////runs.db None\n", "")
    logs = Path(ray._private.worker._global_node.get_logs_dir_path())
    assert not [log for log in logs.rglob("*") if log.is_file() and b"hunter2" in log.read_bytes()]
