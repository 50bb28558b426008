"""The texts and labelled spans of a spaCy DocBin."""

from collections.abc import Iterator
from typing import NamedTuple

LabelledSpan = tuple[int, int, str]


class StoredDoc(NamedTuple):
    text: str
    ents: list[LabelledSpan]
    groups: dict[str, list[LabelledSpan]]
    """`doc.spans`."""
    annotated_fraction: float
    """The fraction of tokens whose IOB tag is set."""


def read_docbin(content: bytes) -> Iterator[StoredDoc]:
    """A DocBin is msgpack and arrays, so reading one runs no code. Damage raises errors of all kinds."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    for doc in DocBin().from_bytes(content).get_docs(Vocab()):
        ents, *groups = (
            [(span.start_char, span.end_char, span.label_) for span in spans]
            for spans in (doc.ents, *doc.spans.values())
        )
        annotated_fraction = sum(token.ent_iob != 0 for token in doc) / max(len(doc), 1)
        yield StoredDoc(doc.text, ents, dict(zip(doc.spans, groups, strict=True)), annotated_fraction)
