"""spaCy's DocBin: `doc.ents` and the groups of `doc.spans`."""

import zlib

from clozetag.errors import UsageError
from clozetag.labels.examples import MAX_BYTES, SECTIONS
from clozetag.labels.importers.annotations import Annotation, Export, Location, too_large
from clozetag.labels.importers.offsets import ToolSpan, align_spans
from clozetag.labels.problems import listed, quoted
from clozetag.text.docbin import StoredDoc, read_docbin

_ENTS = "ents"
# spaCy's own name for a span categorizer's labels, and ours. Other groups may hold anything.
_USUAL_GROUPS = (_ENTS, "sc", *SECTIONS)


def is_docbin(content: bytes) -> bool:
    try:
        return b"attrs" in zlib.decompressobj().decompress(content, 100)
    except zlib.error:
        return False


def read_spacy(content: bytes, export: Export) -> None:
    try:
        if len(zlib.decompressobj().decompress(content, MAX_BYTES + 1)) > MAX_BYTES:
            raise too_large(export.name)
        docs = list(read_docbin(content))
    except UsageError:
        raise
    except Exception:  # spaCy checks nothing, so damage shows as any error at all.
        raise UsageError(f"{export.name} is not a whole DocBin. Write it again with spaCy 3.") from None
    keys = _chosen_groups(docs, export)
    export.sections.update(set(SECTIONS) & set(keys))
    for number, doc in enumerate(docs, 1):
        groups = {key: spans for key, spans in _groups(doc).items() if key in keys}
        if not groups:
            export.left_out["with no annotation"] += 1
        elif list(groups) == [_ENTS] and doc.annotated_fraction < 1 and not export.options.partial:
            export.left_out["with tokens whose entity tag is missing (--partial keeps them)"] += 1
        else:
            spans = [
                ToolSpan(start=start, end=end, label=label, section=key if key in SECTIONS else None)
                for key, group in groups.items()
                for start, end, label in group
            ]
            with export.reading(where := Location(0, f"document {number}")):
                for span in spans:
                    span.text = doc.text[span.start : span.end]
                aligned = align_spans(doc.text, spans, export.notes, utf16=False)
                export.annotations.append(Annotation(where, doc.text, aligned))


def _groups(doc: StoredDoc) -> dict[str, list[tuple[int, int, str]]]:
    return {**doc.groups, _ENTS: doc.ents} if doc.annotated_fraction else doc.groups


def _chosen_groups(docs: list[StoredDoc], export: Export) -> list[str]:
    keys = list(dict.fromkeys(key for doc in docs for key, spans in _groups(doc).items() if spans))
    if wanted := export.options.spans_key:
        if wanted not in keys:
            raise UsageError(f"{export.name} has no spans under {quoted(wanted)}. It has {listed(keys)}.")
        return [wanted]
    chosen = [key for key in keys if key in _USUAL_GROUPS] or keys
    for key in keys:
        if key not in chosen:
            count = sum(len(doc.groups.get(key, ())) for doc in docs)
            export.notes[f"Spans under {quoted(key)}, passed over (--spans-key takes them)"] = count
    return [*chosen, *(key for key in SECTIONS if any(key in doc.groups for doc in docs))]
