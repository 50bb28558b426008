"""Drift detection: flags a type whose rate in a run differs significantly from earlier runs'."""

import math
import operator
from collections.abc import Iterator, Sequence

from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.run_history import RATE_WORDS, Flag, RunRecord

BASELINE_RUNS = 14
MIN_RATE_RATIO = 2
# Chi-square with one degree of freedom: p = 0.0005.
MIN_G_STATISTIC = 12


def flags_by_run(runs: Sequence[RunRecord]) -> dict[str, list[Flag]]:
    """Recorded flags take precedence, as an old run's baseline may lie before `runs`."""
    return {
        run.run_id: flags(run, runs[:n]) if run.flags is None else run.flags for n, run in enumerate(runs)
    }


def flags(run: RunRecord, earlier: Sequence[RunRecord]) -> list[Flag]:
    """`earlier` is oldest first."""
    earlier = [other for other in earlier if other.words][-BASELINE_RUNS:]
    if not earlier or not run.words:
        return []
    return [flag for table in MENTION_TABLES for flag in _flags(run, earlier, table)]


def _flags(run: RunRecord, earlier: Sequence[RunRecord], table: str) -> Iterator[Flag]:
    # A type that this run's model has dropped counts as vanished. One that it has added has no baseline.
    for name in earlier[-1].by_type.get(table, {}) | run.by_type.get(table, {}):
        known = [other for other in earlier if other.knows(table, name)]
        if not known:
            continue
        before = [(other.count(table, name), other.words) for other in known]
        mentions, words = map(sum, zip(*before, strict=True))
        current = run.count(table, name)
        observed, baseline = current / run.words, mentions / words
        if max(observed, baseline) < MIN_RATE_RATIO * min(observed, baseline):
            continue
        # Counts are overdispersed (quasi-Poisson): one article has twenty protests, and news comes in bursts.
        dispersion = max(
            _overdispersion([run], table, name),
            _overdispersion(known, table, name),
            _deviance(before) / max(len(before) - 1, 1),
        )
        if _deviance([(current, run.words), (mentions, words)]) >= MIN_G_STATISTIC * dispersion:
            yield Flag(
                table=table,
                type=name,
                change="jumped" if observed > baseline else "fell" if current else "vanished",
                mentions=current,
                rate=RATE_WORDS * observed,
                usual_rate=RATE_WORDS * baseline,
                new_model=run.model.model_id != earlier[-1].model.model_id,
            )


def _deviance(samples: Sequence[tuple[int, int]]) -> float:
    """The G statistic of (mentions, words) against one Poisson rate for all."""
    mentions, words = map(sum, zip(*samples, strict=True))
    return 2 * sum(found * math.log(found * words / (mentions * size)) for found, size in samples if found)


def _overdispersion(runs: Sequence[RunRecord], table: str, name: str) -> float:
    """The factor by which mentions that share documents raise a count's variance."""
    counts = [run.count(table, name) for run in runs]
    factors = (run.clumping.get(table, {}).get(name, 1) for run in runs)
    return max(1.0, sum(map(operator.mul, counts, factors)) / max(sum(counts), 1))
