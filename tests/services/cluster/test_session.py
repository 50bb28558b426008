import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from clozetag.errors import ClozetagError, UsageError
from clozetag.services.cluster.session import joined_ray
from clozetag.services.process import cgroup_quotas
from clozetag.services.scratch import PREFIX, scratch_folder
from clozetag.services.storage import persistent_path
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


def test_abandoned_scratch_folders_are_cleared_and_live_ones_kept(tmp_path):
    (tmp_path / f"{PREFIX}dead" / "spilled").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second, tmp_path / "other"}
    assert list(tmp_path.iterdir()) == [tmp_path / "other"]


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/a/b", {"cpu.max": "max 100", "a/cpu.max": "250 100", "a/b/cpu.max": "max 100"}),
        (
            "3:memory:/docker/x\n2:cpu,cpuacct:/docker/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "250\n", "cpu,cpuacct/cpu.cfs_period_us": "100\n"},
        ),
    ],
)
def test_cgroup_quotas(tmp_path, groups, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": groups}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_quotas(tmp_path)) == [2.5]


def test_paths_in_a_jobs_working_dir_are_refused(tmp_path, monkeypatch):
    copy = tmp_path / "session_2025-01-02_03-04-05_678901_42/runtime_resources/working_dir_files/_ray_pkg_1"
    copy.mkdir(parents=True)
    monkeypatch.chdir(copy)
    for path in ("out", ".", f"file://{copy}/out"):
        with pytest.raises(UsageError, match="absolute path"):
            persistent_path(path, "output")
    assert persistent_path(tmp_path / "out", "output") == str(tmp_path / "out")
    assert persistent_path("s3://news/tags", "output") == "s3://news/tags"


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
