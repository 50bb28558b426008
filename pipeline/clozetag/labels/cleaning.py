"""Examples as training sees them: clean text, with the labels mapped to it."""

from collections.abc import Collection, Iterable, Mapping

from clozetag.labels.examples import SECTIONS, Example, Label, in_order
from clozetag.text.cleaning import CleanText, clean
from clozetag.text.cleaning.addresses import find_addresses


def find_address_types(examples: Iterable[Example], terms: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    """The types that have a label on or in a URL or an e-mail address, or list one among their `terms`."""
    types = {name for name, listed in terms.items() if find_addresses("\n".join(listed))}
    for example in examples:
        cleaned = clean(example.text)
        for label in _labels(example) if cleaned.addresses else ():
            start, end = cleaned.to_clean(label.start, label.end)
            if start < end and not cleaned.allows(label.type, start, end):
                types.add(label.type)
    return tuple(sorted(types))


def clean_example(example: Example, address_types: Collection[str]) -> tuple[Example, list[Label]]:
    """Also returns the labels that are lost, as they lie in markup or in an address."""
    cleaned = clean(example.text, address_types)
    mapped = {label: _mapped(label, cleaned) for label in _labels(example)}
    events, entities = (
        None if labels is None else in_order(filter(None, map(mapped.get, labels)))
        for labels in (example.events, example.entities)
    )
    lost = [label for label, kept in mapped.items() if not kept]
    return Example(cleaned.text, events, entities, example.line), lost


def _labels(example: Example) -> list[Label]:
    return [label for section in SECTIONS for label in getattr(example, section) or ()]


def _mapped(label: Label, cleaned: CleanText) -> Label | None:
    start, end = cleaned.to_clean(label.start, label.end)
    return Label(label.type, start, end) if start < end and cleaned.allows(label.type, start, end) else None
