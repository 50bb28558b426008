"""What `train`, `distill` and `evaluate` print."""

import shlex
from collections.abc import Mapping
from typing import Any

from rich.table import Table

from clozetag.services.terminal import out, plain

SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def print_training(summary: Mapping[str, Any]) -> None:
    model = str(summary["model"])
    out.print(plain(f"Trained {model} in {summary['seconds']:.0f} s (model {summary['model_id']})."))
    out.print(plain(f'Try it: clozetag tag --model {shlex.quote(model)} "Your text."'))
    out.print(plain(summary["mlflow_hint"]))


def print_distillation(summary: Mapping[str, Any]) -> None:
    speeds = summary["words_per_second"]
    out.print(f"Agreement with the teacher on {summary['sentences']['held_back']:,} held-back sentences:\n")
    _print_scores(summary["agreement"])
    out.print(f"On one core: {speeds['student']:,.0f} words a second; the teacher, {speeds['teacher']:,.0f}.")
    print_training(summary)


def print_evaluation(evaluation: Mapping[str, Any], mlflow_hint: str) -> None:
    _print_scores(evaluation)
    out.print(plain(mlflow_hint))


def _print_scores(evaluation: Mapping[str, Any]) -> None:
    for task in ("events", "entities"):
        if scores := evaluation.get(task):
            table = Table(task.capitalize(), box=None, pad_edge=False)
            for heading in (*SCORES.values(), "Labelled", "Found"):
                table.add_column(heading, justify="right")
            for name, row in scores["by_type"].items():
                table.add_row(plain(name), *_figures(row))
            table.add_row("all types", *_figures(scores), style="bold")
            out.print(table, "")


def _figures(scores: Mapping[str, Any]) -> list[str]:
    return [
        *(f"{100 * scores[name]:.1f}" for name in SCORES),
        f"{scores['labelled']:,}",
        f"{scores['found']:,}",
    ]
