"""The reader. The csv module splits the cells; this keeps a stray quote from swallowing later rows."""

import csv
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from clozetag.corpus.causes import Cause, RejectError
from clozetag.corpus.decoding import LongLine, TextStream, too_long
from clozetag.corpus.delimited.columns import Columns, ColumnShapes, ParsedRow
from clozetag.corpus.delimited.footers import without_footers
from clozetag.corpus.delimited.header import SEARCHED_LINES, find_header
from clozetag.corpus.delimited.line_breaks import LineBreakDetector
from clozetag.corpus.delimited.quoting import doubled_quotes
from clozetag.corpus.records import Record, Reject, reject

# What these lines show of a file's quotes and cells holds from its first row.
LOOKAHEAD_LINES = 1000
_EMPTY_ROW = ',;"\t\r\n '


def read_delimited(stream: TextStream, source: str) -> Iterator[Record | Reject]:
    csv.field_size_limit(2**31 - 1)  # It is 128 KiB, for the whole process. `_LineBuffer` applies our limit.
    settings, lines = stream.settings, stream.lines()
    head: list[str] = []
    read_error, size = None, 0
    try:
        for line in lines:
            size += len(line)
            head.append(line)
            if len(head) >= LOOKAHEAD_LINES or size > settings.max_document_chars + 100_000:
                break
    except Exception as error:  # The rows before a read error are still to be read.
        read_error = error
    if any(line.strip(_EMPTY_ROW) for line in head[:SEARCHED_LINES]):
        header = find_header(head[:SEARCHED_LINES], source, settings)
        columns, first = Columns(header, settings), head[header.line :]
        sample = _rows(_LineBuffer(first, columns), 0, columns)
        parsed = [row.cells for row in sample if isinstance(row, ParsedRow) and not row.bad_quote]
        shapes, buffer = ColumnShapes(columns, parsed), _LineBuffer(first, columns, lines, read_error)
        rows = without_footers(_rows(buffer, header.line + 1, columns), columns, shapes)
        yield from LineBreakDetector(columns, shapes, trust_width=settings.quotes == "standard").records(rows)
    elif read_error:
        raise read_error
    elif any(line.strip(_EMPTY_ROW) for line in chain(head, lines)):
        raise RejectError(Cause.NO_HEADER.reason(lines=SEARCHED_LINES))


class _TooLongError(Exception):
    pass


class _LineBuffer:
    """Gives lines to the csv module, and remembers those of the current row."""

    def __init__(
        self, head: list[str], columns: Columns, rest: Iterable[str] = (), read_error: Exception | None = None
    ) -> None:
        self.waiting, self._rest, self._read_error = deque(head), iter(rest), read_error
        self.backslashes, self._separator = columns.backslashes, columns.separator
        self._limit = columns.settings.max_document_chars
        self.start_row()

    def start_row(self) -> None:
        self.taken: list[str] = []
        self._size, self.ended = 0, False

    def restart_row(self) -> None:
        self.waiting.extendleft(reversed(self.taken))
        self.start_row()

    def next_line(self) -> str:
        """Empty at the end."""
        if self.waiting:
            return self.waiting.popleft()
        if self._read_error:
            raise self._read_error
        return next(self._rest, "")

    def __iter__(self) -> "_LineBuffer":
        return self

    def __next__(self) -> str:
        if not (line := self.next_line()):
            self.ended = True
            raise StopIteration
        self.taken.append(line)
        self._size += len(line)
        if self._size > self._limit + 2 or type(line) is LongLine:
            raise _TooLongError
        if self.backslashes:  # The csv module asks for a row's second line only from within quotes.
            return doubled_quotes(line, self._separator, within=len(self.taken) > 1)
        return line


def _rows(buffer: _LineBuffer, position: int, columns: Columns) -> Iterator[ParsedRow | Reject]:
    reader = columns.reader(buffer)
    while True:
        buffer.start_row()
        cells = _next_row(reader)
        is_full = isinstance(cells, list) and len(cells) == columns.width
        if not is_full and columns.may_use_backslashes(buffer.taken):
            cells = _with_backslashes(reader, buffer, columns)
        if cells is None:
            return
        lines, count = buffer.taken, len(buffer.taken)
        if isinstance(cells, Exception) or (
            count > 1 and not columns.fits(cells) and columns.rows_follow(lines)
        ):
            count = yield from _recover(buffer, position, columns, isinstance(cells, _TooLongError))
        elif count > 1 and columns.settings.quotes == "auto" and columns.are_rows(lines):
            # Two stray quotes make one well-formed cell of all the rows between them.
            if columns.quotes_may_be_text:
                yield from columns.line_by_line(lines, position)
            else:
                reason = Cause.STRAY_QUOTES.reason(first=position, last=position + count - 1)
                yield reject(position, reason, lines[0], columns.doc_id(lines[0]))
        elif row := columns.split(position, cells, lines):
            yield row
        position += count


def _next_row(reader: Iterator[list[str]]) -> list[str] | Exception | None:
    try:
        return next(reader, None)
    except (csv.Error, _TooLongError) as error:
        return error


def _with_backslashes(
    reader: Iterator[list[str]], buffer: _LineBuffer, columns: Columns
) -> list[str] | Exception | None:
    """Reads a malformed row again. If backslashes as escapes make it whole, they are so from here on."""
    buffer.restart_row()
    buffer.backslashes = True
    cells = _next_row(reader)
    escapes = any('\\"' in line for line in buffer.taken)
    if escapes and isinstance(cells, list) and len(cells) == columns.width:
        columns.use_backslashes()
        return cells
    buffer.restart_row()
    buffer.backslashes = False
    return _next_row(reader)


def _recover(
    buffer: _LineBuffer, position: int, columns: Columns, long: bool
) -> Generator[ParsedRow | Reject, None, int]:
    """Reads on after a row that did not parse. Returns how many lines it used."""
    lines, first = buffer.taken, buffer.taken[0]
    if len(lines) > 1 and columns.rows_follow(lines):
        # The last line may open a good cell of many lines. Those before it lay within quotes, so they
        # cannot: reading each alone keeps the time linear, however many quotes are wrong.
        buffer.waiting.appendleft(lines.pop())
        yield from columns.line_by_line(lines, position)
        return len(lines)

    count, reason = len(lines), Cause.BAD_QUOTE.reason()
    if long:
        reason = too_long(columns.settings)
        quotes = sum(map(_quotes, lines)) if columns.opens_quote(first) else 0
        while quotes % 2 and (line := buffer.next_line()):
            count, quotes = count + 1, quotes + _quotes(line)
        buffer.ended = quotes % 2 == 1
    elif count == 1 and (not buffer.ended or first[-1] in "\r\n" or columns.quotes_may_be_text):
        yield from columns.line_by_line(lines, position)
        return 1
    elif not buffer.ended and columns.starts_row(lines[-1], first):
        buffer.waiting.appendleft(lines.pop())
        count -= 1
    reason = reason.over_lines(position, position + count - 1)
    if buffer.ended:
        reason = Cause.CUT_IN_CELL.reason(reason=reason)
    yield reject(position, reason, first, columns.doc_id(first), ends_source=buffer.ended)
    return count


def _quotes(line: str) -> int:
    return line.quotes if isinstance(line, LongLine) else line.count('"')
