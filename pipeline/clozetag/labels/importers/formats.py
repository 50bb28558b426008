"""Telling a file's format by its content, and reading it."""

import io
import json
import re
import zipfile
import zlib

from clozetag.errors import UsageError
from clozetag.labels.examples import MAX_BYTES, SECTIONS, ExampleReader
from clozetag.labels.importers.annotations import Annotation, Export, Location, too_large
from clozetag.labels.importers.conll import is_conll, read_conll
from clozetag.labels.importers.docbin import is_docbin, read_spacy
from clozetag.labels.importers.doccano import SPAN_KEYS, read_doccano, read_doccano_zip
from clozetag.labels.importers.label_studio import holds_regions, read_label_studio
from clozetag.labels.importers.offsets import AlignedSpan
from clozetag.labels.importers.options import Format
from clozetag.labels.importers.prodigy import read_prodigy
from clozetag.labels.importers.sheets import NoHeaderError, read_table, read_workbook
from clozetag.labels.json_rows import JsonRow, json_rows
from clozetag.labels.problems import listed
from clozetag.services.files import bom_encoding, decode, error_line

# A comment or a code fence above the JSON is a mistake, but one for its reader to name.
_JSON = re.compile(r"""(?:[\s\ufeff]|(?:#|//|```).*+)*+(?:\[\s*\]\s*\Z|(?:\[\s*)?\{\s*["'}])""")
_JSON_READERS = {"label-studio": read_label_studio, "doccano": read_doccano, "prodigy": read_prodigy}
_KNOWN = (
    "Label Studio, doccano, Prodigy, CoNLL, a DocBin, a spreadsheet of text, type and phrase, or examples"
)


def read_export(content: bytes, export: Export) -> Format:
    """Fills `export` in, and returns the format that it was read as."""
    forced = export.options.format
    if not content.strip():
        raise UsageError(f"{export.name} is empty. Export it again.")
    if content.startswith(b"PK\x03\x04") and forced in (None, "sheet", "doccano"):
        return _read_zip(content, export)
    if forced == "docbin" or (not forced and is_docbin(content)):
        read_spacy(content, export)
        return "docbin"
    start = content[:1000].decode(json.detect_encoding(content), "ignore")
    if forced in (*_JSON_READERS, "clozetag") or (not forced and _JSON.match(start)):
        return _read_json(content, export)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{export.name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    text = "" if forced == "sheet" else _decoded(content, export)
    if forced == "conll" or is_conll(text):
        read_conll(text, export)
        return "conll"
    try:
        read_table(content, export)
    except NoHeaderError as error:
        raise UsageError(str(error) if forced else f"{error} Or is it none of these? {_KNOWN}.") from None
    return "sheet"


def _decoded(content: bytes, export: Export) -> str:
    try:
        return decode(content, export.options.encoding)
    except UnicodeDecodeError as error:
        line, encoding = error_line(error), bom_encoding(content, export.options.encoding)
        raise UsageError(
            f"{export.name}, line {line}: this is not {encoding} text. Unpack the file if it "
            "is compressed, or give its --encoding, such as cp1252 or utf-16."
        ) from None


def _read_zip(content: bytes, export: Export) -> Format:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        # zipfile reads no more of a member than the size that it declares.
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise too_large(export.name)
        if "xl/workbook.xml" in archive.namelist():
            read_workbook(content, export)
            return "sheet"
        if any(name.endswith((".jsonl", ".json")) for name in archive.namelist()):
            read_doccano_zip(archive, export)
            return "doccano"
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise UsageError(f"{export.name} cannot be unpacked: {error}. Export it again.") from None
    raise UsageError(
        f"{export.name} is neither an .xlsx workbook nor doccano's zip. Save a spreadsheet as .xlsx or CSV, "
        "and unpack an archive."
    )


def _read_json(content: bytes, export: Export) -> Format:
    rows = list(json_rows(content, export.problems, fold_keys=False))
    folded = [{key.strip().lower(): value for key, value in row.items()} for _, row in rows]
    found = export.options.format or next(
        filter(None, [*map(_format_by_spans, folded), *map(_format_by_keys, folded)]), None
    )
    if found is None:
        export.problems.raise_any()
        raise UsageError(
            f"{export.name} holds no labels of {_KNOWN}. "
            f"Its keys are: {listed(rows[0][1]) if rows else 'none'}."
        )
    if found == "clozetag":
        export.problems.found.clear()  # Its reader finds them again.
        _read_examples(content, export)
    else:
        _JSON_READERS[found](rows, export)
    return found


def _format_by_spans(row: JsonRow) -> Format | None:
    """By the shape of its spans."""

    def first(key: str) -> object:
        return items[0] if isinstance(items := row.get(key), list) and items else items

    def has(key: str, inner: str) -> bool:
        return isinstance(item := first(key), dict) and inner in map(str.lower, item)

    if has("annotations", "result") or has("completions", "result") or any(map(holds_regions, row.values())):
        return "label-studio"
    if "_input_hash" in row or has("spans", "label"):
        return "prodigy"
    if any((isinstance(first(key), list) and first(key)) or has(key, "label") for key in SPAN_KEYS):
        return "doccano"
    return "clozetag" if any(has(section, "type") for section in SECTIONS) else None


def _format_by_keys(row: JsonRow) -> Format | None:
    """By its keys, for a file without a span."""
    if isinstance(row.get("data"), dict) or "annotation_id" in row:
        return "label-studio"
    if row.keys() & set(SECTIONS):
        return "doccano" if "relations" in row else "clozetag"
    if "spans" in row:
        return "prodigy"
    return "doccano" if any(isinstance(row.get(key), list) for key in SPAN_KEYS) else None


def _read_examples(content: bytes, export: Export) -> None:
    examples = ExampleReader(export.problems, None).examples(content)
    bad_lines = {problem.line for problem in export.problems.found}
    for one in (one for one in examples if one.line not in bad_lines):
        if sections := one.sections:
            spans = [AlignedSpan(it.type, it.start, it.end, s) for s in sections for it in sections[s]]
            export.annotations.append(Annotation(Location(one.line), one.text, spans, sections=(*sections,)))
        else:
            export.left_out["with no annotation"] += 1
