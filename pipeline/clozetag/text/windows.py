"""Overlapping windows over a sentence that is longer than the encoder reads at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

# No more text than this is tokenized for each piece of a window, so time and memory stay linear.
_MAX_CHARS_PER_PIECE = 16


@dataclass(frozen=True, slots=True)
class Window:
    """Offsets into the sentence. Only mentions that start in the window's `core` are kept.

    The cores of a sentence's windows cover it once, and keep an eighth of a window away from a cut.
    """

    start: int
    end: int
    core: range


def windows(sentence: str, piece_starts: Callable[[str], Sequence[int]], size: int) -> Iterator[Window]:
    """Windows of about `size` pieces. `piece_starts` gives the offset of each piece of a text."""
    start = core_start = 0
    while True:
        ahead = sentence[start : start + size * _MAX_CHARS_PER_PIECE]
        starts = piece_starts(ahead)
        if len(starts) <= size and start + len(ahead) == len(sentence):
            yield Window(start, len(sentence), range(core_start, len(sentence)))
            return
        length = _word_start(ahead, starts[size] if len(starts) > size else len(ahead) - 1)
        count = min(len(starts), size)
        # The next window begins three quarters into this one's pieces, and at least halfway into its text.
        restart = max(starts[count * 3 // 4], length // 2) if count else length
        step = _word_start(ahead, min(length, restart))
        core_end = max(core_start, start + (step + length) // 2)
        yield Window(start, start + length, range(core_start, core_end))
        start, core_start = start + step, core_end


def _word_start(text: str, offset: int) -> int:
    """The start of the word at `offset` if it is near, so that cuts fall between words. At least 1."""
    nearby = range(offset, max(offset - 30, offset // 2), -1)
    return max(1, next((at for at in nearby if text[at - 1].isspace()), offset))
