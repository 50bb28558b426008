"""From the files, folders and globs that the user named to a list of sources."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from clozetag.corpus import file_info
from clozetag.corpus.formats import FORMATS, file_path, suffixes
from clozetag.corpus.records import Source
from clozetag.corpus.settings import ReadSettings
from clozetag.services import storage

_WILDCARD = re.compile(r"[*?\[]")
# Editors, archivers and Spark leave copies and half-written files under these names.
_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$|(?:_temporary|_delta_log|_spark_metadata|__MACOSX)(?:/|$))")
_READABLE = ".jsonl, .csv, .tsv, .parquet or .txt"


class _Scope:
    """What one input names: a file, all beneath a folder, or all that a glob matches there."""

    def __init__(self, url: str, glob: str = "") -> None:
        self.url, self.place, self.glob = url, storage.public_name(url).rstrip("/"), glob
        self._pattern = None
        if glob:
            from fsspec.utils import glob_translate

            self._pattern = re.compile(glob_translate(glob))

    def holds(self, public_name: str) -> bool:
        beneath = (public_name + "/").startswith(self.place + "/")
        return beneath and self.matches(public_name[len(self.place) + 1 :])

    def matches(self, path: str) -> bool:
        """A glob that matches a folder takes all that is in it."""
        if self._pattern is None:
            return True
        while path and not self._pattern.match(path):
            path = path.rpartition("/")[0]
        return bool(path)

    def may_match_beneath(self, folder: str) -> bool:
        steps = self.glob.partition("**")[0].split("/")
        whole_steps = steps[:-1] if "**" in self.glob or not self.glob else steps
        return all(map(fnmatchcase, folder.split("/"), whole_steps))


class Listing:
    """The sources found, and what stood in the way of finding more."""

    def __init__(self, settings: ReadSettings, exclude: Sequence[str] = ()) -> None:
        self.sources: list[Source] = []
        """Sorted by name, and distinct."""
        self.skipped: Counter[str] = Counter()
        """Files of other kinds, by suffix."""
        self.problems: list[str] = []
        """A message for each input that is missing, empty or could not be listed."""
        self._any_format = settings.format is not None
        self._roots = Roots(settings.roots)
        self._excluded = tuple(storage.public_name(place) + "/" for place in exclude)
        self._complete: dict[str, list[_Scope]] = {}
        self._incomplete: list[_Scope] = []

    def covers(self, source_name: str) -> bool:
        """Whether a source that is absent from this listing is known to be gone."""
        name = self._roots.public_name(source_name)
        return not self._is_incomplete(name) and self._is_listed(name)

    def reaches(self, source_name: str) -> bool:
        """Whether it lies beneath an input, even one that is missing."""
        name = self._roots.public_name(source_name)
        return self._is_listed(name) or self._is_incomplete(name)

    def _is_incomplete(self, name: str) -> bool:
        return any(scope.holds(name) for scope in self._incomplete)

    def _is_listed(self, name: str) -> bool:
        place = name
        while not any(scope.holds(name) for scope in self._complete.get(place, ())):
            place, slash, _ = place.rpartition("/")
            if not slash:
                return False
        return True

    def add(self, given: str) -> None:
        url = storage.absolute(given)
        shown, scope = storage.public_name(url), _Scope(url)
        before = len(self.sources), len(self.problems)
        try:
            if not given.strip():  # An unset shell variable must not come to mean the working folder.
                self.problems.append("An input is an empty string. Name a file, a folder or a glob.")
                return
            if info := file_info.find_file(url):
                self._add_file(scope, info)
            else:
                scope = _folder_scope(url)
                self._add_folder(scope)
        except FileNotFoundError:
            self.problems.append(f"{shown} does not exist. Check the path.")
        except Exception as error:  # Each store has errors of its own, and any may quote the URL.
            self.problems.append(f"{shown} could not be listed: {storage.describe(error, url)}.")
        if (len(self.sources), len(self.problems)) == before:
            self.problems.append(
                f"{shown} {'matches' if scope.glob else 'holds'} no {_READABLE} file. "
                "Check the path, or set `format` for files with other names."
            )
        if len(self.problems) > before[1]:
            self._incomplete.append(scope)
        else:
            self._complete.setdefault(scope.place, []).append(scope)

    def _add_file(self, scope: _Scope, info: file_info.FileInfo) -> None:
        if self._any_format or suffixes(file_path(scope.url))[0] in FORMATS:
            self.sources.append(Source(self._roots.name(scope.place), scope.url, info.size, info.version))
        else:
            self.problems.append(
                f"{scope.place} is not a {_READABLE} file. Save it as one, or set `format` if it is one."
            )

    def _add_folder(self, scope: _Scope) -> None:
        def wanted(path: str) -> bool:
            return not f"{scope.place}/{path}/".startswith(self._excluded)

        def enter(path: str) -> bool:
            return wanted(path) and not _HIDDEN.search(path) and scope.may_match_beneath(path)

        def failed(path: str, error: OSError) -> None:
            if enter(path):
                name = f"{scope.place}/{storage.printable_path(path)}"
                self.problems.append(f"{name} could not be listed: {storage.describe(error)}.")

        folder = scope.url.rstrip("/")
        for path, size, version in file_info.walk(scope.url, _WILDCARD.split(scope.glob)[0], enter, failed):
            if not (wanted(path) and scope.matches(path)):
                continue
            suffix, compression = suffixes(path)
            if _HIDDEN.search(path):
                self.skipped["(hidden)"] += 1
            elif self._any_format or suffix in FORMATS:
                name = self._roots.name(f"{scope.place}/{storage.printable_path(path)}")
                self.sources.append(Source(name, f"{folder}/{path}", size, version))
            else:
                self.skipped[storage.printable_path(suffix + compression) or "(no suffix)"] += 1


def list_sources(inputs: Sequence[str], settings: ReadSettings, *, exclude: Sequence[str] = ()) -> Listing:
    """`exclude` names folders to pass over, such as an output folder that lies within an input."""
    listing = Listing(settings, exclude)
    for given in dict.fromkeys(map(str, inputs)):
        listing.add(given)
    distinct = {source.name: source for source in listing.sources}
    listing.sources = [distinct[name] for name in sorted(distinct)]
    return listing


def _folder_scope(url: str) -> _Scope:
    """Splits a glob at its first wildcard. A folder that is really called `[2026]` is not a glob."""
    steps = url.rstrip("/").split("/")
    local = storage.scheme(url) == "file"
    # A password may hold slashes and wildcards, so the steps of the path are counted in the public name.
    first = 1 if local else len(steps) - storage.public_name(url).count("/") + 2
    for index in range(first, len(steps)):
        if _WILDCARD.search(steps[index]) and not (local and os.path.isdir("/".join(steps[: index + 1]))):
            return _Scope("/".join(steps[:index]) or "/", "/".join(steps[index:]))
    return _Scope(url)


class Roots:
    """Names for folders, which keep a source's name when the corpus moves.

    With the root `news=/mnt/news`, the file `/mnt/news/a.jsonl` is the source `news/a.jsonl`.
    """

    def __init__(self, roots: Mapping[str, str]) -> None:
        self._urls = {name: storage.absolute(url).rstrip("/") for name, url in roots.items()}
        self._public_names = {name: storage.public_name(url).rstrip("/") for name, url in roots.items()}
        self._deepest_first = sorted(self._public_names.items(), key=lambda root: (-len(root[1]), root[0]))

    def name(self, public_name: str) -> str:
        for name, place in self._deepest_first:
            if (public_name + "/").startswith(place + "/"):
                return name + public_name[len(place) :]
        return public_name

    def public_name(self, source_name: str) -> str:
        return self._expand(source_name, self._public_names)

    def url(self, source_name: str) -> str:
        """Where to open a stored source, with the root's credentials if it has any."""
        return self._expand(source_name, self._urls)

    @staticmethod
    def _expand(source_name: str, places: Mapping[str, str]) -> str:
        root, slash, rest = source_name.partition("/")
        return places[root] + slash + rest if root in places else source_name
