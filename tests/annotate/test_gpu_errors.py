"""A GPU that others have filled says nothing against the document that met it."""

import functools

import pytest

import annotate_helpers
from annotate_helpers import ids, rows, run_annotate, write_jsonl
from clozetag.annotate.pool import RayPool
from clozetag.errors import ClozetagError


def test_a_full_gpu_is_waited_for_and_rejects_nothing(ray_cluster, corpus, out, model):
    import ray.cloudpickle

    ray.cloudpickle.register_pickle_by_value(annotate_helpers)

    def load(folder, **_):
        import torch

        from clozetag.annotate import actor

        actor.GPU_WAIT_SECONDS = (0, 0, 0)
        by_rule = annotate_helpers.load_rules(folder)
        errors = [torch.OutOfMemoryError(), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")] * 2

        def tag(texts):
            if "Bo nodded." in texts and errors:
                raise errors.pop()
            if "Cy never fits." in texts:
                raise torch.OutOfMemoryError("CUDA out of memory.")
            return by_rule(texts)

        return tag

    pool = functools.partial(RayPool, load=load)
    write_jsonl(corpus / "day.jsonl", {"a": "Ana waved.", "b": "Bo nodded."})
    run_annotate(corpus, out, model, pool, actors=1)
    assert (ids(out), rows(out, "rejects")) == (["a", "b"], [])

    write_jsonl(corpus / "next.jsonl", {"c": "Cy never fits."})
    with pytest.raises(ClozetagError, match=r"GPU keeps failing.*out of memory"):
        run_annotate(corpus, out, model, pool, actors=1)
    run_annotate(corpus, out, model)
    assert (ids(out), rows(out, "rejects")) == (["a", "b", "c"], [])
