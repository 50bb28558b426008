#!/usr/bin/env python
"""Train a model as a Ray job. Settings come from conf/train.yaml, then from key=value arguments.

ray job submit jobs/train_models.py ontology=/data/ontology.yaml output=s3://news/models/v2
"""

import sys

from clozetag.cli.arguments import job_settings
from clozetag.cli.exits import run_command
from clozetag.cli.train import print_training
from clozetag.train.run import train
from clozetag.train.settings import TrainSettings


def main() -> None:
    print_training(train(job_settings(TrainSettings, "train.yaml", sys.argv[1:])).model_dump())


if __name__ == "__main__":
    run_command(main)
