"""The speed of `clozetag annotate` against its peers, on the same cores in one run.

    python benchmarks/throughput.py NEWS ARTICLES POSTS [--model MODEL] [--student MODEL] [--only PART]...

The parts:
  peers    on each corpus, the cloze model against the papers as written, and the student against spaCy
  actors   all cores against one actor, and how many rows change with the actors and the batch-mates
  types    200 event types against 10
  shares   the encoder's fraction of the time, and of the processor's limit

The student tags whole corpora, and the cloze model a sample. The last three parts use the largest corpus.
Every row written is checked to be the slice of its document that it claims to be.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import inner_speed
import peers
import pyarrow.dataset

from clozetag.corpus.listing import list_sources
from clozetag.corpus.reading import read_source
from clozetag.corpus.records import Row
from clozetag.corpus.settings import ReadSettings
from clozetag.labels.checks.corpus_sample import distinct_sentences
from clozetag.model.references import resolve_model

PARTS = ("peers", "actors", "types", "shares")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
Key = tuple[str, str]


@dataclass(frozen=True)
class Corpus:
    path: str
    texts: dict[Key, str]
    """By source and id, in random order."""

    @classmethod
    def read(cls, path: str) -> "Corpus":
        sources = list_sources([path], ReadSettings()).sources
        rows = [(source.name, row) for source in sources for row in read_source(source, ReadSettings())]
        random.Random(0).shuffle(rows)
        return cls(path, {(name, row.doc_id): row.text for name, row in rows if isinstance(row, Row)})

    def sample(self, words: float, scratch: Path, *, backwards: bool = False) -> "Corpus":
        rows = []
        for number, text in enumerate(self.texts.values()):
            if words <= 0:
                break
            rows.append(json.dumps({"id": number, "text": text}) + "\n")
            words -= len(text.split())
        file = Path(tempfile.mkdtemp(dir=scratch), "sample.jsonl")
        file.write_text("".join(rows[::-1] if backwards else rows))
        return Corpus.read(str(file))


def clozetag(*arguments: object) -> dict[str, Any]:
    command = [str(part) for part in (Path(sys.executable).with_name("clozetag"), *arguments, "--json")]
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode not in (0, 3):  # 3: published, with rejects.
        sys.exit(f"clozetag {arguments[0]} ended with status {finished.returncode}.")
    return json.loads(finished.stdout)


def annotate(corpus: Corpus, model: Path, *settings: str) -> tuple[dict[str, Any], set[tuple[Any, ...]]]:
    """The run's summary and its rows."""
    with tempfile.TemporaryDirectory() as scratch:
        summary = clozetag("annotate", corpus.path, *settings, "--model", model, "--output", f"{scratch}/out")
        columns = ["source", "doc_id", "type", "text", "start_char", "end_char"]
        tables = (pyarrow.dataset.dataset(f"{scratch}/out/{name}") for name in ("events", "entities"))
        rows = [tuple(row.values()) for table in tables for row in table.to_table(columns).to_pylist()]
    if wrong := sum(
        text != corpus.texts[source, id_][start:end] for source, id_, _, text, start, end in rows
    ):
        sys.exit(f"{wrong:,} of {len(rows):,} rows have wrong offsets.")
    return summary, {row[1:] for row in rows}


def against_peer(name: str, corpus: Corpus, model: Path, peer: str, seconds: float) -> None:
    theirs = peers.words_per_second(peer, list(corpus.texts.values()), seconds, CORES)
    ours, _ = annotate(corpus, model)
    print(
        f"| {name} | {ours['words']:,} | {ours['words_per_second']:,.0f} | {peer}: {theirs:,.0f} "
        f"| {ours['words_per_second'] / theirs:.1f} | {ours['startup_seconds']:.1f} "
        f"| {ours['actor_peak_memory'] / 1e9:.2f} |"
    )


def against_one_actor(name: str, corpus: Corpus, words: float, model: Path, scratch: Path) -> None:
    many, rows = annotate(corpus.sample(words, scratch), model, f"actors={CORES}")
    one, others = annotate(corpus.sample(words, scratch, backwards=True), model, "actors=1")
    print(
        f"{name}: {CORES} actors are {many['words_per_second'] / one['words_per_second']:.2f} times as fast "
        f"as one. With one, and the documents backwards, {len(rows ^ others):,} of {len(rows):,} rows differ."
    )


def against_few_types(corpus: Corpus, words: int, model: Path, scratch: Path) -> None:
    sentences, sample = distinct_sentences(corpus.texts.values())[-8000:], corpus.sample(words, scratch)
    few, many = (
        annotate(sample, inner_speed.with_event_types(model, count, sentences, scratch / f"types-{count}"))[0]
        for count in (10, 200)
    )
    print(
        f"200 event types take {few['words_per_second'] / many['words_per_second']:.2f} times as long as 10, "
        f"and find {many['events']:,} mentions against {few['events']:,}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--model", help="a cloze model; default: the starter")
    parser.add_argument("--student", help="default: distilled from the model now, on the largest corpus")
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--words", type=int, default=60_000, help="the size of the cloze model's sample")
    parser.add_argument("--seconds", type=float, default=20, help="how long a peer runs")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    parts, corpora = options.only or PARTS, list(map(Corpus.read, options.corpora))
    largest = max(corpora, key=lambda corpus: sum(map(len, corpus.texts.values())))
    model = resolve_model(options.model).folder
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if not options.student:
            made = clozetag(
                "distill", "--model", model, "--corpus", largest.path, "--output", scratch / "student"
            )
            print(f"Distilling took {made['seconds']:.0f} s.")
        student = resolve_model(options.student or scratch / "student").folder
        print(f"{CORES} cores")
        if "peers" in parts:
            print("| | words | words a second | peer | ratio | start-up, s | GB an actor |")
            for corpus in corpora:
                name, sample = Path(corpus.path).name, corpus.sample(options.words, scratch)
                against_peer(f"cloze, {name}", sample, model, "direct", options.seconds)
                against_peer(f"student, {name}", corpus, student, "spaCy", options.seconds)
        if "actors" in parts:
            against_one_actor("cloze", largest, options.words, model, scratch)
            against_one_actor("student", largest, float("inf"), student, scratch)
        if "types" in parts:
            against_few_types(largest, options.words, model, scratch)
        if "shares" in parts:
            for kind, folder, words in (("cloze", model, options.words // 6), ("student", student, 500_000)):
                texts = list(largest.sample(words, scratch).texts.values())
                print(f"{kind}: {inner_speed.shares(folder, texts)}")


if __name__ == "__main__":
    main()
