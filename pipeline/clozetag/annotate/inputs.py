"""Listing a run's inputs, and choosing each source's read settings, before anything is written."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from clozetag.annotate.settings import AnnotateSettings
from clozetag.corpus.listing import Listing, Roots, list_sources
from clozetag.corpus.records import Row, Source
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.services import storage
from clozetag.tables.folder import Folder

PROBED_SOURCES = 20
_REMEMBERED = set(ReadSettings.model_fields) - {"roots"}


class SourceSettings:
    """A known source keeps its own settings. A new one takes the latest of the inputs', else the folder's."""

    def __init__(self, given: ReadSettings, folder: Folder | None = None, named: Iterable[str] = ()) -> None:
        """`named` are the folder's sources under the inputs."""
        chosen = given.model_dump(include=_REMEMBERED & given.model_fields_set)
        stored = folder.state.readings if folder else {}
        entries = dict(folder.entries()) if folder else {}
        self._before = {name: entries[name].reading for name in named if entries[name].reading in stored}
        used = set(self._before.values())
        latest_last = [key for key in stored if key in used] or [*stored][-1:]
        self._settings = {key: ReadSettings.model_validate(stored[key] | chosen) for key in latest_last}
        self.default = self._settings[latest_last[-1]] if latest_last else ReadSettings(**chosen)
        self._fingerprints = {key: value.reading_fingerprint() for key, value in self._settings.items()}
        self._default_fingerprint = self.default.reading_fingerprint()

    def of(self, source: str) -> ReadSettings:
        return self._settings.get(self._before.get(source, ""), self.default)

    def fingerprint(self, source: str) -> str:
        return self._fingerprints.get(self._before.get(source, ""), self._default_fingerprint)

    def added_to(self, stored: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """For `FolderState.readings`, which has the latest last."""
        now = {
            settings.reading_fingerprint(): settings.model_dump(mode="json", exclude_defaults=True)
            for settings in (*self._settings.values(), self.default)
        }
        return {key: value for key, value in stored.items() if key not in now} | now


def list_inputs(given: AnnotateSettings, folder: Folder) -> tuple[AnnotateSettings, Listing, SourceSettings]:
    """The settings returned have the remembered values that new sources are read with."""
    store = folder.store
    for url in given.input:
        storage.persistent_path(url, "input")
        if f"{storage.public_name(url)}/".startswith(f"{store.name}/"):
            raise UsageError(f"The input lies in the output folder, {store.name}. Name another output.")
    if "roots" not in given.model_fields_set:
        used = {name.partition("/")[0] for name, entry in folder.entries() if not entry.gone}
        remembered_roots = {name: url for name, url in folder.state.roots.items() if name in used}
        given = given.model_copy(update={"roots": remembered_roots})
    first = list_sources(given.input, given, exclude=[given.output])
    roots = Roots(folder.state.roots | given.roots)
    listed = {source.name for source in first.sources}
    named = [name for name, _ in folder.entries() if name in listed or first.reaches(roots.public_name(name))]

    def read_with(chosen: SourceSettings) -> tuple[AnnotateSettings, Listing, SourceSettings]:
        settings, listing = given.model_copy(update=chosen.default.model_dump(exclude={"roots"})), first
        if settings.format != given.format:  # It decides which files are listed.
            listing = list_sources(settings.input, settings, exclude=[settings.output])
        if not listing.sources:
            raise UsageError("\n".join(listing.problems))
        # Settings that have read one of these sources before are not mistyped.
        proven = {
            name for name, e in folder.entries() if e.complete and e.reading == chosen.fingerprint(name)
        }
        if proven.isdisjoint(source.name for source in listing.sources):
            _check_fields(listing.sources, chosen.of)
        return settings, listing, chosen

    remembered, explicit = SourceSettings(given, folder, named), SourceSettings(given)
    try:
        return read_with(remembered)
    except UsageError as error:
        if remembered.default == explicit.default or not first.sources:
            raise
        if not named:  # Inputs that are new to the folder may be another corpus, with fields of its own.
            return read_with(explicit)
        raise UsageError(
            f"{error} Reading settings that are left out are as in earlier runs; `id_field=` unsets one."
        ) from None


def _check_fields(sources: Sequence[Source], settings_of: Callable[[str], ReadSettings]) -> None:
    """Raise if the settings name a field that no source has. One stray file does not stop a run."""
    from clozetag.corpus.reading import read_source

    errors = []
    for source in sources[:: max(1, len(sources) // PROBED_SOURCES)]:
        try:
            if any(isinstance(item, Row) for item in read_source(source, settings_of(source.name))):
                return
        except UsageError as error:
            errors.append(error)
    if errors:
        raise errors[0]
