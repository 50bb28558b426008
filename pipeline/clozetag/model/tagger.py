"""Texts in, documents out. Every command and job tags through this class."""

import os
from collections.abc import Iterable, Iterator
from typing import cast, get_args

import torch

from clozetag.document import Document
from clozetag.errors import UsageError
from clozetag.model import folder as files
from clozetag.model.cloze import ClozeModel
from clozetag.model.encoder.runtimes import choose_device
from clozetag.model.encoder.settings import RuntimeName
from clozetag.model.manifest import Manifest
from clozetag.model.references import resolve_model
from clozetag.model.student.model import Student

# How far `tag` reads ahead.
_GROUP_TEXTS, _GROUP_CHARS = 512, 100_000


class Tagger:
    """A loaded model. A text's result does not depend on the texts around it."""

    manifest: Manifest

    def __init__(self, model: ClozeModel | Student) -> None:
        self._model = model

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        runtime: str = "auto",
        device: str = "auto",
    ) -> "Tagger":
        """`model` is a folder, an object-store URL or an MLflow URI. Left out, it is the starter model.

        `runtime` is auto, int8, bf16 or fp32. `threads` sets torch's for the whole process.
        """
        if runtime not in get_args(RuntimeName):
            raise UsageError(
                f"There is no runtime {runtime!r}. There are: {', '.join(get_args(RuntimeName))}."
            )
        resolved = resolve_model(model if model is None else os.fspath(model))
        folder, place = resolved.folder, choose_device(device)
        if threads:
            torch.set_num_threads(threads)
            # The tokenizer's threads, if it has started none yet.
            os.environ.setdefault("RAYON_NUM_THREADS", str(threads))
        with files.reading(folder):
            if runtime == "auto" and place.type == "cpu":
                runtime = files.read_card(folder).cpu_runtime
            kind = Student if resolved.manifest.kind == "student" else ClozeModel
            tagger = cls(kind.load(folder, cast(RuntimeName, runtime), place))
        tagger.manifest = resolved.manifest
        return tagger

    @property
    def runtime(self) -> RuntimeName:
        return self._model.runtime

    @property
    def cloze(self) -> ClozeModel | None:
        """The model's stages, for scoring or explaining them one by one. A distilled model has none."""
        return self._model if isinstance(self._model, ClozeModel) else None

    def tag(self, texts: Iterable[str]) -> Iterator[Document]:
        """A document for each text, in order. It reads at most 512 texts ahead."""
        if isinstance(texts, str | bytes):
            raise TypeError("tag takes several texts. For one, write tagger.tag([text]).")
        return (document for group in _groups(texts) for document in self._model.documents(group))


def _groups(texts: Iterable[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"tag takes strings, and item {number} is {type(text).__name__}.")
        group.append(text)
        size += len(text)
        if size >= _GROUP_CHARS or len(group) == _GROUP_TEXTS:
            yield group
            group, size = [], 0
    if group:
        yield group
