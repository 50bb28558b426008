"""One cell of a grid with one seed: what identifies it, its training and its scores."""

import hashlib
import inspect
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from grid_data import DataSplit, write_examples
from grid_file import Cell, function

import clozetag
from clozetag.evaluate.scores import score
from clozetag.evaluate.test_set import predict
from clozetag.labels.examples import sentence_examples
from clozetag.model.manifest import MANIFEST_FILE


@dataclass(frozen=True)
class Trial:
    cell: Cell
    seed: int
    split: DataSplit

    @cached_property
    def training(self) -> dict[str, Any]:
        """All that the model depends on. Trials that agree in this share one."""
        settings = self.cell.settings(output="", seed=self.seed).model_dump(mode="json")
        code = [Path(clozetag.__file__).parent, Path(__file__)]
        if self.cell.baseline:
            code.append(Path(inspect.getfile(function(self.cell.baseline))).parent)
        return _by_content(settings | {"options": self.cell.options}) | {
            "baseline": self.cell.baseline,
            "examples": digest(repr(self.split.train)),
            "code": digest(list(map(_code_digest, code))),
        }

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that the scores depend on."""
        evaluate = _by_content(self.cell.evaluate.model_dump(mode="json"))
        if more := self.cell.evaluate.more:
            evaluate["code"] = _code_digest(Path(inspect.getfile(function(more))))
        return self.training | {"evaluate": evaluate, "test": digest(repr(self.split.test))}

    def train(self, folder: Path) -> Any:
        """The product's model folder, or what the baseline returns. `folder` may hold the model already."""
        from clozetag.train.local import train_in_process

        folder.mkdir(parents=True, exist_ok=True)
        examples, model = folder / "examples.jsonl", folder / "model"
        write_examples(self.split.train, examples)
        settings = self.cell.settings(
            output=str(model), seed=self.seed, examples=str(examples) if self.split.train else None
        )
        if self.cell.baseline:
            return function(self.cell.baseline)(settings, **self.cell.options)
        if not (model / MANIFEST_FILE).exists():
            train_in_process(settings)
        return model

    def scores(self, trained: Any) -> dict[str, Any]:
        evaluate, test = self.cell.evaluate, self.split.test
        tagger = (
            clozetag.Tagger.load(trained, runtime=evaluate.runtime) if isinstance(trained, Path) else trained
        )
        if evaluate.gold_types:
            test = sentence_examples(test, tagger.cloze.language)
        documents, candidates = predict(tagger, test, evaluate.gold_types, **evaluate.options)
        scores = score(test, documents, candidates=candidates, types=evaluate.types)
        return scores.model_dump(exclude_none=True) | (
            function(evaluate.more)(tagger, test) if evaluate.more else {}
        )


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _by_content(value: Any) -> Any:
    """A file or folder counts by what it holds, wherever it lies."""
    if isinstance(value, dict):
        return {key: _by_content(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_by_content(item) for item in value]
    # Without a dot or a slash, a word such as "auto" could be taken for a folder that happens to exist.
    if isinstance(value, str) and {".", "/"} & set(value) and len(value) < 255 and Path(value).exists():
        path = Path(value)
        return f"{path.name} {_files_digest(path.rglob('*') if path.is_dir() else [path])}"
    return value


@cache
def _code_digest(path: Path) -> str:
    """Grid files are left out: their values are settings."""
    files = path.rglob("*") if path.is_dir() else [path]
    is_product = path == Path(clozetag.__file__).parent
    return _files_digest(
        file for file in files if file.suffix == ".py" or (is_product and file.suffix != ".pyc")
    )


def _files_digest(files: Iterable[Path]) -> str:
    digests = []
    for file in sorted(filter(Path.is_file, files)):
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    return digest(digests)
