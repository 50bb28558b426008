"""A token a line with its tag in a column, or a sentence a line as token|tag, in any of the IOB schemes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from clozetag.errors import UsageError
from clozetag.labels.bio import OUTSIDE, Tag, tagged_spans
from clozetag.labels.importers.annotations import Annotation, Export, Location
from clozetag.labels.importers.offsets import AlignedSpan
from clozetag.labels.problems import quoted
from clozetag.labels.spans import LabelError

_LINE_END = re.compile(r"\r\n?|\n")
_TAG = re.compile(r"[O0]|[BIESLU](?:[-_][^,|]+)?", re.IGNORECASE)
_PIPED = re.compile(rf"(?:\S+\|(?:{_TAG.pattern.replace('[^,|]', '[^,| ]')})(?: +|\Z))++", re.IGNORECASE)
_PLAIN_TAG = re.compile(r"O\Z|[BIESLU][-_]")
_PART_OF_TOKEN = re.compile(r"\d+[-.]\d+")  # CoNLL-U's ranges and empty nodes
_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "ne", "iob", "bio", "entity"}
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_UNTYPED = "entity"


@dataclass
class _ConllSentence:
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    text: str = ""
    """From a `# text =` comment."""


def is_conll(text: str) -> bool:
    rows = [cells for sentence in _sentences(text[:100_000]) for _, cells in sentence.rows]
    widths, columns = Counter(map(len, rows)), _tag_columns(rows)
    # Sentences in a table can have an "I" in the same place, but they differ in length.
    is_even = bool(columns) and 4 * max(widths.values()) > 3 * len(rows)
    return is_even and any(_PLAIN_TAG.match(tag) for cells in rows for tag in cells[columns[0] :][:1])


def read_conll(text: str, export: Export) -> None:
    sentences = list(_sentences(text))
    rows = [cells for sentence in sentences for _, cells in sentence.rows]
    columns = _tag_columns(rows)
    if export.options.tag_column:
        columns = [export.options.tag_column - 1]
    if not columns or not rows:
        raise UsageError(
            f"{export.name} has no column of tags such as B-PER and O. Give its number with --tag-column."
        )
    column = columns[0]
    for other in columns[1:]:
        count = sum(cells[other : other + 1] not in ([], [OUTSIDE]) for cells in rows)
        export.notes[f"Tags in column {other + 1}, passed over (--tag-column takes them)"] += count
    if (first := sentences[0].rows[0][1])[column:] and first[column].lower() in _HEADINGS:
        del sentences[0].rows[0], rows[0]
    token_column = next((at for at in range(column) if _holds_tokens(rows, at)), 0)
    tags = [cells[column] for cells in rows if cells[column:] and cells[column] != OUTSIDE]
    is_bare = 2 * sum(bool(_TAG.fullmatch(tag)) for tag in tags) < len(tags)
    for sentence in sentences:
        if annotation := _annotation(sentence, token_column, column, is_bare, export):
            export.annotations.append(annotation)


def _sentences(text: str) -> Iterator[_ConllSentence]:
    sentence = _ConllSentence()
    for number, written in enumerate([*_LINE_END.split(text), ""], 1):
        line = written.strip(" \t\ufeff\x1a")
        cells = [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else re.split(" +", line)
        if not line or line.upper().startswith("-DOCSTART-"):
            if sentence.rows:
                yield sentence
            sentence = _ConllSentence()
        elif "|" in line and _PIPED.fullmatch(line):
            yield _ConllSentence([(number, _unpiped(item)) for item in line.split()])
        elif line[0] == "#" and not sentence.rows and _is_comment(line, cells):
            sentence.text = line.removeprefix("# text = ") if line.startswith("# text = ") else sentence.text
        elif cells != [OUTSIDE]:  # The token was white space.
            sentence.rows.append((number, cells))


def _unpiped(item: str) -> list[str]:
    return [item[0] + item[1:].partition("|")[0], item.rpartition("|")[2]]


def _is_comment(line: str, cells: list[str]) -> bool:
    """A hashtag can be a sentence's first token."""
    return " = " in line or not any(_TAG.fullmatch(cell) and cell[0].isupper() for cell in cells[1:])


def _tag_columns(rows: Sequence[list[str]]) -> list[int]:
    """The likeliest first. CoNLL-2003's chunks look like entities, and nested names follow the outer ones."""
    columns = []
    for column in range(1, min(max(map(len, rows), default=0), 30)):
        values = Counter(cells[column] for cells in rows if len(cells) > column)
        tagged = sum(count for value, count in values.items() if _TAG.fullmatch(value) and value != "0")
        labels = {Tag.parse(value).label for value in values} - {""}
        if 2 * tagged > len(rows) or (3 * values[OUTSIDE] > len(rows) and len(labels) < 200):
            columns.append((2 * len(labels & _CHUNKS) > len(labels), not labels, column))
    columns.sort()
    return [column for *flaws, column in columns if not any(flaws)] or [one[-1] for one in columns[:1]]


def _holds_tokens(rows: Sequence[list[str]], column: int) -> bool:
    """And not the number of the token, or the id of its sentence or document."""
    values = [cells[column] for cells in rows if len(cells) > column]
    return 2 * sum(value.isdigit() or value == after for value, after in pairwise(values)) < len(values)


def _annotation(
    sentence: _ConllSentence, token_column: int, column: int, is_bare: bool, export: Export
) -> Annotation | None:
    rows = [row for row in sentence.rows if not (token_column and _PART_OF_TOKEN.fullmatch(row[1][0]))]
    tags = []
    for line, cells in rows:
        with export.reading(Location(line)):
            tags.append(_tag(cells, column, is_bare))
    if not rows or len(tags) < len(rows):
        return None
    tokens = [cells[token_column] for _, cells in rows]
    text = sentence.text if "".join(sentence.text.split()) == "".join(tokens) else " ".join(tokens)
    starts, ends = [], [0]
    for token in tokens:
        starts.append(text.find(token, ends[-1]))
        ends.append(starts[-1] + len(token))
    aligned = [AlignedSpan(label, starts[first], ends[last]) for first, last, label in tagged_spans(tags)]
    return Annotation(Location(rows[0][0]), text, aligned)


def _tag(cells: list[str], column: int, is_bare: bool) -> Tag:
    if len(cells) <= column:
        raise LabelError(f"{quoted(' '.join(cells))} has no tag in column {column + 1}. Add O for none.")
    written = cells[column]
    if written in ("O", "o", "0", "_", "-"):
        return Tag.parse(OUTSIDE)
    if is_bare:
        return Tag("I", written)
    if not _TAG.fullmatch(written):
        raise LabelError(
            f"{quoted(written)} in column {column + 1} is no tag. Write O, or such as B-PER, "
            "with one token a line."
        )
    return Tag(written[0].upper(), written[2:] or _UNTYPED)
