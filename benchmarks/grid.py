"""Runs a grid of settings and seeds as MLflow runs under one parent, and prints its table.

    python benchmarks/grid.py GRID.yaml [name=PATH ...] [seeds=[0,1]] [train.fit.runtime=bf16 ...]

A run that has finished with the same settings, data and code is not repeated. grid_file.py has the format.
"""

import argparse
import contextlib
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grid_data import draw
from grid_file import Cell, Grid, read_grid
from grid_trial import Trial, digest

from clozetag.cli.exits import run_command
from clozetag.labels.examples import SECTIONS
from clozetag.services.scratch import scratch_folder
from clozetag.services.tracking.outbox import RunLog
from clozetag.services.tracking.runs import Run
from clozetag.services.tracking.store import TrackingStore, experiment_name

Position = tuple[str, str]
"""A row and a column."""
Results = dict[Position, list[dict[str, float]]]
_GRID, _KEY, _PARENT = "clozetag.grid", "clozetag.trial", "mlflow.parentRunId"


class GridRuns:
    """A grid's runs in MLflow, under one parent. This process sends them, as it must read them back."""

    def __init__(self, name: str) -> None:
        from clozetag.services.tracking.uploader import Uploader

        self._uploader = Uploader(TrackingStore.from_environment())
        if not self._search(f"tags.`{_GRID}` = '{name}'"):
            with self._run("grid") as run:
                run.set_tags({_GRID: name, "mlflow.runName": name})
        self._parent = self._search(f"tags.`{_GRID}` = '{name}'")[0].info
        self.hint = self._uploader.store.hint(self._parent.experiment_id, self._parent.run_id)

    def finished(self, key: str) -> dict[str, float] | None:
        """The metrics of a finished run with this key."""
        found = self._search(
            f"tags.`{_PARENT}` = '{self._parent.run_id}' and tags.`{_KEY}` = '{key}' "
            "and attributes.status = 'FINISHED'"
        )
        return found[0].data.metrics if found else None

    @contextlib.contextmanager
    def child(self, name: str, key: str) -> Iterator[Run]:
        with self._run("trial") as run:
            run.set_tags({_PARENT: self._parent.run_id, _KEY: key, "mlflow.runName": name})
            yield run

    def log_table(self, table: str) -> None:
        self._uploader.client.log_text(self._parent.run_id, table, "table.md")

    def _search(self, condition: str) -> list:
        client = self._uploader.client
        experiment = client.get_experiment_by_name(experiment_name())
        return client.search_runs([experiment.experiment_id], condition) if experiment else []

    @contextlib.contextmanager
    def _run(self, kind: str) -> Iterator[Run]:
        run, status = Run(), "FAILED"
        with scratch_folder() as scratch, RunLog.begin(scratch, kind) as log:
            run.log = log
            try:
                yield run
                status = "FINISHED"
            finally:
                log.append("end", status=status)
                self._uploader.send(log, ended=True)


def run_grid(
    grid: Grid, cells: Mapping[Position, Cell], models: Path | None = None, dry: bool = False
) -> str:
    """Returns the table. Seed by seed, so that a grid that is stopped early has every row."""

    by_model: dict[str, list[tuple[Position, Trial]]] = defaultdict(list)
    for seed in dict.fromkeys(seed for cell in cells.values() for seed in cell.seeds):
        for position, cell in cells.items():
            if seed in cell.seeds:
                trial = Trial(cell, seed, draw(cell.data, seed))
                by_model[digest(trial.training)].append((position, trial))
    runs = GridRuns(grid.name)
    results: Results = {position: [] for position in cells}
    for model_key, trials in by_model.items():
        trained = None
        with scratch_folder() as scratch:
            for position, trial in trials:
                key, name = digest(trial.identity), f"{' '.join(position).strip()}, seed {trial.seed}"
                if runs.finished(key) is None and not dry:
                    with runs.child(name, key) as run:
                        run.log_params(trial.identity | {"data": trial.cell.data.model_dump()})
                        began = time.process_time()
                        if trained is None:
                            trained = trial.train((models or scratch) / model_key)
                        scores = trial.scores(trained)
                        run.log_dict(scores, "scores.json")
                        for section in scores.keys() & set(SECTIONS):
                            del scores[section]["f1_interval"], scores[section]["by_type"]
                        seconds = time.process_time() - began
                        run.log_metrics(scores | {"examples": len(trial.split.train), "cpu_seconds": seconds})
                    figures = (_spread([runs.finished(key) or {}], one) for one in grid.report.values())
                    print(f"{name}: {' / '.join(figures)} in {seconds:.0f} CPU seconds", file=sys.stderr)
                if metrics := runs.finished(key):
                    results[position].append(metrics)
    runs.log_table(text := table(grid, results))
    print(runs.hint, file=sys.stderr)
    return text


def table(grid: Grid, results: Results) -> str:
    """Markdown. A cell has the mean and standard deviation of each figure, in percent, and its runs."""
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*results, strict=True))
    lines = [["", *(f"{column} {' / '.join(grid.report)} (runs)".strip() for column in columns)]]
    lines.append(["---"] * len(lines[0]))
    for row in rows:
        lines.append([row])
        for column in columns:
            runs = results.get((row, column))
            figures = " / ".join(_spread(runs or [], metric) for metric in grid.report.values())
            lines[-1].append(f"{figures} ({len(runs)})" if runs else "not run")
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _spread(runs: Sequence[Mapping[str, float]], metric: str) -> str:
    if not (values := [100 * run[metric] for run in runs if metric in run]):
        return "-"
    return f"{statistics.mean(values):.1f}" + (f" ± {statistics.stdev(values):.1f}" if values[1:] else "")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("grid", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="a path, or a value for every cell")
    parser.add_argument("--only", default="", metavar="PATTERN", help='the cells whose "ROW COLUMN" matches')
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="keep the trained models here")
    parser.add_argument("--dry", action="store_true", help="print what has finished, and run nothing")
    arguments = parser.parse_intermixed_args(argv)
    grid, cells = read_grid(arguments.grid, arguments.overrides, arguments.only)
    print(run_grid(grid, cells, arguments.models, arguments.dry))


if __name__ == "__main__":
    run_command(main)
