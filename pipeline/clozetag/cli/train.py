"""The `train`, `evaluate` and `distill` commands."""

import json
import shlex
from collections.abc import Mapping
from typing import Annotated, Any

from clozetag.cli.arguments import (
    Config,
    Corpus,
    Examples,
    Json,
    Model,
    Runtime,
    argument,
    at_most_one,
    option,
    split_arguments,
)
from clozetag.cli.output import number_table, say, show
from clozetag.errors import UsageError
from clozetag.services.terminal import out, plain

Seed = Annotated[int | None, option("N", "The random seed.")]
SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def train(
    arguments: Annotated[
        list[str] | None, argument("ONTOLOGY [KEY=VALUE]...", "The types, in YAML; then any settings.")
    ] = None,
    examples: Examples = None,
    corpus: Corpus = None,
    dev: Annotated[str | None, option("FILE", "Labelled running text, to set thresholds on.")] = None,
    recipe: Annotated[str | None, option("NAME", "default, best or paper.")] = None,
    seed: Seed = None,
    output: Annotated[str | None, option("DIR", "Where to write the model.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Train a model for the types of an ontology.

    \b
    Examples:
      clozetag train ontology.yaml --examples examples.jsonl --output models/news
      clozetag train ontology.yaml --corpus feed.csv --output models/news text_field=title,body
    """
    from clozetag.settings import load_settings
    from clozetag.train.settings import TrainSettings

    paths, overrides = split_arguments(arguments)
    files = {"ontology": at_most_one(paths, "ontology"), "examples": examples, "corpus": corpus or None}
    flags = {**files, "dev": dev, "recipe": recipe, "seed": seed, "output": output}
    settings = load_settings(TrainSettings, config, overrides, flags)

    from clozetag.train import run

    show(run.train(settings), as_json, lambda summary: print_training(summary.model_dump()))


def evaluate(
    arguments: Annotated[
        list[str] | None, argument("EXAMPLES [KEY=VALUE]...", "Labelled JSON Lines; then any settings.")
    ] = None,
    model: Model = None,
    runtime: Runtime = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Score a model on labelled examples, by exact span and type.

    \b
    Example:
      clozetag evaluate held-out.jsonl --model models/news
    """
    from clozetag.evaluate.settings import EvaluateSettings
    from clozetag.settings import load_settings

    paths, overrides = split_arguments(arguments)
    flags = {"examples": at_most_one(paths, "file of examples"), "model": model, "runtime": runtime}
    settings = load_settings(EvaluateSettings, config, overrides, flags)

    from clozetag.evaluate import run

    evaluation = run.evaluate(settings)
    if as_json:
        print(json.dumps(evaluation.as_json()))
    else:
        _print_scores(evaluation.as_json())
        say(evaluation.mlflow_hint)


def distill(
    arguments: Annotated[list[str] | None, argument("[KEY=VALUE]...", "Any settings.")] = None,
    model: Model = None,
    corpus: Corpus = None,
    examples: Examples = None,
    seed: Seed = None,
    output: Annotated[str | None, option("DIR", "Where to write the student.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Teach a model's types to a small, fast one.

    \b
    Example:
      clozetag distill --model models/news --corpus corpus/ --output models/news-fast
    """
    from clozetag.settings import load_settings
    from clozetag.train.distill.settings import DistillSettings

    paths, overrides = split_arguments(arguments)
    if paths:
        raise UsageError(f"What is {paths[0]}? Put --model, --corpus or --output before each path.")
    flags = {"model": model, "corpus": corpus or None, "examples": examples, "seed": seed, "output": output}
    settings = load_settings(DistillSettings, config, overrides, flags)

    from clozetag.train.distill import run

    show(run.distill(settings), as_json, lambda summary: print_distillation(summary.model_dump()))


def print_training(summary: Mapping[str, Any]) -> None:
    model = str(summary["model"])
    say(f"Trained {model} in {summary['seconds']:.0f} s (model {summary['model_id']}).")
    say(f'Try it: clozetag tag --model {shlex.quote(model)} "Your text."')
    say(summary["mlflow_hint"])


def print_distillation(summary: Mapping[str, Any]) -> None:
    speeds = summary["words_per_second"]
    out.print(f"Agreement with the teacher on {summary['sentences']['held_back']:,} held-back sentences:\n")
    _print_scores(summary["agreement"])
    out.print(f"On one core: {speeds['student']:,.0f} words a second; the teacher, {speeds['teacher']:,.0f}.")
    print_training(summary)


def _print_scores(evaluation: Mapping[str, Any]) -> None:
    for task in ("events", "entities"):
        if scores := evaluation.get(task):
            table = number_table(task.capitalize(), *SCORES.values(), "Labelled", "Found")
            for name, row in scores["by_type"].items():
                table.add_row(plain(name), *_figures(row))
            table.add_row("all types", *_figures(scores), style="bold")
            out.print(table, "")


def _figures(scores: Mapping[str, Any]) -> list[str]:
    percentages = (f"{100 * scores[name]:.1f}" for name in SCORES)
    return [*percentages, f"{scores['labelled']:,}", f"{scores['found']:,}"]
