"""Whether scores mean what they say once `train --dev` has fitted them.

    python benchmarks/calibration.py MODEL NATURAL.jsonl

Each half of a labelled sample of running text is the `dev` for tagging the other half.
"""

import argparse
import random

import numpy as np
from accuracy import encoding_once

from clozetag import Tagger
from clozetag.evaluate.scores import score
from clozetag.labels.examples import SECTIONS, Label, load_examples
from clozetag.train.calibrate import calibrated

EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 1.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("natural")
    options = parser.parse_args()
    cloze, examples = Tagger.load(options.model).cloze, load_examples(options.natural)
    random.Random(0).shuffle(examples)
    halves = examples[: len(examples) // 2], examples[len(examples) // 2 :]
    tagged, doubted = [], []
    with encoding_once():
        before = cloze.documents([one.text for one in examples])
        for held_out, dev in (halves, halves[::-1]):
            config, _ = calibrated(cloze, dev, None)
            texts = [one.text for one in held_out]
            tagged += cloze.with_config(config).documents(texts)
            doubted += cloze.with_config(config.with_thresholds(lambda _: EDGES[0])).documents(texts)
    for section in SECTIONS:
        if scores := getattr(score(examples, tagged), section):
            print(
                f"{section}: F1 {getattr(score(examples, before), section).f1:.3f}, with dev {scores.f1:.3f}"
            )
            verdicts = np.array(
                [
                    (one.score, Label(one.type, one.start_char, one.end_char) in getattr(example, section))
                    for example, document in zip(examples, doubted, strict=True)
                    for one in getattr(document, section)
                ]
            )
            bins = np.digitize(verdicts[:, 0], EDGES[1:-1])
            for n in np.unique(bins):
                mean, right = verdicts[bins == n].mean(axis=0)
                print(f"  {EDGES[n]} to {EDGES[n + 1]}: {np.sum(bins == n)} at {mean:.2f}, {right:.0%} right")


if __name__ == "__main__":
    main()
