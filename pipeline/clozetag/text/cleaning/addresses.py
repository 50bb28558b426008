"""Finding URLs and e-mail addresses. A bare domain is left alone, as it may be a company's name."""

import re

from clozetag.document import Span

_DOMAINS = "com|org|net|gov|edu|int|info|io|co|ly|me|tv|be|eu|uk|us|ca|au|in|de|at|ch|fr|it|es|nl"
_DOMAIN_AND_PATH = re.compile(rf"\.(?:{_DOMAINS})/")
_URL_CHARACTER = r"""[^\s<>"()\[\]|«»‘-‟\u3000-\u9fff\uff00-\uffef]"""
_ADDRESS = re.compile(
    rf"""
      (?: (?i:https?://|www\.(?<!\w....)) | \b[a-z][a-z0-9]{{1,9}}:// | \bmailto:
        | (?<![\w.-]) (?:[A-Za-z0-9-]++\.){{1,6}} (?:{_DOMAINS})/ )
      (?: {_URL_CHARACTER}++ | \({_URL_CHARACTER}*+\) )++
    | (?<![\w.+%-]) [\w.+%-]{{1,64}}+ @ (?:[\w-]++\.){{1,6}} [A-Za-z]{{2,24}}
    """,
    re.VERBOSE,
)


def find_addresses(text: str) -> list[Span]:
    """In order, without the punctuation that follows them."""
    if not (any(sign in text for sign in ("@", "://", "www.", "WWW.")) or _DOMAIN_AND_PATH.search(text)):
        return []
    return [(one.start(), one.start() + len(one[0].rstrip(".,;:!?'*"))) for one in _ADDRESS.finditer(text)]
