"""A grid's YAML file, and the cells that it stands for.

    name: fewevent                 the parent run in MLflow
    seeds: [0, 1, 2]
    report: {F1: events.f1}        the figures of the table: a heading, and a metric
    paths: {data: null}            `${data}` in any value; null must be given on the command line
    every: {train.recipe: paper}   what all cells share
    rows: {P4E: {}, BERT-CRF: {baseline: "p4e.bert_crf:fit"}}
    columns: {K=5: {data.k: 5}}    optional

A cell is `every`, then its column, then its row, then the command line. Keys are nested or dotted, and
`${here}` is the file's folder.
"""

import importlib
import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, ValidationError

from clozetag.errors import UsageError
from clozetag.model.encoder.settings import RuntimeName
from clozetag.settings import Settings
from clozetag.train.settings import TrainSettings

Model = TypeVar("Model", bound=BaseModel)
Paths = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Data(Settings):
    ontology: str
    """The types. Labels of any other are dropped."""
    loader: str = "clozetag.labels.examples:load_examples"
    """`module:function`, from a path to its examples."""
    pool: Paths = ()
    """Where the training examples are drawn from."""
    test: Paths = ()
    """Left out, what is not drawn from the pool."""
    k: NonNegativeInt | None = None
    """Sentences are drawn until each type has this many mentions, or has no more. Left out, all are taken."""
    sentences: NonNegativeInt | None = None
    """In place of `k`: this many sentences at random."""
    empty: NonNegativeFloat | None = None
    """Sentences with no label for each that has one, in training and test. Left out, they stay as drawn."""
    empty_pool: Paths = ()
    """Raw text to take training's empty sentences from, if the pool has none."""
    test_size: NonNegativeInt | None = None
    """Score a sample of the test set, the same for every seed."""
    unseen: bool = False
    """Leave out of the test set any copy of a training sentence."""


class Evaluate(Settings):
    runtime: RuntimeName = "auto"
    gold_types: bool = False
    types: tuple[str, ...] = ()
    options: dict[str, Any] = Field(default={})
    """Keyword arguments for a baseline's `tag`."""
    more: str | None = None
    """`module:function`, from the tagger and the test examples to a mapping of further metrics."""


class Cell(Settings):
    data: Data
    train: dict[str, Any] = Field(default={})
    """Settings of `clozetag train`, but for those that the grid fills in."""
    evaluate: Evaluate = Evaluate()
    baseline: str | None = None
    """`module:function`, called as `function(TrainSettings, **options)`. Its result has `tag(texts)`."""
    options: dict[str, Any] = Field(default={})
    seeds: tuple[NonNegativeInt, ...]
    """The grid's, unless the cell has its own. With none, it is not run."""

    def settings(self, **filled: Any) -> TrainSettings:
        return _checked(TrainSettings, self.train | {"ontology": self.data.ontology} | filled, "train")


class Grid(Settings):
    name: str = Field(pattern=r"^[\w .-]+$")
    seeds: tuple[NonNegativeInt, ...] = (0,)
    report: dict[str, str]
    paths: dict[str, str | None] = Field(default={})
    every: dict[str, Any] = Field(default={})
    rows: dict[str, dict[str, Any]]
    columns: dict[str, dict[str, Any]] = Field(default={"": {}})


def read_grid(
    file: Path, overrides: Sequence[str], only: str = ""
) -> tuple[Grid, dict[tuple[str, str], Cell]]:
    """The cells are by row and column. `only` is a pattern that "ROW COLUMN" must hold."""
    try:
        grid = _checked(Grid, yaml.safe_load(file.read_bytes()), str(file))
        pairs = [override.split("=", 1) for override in overrides]
        paths = {"here": str(file.parent), **grid.paths, **{k: v for k, v in pairs if k in grid.paths}}
        given = {key: yaml.safe_load(value) for key, value in pairs if key not in grid.paths}
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{file} must be YAML, and each setting after it key=value: {error}") from None
    cells = {}
    for row, of_row in grid.rows.items():
        for column, of_column in grid.columns.items():
            if re.search(only, name := f"{row} {column}".strip()):
                layers = {"seeds": grid.seeds}, grid.every, of_column, of_row, given
                cell = _checked(Cell, _with_paths(reduce(_merged, layers, {}), paths), f"{file}, {name}")
                cell.settings(output="")  # A mistake in the last row should not wait for the runs before it.
                for reference in filter(None, (cell.data.loader, cell.baseline, cell.evaluate.more)):
                    function(reference)
                cells[row, column] = cell
    if not cells:
        raise UsageError(f"No row of {file} matches {only!r}. There are: {', '.join(grid.rows)}.")
    return grid, cells


def function(reference: str) -> Callable[..., Any]:
    module, _, name = reference.partition(":")
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise UsageError(f"{reference!r} names no function: {error}. Write module:function.") from None


def _merged(base: dict[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    for dotted, value in layer.items():
        key, _, rest = str(dotted).partition(".")
        if rest or isinstance(value, dict):
            inner = base[key] if isinstance(base.get(key), dict) else {}
            value = _merged(inner, {rest: value} if rest else value)
        base = base | {key: value}
    return base


def _with_paths(value: Any, paths: Mapping[str, str | None]) -> Any:
    def path(match: re.Match[str]) -> str:
        if not (found := paths.get(match[1])):
            raise UsageError(f"The grid needs the path `{match[1]}`. Add {match[1]}=PATH to the command.")
        return str(Path(found).expanduser())

    if isinstance(value, dict):
        return {key: _with_paths(item, paths) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_paths(item, paths) for item in value]
    return re.sub(r"\$\{(\w+)\}", path, value) if isinstance(value, str) else value


def _checked(cls: type[Model], values: Any, where: str) -> Model:
    try:
        return cls.model_validate(values)
    except ValidationError as error:
        problems = (f"{where}: {'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors())
        raise UsageError("\n".join(problems)) from None
