"""F1 of the default recipe on task folders, as the mean of several seeds.

    python benchmarks/accuracy.py DATA/events/maven DATA/entities/* [--seeds 3] [--recipe NAME]

A task's folder has ontology.yaml, unlabelled.jsonl, train-*.jsonl and test*.jsonl. One model is fitted for
each training file, and one with no example. Each is scored on every test file.
"""

import argparse
import hashlib
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import torch

from clozetag import Tagger
from clozetag.evaluate.scores import score
from clozetag.labels.examples import load_examples
from clozetag.model.encoder.packs import Pack
from clozetag.model.encoder.runtimes import Encoder, States
from clozetag.services.scratch import scratch_folder
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings


@contextmanager
def encoding_once() -> Iterator[None]:
    """The backbone is frozen and a pack's states depend on nothing else, so a task's models share them."""
    known: dict[bytes, States] = {}
    encode = Encoder.encode

    def remembered(encoder: Encoder, packs: Sequence[Pack]) -> list[States]:
        keys = [hashlib.sha256(one.ids.tobytes() + one.segments.tobytes()).digest() for one in packs]
        new = {key: one for key, one in zip(keys, packs, strict=True) if key not in known}
        known.update(zip(new, encode(encoder, list(new.values())), strict=True))
        return [known[key] for key in keys]

    with mock.patch.object(Encoder, "encode", remembered):
        yield


def scores(task: Path, examples: Path | None, seed: int, recipe: str) -> dict[str, tuple[float, ...]]:
    """By test file: precision, recall, F1, and recall on lower-case mentions."""
    with scratch_folder() as folder:
        settings = TrainSettings(
            ontology=str(task / "ontology.yaml"),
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
        one = both.events or both.entities
        figures[file.stem] = (one.precision, one.recall, one.f1, one.lower_case.recall)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--recipe", default="default")
    arguments = parser.parse_args()
    print("| task | examples | test | precision | recall | F1 | lower-case recall | F1 by seed | seconds |")
    for task in arguments.tasks:
        with encoding_once():
            for examples in (None, *sorted(task.glob("train-*.jsonl"), key=lambda file: file.stat().st_size)):
                began = time.monotonic()
                runs = [scores(task, examples, seed, arguments.recipe) for seed in range(arguments.seeds)]
                for test in runs[0]:
                    columns = list(zip(*(run[test] for run in runs), strict=True))
                    means = (f"{100 * statistics.mean(column):.1f}" for column in columns)
                    by_seed = " ".join(f"{100 * f1:.1f}" for f1 in columns[2])
                    names = task.name, examples.stem if examples else "none", test
                    print(
                        "|",
                        " | ".join((*names, *means, by_seed, f"{time.monotonic() - began:.0f}")),
                        "|",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
