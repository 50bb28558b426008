"""The Ray shell, on a real Ray."""

import functools
import os
import pickle

import pyarrow as pa
import pytest

import annotate_helpers
from annotate_helpers import ids, rows, run_annotate, tables, write_jsonl
from clozetag.annotate import actor
from clozetag.annotate.batches import TaggedBatch
from clozetag.annotate.capacity import plan_capacity
from clozetag.annotate.pool import RayPool
from clozetag.annotate.settings import AnnotateSettings
from clozetag.document import Document, Mention
from clozetag.errors import ClozetagError, UsageError


@pytest.fixture
def pool(ray_cluster):
    """Makes pools whose actors tag with `load`. Workers cannot import the tests, so it travels by value."""
    import ray.cloudpickle

    ray.cloudpickle.register_pickle_by_value(annotate_helpers)
    return lambda load=annotate_helpers.load_rules: functools.partial(RayPool, load=load)


def test_poison_is_rejected_and_its_batch_mates_are_tagged(corpus, out, model, pool):
    texts = {"a": "Ana waved.", "crash": "CRASH now", "b": "Bo nodded.", "raise": "RAISE secret", "c": "Cy."}
    write_jsonl(corpus / "day.jsonl", texts)
    summary = run_annotate(corpus, out, model, pool(), actors=1)
    assert ids(out) == ["a", "b", "c"]
    assert (summary.documents.tagged, summary.documents.rejected, summary.exit_status) == (3, 2, 3)
    crashed, raised = sorted(rows(out, "rejects"), key=lambda row: row["position"])
    assert (crashed["doc_id"], crashed["position"], raised["doc_id"]) == ("crash", 2, "raise")
    assert "crashed an actor" in crashed["reason"]
    assert "ValueError" in raised["reason"] and "secret" not in raised["reason"]


def test_a_document_that_hangs_is_rejected(corpus, out, model, pool):
    write_jsonl(corpus / "day.jsonl", {"a": "Ana waved.", "hang": "HANG on", "b": "Bo nodded."})
    run_annotate(corpus, out, model, pool(), actors=1, hang_seconds=0.5)
    assert (ids(out), ids(out, "rejects")) == (["a", "b"], ["hang"])


def test_one_file_is_shared_between_actors_that_each_load_once(corpus, out, model, pool, tmp_path):
    import ray

    actors = min(2, int(ray.cluster_resources()["CPU"]))
    loads = tmp_path / "loads"
    loads.mkdir()

    def load(folder, **_):
        import tempfile
        import time

        tempfile.mkstemp(dir=loads)
        while len(os.listdir(loads)) < actors:  # Start together, so that neither can do it all alone.
            time.sleep(0.05)

        def tag(texts):
            time.sleep(0.2)
            return [
                Document(t, [(0, len(t))], [], [Mention(str(os.getpid()), t, 0, len(t), 1)]) for t in texts
            ]

        return tag

    write_jsonl(
        corpus / "one.jsonl", {str(n): f"Some twenty words or so, number {n}. " * 5 for n in range(600)}
    )
    summary = run_annotate(corpus, out, model, pool(load), actors=actors)
    assert len(rows(out, "entities")) == summary.documents.tagged == 600
    assert len({row["type"] for row in rows(out, "entities")}) == len(os.listdir(loads)) == actors
    assert summary.actor_peak_memory > 10**7 and 0 < summary.startup_seconds < summary.seconds


def test_a_stream_that_breaks_is_replaced(corpus, out, model, pool, tmp_path):
    import ray

    class Sabotaged(RayPool):
        broken = False

        def take(self):
            result = super().take()
            if result and not self.broken:
                self.broken = True
                ray.kill(self._runner._coordinator)
            return result

    write_jsonl(corpus / "one.jsonl", {str(n): f"Dee counted to {n} and rested. " * 9 for n in range(500)})
    run_annotate(corpus, out, model, functools.partial(Sabotaged, load=annotate_helpers.load_rules))
    run_annotate(corpus, tmp_path / "fresh", model)
    assert tables(out) == tables(tmp_path / "fresh")


def test_a_model_that_cannot_load_fails_the_run_and_rejects_nothing(corpus, out, model, pool):
    def load(folder, **_):
        raise ImportError("no module named torch")

    write_jsonl(corpus / "day.jsonl", {"a": "Ana waved."})
    with pytest.raises(ClozetagError, match=r"cannot load the model.*no module named torch"):
        run_annotate(corpus, out, model, pool(load))
    assert rows(out, "rejects") == []
    assert run_annotate(corpus, out, model).documents.tagged == 1


def test_asking_for_a_gpu_that_is_not_there_is_refused(corpus, out, model, pool):
    import ray

    if ray.cluster_resources().get("GPU"):
        pytest.skip("This machine has one.")
    write_jsonl(corpus / "day.jsonl", {"a": "Ana waved."})
    with pytest.raises(UsageError, match="no GPU"):
        run_annotate(corpus, out, model, pool(), device="cuda")


def test_an_actors_rows_are_copied_once_on_their_way_out():
    tagged = TaggedBatch(1, pa.table({"sentence": ["Ana waved. " * 50] * 10_000}))
    before = pa.total_allocated_bytes()
    block = actor._block(tagged)
    assert pa.total_allocated_bytes() - before < tagged.rows.nbytes / 100
    assert pickle.loads(block["result"][0].as_py()) == tagged


def node(alive=True, **resources):
    return {"NodeID": str(resources), "Alive": alive, "Resources": resources}


@pytest.mark.parametrize(
    ("nodes", "settings", "words", "expected"),
    [
        ([node(CPU=1)], {}, 10**6, (1, 0)),
        ([node(CPU=8), node(CPU=4), node(alive=False, CPU=2)], {}, 10**6, (12, 0)),
        ([node(CPU=8)], {}, 200, (1, 0)),
        ([node(CPU=16, memory=4 * 2**30)], {}, 10**6, (4, 0)),
        ([node(CPU=0)], {}, 10**6, (1, 0)),
        ([node(CPU=2)], {"actors": 40}, 10**6, (40, 0)),
        ([node(CPU=16, GPU=2), node(CPU=4)], {}, 10**6, (8, 0.25)),
        ([node(CPU=2, GPU=2)], {}, 10**6, (2, 1)),
        ([node(CPU=8, GPU=2)], {"actors": 6}, 10**6, (6, 0.33)),
        ([node(CPU=8, GPU=2)], {"device": "cpu"}, 10**6, (8, 0)),
        ([node(CPU=2)], {"device": "cuda"}, 10**6, (1, 1)),
    ],
)
def test_capacity(nodes, settings, words, expected):
    capacity = plan_capacity(nodes, AnnotateSettings(input="a", output="b", **settings), 400 * 2**20, words)
    assert (capacity.actors, capacity.gpus) == expected


def test_actors_keep_off_gpus_that_torch_cannot_use():
    usable, unusable = node(CPU=8, GPU=1), node(CPU=8, GPU=0)
    capacity = plan_capacity([usable, unusable], AnnotateSettings(input="a", output="b"), 0, 10**6)
    assert (capacity.actors, capacity.label_selector) == (4, {"ray.io/node-id": f"!in({unusable['NodeID']})"})
