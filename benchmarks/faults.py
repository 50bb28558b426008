"""Real faults, with DuckDB reading meanwhile. Each ends by comparing with an undisturbed run. Linux only.

    python benchmarks/faults.py kills MODEL [--s3]        SIGKILLs of the driver and of actors; then SIGTERM
    python benchmarks/faults.py full MODEL DISK [--s3]    DISK is a small, empty file system, which is filled

`python tests/models.py DIR` writes a tiny MODEL. For DISK: mount -t tmpfs -o size=64m tmpfs DISK
"""

import argparse
import contextlib
import random
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import (
    check,
    check_equal,
    clozetag,
    descendants,
    isolate,
    kill,
    query,
    s3_bucket,
    sentence,
    start,
    wait_until,
    write_jsonl,
)

from clozetag.tables import layout
from clozetag.tables.store import FileStore

# Each is one scan of one table, which is as far as the promise goes during a run.
_DOCUMENTS = "SELECT count(*), count(DISTINCT (source, doc_id)) FROM {documents}"
_MENTIONS = """SELECT count(*) - count(DISTINCT (source, doc_id, start_char, type)),
    count(DISTINCT (source, doc_id, text_hash)) - count(DISTINCT (source, doc_id)) FROM {%s}"""


class Corpus:
    def __init__(self, folder: Path, documents: int, rng: random.Random) -> None:
        self.folder, self.documents, self._rng = folder, documents, rng
        self._texts = [""] * documents
        folder.mkdir()
        self.edit(1)

    def edit(self, fraction: float) -> None:
        for n in self._rng.sample(range(self.documents), int(fraction * self.documents)):
            self._texts[n] = " ".join(sentence(self._rng) for _ in range(4))
        for shard in range(3):
            rows = ({"id": n, "text": self._texts[n]} for n in range(shard, self.documents, 3))
            write_jsonl(self.folder / f"{shard}.jsonl", rows)


@contextlib.contextmanager
def reading(output: str, documents: int) -> Iterator[None]:
    reads: Counter[str] = Counter()
    done = threading.Event()

    def read() -> None:
        while not done.wait(0.3):
            for attempt in range(3):
                try:
                    right = query(_DOCUMENTS, output) == [(documents, documents)]
                    right &= all(
                        query(_MENTIONS % table, output) == [(0, 0)] for table in layout.MENTION_TABLES
                    )
                    reads["right" if right else "wrong"] += 1
                    break
                except Exception:
                    reads["retried" if attempt < 2 else "failed"] += 1

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield
    finally:
        done.set()
        reader.join()
    print(f"  reads meanwhile: {dict(reads)}", flush=True)
    check(reads["right"] and not reads["wrong"] and not reads["failed"], "a reader was let down")


def actors(driver: subprocess.Popen[str]) -> list[int]:
    return [pid for pid, line in descendants(driver.pid).items() if line.startswith("ray::MapWorker")]


def kills(corpus: Corpus, output: str, model: str, count: int, rng: random.Random) -> None:
    store, command = FileStore(output), ("annotate", corpus.folder, "--output", output, "--model", model)
    done: Counter[str] = Counter()

    def wait_for_file(driver: subprocess.Popen[str], folder: str, ending: str, pause: float) -> None:
        old = set(store.names(folder))

        def has_come() -> bool:
            return any(name.endswith(ending) for name in set(store.names(folder)) - old)

        wait_until(lambda: driver.poll() is not None or has_come(), pause=pause)

    while done.total() < count:
        corpus.edit(0.7)
        driver = start(*command)
        moment = rng.choice(["at any time", "while tagging", "while publishing", "while publishing"])
        if moment == "at any time":
            time.sleep(rng.uniform(0.5, 12))
        else:
            wait_for_file(driver, layout.JOURNAL, "", 0.1)
            for _ in range(min(rng.randint(1, 2), count - done.total() - 1)):
                time.sleep(rng.uniform(0, 1))
                if victims := actors(driver):
                    kill([rng.choice(victims)])
                    done["an actor"] += 1
            if moment == "while publishing":
                wait_for_file(driver, layout.STAGED, rng.choice(["documents", "entities"]), 0.01)
            time.sleep(rng.uniform(0, 0.08 if moment == "while publishing" else 3))
        if driver.poll() is None:
            driver.kill()
            done[f"the driver {moment}"] += 1
        errors = driver.communicate()[1]
        check(driver.returncode in (0, -9), errors)
    print(f"  SIGKILLs: {dict(done)}", flush=True)

    corpus.edit(0.7)
    driver = start(*command)
    wait_for_file(driver, layout.JOURNAL, "", 0.1)
    began = time.monotonic()
    driver.terminate()
    errors = driver.communicate()[1]
    check(driver.returncode == 1 and "SIGTERM" in errors and not store.names(layout.LEASE), errors)
    print(f"  SIGTERM: stopped in {time.monotonic() - began:.1f} s, and gave up the lease")
    summary = clozetag(*command)
    print(f"  the next run tagged {summary['documents']['tagged']:,}, and took over {summary['resumed']:,}")


def fill(corpus: Corpus, output: str, model: str, disk: Path) -> None:
    """Less and less is taken, so that the disk fills at a later write each time."""
    command = ("annotate", corpus.folder, "--output", output, "--model", model)
    needed = shutil.disk_usage(disk).used
    corpus.edit(0.3)
    for fraction in (0, 0.1, 0.6):
        with contextlib.suppress(OSError):
            (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - int(fraction * needed)))
        driver = start(*command)
        errors = driver.communicate()[1]
        print(
            f"  {int(fraction * needed):,} bytes free: status {driver.returncode}, {errors.splitlines()[-1]}"
        )
        check(driver.returncode == 1 and "Traceback" not in errors, errors)
        (disk / "ballast").unlink()
    summary = clozetag(*command)
    print(f"  with room, it tagged {summary['documents']['tagged']:,}, and took over {summary['resumed']:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fault", choices=["kills", "full"])
    parser.add_argument("model")
    parser.add_argument("disk", nargs="?", type=Path)
    parser.add_argument("--s3", action="store_true", help="write to a MinIO on loopback")
    parser.add_argument("--documents", type=int, default=6000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.fault == "full" and (not arguments.disk or shutil.disk_usage(arguments.disk).total > 2**30):
        parser.error("full needs a DISK of at most 1 GB")
    with contextlib.ExitStack() as stack:
        work, rng = Path(stack.enter_context(tempfile.TemporaryDirectory())), random.Random(arguments.seed)
        isolate(work)
        data = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=arguments.disk)))
        output = f"{stack.enter_context(s3_bucket(data, work / 'minio.log')) if arguments.s3 else data}/out"
        corpus = Corpus(work / "corpus", arguments.documents, rng)
        print(f"{arguments.fault}, writing to {output}", flush=True)
        clozetag("annotate", corpus.folder, "--output", output, "--model", arguments.model)
        with reading(output, corpus.documents):
            if arguments.fault == "kills":
                kills(corpus, output, arguments.model, arguments.kills, rng)
            else:
                fill(corpus, output, arguments.model, arguments.disk)
        clozetag("annotate", corpus.folder, "--output", work / "fresh", "--model", arguments.model)
        check_equal(output, work / "fresh")


if __name__ == "__main__":
    main()
