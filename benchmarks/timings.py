"""Seconds and memory of every command and of the Python API, on a usual input and on one ten times as large.

    python benchmarks/timings.py CORPUS [--backbone NAME] [--scales 1 10]

The usual input has 20 event types, 100 examples, 2,000 documents, one more of 100,000 characters, and 30
earlier runs. CORPUS needs 20,000 documents. The backbone is a tiny one, whose cost cannot hide that of the
code around it. Memory is the peak of the command's own process.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from invented import write_task
from throughput import Corpus

from clozetag.labels.checks.corpus_sample import distinct_sentences

TYPES, DOCUMENTS, LONG_CHARS, EARLIER_RUNS, DISTILLED_WORDS = 20, 2000, 100_000, 30, 20_000
PYTHON = (
    "import json; from clozetag import Tagger; "
    "sum(1 for _ in Tagger.load('{}').tag(json.loads(line)['text'] for line in open('corpus/first.jsonl')))"
)


def steps(folder: Path, scale: int, backbone: str) -> Iterator[tuple[str, str]]:
    """Each one's name and shell command. They run in turn, in the folder."""
    yield "--help", "clozetag --help"
    yield "init", "clozetag init project"
    yield "import", "clozetag import examples.jsonl --output imported.jsonl"
    yield "check", "clozetag check ontology.yaml --examples examples.jsonl --corpus corpus"
    train = "clozetag train ontology.yaml --examples examples.jsonl --corpus corpus --output cloze"
    yield "train", f"{train} encoder.backbone={shlex.quote(backbone)}"
    distill = "clozetag distill --model cloze --corpus corpus --output student"
    yield "distill", f"{distill} words={DISTILLED_WORDS * scale}"
    yield "evaluate", "clozetag evaluate examples.jsonl --model cloze"
    yield "compare models", "clozetag compare cloze student --examples examples.jsonl"
    yield "promote", "clozetag promote cloze --name timed --examples examples.jsonl"
    yield "tag the long document", "clozetag tag --model cloze < corpus/long.txt"
    yield "the same, student", "clozetag tag --model student < corpus/long.txt"
    yield "Python, student", f"python -c {shlex.quote(PYTHON.format('student'))}"
    annotate = "clozetag annotate corpus --model student --output out"
    yield "annotate, student", annotate
    (record,) = (folder / "out" / "_runs").iterdir()
    for run in range(EARLIER_RUNS * scale):
        earlier = f"{1700 + run}{record.stem[4:]}"
        record.with_stem(earlier).write_text(record.read_text().replace(record.stem, earlier))
    yield "annotate, nothing new", annotate
    (folder / "corpus" / "new.txt").write_text("Maria Lopez opened a bakery in Lima on Monday.")
    yield "annotate, one new file", annotate
    yield "status", "clozetag status out"
    yield "verify", "clozetag verify out"
    yield "report", "clozetag report out"
    yield "review", "clozetag review out --examples examples.jsonl"
    yield "compare runs", "clozetag compare out"
    yield "forget", "clozetag forget out 7"


def write_inputs(folder: Path, texts: Sequence[str], scale: int) -> None:
    entities = ["person", "location", "organization"]
    write_task(folder, TYPES * scale, distinct_sentences(texts[-3000:]), entities)
    (folder / "corpus").mkdir()
    rows = (json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts[: DOCUMENTS * scale]))
    (folder / "corpus" / "first.jsonl").write_text("".join(rows))
    (folder / "corpus" / "long.txt").write_text("\n\n".join(texts[::-1])[: LONG_CHARS * scale], "utf-8")


def measured(command: str, folder: Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db"}
    # A process's peak starts at its parent's size, so a small parent stands between.
    report = (
        "import resource, subprocess, sys; "
        "status = subprocess.call(sys.argv[1], shell=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
    )
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", report, command], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"`{command}` ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return time.perf_counter() - began, int(done.stdout) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--backbone", default="google/bert_uncased_L-2_H-128_A-2")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()
    texts = list(Corpus.read(options.corpus).texts.values())
    table: dict[str, list[str]] = {}
    for scale in options.scales:
        with tempfile.TemporaryDirectory() as name:
            write_inputs(Path(name), texts, scale)
            for step, command in steps(Path(name), scale, options.backbone):
                seconds, megabytes = measured(command, Path(name))
                table.setdefault(step, []).append(f"{seconds:.1f} | {megabytes:,.0f}")
                print(f"x{scale} {step}: {table[step][-1]}", file=sys.stderr, flush=True)
    print("| |", " | ".join(f"x{scale}: seconds | MB" for scale in options.scales), "|")
    for step, cells in table.items():
        print(f"| {step} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
