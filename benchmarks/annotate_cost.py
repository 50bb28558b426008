"""What a run costs, through the real command.

    python benchmarks/annotate_cost.py edits MODEL CORPUS     nothing changed; then 1% of the documents edited
    python benchmarks/annotate_cost.py scale MODEL            100,000 and 1,000,000 documents; one file added
    python benchmarks/annotate_cost.py files MODEL            100,000 .txt files

CORPUS is a folder of .jsonl.gz files. `python tests/models.py DIR` writes a tiny MODEL.
"""

import argparse
import contextlib
import gzip
import json
import random
import resource
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import check, descendants, isolate, query, sentence, start, write_jsonl

# The tagger answers a repeated sentence from memory, so `scale` and `files` time all but the model.
SENTENCES = [sentence(random.Random(seed)) for seed in range(1000)]


def timed_run(title: str, corpus: Path, output: Path, model: str) -> dict[str, Any]:
    began, peak, used_ray = time.monotonic(), 0, False
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = start("annotate", corpus, "--output", output, "--model", model)
    while process.poll() is None:
        with contextlib.suppress(OSError, IndexError):
            peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        used_ray = used_ray or any("raylet" in line for line in descendants(process.pid).values())
        time.sleep(0.05 if time.monotonic() - began < 20 else 0.25)
    seconds, (printed, errors) = time.monotonic() - began, process.communicate()
    check(process.returncode == 0, errors)
    summary = json.loads(printed) | {"used_ray": used_ray}
    sizes = [path.stat().st_size for path in output.glob("documents/*")]
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    print(
        f"{title}: {seconds:.1f} s, of which start-up {summary['startup_seconds']:.1f}; "
        f"{summary['documents']['tagged']:,} tagged; driver {peak / 1024:.0f} MB; {len(sizes)} parts, "
        f"up to {max(sizes) / 1e6:.1f} MB of documents each; "
        + ("Ray" if used_ray else f"no Ray, {cpu:.1f} s of CPU"),
        flush=True,
    )
    return summary


def edits(work: Path, model: str, original: Path) -> None:
    corpus = Path(shutil.copytree(original, work / "corpus", copy_function=shutil.copyfile))
    corpus.chmod(0o755)
    timed_run("first run", corpus, work / "out", model)
    for _ in range(3):
        check(not timed_run("nothing changed", corpus, work / "out", model)["used_ray"], "it started Ray")
    edited = set()
    for path in corpus.glob("*.jsonl.gz"):
        rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
        for row in rows[::100]:
            row["text"] += " It was edited."
            edited.add((str(path), str(row["id"])))
        path.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode(), 1))
    summary = timed_run("1% edited", corpus, work / "out", model)
    tagged = query(
        f"SELECT source, doc_id FROM {{documents}} WHERE run_id = '{summary['run_id']}'", work / "out"
    )
    check(set(tagged) == edited and summary["documents"]["tagged"] == len(edited), "others were tagged")
    print(f"exactly the {len(edited)} edited documents were tagged")


def scale(work: Path, model: str, largest: int) -> None:
    rng = random.Random(0)

    def write(path: Path, documents: int) -> None:
        path.parent.mkdir(exist_ok=True)
        write_jsonl(path, ({"id": f"doc-{n}", "text": rng.choice(SENTENCES)} for n in range(documents)))

    for documents in (largest // 10, largest):
        corpus, output = work / f"corpus-{documents}", work / f"out-{documents}"
        write(corpus / "all.jsonl", documents)
        timed_run(f"{documents:,} documents in one file", corpus, output, model)
    timed_run("nothing changed", corpus, output, model)
    write(corpus / "more.jsonl", 1000)
    timed_run("a file of 1,000 added", corpus, output, model)
    timed_run("that file alone", corpus / "more.jsonl", work / "out-alone", model)


def files(work: Path, model: str, count: int) -> None:
    rng, corpus = random.Random(0), work / "corpus"
    for n in range(count):
        (corpus / f"{n // 1000:03}").mkdir(parents=True, exist_ok=True)
        (corpus / f"{n // 1000:03}" / f"{n}.txt").write_text(rng.choice(SENTENCES))
    timed_run(f"{count:,} .txt files", corpus, work / "out", model)
    timed_run("nothing changed", corpus, work / "out", model)
    (corpus / "one-more.txt").write_text(rng.choice(SENTENCES))
    timed_run("one added", corpus, work / "out", model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["edits", "scale", "files"])
    parser.add_argument("model")
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--size", type=int, help="documents or files, instead of 1,000,000 and 100,000")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        isolate(work)
        if arguments.part == "edits":
            edits(work, arguments.model, arguments.corpus or parser.error("edits needs a CORPUS"))
        elif arguments.part == "scale":
            scale(work, arguments.model, arguments.size or 1_000_000)
        else:
            files(work, arguments.model, arguments.size or 100_000)


if __name__ == "__main__":
    main()
