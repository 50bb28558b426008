"""The base direction of a text that may mix left-to-right and right-to-left scripts."""

import unicodedata
from collections import Counter
from typing import Literal


def base_direction(text: str) -> Literal["ltr", "rtl"]:
    """That of most of its letters. HTML's `dir="auto"` goes by the first, which may be a foreign name's."""
    classes = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if classes["R"] + classes["AL"] > classes["L"] else "ltr"
