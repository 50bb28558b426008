"""Which sources a run must read, and the part that each belongs to. Decided from the ledgers alone."""

import dataclasses
import itertools
from dataclasses import dataclass, field

from clozetag.annotate.readings import SourceSettings
from clozetag.annotate.settings import AnnotateSettings
from clozetag.corpus.listing import Listing, Roots, list_sources
from clozetag.corpus.records import Source
from clozetag.services import storage
from clozetag.tables.blocklist import digest
from clozetag.tables.folder import Folder
from clozetag.tables.metadata import READER_VERSION, Part, SourceEntry

# New sources fill a part up to these sizes. Editing one of them rewrites the part, so they bound that cost.
PART_BYTES = 64 * 2**20
PART_SOURCES = 25_000
# A part under this share of them is topped up, so that small nights do not each leave a small file.
TOP_UP_FRACTION = 1 / 8
UNKNOWN_SIZE = 2**20
MAX_PRUNE_FRACTION = 0.10


@dataclass
class PartPlan:
    """What is to be done to one part."""

    number: int
    sources: list[Source] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    retag_only: bool = False
    """Nothing in it has changed but the model."""


class RunPlan:
    """Compares a listing with a folder as it is at each call. The folder's `state` is this run's."""

    def __init__(
        self, folder: Folder, listing: Listing, settings: AnnotateSettings, readings: SourceSettings
    ) -> None:
        self.readings = readings
        self._folder = folder
        self._listing = listing
        self._settings = settings
        self._roots = Roots(folder.state.roots)
        listed = {source.name for source in listing.sources}
        self._gone = {
            name for name, _ in folder.entries() if name not in listed and self._covers(listing, name)
        }
        self.named = listed | self._gone

    def entries(self) -> dict[str, SourceEntry]:
        """Of the sources beneath the inputs, whether or not they still exist."""
        return {name: entry for name, entry in self._folder.entries() if name in self.named}

    def changed_parts(self) -> list[PartPlan]:
        """For the sources that are new, changed, unfinished or gone."""
        entries = self.entries()
        changed = [
            source for source in self._listing.sources if self._differs(source, entries.get(source.name))
        ]
        recorded = {name for name, entry in entries.items() if entry.gone and entry.complete}
        return self._tasks(changed, sorted(self._gone & set(entries) - recorded))

    def outdated_parts(self) -> list[PartPlan]:
        """For the sources that hold another model's tags, or stale ones."""
        model = self._folder.state.model
        names = {
            name for name, entry in self.entries().items() if model and entry.is_outdated(model.model_id)
        }
        tasks = self._tasks([source for source in self._listing.sources if source.name in names], [])
        return [dataclasses.replace(task, retag_only=True) for task in tasks]

    def marked_for_retag(self) -> list[Part]:
        """The ledgers that `retag` changes. One that is unfinished is continued, not begun again."""
        if not self._settings.retag:
            return []
        *interrupted, run_id = self._folder.state.started
        unfinished = (e.retag for e in self.entries().values() if e.stale or e.retag in interrupted)
        request, parts = max(unfinished, default=run_id), []
        for part in self._folder.parts.values():
            marked = {
                name: dataclasses.replace(entry, retag=request, stale=bool(entry.models))
                for name, entry in part.sources.items()
                if name in self.named and entry.retag < request
            }
            if marked:
                parts.append(part.model_copy(update={"sources": part.sources | marked}))
        return parts

    def confirmed(self, leaving: dict[str, int]) -> dict[str, int]:
        """Those of `prunable` that a new listing bears out. A file that is being written seems short."""
        if not leaving:
            return {}
        settings, entries = self._settings, self.entries()
        # A web server's answer is whole, and its version may be new at every request.
        web = {source.name for source in self._listing.sources if storage.is_web(source.url)}
        places = [place for place in settings.input if not storage.is_web(place)]
        listing = list_sources(places, settings, exclude=[settings.output])
        versions = {source.name: source.version for source in listing.sources}

        def is_as_read(name: str) -> bool:
            if name in versions:
                return not entries[name].gone and entries[name].version == versions[name]
            return name in web or self._covers(listing, name)

        return {name: count for name, count in leaving.items() if is_as_read(name)}

    def _tasks(self, sources: list[Source], gone: list[str]) -> list[PartPlan]:
        assigned = {name: part.number for part in self._folder.parts.values() for name in part.sources}
        assigned |= self._assign_parts([source for source in sources if source.name not in assigned])
        tasks: dict[int, PartPlan] = {}
        for source in sources:
            tasks.setdefault(assigned[source.name], PartPlan(assigned[source.name])).sources.append(source)
        for name in gone:
            tasks.setdefault(assigned[name], PartPlan(assigned[name])).gone.append(name)
        return list(tasks.values())

    def _covers(self, listing: Listing, name: str) -> bool:
        return listing.covers(self._roots.public_name(name))  # Its root may not be one of this run's.

    def _differs(self, source: Source, entry: SourceEntry | None) -> bool:
        if self._settings.reread or source.version is None:
            return True
        if entry is None:
            return self._folder.forgotten.files.get(digest(source.name)) != source.version
        return (
            not entry.complete
            or entry.gone
            or entry.reader != READER_VERSION
            or (entry.version, entry.reading) != (source.version, self.readings.fingerprint(source.name))
            or (self._folder.state.store_text and not entry.store_text)
        )

    def _assign_parts(self, new_sources: list[Source]) -> dict[str, int]:
        parts = self._folder.parts
        fresh = itertools.count(max(parts, default=-1) + 1)
        loads = [(sum(e.size for e in p.sources.values()), len(p.sources), n) for n, p in parts.items()]
        size, count, number = min(
            loads, default=(PART_BYTES, 0, 0), key=lambda load: _fill_fraction(*load[:2])
        )
        if _fill_fraction(size, count) >= TOP_UP_FRACTION:
            size, count, number = 0, 0, next(fresh)
        assigned = {}
        for source in new_sources:
            if count and _fill_fraction(size + size_of(source), count + 1) > 1:
                size, count, number = 0, 0, next(fresh)
            assigned[source.name] = number
            size, count = size + size_of(source), count + 1
        return assigned


def size_of(source: Source) -> int:
    return UNKNOWN_SIZE if source.size is None else source.size


def prunable(entries: dict[str, SourceEntry]) -> dict[str, int]:
    """How many documents have left each source that was read to its end, or is gone, beyond doubt."""
    sure = ((name, entry) for name, entry in entries.items() if entry.complete and not entry.suspect_rows)
    return {name: entry.departed for name, entry in sure if entry.departed}


def prune_refusal(entries: dict[str, SourceEntry], settings: AnnotateSettings) -> str | None:
    leaving = sum(prunable(entries).values())
    stored = sum(entry.documents + entry.departed for entry in entries.values())
    if not settings.prune or settings.force or leaving <= MAX_PRUNE_FRACTION * stored:
        return None
    return (
        f"--prune would remove {leaving:,} of the {stored:,} documents beneath these inputs, which is over "
        f"{MAX_PRUNE_FRACTION:.0%}, so none is removed. If that is intended, add --force (force=true)."
    )


def _fill_fraction(size: int, count: int) -> float:
    return max(size / PART_BYTES, count / PART_SOURCES)
