"""Which sources a run must read, and the part that each belongs to. Uses the manifests alone."""

import dataclasses
import itertools
from dataclasses import dataclass, field

from clozetag.annotate.inputs import SourceSettings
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
# A part under this fraction of them is topped up, so that small runs do not each leave a small file.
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
        self, folder: Folder, listing: Listing, settings: AnnotateSettings, source_settings: SourceSettings
    ) -> None:
        self.folder, self.listing = folder, listing
        self.settings, self.source_settings = settings, source_settings
        self._roots = Roots(folder.state.roots)
        listed = {source.name for source in listing.sources}
        self._gone = {
            name for name, _ in folder.entries() if name not in listed and self._covers(listing, name)
        }
        self.named = listed | self._gone

    def entries(self) -> dict[str, SourceEntry]:
        """Of the sources under the inputs, whether or not they still exist."""
        return {name: entry for name, entry in self.folder.entries() if name in self.named}

    def changed_parts(self) -> list[PartPlan]:
        """For the sources that are new, changed, unfinished or gone."""
        entries = self.entries()
        changed = [
            source for source in self.listing.sources if self._differs(source, entries.get(source.name))
        ]
        recorded = {name for name, entry in entries.items() if entry.gone and entry.complete}
        return self._plan_parts(changed, sorted(self._gone & set(entries) - recorded))

    def outdated_parts(self) -> list[PartPlan]:
        """For the sources that hold another model's tags, or stale ones."""
        model_id = self.folder.state.model_id
        names = {name for name, entry in self.entries().items() if entry.is_outdated(model_id)}
        plans = self._plan_parts([source for source in self.listing.sources if source.name in names], [])
        return [dataclasses.replace(plan, retag_only=True) for plan in plans]

    def marked_for_retag(self) -> list[Part]:
        """The manifests that `retag` changes. One that is unfinished is continued, not begun again."""
        if not self.settings.retag:
            return []
        *interrupted, run_id = self.folder.state.started
        unfinished = (e.retag for e in self.entries().values() if e.stale or e.retag in interrupted)
        request, parts = max(unfinished, default=run_id), []
        for part in self.folder.parts.values():
            marked = {
                name: dataclasses.replace(entry, retag=request, stale=bool(entry.models))
                for name, entry in part.sources.items()
                if name in self.named and entry.retag < request
            }
            if marked:
                parts.append(part.with_sources(marked))
        return parts

    def confirmed(self, leaving: dict[str, int]) -> dict[str, int]:
        """Those of `plan_prune` that a new listing confirms. A file that is being written seems short."""
        if not leaving:
            return {}
        settings, entries = self.settings, self.entries()
        # An HTTP response is complete, and its version may be new at every request.
        web = {source.name for source in self.listing.sources if storage.is_web(source.url)}
        urls = [url for url in settings.input if not storage.is_web(url)]
        listing = list_sources(urls, settings, exclude=[settings.output])
        versions = {source.name: source.version for source in listing.sources}

        def is_as_read(name: str) -> bool:
            if name in versions:
                return not entries[name].gone and entries[name].version == versions[name]
            return name in web or self._covers(listing, name)

        return {name: count for name, count in leaving.items() if is_as_read(name)}

    def _plan_parts(self, sources: list[Source], gone: list[str]) -> list[PartPlan]:
        assigned = {name: part.number for part in self.folder.parts.values() for name in part.sources}
        assigned |= self._assign_parts([source for source in sources if source.name not in assigned])
        plans: dict[int, PartPlan] = {}
        for source in sources:
            plans.setdefault(assigned[source.name], PartPlan(assigned[source.name])).sources.append(source)
        for name in gone:
            plans.setdefault(assigned[name], PartPlan(assigned[name])).gone.append(name)
        return list(plans.values())

    def _covers(self, listing: Listing, name: str) -> bool:
        return listing.covers(self._roots.public_name(name))  # Its root may not be one of this run's.

    def _differs(self, source: Source, entry: SourceEntry | None) -> bool:
        if self.settings.reread or source.version is None:
            return True
        if entry is None:
            return self.folder.forgotten.files.get(digest(source.name)) != source.version
        return (
            not entry.complete
            or entry.gone
            or entry.reader != READER_VERSION
            or (entry.version, entry.reading)
            != (source.version, self.source_settings.fingerprint(source.name))
            or (self.folder.state.store_text and not entry.store_text)
        )

    def _assign_parts(self, new_sources: list[Source]) -> dict[str, int]:
        parts = self.folder.parts
        unused = itertools.count(max(parts, default=-1) + 1)
        loads = [(sum(e.size for e in p.sources.values()), len(p.sources), n) for n, p in parts.items()]
        size, count, number = min(
            loads, default=(PART_BYTES, 0, 0), key=lambda load: _fill_fraction(*load[:2])
        )
        if _fill_fraction(size, count) >= TOP_UP_FRACTION:
            size, count, number = 0, 0, next(unused)
        assigned = {}
        for source in new_sources:
            if count and _fill_fraction(size + size_of(source), count + 1) > 1:
                size, count, number = 0, 0, next(unused)
            assigned[source.name] = number
            size, count = size + size_of(source), count + 1
        return assigned


def size_of(source: Source) -> int:
    return UNKNOWN_SIZE if source.size is None else source.size


def spared_sources(entries: dict[str, SourceEntry]) -> set[str]:
    """Those whose departed documents may be rejected rows, there or where the other documents went."""
    suspect = {name for name, entry in entries.items() if entry.suspect_rows}
    return suspect | {name for entry in entries.values() for name in entry.moved_from if name in entries}


def plan_prune(
    entries: dict[str, SourceEntry], settings: AnnotateSettings
) -> tuple[dict[str, int], str | None]:
    """How many documents --prune removes from each source; or none, with the reason for refusing."""
    spared = spared_sources(entries)
    certain = ((name, entry) for name, entry in entries.items() if entry.complete and name not in spared)
    counts = {name: entry.departed for name, entry in certain if entry.departed and settings.prune}
    leaving, stored = sum(counts.values()), sum(e.documents + e.departed for e in entries.values())
    if settings.force or leaving <= MAX_PRUNE_FRACTION * stored:
        return counts, None
    return {}, (
        f"--prune would remove {leaving:,} of the {stored:,} documents beneath these inputs, which is over "
        f"{MAX_PRUNE_FRACTION:.0%}, so none is removed. If that is intended, add --force (force=true)."
    )


def _fill_fraction(size: int, count: int) -> float:
    return max(size / PART_BYTES, count / PART_SOURCES)
