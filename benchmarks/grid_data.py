"""Drawing a seed's training and test examples."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from grid_file import Data, function

from clozetag.corpus.listing import list_sources
from clozetag.corpus.reading import read_source
from clozetag.corpus.records import Row
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.labels.examples import SECTIONS, Example, Label
from clozetag.labels.ontology import name_key
from clozetag.labels.ontology_file import load_ontology


@dataclass(frozen=True)
class DataSplit:
    train: list[Example]
    test: list[Example]


def draw(data: Data, seed: int) -> DataSplit:
    pool, test = (_read(paths, data.loader, data.ontology) for paths in (data.pool, data.test))
    order = random.Random(seed).sample(range(len(pool)), len(pool))
    chosen = order[: data.sentences] if data.k is None else _k_of_each(pool, order, data.k)
    if data.empty is not None:
        chosen = [n for n in chosen if pool[n].labels]
        wanted = round(data.empty * len(chosen))
        if data.empty_pool:
            events, entities = (None if getattr(pool[0], section) is None else () for section in SECTIONS)
            raw = [Example(text, events, entities) for text in _texts(data.empty_pool)]
            order = random.Random(seed).sample(range(len(pool), len(pool) + len(raw)), len(raw))
            test, pool = test or _without(pool, chosen), [*pool, *raw]
        chosen += _enough([n for n in order if not pool[n].labels], wanted, "pool")
    train, test = [pool[n] for n in chosen], test or _without(pool, chosen)
    if data.unseen:
        seen = {one.text for one in train}
        test = [one for one in test if one.text not in seen]
    test = random.Random(0).sample(test, len(test))
    if data.empty is not None:
        labelled = [one for one in test if one.labels]
        empty = [n for n, one in enumerate(test) if not one.labels]
        test = labelled + [test[n] for n in _enough(empty, round(data.empty * len(labelled)), "test set")]
        random.Random(0).shuffle(test)
    if not test[: data.test_size]:
        raise UsageError("No example is left to test on. Lower `data.k`, or name a file as `data.test`.")
    return DataSplit(train, test[: data.test_size])


def write_examples(examples: Sequence[Example], file: Path) -> None:
    file.write_text("".join(example.json_line() for example in examples), encoding="utf-8")


def _k_of_each(pool: Sequence[Example], order: Sequence[int], k: int) -> list[int]:
    """The rarest types go first, as their sentences bring mentions of the common ones along."""
    totals = Counter(label.type for one in pool for label in one.labels)
    counts: Counter[str] = Counter()
    chosen: dict[int, None] = {}
    for name in sorted(totals, key=lambda name: (totals[name], name)):
        for n in order:
            if counts[name] >= k:
                break
            if n not in chosen and name in (types := [label.type for label in pool[n].labels]):
                chosen[n] = None
                counts.update(types)
    return list(chosen)


def _without(pool: Sequence[Example], chosen: Sequence[int]) -> list[Example]:
    return [pool[n] for n in sorted(set(range(len(pool))) - set(chosen))]


def _enough(empty: list[int], wanted: int, where: str) -> list[int]:
    if len(empty) < wanted:
        raise UsageError(
            f"`data.empty` needs {wanted} sentences with no label; the {where} has {len(empty)}."
        )
    return empty[:wanted]


@cache
def _loaded(loader: str, path: str, _changed: int) -> list[Example]:
    return list(function(loader)(path))


def _read(paths: Sequence[str], loader: str, ontology: str) -> list[Example]:
    """With the ontology's types alone, in its spelling."""
    names = load_ontology(ontology).spellings()

    def kept(labels: tuple[Label, ...] | None, types: dict[str, str]) -> tuple[Label, ...] | None:
        if labels is None or not types:
            return None
        return tuple(replace(one, type=name) for one in labels if (name := types.get(name_key(one.type))))

    return [
        Example(one.text, kept(one.events, names["events"]), kept(one.entities, names["entities"]))
        for path in paths
        for one in _loaded(loader, path, Path(path).stat().st_mtime_ns)
    ]


def _texts(inputs: Sequence[str]) -> list[str]:
    listing = list_sources(inputs, ReadSettings())
    if listing.problems:
        raise UsageError("\n".join(listing.problems))
    items = (item for source in listing.sources for item in read_source(source, ReadSettings()))
    return [item.text for item in items if isinstance(item, Row) and item.text.strip()]
