"""What labelling the sentences that `clozetag review` picks gains, against as many random ones.

    python benchmarks/review_gain.py ONTOLOGY EXAMPLES LABELLED [--corpus PATH] [--count 100] [--seeds 3]

LABELLED is running text with all its labels, a sentence a line. Each seed splits it anew into a pool and a
held-out half. A model of EXAMPLES tags the pool, and `review`'s own selection picks from those tags. The
pool's labels stand in for the user's corrections. Models of EXAMPLES and the picked sentences are then scored
on the held-out half. "tagged" is a random draw among the sentences in which the model found a mention.
"""

import argparse
import random
import statistics
from collections.abc import Sequence

import torch
from accuracy import encoding_once
from grid_data import write_examples

from clozetag import Tagger
from clozetag.evaluate.compare_models import paired_scores
from clozetag.labels.examples import Example, load_examples
from clozetag.services.scratch import scratch_folder
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup
from clozetag.train.review.selection import TaggedSentence, select_sentences
from clozetag.train.settings import TrainSettings


def trained(arguments: argparse.Namespace, examples: Sequence[Example], seed: int) -> Tagger:
    with scratch_folder() as scratch:
        file, folder = scratch / "examples.jsonl", scratch / "model"
        write_examples(examples, file)
        settings = TrainSettings(
            ontology=arguments.ontology,
            examples=str(file),
            corpus=arguments.corpus,
            seed=seed,
            output=str(folder),
        )
        fit(settings, load_inputs(settings), ProcessGroup(torch.device("cpu"))).save(folder)
        return Tagger.load(folder, device="cpu")


def simulate(arguments: argparse.Namespace, first: Tagger, seed: int) -> dict[str, tuple[float, ...]]:
    """By way of picking: precision, recall, F1, and the gain in F1 with its interval."""
    examples, draw = load_examples(arguments.examples), random.Random(seed)
    known = {example.text for example in examples}
    labelled = list(
        {one.text: one for one in load_examples(arguments.labelled) if one.text not in known}.values()
    )
    draw.shuffle(labelled)
    pool, held_out = {one.text: one for one in labelled[::2]}, labelled[1::2]
    tagged = [TaggedSentence(one.text, one.events, one.entities) for one in first.tag(pool)]
    picks = {
        "review": select_sentences(tagged, arguments.count, examples),
        "tagged": draw.sample([one for one in tagged if one.events or one.entities], arguments.count),
        "random": draw.sample(tagged, arguments.count),
    }
    texts = [one.text for one in held_out]
    before, figures = list(first.tag(texts)), {}
    for way, picked in picks.items():
        tagger = trained(arguments, [*examples, *(pool[one.text] for one in picked)], seed)
        [scores] = paired_scores(held_out, before, list(tagger.tag(texts))).sections().values()
        figures["none"] = (scores.a.precision, scores.a.recall, scores.a.f1, 0, 0, 0)
        figures[way] = (scores.b.precision, scores.b.recall, scores.b.f1, scores.difference, *scores.interval)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("ontology", "examples", "labelled"):
        parser.add_argument(name)
    parser.add_argument("--corpus", nargs="*", default=[])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    def show(seed: object, way: str, figures: Sequence[float]) -> None:
        print("|", " | ".join([str(seed), way, *(f"{100 * one:.1f}" for one in figures)]), "|", flush=True)

    print("| seed | picked by | precision | recall | F1 | gain | from | to |")
    runs = []
    with encoding_once():
        first = trained(arguments, load_examples(arguments.examples), seed=0)
        for seed in range(arguments.seeds):
            runs.append(simulate(arguments, first, seed))
            for way, figures in runs[-1].items():
                show(seed, way, figures)
    for way in runs[0]:
        show("mean", way, [statistics.mean(run[way][column] for run in runs) for column in range(4)])


if __name__ == "__main__":
    main()
