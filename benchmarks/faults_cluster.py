"""Two Ray nodes with S3 and an MLflow server, one of them killed; then a search for leaks. Linux, as root.

    python benchmarks/faults_cluster.py MODEL

The second node runs in a mount namespace of its own, where the first one's folders are empty. The corpus
holds a marker word, and the input's URL a secret. They are looked for in all that is left by the cluster, by
an embedded run that is killed, and by one that finishes. `python tests/models.py DIR` writes a tiny MODEL.
"""

import argparse
import contextlib
import json
import os
import random
import secrets
import subprocess
import tempfile
from pathlib import Path

from harness import (
    BIN,
    check,
    check_equal,
    descendants,
    free_port,
    kill,
    s3_bucket,
    sentence,
    server,
    start,
    wait_until,
    write_jsonl,
)

from clozetag.services import storage
from clozetag.tables import layout
from clozetag.tables.store import FileStore

JOB = Path(__file__).resolve().parent.parent / "jobs" / "annotate_corpus.py"
# Ray has no public way to add a node on loopback: `ray start --address` refuses unless clusters are enabled,
# and then looks for the machine's outward address. This is how ray.cluster_utils does it.
JOIN = """import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams
ports = {"node_manager_port": 0, "dashboard_agent_listen_port": 0, "min_worker_port": 0, "max_worker_port": 0}
node = Node(RayParams(gcs_address=sys.argv[1], num_cpus=1, **ports))
print("joined")
signal.pause()
"""
MARKER = "Quokka" + secrets.token_hex(4)


def upload(bucket: str, model: str, documents: int) -> None:
    rng = random.Random(0)
    texts = (f"{sentence(rng)} {MARKER} {sentence(rng)} {sentence(rng)}" for _ in range(documents))
    rows = [{"id": n, "text": text} for n, text in enumerate(texts)]
    write_jsonl(f"{bucket}/in/all.jsonl", [*rows, {"id": "bad", "text": [MARKER]}])
    filesystem, path = storage.filesystem(f"{bucket}/model")
    filesystem.put(f"{model}/", path, recursive=True)


def on_cluster(work: Path, bucket: str, source: str) -> None:
    port, dashboard, home = free_port(), free_port(), work / "home"
    home.mkdir()
    # Without this file, Ray asks the clouds' metadata addresses where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    environment = {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "PYTHONUNBUFFERED": "1",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    head = [BIN / "ray", "start", "--head", "--block", "--num-cpus=1", "--disable-usage-stats"]
    head += [f"--port={port}", f"--dashboard-port={dashboard}"]
    apart = 'mount -t tmpfs tmpfs "$0" && mkdir "$HOME" "$TMPDIR" && exec "$@"'
    other = ["unshare", "--mount", "sh", "-c", apart, work, BIN / "python", "-c", JOIN, f"127.0.0.1:{port}"]
    with (
        server(head, work / "head.log", dashboard, **environment),
        server(other, work / "other.log", **environment) as other_node,
    ):
        wait_until(lambda: "joined" in (work / "other.log").read_text(), seconds=60)
        settings = [f"input={source}", f"output={bucket}/out", f"model={bucket}/model"]
        submit = [
            BIN / "ray",
            "job",
            "submit",
            f"--address=http://127.0.0.1:{dashboard}",
            "--",
            JOB,
            *settings,
        ]
        with (work / "job.log").open("w") as log:
            job = subprocess.Popen(
                list(map(str, submit)), env=os.environ | environment, stdout=log, stderr=log
            )

        def is_tagging() -> bool:
            return any(".submit" in line and "MapWorker" in line for line in descendants(other_node).values())

        journal = FileStore(f"{bucket}/out")
        wait_until(
            lambda: job.poll() is not None or (is_tagging() and len(journal.names(layout.JOURNAL)) > 1)
        )
        check(job.poll() is None, (work / "job.log").read_text())
        kill([other_node, *descendants(other_node)])
        check(job.wait(240) == 0, (work / "job.log").read_text())
    [name] = journal.names(layout.RUNS)
    summary = json.loads(journal.read(f"{layout.RUNS}/{name}") or "")
    print(f"  the job outlived a node: {summary['documents']} in {summary['seconds']:.0f} s", flush=True)


def embedded(work: Path, bucket: str, source: str) -> None:
    command = ("annotate", source, "--output", f"{bucket}/fresh", "--model", f"{bucket}/model")
    killed = start(*command)
    wait_until(lambda: killed.poll() is not None or FileStore(f"{bucket}/fresh").names(layout.JOURNAL))
    killed.kill()
    (work / "killed.log").write_text("".join(killed.communicate()))
    finished = start(*command)
    (work / "finished.log").write_text("".join(finished.communicate()))
    check(finished.returncode == 0, (work / "finished.log").read_text())


def search(work: Path, needles: dict[str, str]) -> None:
    files = [path for path in work.rglob("*") if path.is_file()]
    found = [
        f"{what} in {path}"
        for path in files
        for what, text in needles.items()
        if text.encode() in path.read_bytes()
    ]
    check(not found, "\n".join(found))
    print(f"  {' and '.join(needles)}: in none of {len(files)} logs, MLflow files and temporary files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--documents", type=int, default=10_000)
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        # Short, as the paths of Ray's sockets lie within it.
        work, objects = (Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=""))) for _ in range(2))
        bucket = stack.enter_context(s3_bucket(objects, work / "minio.log"))
        upload(bucket, arguments.model, arguments.documents)
        port = free_port()
        (work / "t").mkdir()
        os.environ.pop("RAY_ADDRESS", None)
        os.environ.update(TMPDIR=str(work / "t"), XDG_DATA_HOME=str(work / "data"))
        mlflow = [BIN / "mlflow", "server", f"--port={port}", "--workers=1"]
        mlflow += [
            f"--backend-store-uri=sqlite:///{work}/mlflow.db",
            f"--artifacts-destination={work}/artifacts",
        ]
        stack.enter_context(
            server(mlflow, work / "mlflow.log", port, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
        )
        os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{port}"

        # Ray records a job's command line, so the secret is in the URL of the embedded runs alone.
        on_cluster(work, bucket, f"{bucket}/in")
        key, secret = os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]
        embedded(work, bucket, f"s3://{key}:{secret}@{bucket.removeprefix('s3://')}/in")
        check_equal(f"{bucket}/out", f"{bucket}/fresh")

        from mlflow import MlflowClient

        client = MlflowClient()
        runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
        statuses = sorted(run.info.status for run in runs)
        check(statuses == ["FINISHED", "FINISHED", "KILLED"], f"MLflow has {statuses}")
        print(f"  MLflow's runs: {statuses}")
        search(work, {"the marker": MARKER, "the secret": secret})
        filesystem, path = storage.filesystem(f"{bucket}/fresh")
        stored = filesystem.cat(filesystem.find(path)).values()
        check(not any(secret.encode() in content for content in stored), "the secret is in the output")


if __name__ == "__main__":
    main()
