"""A spreadsheet with a row for each mention: its text, its type and its phrase."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clozetag.corpus.causes import RejectError
from clozetag.corpus.decoding import BAD_BYTE, TextStream
from clozetag.corpus.delimited.reader import read_delimited
from clozetag.corpus.fields import MissingFieldError
from clozetag.corpus.records import Record, Reject
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.labels.importers.annotations import Annotation, Export, Location
from clozetag.labels.importers.offsets import AlignedSpan
from clozetag.labels.ontology import name_key
from clozetag.labels.problems import listed, quoted
from clozetag.labels.spans import LabelError, locate, occurrences

# Each column's headings, the likeliest first.
_HEADINGS = {
    "text": ("text", "sentence", "example", "document", "content"),
    "type": ("type", "label", "entity type", "event type", "tag", "category", "class"),
    "phrase": ("phrase", "span", "mention", "trigger", "entity", "words", "word", "term"),
    "start": ("start", "start_char"),
    "end": ("end", "end_char"),
    "occurrence": ("occurrence",),
    "section": ("section", "kind"),
}
_SECTIONS = {"event": "events", "events": "events", "entity": "entities", "entities": "entities"}
_MAX_COLUMNS = 100
_EDGE = "-"
_LINE_END = re.compile(r"\r\n?")


class NoHeaderError(UsageError):
    """No row names a column of texts."""


class _SheetRow(NamedTuple):
    where: Location
    cells: dict[str, str]


def read_table(content: bytes, export: Export) -> None:
    """CSV or TSV."""
    records = _records(content, export.options.encoding, export)
    _read_rows(((Location(record.position or 1), record) for record in records), export)


def read_workbook(content: bytes, export: Export) -> None:
    """Every sheet that has the columns."""
    errors = []
    sheets = _sheets(content, export.name)
    for title, rows in sheets.items():
        # As CSV, a sheet's header is found as that of any table is.
        table, row_at, line = io.StringIO(), {}, 1
        width = max(map(len, rows), default=0)
        for number, cells in enumerate(rows, 1):
            if any(cells):  # With a last column of our own, a note beside a row does not spill over its end.
                cells = [*cells, *[""] * (width - len(cells)), _EDGE]
            csv.writer(table, quoting=csv.QUOTE_ALL).writerow(cells)
            row_at[line] = number
            line += 1 + sum(cell.count("\n") for cell in cells)
        records = _records(table.getvalue().encode(), "utf-8", export, exact=True)
        places = (
            (Location(0, f"sheet {quoted(title)}, row {row_at.get(r.position or 1)}"), r) for r in records
        )
        try:
            _read_rows(places, export)
        except NoHeaderError as error:
            errors.append(error)
            export.notes["Sheets without the three columns, passed over"] += 1
    if errors and len(errors) == len(sheets):
        raise errors[0]


def _sheets(content: bytes, name: str) -> dict[str, list[list[str]]]:
    import openpyxl

    sheets = {}
    try:
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Programs other than Excel often store them wrongly.
            sheets[sheet.title] = [
                ["" if cell is None else _LINE_END.sub("\n", str(cell)) for cell in row[:_MAX_COLUMNS]]
                for row in sheet.iter_rows(values_only=True)
            ]
    except Exception:  # Those of zip, XML and openpyxl share no base class.
        raise UsageError(f"{name} is not a whole workbook. Save it again, as .xlsx or CSV.") from None
    return sheets


def _records(content: bytes, encoding: str, export: Export, exact: bool = False) -> Iterator[Record | Reject]:
    given = export.options.text_field
    for heading in [given] if given else _HEADINGS["text"]:
        settings = ReadSettings(
            text_field=(heading,),
            keep_fields=(*_HEADINGS["type"], *_HEADINGS["phrase"]),
            encoding=encoding,
            quotes="standard" if exact else "auto",
        )
        try:
            yield from read_delimited(TextStream(io.BytesIO(content), settings), export.name)
        except MissingFieldError:
            continue
        except RejectError as error:
            raise UsageError(f"{export.name}: {_with_flags(str(error))}") from None
        return
    raise NoHeaderError(
        f"{export.name} has no column {quoted(given or 'text')}. Put a header of text, type and phrase "
        "above the rows, or name the column with --text-field."
    )


def _with_flags(reason: str) -> str:
    """The corpus's readers name settings, which `import` does not have."""
    return reason.replace("set `encoding`", "set --encoding").partition(", or set `quotes")[0] + "."


def _read_rows(records: Iterable[tuple[Location, Record | Reject]], export: Export) -> None:
    rows = []
    for where, record in records:
        if isinstance(record, Record) and BAD_BYTE not in record.raw:
            rows.append((where, record))
        else:  # Which text the row belongs to is unknown, so no text could be trusted to be whole.
            cause = record.reason if isinstance(record, Reject) else "it is not UTF-8; set `encoding`"
            export.report(where, _with_flags(cause), fatal=True)
    if not rows:
        return
    columns = _columns(max((record for _, record in rows), key=lambda record: len(record.values)), export)
    by_text: dict[str, list[_SheetRow]] = {}
    text = ""
    for where, record in rows:
        cells = {key: record.values.get(columns[key], "") if key in columns else "" for key in _HEADINGS}
        text = cells["text"] if cells["text"].strip() else text  # As under a merged cell.
        by_text.setdefault(text, []).append(_SheetRow(where, {k: cell.strip() for k, cell in cells.items()}))
    for text, mentions in by_text.items():
        labelled = [one for one in mentions if one.cells["type"] or one.cells["phrase"]]
        repeats = Counter((one.cells["type"], one.cells["phrase"]) for one in labelled)
        aligned = []
        for where, cells in labelled:
            with export.reading(where):
                aligned.append(_row_spans(text, cells, repeats[cells["type"], cells["phrase"]]))
        if len(aligned) == len(labelled):
            joined = [span for some in aligned for span in some]
            export.annotations.append(Annotation(mentions[0].where, text, joined, maybe_unread=not joined))


def _columns(record: Record, export: Export) -> dict[str, str]:
    written = {name_key(heading): heading for heading in record.values}
    given = export.options.text_field
    columns = {}
    for key, headings in ({**_HEADINGS, "text": (given,)} if given else _HEADINGS).items():
        if found := [written[name_key(heading)] for heading in headings if name_key(heading) in written]:
            columns[key] = found[0]
    needed = ("type",) if {"start", "end"} <= columns.keys() else ("type", "phrase")
    if missing := [key for key in needed if key not in columns]:
        named = [heading for key, heading in written.items() if key]
        raise NoHeaderError(
            f"{export.name} has no column {missing[0]!r}, only {listed(named)}. "
            "Give it a row for each mention, under the headings text, type and phrase."
        )
    return columns


def _row_spans(text: str, cells: dict[str, str], repeats: int) -> list[AlignedSpan]:
    """A row that is given once for each occurrence of its phrase means them all."""
    phrase, occurrence = cells["phrase"], cells["occurrence"].lower()
    if not cells["type"]:
        raise LabelError(f"{quoted(phrase)} has no type. Fill it in.")
    if not phrase and not cells["start"]:
        raise LabelError(f"{quoted(cells['type'])} has no phrase. Copy it from the text, or clear the type.")
    spans = [] if cells["start"] else occurrences(text, phrase)
    if len(spans) > 1 and not occurrence and repeats != len(spans):
        raise LabelError(
            f"{quoted(phrase)} occurs {len(spans)} times. Add a column `occurrence`, with 1 for the first "
            "or `all`."
        )
    if not spans or occurrence not in ("", "all"):
        label = {
            "text": phrase,
            "start": cells["start"],
            "end": cells["end"],
            "occurrence": spans and occurrence,
        }
        spans = [locate(text, {key: value for key, value in label.items() if value})]
    section = _SECTIONS.get(cells["section"].lower())
    return [AlignedSpan(cells["type"], start, end, section) for start, end in spans]
