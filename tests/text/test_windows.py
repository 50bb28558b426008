import re

from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.text.windows import windows


def piece_starts(text):
    return [match.start() for match in re.finditer(r"\S{1,3}", text)]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["a ", "word ", "x" * 90, " " * 700, ",", "longer words "]), max_size=120),
    st.integers(16, 40),
)
def test_cores_cover_a_sentence_once_and_windows_fit(parts, size):
    sentence = "".join(parts)
    found = list(windows(sentence, piece_starts, size))
    assert [offset for window in found for offset in window.core] == list(range(len(sentence)))
    for window in found:
        assert window.start <= window.core.start <= window.core.stop <= window.end
        assert len(piece_starts(sentence[window.start : window.end])) <= size


def test_a_mention_has_context_on_both_sides_of_a_cut():
    found = list(windows("ab " * 500, piece_starts, 64))
    assert len(found) > 8
    assert all(window.end - window.core.stop >= 3 * 7 for window in found[:-1])
    assert all(window.core.start - window.start >= 3 * 7 for window in found[1:])
