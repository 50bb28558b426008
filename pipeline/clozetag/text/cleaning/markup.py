"""Removing HTML, XML and Markdown markup.

`html.parser` would take "<Anna Berg>" for a tag, and reports no end offsets.
"""

import re
from collections.abc import Container, Iterator

from clozetag.text.cleaning.offsets import Edit

_BLOCKS = """
    address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 head header hr html iframe legend li main nav noscript ol option p pre
    section select summary table tbody td textarea tfoot th thead title tr ul
"""
_INLINE = """
    a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr q s samp small span strike strong sub
    sup time tt u var wbr
"""
_EMBEDDED = "area audio base button col embed img input label link meta picture script source style svg video"
_ELEMENTS = {
    name: replacement
    for names, replacement in ((_BLOCKS, "\n\n"), ("br", "\n"), (_INLINE, ""), (_EMBEDDED, " "))
    for name in names.split()
}
_BOOLEAN_ATTRIBUTES = re.compile(
    r"(?:\s++(?:async|checked|controls|defer|disabled|hidden|noshade|nowrap|open|scoped|selected))*+", re.I
)
# "<" ends an attempt outside quotes, so no more than three attempts read any character.
_TAG = re.compile(
    r"""< (?: (?P<closing>/)? (?P<name>[A-Za-z][\w:-]*+)
              (?P<attributes>(?: \s*+ [\w:@.-]++ (?:\s*+=\s*+ (?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?+ )*+)
              \s*+ (?P<empty>/)? >
            | (?P<comment>!--) | (?P<cdata>!\[CDATA\[) | (?:!(?i:doctype)|!\[(?:end)?if|\?xml) [^<>]*+ > )""",
    re.VERBOSE,
)
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w:-]*+)\s*+>")
_HIDDEN_UNTIL = {
    "!--": re.compile("-->"),
    "script": re.compile(r"</script\s*+>", re.I),
    "style": re.compile(r"</style\s*+>", re.I),
}
_CDATA_END = re.compile(r"\]\]>")

_LINK = re.compile(
    r"""\[ (?P<label>(?:[^\[\]]|\[[^\[\]]*+\])*+) \]
        \( (?=[^\s()]*?[/.\#:]) (?:[^\s()]|\([^\s()]*+\))++ (?:[ ]"[^"\n]*+")? \)""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(r"([*_])(?<![\w*].)(\1{0,2}+)(?=\S)([^*_\n]++)(?<=\S)\1\2(?![\w*])")


def html_tags(text: str) -> Iterator[Edit]:
    """A block becomes a paragraph break. Scripts, styles and comments go with their content."""
    if "<" not in text:
        return
    closed = {match[1].lower() for match in _CLOSING_TAG.finditer(text)}
    hidden_until, position = dict(_HIDDEN_UNTIL), 0
    while match := _TAG.search(text, position):
        start, position = match.span()
        name = (match["name"] or match["comment"] or "").lower()
        if match["name"] and not _is_tag(match, closed):
            continue
        if name in hidden_until and not (match["closing"] or match["empty"]):
            if end := hidden_until[name].search(text, position):
                position = end.end()
            else:
                del hidden_until[name]  # No later search would find its end either.
        yield start, position, _replacement(match, name) if match["name"] else ""


def _is_tag(match: re.Match[str], closed: Container[str]) -> bool:
    """Words in angle brackets are text: <Mark Twain>, <unknown>, a<b and c>d."""
    name, attributes = match["name"], match["attributes"]
    if "=" in attributes:
        return True
    if not _BOOLEAN_ATTRIBUTES.fullmatch(attributes):
        return False
    is_element = name.lower() in _ELEMENTS and (len(name) < 3 or not name.istitle())
    return is_element or name.lower() in closed or bool(match["empty"])


def _replacement(match: re.Match[str], name: str) -> str:
    after = match.string[match.end() : match.end() + 5].lower()
    if name not in _ELEMENTS:
        # XML: adjacent elements are fields, and one in running text is inline.
        return "\n\n" if match["closing"] and after.lstrip().startswith("<") else ""
    is_footnote = name == "sup" and not match["closing"] and not after[:1].isalpha()
    is_in_row = name in ("a", "span") and match["closing"] and after.startswith(("<a ", "<a>", "<span"))
    return " " if is_footnote or is_in_row else _ELEMENTS[name]


def cdata_ends(text: str) -> Iterator[Edit]:
    for match in _CDATA_END.finditer(text):
        yield *match.span(), ""


def markdown_links(text: str) -> Iterator[Edit]:
    """A link leaves its label, and an image nothing."""
    if "](" not in text:
        return
    for match in _LINK.finditer(text):
        start, end = match.span()
        if text[start - 1 : start] == "!":
            yield start - 1, end, " "
        elif _LINK.search(match["label"]):  # A linked image.
            yield start, end, " "
        else:
            yield start, start + 1, ""
            yield match.end("label"), end, ""


def markdown_emphasis(text: str) -> Iterator[Edit]:
    if "*" in text or "_" in text:
        for match in _EMPHASIS.finditer(text):
            yield match.start(), match.start(3), ""
            yield match.end(3), match.end(), ""
