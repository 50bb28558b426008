"""Trains the tagger on the source domain once, for table6.yaml and table8.yaml.

PYTHONPATH=benchmarks python -m token_is_a_mask.source CONLL/train.txt FOLDER
"""

import argparse
import random
from pathlib import Path

from grid_data import write_examples

from clozetag.cli.exits import run_command
from clozetag.labels.ontology_file import load_ontology
from clozetag.model.encoder.runtimes import choose_device
from clozetag.train.hybrid.token_tagger import TaggerTrainer
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings
from token_is_a_mask.sets import columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("conll")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder", default="distilbert/distilbert-base-cased")
    parser.add_argument("--sentences", type=int, default=1000)
    arguments = parser.parse_args()
    examples, source = columns(arguments.conll), arguments.folder / "source.jsonl"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    write_examples(random.Random(0).sample(examples, min(arguments.sentences, len(examples))), source)
    labels = {"PER": "person", "LOC": "location", "ORG": "organisation"}
    hybrid = {"method": "fine_tuning", "tagger": arguments.encoder, "source": str(source), "labels": labels}
    settings = TrainSettings.model_validate(
        {"ontology": str(Path(__file__).with_name("music-types.yaml")), "output": "", "hybrid": hybrid}
    )
    trainer = TaggerTrainer(
        settings, load_ontology(settings.ontology), ProcessGroup(choose_device(settings.device))
    )
    trainer.adapt([]).save(arguments.folder / "tagger")


if __name__ == "__main__":
    run_command(main)
