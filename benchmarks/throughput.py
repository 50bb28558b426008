"""Words a second of `clozetag annotate` against the direct implementation, on the same cores in one run.

    python benchmarks/throughput.py CORPUS [--model MODEL] [--all] [KEY=VALUE]...

Also checks that every output row is the slice of its document that it claims to be.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pyarrow.dataset

from clozetag.annotation.settings import AnnotateSettings
from clozetag.corpus.listing import list_sources
from clozetag.corpus.reading import read_source
from clozetag.corpus.records import Row
from clozetag.model.references import resolve_model
from clozetag.settings.loading import load_settings

# Enough for the direct implementation's batches to be full when documents are short.
WORDS_A_CALL = 1000
GOLDEN_RATIO = 0.6180339887


def read_corpus(settings: AnnotateSettings) -> dict[tuple[str, str], str]:
    return {
        (source.name, row.doc_id): row.text
        for source in list_sources(settings.input, settings).sources
        for row in read_source(source, settings)
        if isinstance(row, Row)
    }


def time_direct(texts: list[str], seconds: float, cores: int) -> dict[str, Any]:
    began = time.perf_counter()
    import torch
    from direct import DirectTagger

    torch.set_num_threads(cores)
    tagger = DirectTagger()
    tagger.tag(["Maria Lopez opened a bakery in Lima on Monday."])
    ready = time.perf_counter()
    # In this order, the documents tagged so far are always spread evenly over the corpus.
    order = sorted(range(len(texts)), key=lambda index: (index + 1) * GOLDEN_RATIO % 1, reverse=True)
    documents = words = 0
    while order and time.perf_counter() - ready < seconds:
        chunk, goal = [], words + WORDS_A_CALL
        while order and words < goal:
            chunk.append(texts[order.pop()])
            words += len(chunk[-1].split())
        tagger.tag(chunk)
        documents += len(chunk)
    speed = words / (time.perf_counter() - ready)
    return {
        "documents": documents,
        "words": words,
        "startup_seconds": ready - began,
        "words_per_second": speed,
    }


def time_annotate(arguments: list[str], output: Path) -> dict[str, Any]:
    command = [
        Path(sys.executable).with_name("clozetag"),
        "annotate",
        *arguments,
        "--output",
        output,
        "--json",
    ]
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode not in (0, 3):  # 3: published, with rejects.
        sys.exit(f"clozetag annotate ended with status {finished.returncode}.")
    summary = json.loads(finished.stdout)
    return summary | {"documents": summary["documents"]["tagged"]}


def check_offsets(output: Path, corpus: dict[tuple[str, str], str]) -> tuple[int, int]:
    """How many rows there are, and how many of them are wrong."""
    rows = wrong = 0
    for table in ("events", "entities"):
        columns = ["source", "doc_id", "text", "start_char", "end_char"]
        for batch in pyarrow.dataset.dataset(output / table).to_batches(columns=columns):
            for row in batch.to_pylist():
                rows += 1
                wrong += (
                    row["text"] != corpus[row["source"], row["doc_id"]][row["start_char"] : row["end_char"]]
                )
    return rows, wrong


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings of annotate")
    parser.add_argument("--model", help="default: the starter model")
    parser.add_argument("--seconds", type=float, default=40, help="how long the direct implementation runs")
    parser.add_argument("--all", action="store_true", help="run the direct implementation on every document")
    options = parser.parse_intermixed_args()

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    model = resolve_model(options.model)  # The starter is built here, if need be, and not on the clock.
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "tags"
        flags = {"input": [options.corpus], "output": str(output)}
        corpus = read_corpus(load_settings(AnnotateSettings, None, options.overrides, flags))
        # A process of its own, so that its threads and memory are gone when annotate starts.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds = float("inf") if options.all else options.seconds
            direct = pool.submit(time_direct, list(corpus.values()), seconds, cores).result()
        ours = time_annotate([options.corpus, *options.overrides, "--model", str(model.folder)], output)
        rows, wrong = check_offsets(output, corpus)

    print(f"{cores} cores, model {model.manifest.model_id}")
    print(f"{'':10}{'documents':>11}{'words':>12}{'start-up, s':>13}{'words/s':>10}")
    for name, result in (("direct", direct), ("annotate", ours)):
        print(
            f"{name:10}{result['documents']:11,}{result['words']:12,}"
            f"{result['startup_seconds']:13.1f}{result['words_per_second']:10,.0f}"
        )
    print(f"ratio: {ours['words_per_second'] / direct['words_per_second']:.1f}")
    print(f"actors: {ours['actors']}, peak memory of one: {ours['actor_peak_memory'] / 1e9:.2f} GB")
    print(f"offsets: {wrong:,} of {rows:,} rows wrong")
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
