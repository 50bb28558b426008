"""For annotate_cost.py and the faults scripts: running the command, servers on loopback, reading tables."""

import contextlib
import json
import os
import random
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb

from clozetag.services import storage

TABLES = ("documents", "events", "entities", "rejects")
BIN = Path(sys.executable).parent
NAMES = ["Maria Lopez", "Siemens", "Kofi Mensah", "Oslo", "Acme Ltd", "Lima", "Wei Chen", "Unicef"]
VERBS = ["bought", "attacked", "met", "sued", "left", "hired", "praised", "visited"]


def sentence(rng: random.Random) -> str:
    """Nearly all differ, as the tagger would answer a repeat from memory."""
    pick = rng.choice
    return f"{pick(NAMES)} {pick(VERBS)} {pick(NAMES)} {rng.randrange(10**6)} times."


def write_jsonl(url: str | Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with storage.open_url(url, "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def start(*arguments: object) -> subprocess.Popen[str]:
    command = [str(BIN / "clozetag"), *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def clozetag(*arguments: object) -> dict[str, Any]:
    """The command's JSON. It must succeed."""
    process = start(*arguments)
    output, errors = process.communicate()
    check(process.returncode == 0, f"exit status {process.returncode}: {output}{errors}")
    return dict(json.loads(output))


def check(condition: object, failure: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {failure}")


def wait_until(condition: Callable[[], object], seconds: float = 180, pause: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        check(time.monotonic() < deadline, f"still waiting after {seconds} s")
        time.sleep(pause)


def descendants(pid: int) -> dict[int, str]:
    """Their command lines, by process id. Linux only."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, children.read_text().split()):
                found |= {child: Path(f"/proc/{child}/cmdline").read_text()} | descendants(child)
    return found


def kill(pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def server(
    command: Iterable[object], log: Path, port: int | None = None, **environment: str
) -> Iterator[int]:
    """Yields its process id."""
    words = list(map(str, command))
    with log.open("w") as file:
        process = subprocess.Popen(words, env=os.environ | environment, stdout=file, stderr=file)
    try:
        wait_until(lambda: port is None or listens(port) or process.poll() is not None)
        check(process.poll() is None, log.read_text())
        yield process.pid
    except BaseException:
        print(f"{log.name} ends:\n{log.read_text()[-2000:]}")
        raise
    finally:
        kill([process.pid, *descendants(process.pid)])
        process.wait()


@contextlib.contextmanager
def s3_bucket(data: Path, log: Path) -> Iterator[str]:
    """MinIO from conda-forge, keeping its objects in `data`. Points this process's environment at it."""
    from rattler import Subdir

    from clozetag.text.conda import fetch_package

    program = fetch_package("minio-server", "2025.*", str(Subdir.current())) / "bin" / "minio"
    port, user, password = free_port(), "benchmark", secrets.token_hex(16)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}",
        AWS_ACCESS_KEY_ID=user,
        AWS_SECRET_ACCESS_KEY=password,
        AWS_DEFAULT_REGION="us-east-1",
    )
    login = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "HOME": str(log.parent)}
    command = [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", data]
    with server(command, log, port, MINIO_BROWSER="off", MINIO_UPDATE="off", **login):
        storage.s3_client("s3://benchmark").create_bucket(Bucket="benchmark")
        yield "s3://benchmark"


def query(sql: str, output: str | Path) -> list[tuple[Any, ...]]:
    """`{events}` and the like stand for a reader's glob of that table."""
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        if storage.scheme(output) == "s3":
            database.register_filesystem(storage.filesystem(output)[0])
        return database.sql(sql.format(**{t: f"'{output}/{t}/*.parquet'" for t in TABLES})).fetchall()


def check_equal(output: str | Path, fresh: str | Path) -> None:
    """Every row and column but `run_id`, and `verify` as well."""
    counts = []
    for table in TABLES:
        rows = f"SELECT COLUMNS(lambda name: name != 'run_id') FROM {{{table}}} ORDER BY ALL"
        found, expected = query(rows, output), query(rows, fresh)
        check(found == expected, f"{table}: {len(found)} rows differ from a fresh run's {len(expected)}")
        counts.append(f"{len(found):,} {table}")
    clozetag("verify", output)
    print(f"  equal to an undisturbed run, and verified: {', '.join(counts)}", flush=True)


def isolate(folder: Path) -> None:
    """So that a benchmark leaves the user's own MLflow store and cluster alone."""
    os.environ["XDG_DATA_HOME"] = str(folder / "data")
    for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS"):
        os.environ.pop(name, None)
