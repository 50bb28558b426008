import numpy as np
import pytest

from annotate_helpers import rule_model, run_annotate, write_jsonl
from clozetag.tables.drift import flags


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Makes the record of a run that found so many deeds."""
    folder = tmp_path_factory.mktemp("flags")
    real = run_annotate(
        write_jsonl(folder / "a.jsonl", {"a": "Ana left."}), folder / "out", rule_model(folder)
    )

    def made(deeds, words=10_000, clumping=1):
        types = {} if deeds is None else {"deed": int(deeds)}
        figures = {"by_type": {"events": types}, "clumping": {"events": {"deed": clumping}}}
        return real.model_copy(update={"words": words, **figures})

    return made


@pytest.mark.parametrize(
    ("earlier", "current", "expected"),
    [
        ([50, 55, 45], 150, ["jumped"]),
        ([50, 55, 45], 12, ["fell"]),
        ([50, 55, 45], 0, ["vanished"]),
        ([10], 0, ["vanished"]),
        ([0, 0, 0], 30, ["jumped"]),
        ([50, 55, 45], None, ["vanished"]),  # The new model lacks the type.
        ([None], 500, []),  # It has added the type.
        ([], 500, []),
        ([2, 1, 3], 0, []),
        ([1, 0, 1], 4, []),
        ([5000, 5000], 6000, []),
        ([10, 200, 30, 150, 5], 250, []),
    ],
)
def test_a_change_is_flagged_only_if_it_is_large_and_beyond_chance(run, earlier, current, expected):
    assert [flag.change for flag in flags(run(current), list(map(run, earlier)))] == expected


def test_the_size_of_a_run_and_idle_runs_raise_no_flag(run):
    assert flags(run(500, words=100_000), [run(50), run(0, words=0)]) == []
    assert flags(run(0, words=100), [run(50)]) == flags(run(0, words=0), [run(50)]) == []


def test_one_document_full_of_a_type_is_no_jump(run):
    assert flags(run(30), [run(3)] * 5) and not flags(run(30, clumping=25), [run(3)] * 5)


def test_steady_rates_are_seldom_flagged(run):
    draw = np.random.default_rng(0)
    series = [list(map(run, draw.poisson(mean, 6))) for mean in draw.uniform(0.5, 30, 1000)]
    assert sum(len(flags(runs[-1], runs[:-1])) for runs in series) <= 2
