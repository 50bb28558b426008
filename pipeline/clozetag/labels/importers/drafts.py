"""What each format's reader makes of a file: texts with the tool's own labels, and what it left out."""

import contextlib
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from clozetag.corpus.fields import ABSENT, RowError, lookup
from clozetag.errors import UsageError
from clozetag.labels.examples import MAX_BYTES
from clozetag.labels.importers.options import Options
from clozetag.labels.problems import Problems, listed
from clozetag.labels.spans import LabelError

Row = dict[str, Any]
Rows = list[tuple[int, Row]]


class Mark(NamedTuple):
    label: str
    start: int
    end: int
    section: str | None = None
    """`events` or `entities`, where the file says which."""


class Place(NamedTuple):
    line: int
    """0 in a file that has no lines."""
    name: str = ""
    """Such as `task 17`, for a file whose lines tell little."""


@dataclass
class Draft:
    """One person's labels of one text."""

    place: Place
    text: str
    marks: list[Mark]
    task: object = None
    """What the rival drafts of a text have in common. None: it has no rival."""
    annotator: str = ""
    rank: tuple[Any, ...] = ()
    """Of rivals the highest is kept, and of equals the last."""
    is_doubtful: bool = False
    """It has no mark, and the format does not say whether anybody has looked at it."""
    sections: tuple[str, ...] | None = None
    """What it is annotated for. None: for what the file as a whole is."""


class Export:
    """One file as it is being read."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.problems = Problems(name, most=None) if options.skip_bad else Problems(name)
        self.refusals = Problems(name)
        self.drafts: list[Draft] = []
        self.sections: set[str] = set()
        """Those that the labelling project is known to have had, even if no label is in them."""
        self.left_out: Counter[str] = Counter()
        """Texts, by reason."""
        self.notes: Counter[str] = Counter()
        """What else was done or passed over, and how often."""

    def report(self, place: Place, message: str) -> None:
        """A mistake in one text."""
        self.problems.add(*self._located(place, message))

    def refuse(self, place: Place, message: str) -> None:
        """A mistake that leaving texts out would not mend."""
        self.refusals.add(*self._located(place, message))

    def _located(self, place: Place, message: str) -> tuple[int | None, str]:
        if place.line:
            return place.line, f"{place.name}: {message}" if place.name else message
        return None, f"{self.name}, {place.name}: {message}"

    @contextlib.contextmanager
    def reading(self, place: Place) -> Iterator[None]:
        """A mistake gives up the whole text, since the words of a lost label would count as "none"."""
        try:
            yield
        except (LabelError, RowError) as error:
            self.report(place, str(error))
        except ValidationError as error:
            first = error.errors()[0]
            key = next((step for step in reversed(first["loc"]) if isinstance(step, str)), "a label")
            cause = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Input ")
            self.report(place, f"`{key}` {cause}. Mend it, or name the file's format with --format.")

    def text_of(self, row: Row, *usual: str) -> str:
        for key in [self.options.text_field] if self.options.text_field else usual:
            if (text := lookup(row, key)) is not ABSENT and isinstance(text, str):
                return text
        raise LabelError(f"there is no text. Name its key with --text-field: {listed(row)}.")


class Offsets(BaseModel):
    """A span as a tool wrote it."""

    start: int
    end: int
    label: str
    text: str | None = None
    section: str | None = None


def check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    # zipfile reads no more of a member than the size that it declares.
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise too_large(name)


def too_large(name: str) -> UsageError:
    return UsageError(f"{name} unpacks to over {MAX_BYTES // 10**6} MB, the limit. Export it in parts.")
