import contextlib
import sys
from dataclasses import asdict
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import ray

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.integrations.ray_data import MENTIONS, TagBatches, tag_dataset

TEXTS = ["Gunmen attacked a police post outside Maiduguri on Thursday.", None, "", "Russia shelled the port."]


@pytest.fixture(scope="module")
def stage(tiny_model):
    return TagBatches(tiny_model)


@pytest.fixture(scope="module")
def expected(tiny_model):
    documents = Tagger.load(tiny_model).tag(text or "" for text in TEXTS)
    rows = [{key: asdict(one)[key] for key in ("events", "entities")} for one in documents]
    assert rows[0]["events"] and rows[0]["entities"]
    for mention in (one for row in rows for mentions in row.values() for one in mentions):
        mention["score"] = pytest.approx(mention["score"], abs=1e-4)  # The last digits depend on the batch.
    rows[1] = {"events": None, "entities": None}
    return [{"id": n, "text": text, **row} for n, (text, row) in enumerate(zip(TEXTS, rows, strict=True))]


def as_numpy(columns):
    return {name: np.array(values) for name, values in columns.items()}


@pytest.mark.parametrize("batch_of", [pa.table, pd.DataFrame, as_numpy])
def test_every_batch_format_gives_the_taggers_mentions(stage, expected, batch_of):
    assert stage(batch_of({"id": [0, 1, 2, 3], "text": TEXTS})).to_pylist() == expected


@pytest.mark.parametrize("texts", [[], [None], [""], [float("nan")]])
def test_a_batch_without_mentions_has_the_same_types(stage, texts):
    schema = stage(pa.table({"text": texts})).schema
    assert schema.field("events").type == schema.field("entities").type == MENTIONS


def test_a_tensor_column_passes_through(stage):
    table = stage({"text": np.array(["a", "b"]), "vector": np.eye(2)})
    assert np.array_equal(table["vector"].combine_chunks().to_numpy(), np.eye(2))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"body": ["a"]}, "one of: body"),
        ({"text": [7]}, "holds int64"),
        ({"text": ["a"], "events": [1]}, "prefix"),
    ],
)
def test_a_wrong_column_is_named(stage, columns, message):
    with pytest.raises(UsageError, match=message):
        stage(pa.table(columns))


def test_an_actor_uses_a_gpu_only_if_it_claimed_one(ray_cluster, tiny_model):
    """Ray leaves a node's GPUs in sight of the actors that claimed none."""

    @ray.remote(num_cpus=0)
    class Actor:
        def device(self, gpu_ids, **loading):
            with (
                mock.patch("ray.get_gpu_ids", return_value=gpu_ids) if gpu_ids else contextlib.nullcontext(),
                mock.patch.dict(sys.modules, {"clozetag.model.tagger": (module := mock.Mock())}),
            ):
                TagBatches(tiny_model, **loading)
            return module.Tagger.load.call_args.kwargs.get("device", "auto")

    actor = Actor.remote()
    device = actor.device.remote
    asked = [device([]), device([], device="auto"), device([0]), device([], device="cuda")]
    assert ray.get(asked) == ["cpu", "cpu", "auto", "cuda"]


def test_in_a_dataset(ray_cluster, tiny_model, expected, monkeypatch):
    monkeypatch.chdir(tiny_model.parent)
    dataset = ray.data.from_arrow(pa.table({"id": [0, 1, 2, 3], "text": TEXTS}))
    with pytest.raises(UsageError, match="no model at"):
        tag_dataset(dataset, "absent")
    tagged = tag_dataset(dataset, tiny_model.name, batch_size=1, compute=ray.data.ActorPoolStrategy(size=1))
    assert tagged.take_all() == expected
