"""Types whose rate on one night is far from that of the nights before, by more than chance explains."""

import contextlib
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError

from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.run_history import HISTORY_RUNS, RATE_WORDS, RunRecord, recent_records
from clozetag.tables.store import FileStore

BASELINE_RUNS = 14
MIN_RATE_RATIO = 2
# Chance passes this chi-square for one type in 2,000.
MIN_G_STATISTIC = 12


class Flag(BaseModel):
    table: str
    type: str
    change: Literal["jumped", "fell", "vanished"]
    mentions: int
    rate: float
    usual_rate: float
    """Both are mentions in 10,000 words."""
    new_model: bool
    """The last run before it that tagged anything had another model."""

    def __str__(self) -> str:
        rates = f"{self.rate:,.1f} in {RATE_WORDS:,} words, against {self.usual_rate:,.1f} in earlier runs"
        return f"{self.type} {self.change}: {rates}." + (" The model is new." if self.new_model else "")


class FlaggedNight(RunRecord):
    flags: list[Flag]


def recent_nights_with_flags(store: FileStore) -> list[RunRecord]:
    """Oldest first. A run whose record holds its flags is a `FlaggedNight`."""
    runs = []
    for run, record in recent_records(store, HISTORY_RUNS):
        with contextlib.suppress(ValidationError):  # Release 0.1.0 recorded none.
            run = FlaggedNight.model_validate_json(record)
        runs.append(run)
    return runs


def flags_by_run(runs: Sequence[RunRecord]) -> dict[str, list[Flag]]:
    """Recorded flags come first: the baseline of an old run may lie before `runs`."""
    return {
        run.run_id: run.flags if isinstance(run, FlaggedNight) else flags(run, runs[:index])
        for index, run in enumerate(runs)
    }


def flags(run: RunRecord, earlier: Sequence[RunRecord]) -> list[Flag]:
    """`earlier` is oldest first."""
    earlier = [other for other in earlier if other.words][-BASELINE_RUNS:]
    if not earlier or not run.words:
        return []
    return [flag for table in MENTION_TABLES for flag in _flags(run, earlier, table)]


def _flags(run: RunRecord, earlier: Sequence[RunRecord], table: str) -> Iterator[Flag]:
    # A type that tonight's model has dropped counts as vanished. One that it has added has no usual rate.
    for name in earlier[-1].by_type.get(table, {}) | run.by_type.get(table, {}):
        known = [other for other in earlier if other.knows(table, name)]
        if not known:
            continue
        before = [(other.count(table, name), other.words) for other in known]
        mentions, words = map(sum, zip(*before, strict=True))
        current = run.count(table, name)
        now, usual = current / run.words, mentions / words
        if max(now, usual) < MIN_RATE_RATIO * min(now, usual):
            continue
        # Counts vary more than Poisson's: one article has twenty protests, and news comes in bursts.
        dispersion = max(
            _overdispersion([run], table, name),
            _overdispersion(known, table, name),
            _deviance(before) / max(len(before) - 1, 1),
        )
        if _deviance([(current, run.words), (mentions, words)]) >= MIN_G_STATISTIC * dispersion:
            yield Flag(
                table=table,
                type=name,
                change="jumped" if now > usual else "fell" if current else "vanished",
                mentions=current,
                rate=RATE_WORDS * now,
                usual_rate=RATE_WORDS * usual,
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
