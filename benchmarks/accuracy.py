"""F1 of a recipe on task folders, as the mean of several seeds.

    python benchmarks/accuracy.py DATA/mixed/news DATA/entities/* [--seeds 3] [--examples none,pool]

A task's folder has ontology.yaml (or triggers.yaml, which is preferred), unlabelled.jsonl and test*.jsonl.
One model is fitted with no example, and one for each of train-*.jsonl and pool.jsonl. Each is scored on every
test file.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch

from clozetag import Tagger
from clozetag.evaluate.scores import score
from clozetag.labels.examples import SECTIONS, load_examples
from clozetag.model.encoder.runtimes import Encoder
from clozetag.services.scratch import scratch_folder
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings
from clozetag.train.teacher.models import Teacher


def cached(owner: type, name: str, key: Callable[[Any], Hashable], join: Callable[[list], Any]) -> Any:
    """Patches a method that maps items to results, so that it computes each item once."""
    method, known = getattr(owner, name), {}

    def lookup(self: Any, items: Sequence[Any]) -> Any:
        keys = list(map(key, items))
        if new := {key: one for key, one in zip(keys, items, strict=True) if key not in known}:
            known.update(zip(new, method(self, list(new.values())), strict=True))
        return join([known[key] for key in keys])

    return mock.patch.object(owner, name, lookup)


@contextmanager
def computing_once() -> Iterator[None]:
    """The backbone and the teacher are frozen, so a task's models share their outputs."""
    with (
        cached(Encoder, "encode", lambda pack: pack.ids.tobytes() + pack.segments.tobytes(), list),
        cached(Teacher, "embed", str, torch.stack),
        cached(Teacher, "entails", tuple, np.array),
    ):
        yield


def scores(task: Path, examples: Path | None, seed: int, recipe: str) -> dict[str, tuple[float, ...]]:
    """By test file and section: precision, recall, F1, and recall on lower-case mentions."""
    with scratch_folder() as folder:
        settings = TrainSettings(
            ontology=str(next(task.glob("triggers.yaml"), task / "ontology.yaml")),
            examples=examples and str(examples),
            corpus=(str(task / "unlabelled.jsonl"),),
            seed=seed,
            recipe=recipe,
            output=str(folder),
        )
        fit(settings, load_inputs(settings), ProcessGroup(torch.device("cpu"))).save(folder)
        tagger = Tagger.load(folder, device="cpu")
    figures = {}
    for file in sorted(task.glob("test*.jsonl"), reverse=True):
        test = load_examples(file)
        both = score(test, tagger.tag(example.text for example in test))
        for section in SECTIONS:
            if one := getattr(both, section):
                figures[f"{file.stem}, {section}"] = (
                    one.precision,
                    one.recall,
                    one.f1,
                    one.lower_case.recall,
                )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--examples", help="Only these files, by their names without .jsonl, or `none`.")
    arguments = parser.parse_args()
    print("| task | examples | test | precision | recall | F1 | lower-case recall | F1 by seed | seconds |")
    for task in arguments.tasks:
        files = sorted(
            [*task.glob("train-*.jsonl"), *task.glob("pool.jsonl")], key=lambda one: one.stat().st_size
        )
        by_name = {"none": None} | {file.stem: file for file in files}
        with computing_once():
            for name in arguments.examples.split(",") if arguments.examples else by_name:
                began = time.monotonic()
                runs = [
                    scores(task, by_name[name], seed, arguments.recipe) for seed in range(arguments.seeds)
                ]
                for test in runs[0]:
                    columns = list(zip(*(run[test] for run in runs), strict=True))
                    means = (f"{100 * statistics.mean(column):.1f}" for column in columns)
                    by_seed = " ".join(f"{100 * f1:.1f}" for f1 in columns[2])
                    cells = task.name, name, test, *means, by_seed, f"{time.monotonic() - began:.0f}"
                    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
