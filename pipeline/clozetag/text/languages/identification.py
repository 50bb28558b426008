"""Languages' codes and names, and which language a text is in."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

_MAX_TEXTS, _MAX_CHARS = 200, 500
_MIN_LETTERS, _MIN_CONFIDENCE, _MIN_FRACTION = 20, 0.6, 0.6
# What follows the language in de-DE, de_CH.UTF-8, zh-Hant and "German (Austria)".
_REGION = re.compile(r"[-_(].*")


@cache
def _spellings() -> dict[str, list[str]]:
    """By code, the English name and then any others."""
    lines = Path(__file__).with_name("names.txt").read_text("utf-8").splitlines()
    return {code: names for code, *names in map(str.split, lines)}


def language_names() -> list[str]:
    return [names[0] for names in _spellings().values()]


def language_name(code: str) -> str:
    """In English. An unknown code stands for itself."""
    return _spellings().get(code, [code])[0]


def language_code(written: str) -> str | None:
    """The ISO 639-1 code for `de`, `German`, `deutsch`, `de-DE` and the like."""
    key = _REGION.sub("", written).strip().casefold()
    known = _spellings().items()
    return next((code for code, names in known if key == code or key in map(str.casefold, names)), None)


def guess_language(texts: Iterable[str]) -> str | None:
    """The code of the language that most of the first 200 texts are in, or None if that is unclear."""
    starts = [text[:_MAX_CHARS] for text in islice(texts, _MAX_TEXTS)]
    votes: Counter[str] = Counter()
    # Texts of a few words tell little one by one, so they are read together.
    short = " ".join(start for start in starts if _letters(start) < _MIN_LETTERS)
    for text in (*starts, short):
        if _letters(text) >= _MIN_LETTERS:
            code, confidence = _identifier().classify(text)
            votes[code if confidence >= _MIN_CONFIDENCE else ""] += len(text)
    unsure = votes.pop("", 0)
    if not votes:
        return None
    ((code, size),) = votes.most_common(1)
    return code if size >= _MIN_FRACTION * votes.total() and 2 * size >= unsure else None


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Its dialects and pidgins would take votes from their standard languages.
    identifier.set_languages([code for code in identifier.labels if code in _spellings()])
    return identifier
