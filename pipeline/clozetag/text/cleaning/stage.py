"""The order of the cleaning steps, and mapping results back to the stored text."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter

from clozetag.document import Document, Mention, Span
from clozetag.text.cleaning import characters, encoding, markup, spacing
from clozetag.text.cleaning.addresses import find_addresses
from clozetag.text.cleaning.offsets import Edit, OffsetMap, apply_edits

_STEPS = (
    encoding.backslash_escapes,
    encoding.spreadsheet_escapes,
    markup.html_tags,
    encoding.html_entities,
    markup.html_tags,  # Again, for feeds that escape their HTML.
    markup.cdata_ends,
    encoding.cut_quotes,
    encoding.mojibake,
    markup.markdown_links,
    markup.markdown_emphasis,
    characters.variants,
    characters.apostrophes,
    spacing.line_end_hyphens,
    characters.footnote_marks,
)
# Stands in for an address. A space would run the names on either side of it together.
_PLACEHOLDER = "~"


@dataclass(frozen=True, slots=True)
class CleanText:
    stored: str
    text: str
    maps: list[OffsetMap]
    """One for each step that changed the text."""
    addresses: list[Span]
    """In the clean text: the URLs and e-mail addresses, or their placeholders."""
    address_types: Collection[str]

    def to_stored(self, start: int, end: int) -> Span:
        """The span of the stored text that a clean span came from, without white space at its edges."""
        return _stripped(self.stored, *self._backward(start, end))

    def to_clean(self, start: int, end: int) -> Span:
        """What is left of a stored span. It is empty if cleaning removed it all."""
        for offsets in self.maps:
            start, end = offsets.forward(start, end)
        return _stripped(self.text, start, end)

    def allows(self, type_: str, start: int, end: int) -> bool:
        """Whether a clean span may be a mention of this type."""
        following = bisect_right(self.addresses, start, key=itemgetter(1))
        is_clear = following == len(self.addresses) or end <= self.addresses[following][0]
        return is_clear or type_ in self.address_types

    def without_addresses(self, document: Document) -> Document:
        """The tagged clean text, less the mentions that `allows` refuses."""
        if not self.addresses:
            return document
        events, entities = (
            [one for one in mentions if self.allows(one.type, one.start_char, one.end_char)]
            for mentions in (document.events, document.entities)
        )
        return replace(document, events=events, entities=entities)

    def restore(self, document: Document) -> Document:
        """The tagged clean text as a document of the stored text."""
        document = self.without_addresses(document)
        if not self.maps:
            return document
        events, entities = (list(map(self._mention, some)) for some in (document.events, document.entities))
        return Document(self.stored, self.stored_sentences(document.sentences), events, entities)

    def stored_sentences(self, sentences: Sequence[Span]) -> list[Span]:
        """They take in what was removed around them, and so cover all the stored text but white space."""
        cuts = [0]
        for (_, end), (start, _) in pairwise(sentences):
            # The first separator, such as </p>, goes with the sentence that it ends.
            cut = self._backward(end - 1, min(end + 1, start))[1]
            if cut <= self._backward(start, start + 1)[0]:
                cuts.append(cut)
        spans = (_stripped(self.stored, *span) for span in pairwise([*cuts, len(self.stored)]))
        return [(start, end) for start, end in spans if start < end]

    def _backward(self, start: int, end: int) -> Span:
        for offsets in reversed(self.maps):
            start, end = offsets.backward(start, end)
        return start, end

    def _mention(self, mention: Mention) -> Mention:
        start, end = self.to_stored(mention.start_char, mention.end_char)
        return Mention(mention.type, self.stored[start:end], start, end, mention.score)


def clean(stored: str, address_types: Collection[str] = ()) -> CleanText:
    """`address_types` may have mentions in URLs and e-mail addresses. With none, addresses are masked."""
    text, maps = stored, []
    for step in _STEPS:
        text, offsets = apply_edits(text, step(text))
        if offsets:
            maps.append(offsets)
    addresses = find_addresses(text)
    text, offsets = apply_edits(text, _around_addresses(text, addresses, mask=not address_types))
    if offsets:
        maps.append(offsets)
        addresses = [offsets.forward(*span) for span in addresses]
    return CleanText(stored, text, maps, addresses, address_types)


def tag_cleaned(
    tag: Callable[[Sequence[str]], list[Document]], texts: Sequence[str], address_types: Collection[str]
) -> list[Document]:
    """`tag` sees clean texts only, and the documents are those of the stored ones."""
    cleaned = [clean(text, address_types) for text in texts]
    documents = tag([one.text for one in cleaned])
    return [one.restore(document) for one, document in zip(cleaned, documents, strict=True)]


def _around_addresses(text: str, addresses: Sequence[Span], *, mask: bool) -> Iterator[Edit]:
    """One step, as the stops inside an address are not missing a space."""
    position = 0
    for start, end in addresses:
        yield from spacing.missing_spaces(text, (position, start))
        if mask:
            yield start, end, _PLACEHOLDER
        position = end
    yield from spacing.missing_spaces(text, (position, len(text)))


def _stripped(text: str, start: int, end: int) -> Span:
    part = text[start:end].lstrip()
    return end - len(part), end - len(part) + len(part.rstrip())
