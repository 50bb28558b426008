"""Rows of a table that are no documents: the totals and remarks that end it, and units under its header."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from clozetag.corpus.delimited.columns import Columns, ColumnShapes, ParsedRow, is_numbered
from clozetag.corpus.records import Reject

_MAX_ROWS, _MAX_ROW_CHARS = 20, 1000
_TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:total[est]?|sum|count|average|mean|summe|gesamt\w*|totaal|summa|razem"
    r"|итого|всего|合计|总计|合計|総計)(?: rows| records| général| general)?[ :]*[\d,.]*",
    re.IGNORECASE,
)
_COUNT = (
    r"\(?\d[\d,.]* (?:rows?|row\(s\)|records?|results?|documents?)(?: selected| affected| exported)?[.)]*"
)
_ROW_COUNT = re.compile(_COUNT, re.IGNORECASE)
_NUMBER = re.compile(rf"[-–—]|[^\w\s]? ?[-+(]?\d[\d\s,.']*[^\w\s]?|{_COUNT}", re.IGNORECASE)
_REMARK = re.compile(
    rf"{_COUNT}$|(?:sources?|notes?|total[\w ]*):|(?:report )?(?:generated|exported|printed|downloaded)"
    r"(?::| (?:on|at|by|from)\b| \d)|page \d+ of \d+$|[-* ]*end of (?:file|report|data|export)\W*$|©|```$",
    re.IGNORECASE,
)


def without_footers(
    items: Iterable[ParsedRow | Reject], columns: Columns, shapes: ColumnShapes
) -> Iterator[ParsedRow | Reject]:
    held: deque[ParsedRow] = deque()
    try:
        for number, item in enumerate(items):
            if isinstance(item, Reject) or len(item.raw) > _MAX_ROW_CHARS:
                yield from held
                held.clear()
                yield item
            elif not (_is_subtotal(item.cells, columns) or (number == 0 and _is_units(item.cells, columns))):
                held.append(item)
                if len(held) > _MAX_ROWS:
                    yield held.popleft()
    except Exception:  # The rows before a read error are still to be read.
        yield from held
        raise
    while held and _is_footer(held[-1].cells, columns, shapes):
        held.pop()
    yield from held


def _is_units(cells: list[str], columns: Columns) -> bool:
    """A second header, such as `,,(km)`, with neither an id nor a text."""
    if columns.id_column is None or len(cells) != columns.width:
        return False
    return not any(cells[index].strip() for index in [columns.id_column, *columns.texts])


def _is_subtotal(cells: list[str], columns: Columns) -> bool:
    """A row such as `Total,,1260`, which has no text, and so is no document wherever it stands."""
    if len(cells) < columns.width or cells[columns.texts[0]] or not _TOTAL.fullmatch(cells[0].strip()):
        return False
    return _are_numbers(cells[1:])


def _is_footer(cells: list[str], columns: Columns, shapes: ColumnShapes) -> bool:
    """Whether the last row of a file is no document."""
    label, *rest = [cell.strip() for cell in cells if cell.strip()] or [""]
    if columns.width == 1:
        return label == "```" or bool(_ROW_COUNT.fullmatch(label))
    key, is_whole = columns.id_column, len(cells) >= columns.width
    doc_id = cells[key].strip() if key is not None and key < len(cells) else ""
    if is_numbered(doc_id) or (doc_id not in ("", label) and is_whole):
        return False
    if _TOTAL.fullmatch(label):
        return _are_numbers(rest)
    if _REMARK.match(label) and (not rest or (key == 0 and shapes.is_prose(cells))):
        return not (is_whole and 0 in columns.texts)
    if not is_whole or any(cells[index].strip() for index in columns.texts) or not _are_numbers(rest):
        return False
    # Figures under any label or none, or a remark that a spreadsheet has padded with empty cells.
    if not cells[0].strip():
        return _are_numbers([label])
    return key is not None and shapes.is_unusual(cells[0], 0) and bool(rest or " " in label)


def _are_numbers(cells: Iterable[str]) -> bool:
    return all(_NUMBER.fullmatch(cell.strip()) for cell in cells if cell.strip())
