import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clozetag.errors import ClozetagError
from clozetag.services.cluster.session import embedded_ray

# A network namespace of its own has no route out, so a probe that crept in would be seen and go nowhere.
ISOLATE = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
TRACE = ["strace", "--follow-forks", "--seccomp-bpf", "-qq", "--decode-fds=socket", "--signal=none"]
CALLS = "--trace=connect,bind,listen,sendto,sendmsg,sendmmsg"
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def can_trace():
    tools = shutil.which("unshare") and shutil.which("strace")
    return tools and subprocess.run([*ISOLATE, *TRACE, "true"], capture_output=True).returncode == 0


def test_nothing_but_loopback_is_contacted_or_listened_on(tmp_path):
    if not can_trace():
        pytest.skip("Needs strace, and leave to make a network namespace.")
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    driver = Path(__file__).with_name("busy_driver.py")
    # No switch is inherited: the product must set them all itself.
    done = subprocess.run(
        [*ISOLATE, *TRACE, CALLS, f"--output={trace}", sys.executable, driver],
        env={"PATH": os.environ["PATH"], "PYTHONPATH": os.environ.get("PYTHONPATH", ""), "HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    calls = trace.read_text().splitlines()
    sent = "\n".join(call for call in calls if re.search(r" (connect|send\w+)\(", call))
    contacted = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', sent))
    listening = set(re.findall(r"listen\(\d+<TCP(?:v6)?:\[\[?([^\]>]+)\]?:\d+\]>", "\n".join(calls)))
    assert contacted and contacted <= LOOPBACK
    assert listening and listening <= LOOPBACK
    assert "htons(53)" not in sent  # A resolver on loopback would pass the question on.
    assert not (home / ".ray").exists()


def test_an_unknown_ray_is_not_started(monkeypatch):
    monkeypatch.setattr("ray.__version__", "2.610.0")
    monkeypatch.setattr("ray.init", lambda **_: pytest.fail("It was started."))
    with pytest.raises(ClozetagError, match=r"Ray 2\.610\.0 is installed.*pip install"), embedded_ray():
        pass
