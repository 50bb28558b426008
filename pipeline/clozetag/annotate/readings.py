"""The reading settings of each source: those given, and for the rest those that the folder remembers."""

from collections.abc import Iterable
from typing import Any

from clozetag.corpus.settings import ReadSettings
from clozetag.tables.folder import Folder

_REMEMBERED = set(ReadSettings.model_fields) - {"roots"}


class SourceSettings:
    """A known source keeps its own settings. A new one takes the latest of the inputs', else the folder's."""

    def __init__(self, given: ReadSettings, folder: Folder | None = None, named: Iterable[str] = ()) -> None:
        """`named` are the folder's sources beneath the inputs."""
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


def remembered_roots(folder: Folder) -> dict[str, str]:
    """Those that still name a source."""
    used = {name.partition("/")[0] for name, entry in folder.entries() if not entry.gone}
    return {name: place for name, place in folder.state.roots.items() if name in used}
