"""The tagger as a stage of a user's own Ray dataset."""

import os
from dataclasses import asdict
from typing import Any

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, Dataset
from ray.data.block import BlockAccessor, DataBatch

from clozetag.errors import UsageError
from clozetag.model.references import resolve_model
from clozetag.services import storage

MENTIONS = pa.list_(
    pa.struct(
        {
            "type": pa.string(),
            "text": pa.string(),
            "start_char": pa.int64(),
            "end_char": pa.int64(),
            "score": pa.float64(),
        }
    )
)
"""The type of both new columns. Inferred, a batch without mentions would have another."""
_SECTIONS = ("events", "entities")


class TagBatches:
    """For `Dataset.map_batches`, in any batch format. It adds the columns `events` and `entities`."""

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        text_field: str = "text",
        prefix: str = "",
        **loading: Any,
    ) -> None:
        """`prefix` goes before the new columns' names. `loading` is passed to `Tagger.load`."""
        from clozetag.model.tagger import Tagger  # The driver needs no torch.

        # Ray leaves a node's GPUs visible to a worker that claimed none.
        is_worker = ray.is_initialized() and ray.get_runtime_context().worker.mode == ray.WORKER_MODE
        if is_worker and not ray.get_gpu_ids() and loading.get("device", "auto") == "auto":
            loading["device"] = "cpu"
        self._tagger = Tagger.load(model, **loading)
        self._text_field, self._prefix = text_field, prefix

    def __call__(self, batch: DataBatch) -> pa.Table:
        """A row without a text has null in both columns, and one without mentions an empty list."""
        # As Ray would convert it, so that tensors and other objects pass through.
        table = BlockAccessor.for_block(BlockAccessor.batch_to_block(batch)).to_arrow()
        texts = self._texts(table)
        tagged = self._tagger.tag(text for text in texts if text is not None)
        documents = [None if text is None else next(tagged) for text in texts]
        for section in _SECTIONS:
            rows = [None if one is None else list(map(asdict, getattr(one, section))) for one in documents]
            table = table.append_column(self._prefix + section, pa.array(rows, MENTIONS))
        return table

    def _texts(self, table: pa.Table) -> list[str | None]:
        name, columns = self._text_field, table.column_names
        if name not in columns:
            raise UsageError(
                f"There is no column {name!r}. Set `text_field` to one of: {', '.join(columns)}."
            )
        if taken := [self._prefix + section for section in _SECTIONS if self._prefix + section in columns]:
            raise UsageError(f"There is a column {taken[0]!r} already. Give the new ones a `prefix`.")
        # A column of nulls may come from pandas or NumPy as numbers, all NaN.
        texts = [text if text == text else None for text in table[name].to_pylist()]
        if not all(isinstance(text, str | None) for text in texts):
            raise UsageError(f"The column {name!r} holds {table[name].type}, not text. Cast it to strings.")
        return texts


def tag_dataset(
    dataset: Dataset,
    model: str | os.PathLike[str] | None = None,
    *,
    text_field: str = "text",
    prefix: str = "",
    runtime: str = "auto",
    **options: Any,
) -> Dataset:
    """The dataset with its `events` and `entities`, lazily. `options` are passed to `map_batches`."""
    # Settled here, once: actors run in another folder, and an alias may move while they start.
    given = None if model is None else os.fspath(model)
    settled = resolve_model(given).reference
    is_url = given and not given.startswith(("runs:", "models:")) and storage.scheme(given) != "file"
    arguments = {"text_field": text_field, "prefix": prefix, "runtime": runtime}
    defaults: dict[str, Any] = {"batch_size": 256, "batch_format": "pyarrow"}
    if "concurrency" not in options:
        defaults["compute"] = ActorPoolStrategy()
    return dataset.map_batches(
        TagBatches,
        fn_constructor_args=(given if is_url else settled,),  # A URL's name lacks its credentials.
        fn_constructor_kwargs=arguments,
        **defaults | options,
    )
