"""Types whose rate on one night is far from that of the nights before, by more than chance explains."""

import contextlib
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError

from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.nights import RATE_WORDS, RECENT_NIGHTS, Night, recent_records
from clozetag.tables.store import Store

EARLIER_NIGHTS = 14
LEAST_FACTOR = 2
# Chance passes this chi-square for one type in 2,000.
LEAST_EVIDENCE = 12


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


class FlaggedNight(Night):
    flags: list[Flag]


def recent_nights_with_flags(store: Store) -> list[Night]:
    """Oldest first. A run whose record holds its flags is a `FlaggedNight`."""
    nights = []
    for night, record in recent_records(store, RECENT_NIGHTS):
        with contextlib.suppress(ValidationError):  # Release 0.1.0 recorded none.
            night = FlaggedNight.model_validate_json(record)
        nights.append(night)
    return nights


def flags_by_run(nights: Sequence[Night]) -> dict[str, list[Flag]]:
    """Recorded flags come first: the baseline of an old run may lie before `nights`."""
    return {
        night.run_id: night.flags if isinstance(night, FlaggedNight) else flags(night, nights[:index])
        for index, night in enumerate(nights)
    }


def flags(night: Night, earlier: Sequence[Night]) -> list[Flag]:
    """`earlier` is oldest first."""
    earlier = [other for other in earlier if other.words][-EARLIER_NIGHTS:]
    if not earlier or not night.words:
        return []
    return [flag for table in MENTION_TABLES for flag in _flags(night, earlier, table)]


def _flags(night: Night, earlier: Sequence[Night], table: str) -> Iterator[Flag]:
    # A type that tonight's model has dropped counts as vanished. One that it has added has no usual rate.
    for name in earlier[-1].by_type.get(table, {}) | night.by_type.get(table, {}):
        known = [other for other in earlier if other.knows(table, name)]
        if not known:
            continue
        before = [(other.count(table, name), other.words) for other in known]
        mentions, words = map(sum, zip(*before, strict=True))
        tonight = night.count(table, name)
        now, usual = tonight / night.words, mentions / words
        if max(now, usual) < LEAST_FACTOR * min(now, usual):
            continue
        # Counts vary more than Poisson's: one article has twenty protests, and news comes in bursts.
        dispersion = max(
            _clumping([night], table, name),
            _clumping(known, table, name),
            _deviance(before) / max(len(before) - 1, 1),
        )
        if _deviance([(tonight, night.words), (mentions, words)]) >= LEAST_EVIDENCE * dispersion:
            yield Flag(
                table=table,
                type=name,
                change="jumped" if now > usual else "fell" if tonight else "vanished",
                mentions=tonight,
                rate=RATE_WORDS * now,
                usual_rate=RATE_WORDS * usual,
                new_model=night.model.model_id != earlier[-1].model.model_id,
            )


def _deviance(samples: Sequence[tuple[int, int]]) -> float:
    """The G statistic of (mentions, words) against one Poisson rate for all."""
    mentions, words = map(sum, zip(*samples, strict=True))
    return 2 * sum(found * math.log(found * words / (mentions * size)) for found, size in samples if found)


def _clumping(nights: Sequence[Night], table: str, name: str) -> float:
    """The factor by which mentions that share documents raise a count's variance."""
    counts = [night.count(table, name) for night in nights]
    factors = (night.clumping.get(table, {}).get(name, 1) for night in nights)
    return max(1.0, sum(map(operator.mul, counts, factors)) / max(sum(counts), 1))
