"""Named roots, which keep a source's name the same when the corpus moves."""

from collections.abc import Mapping

from clozetag.services import storage


class Roots:
    """With the root `news=/mnt/news`, the file `/mnt/news/a.jsonl` is the source `news/a.jsonl`."""

    def __init__(self, roots: Mapping[str, str]) -> None:
        self._urls = {name: storage.absolute(url).rstrip("/") for name, url in roots.items()}
        self._places = {name: storage.public_name(url).rstrip("/") for name, url in roots.items()}
        self._deepest_first = sorted(self._places.items(), key=lambda root: (-len(root[1]), root[0]))

    def name(self, public_name: str) -> str:
        for name, place in self._deepest_first:
            if (public_name + "/").startswith(place + "/"):
                return name + public_name[len(place) :]
        return public_name

    def public_name(self, source_name: str) -> str:
        return self._expand(source_name, self._places)

    def url(self, source_name: str) -> str:
        """Where to open a stored source, with the root's credentials if it has any."""
        return self._expand(source_name, self._urls)

    @staticmethod
    def _expand(source_name: str, places: Mapping[str, str]) -> str:
        root, slash, rest = source_name.partition("/")
        return places[root] + slash + rest if root in places else source_name
