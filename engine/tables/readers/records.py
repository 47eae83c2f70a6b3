"""Splitting the text of a CSV or TSV file into a header and its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import lines, quoted
from jumpforest.engine.tables.limits import check_shape
from jumpforest.engine.tables.readers.columns import tidy
from jumpforest.engine.tables.readers.numerals import is_number

# Commas come last, since they also occur inside the cells of files that use the others.
_DELIMITERS = "\t;|,"
SPACE = " "
_SAMPLE_RECORDS = 200
_FEWEST_RECORDS = 8
_SAMPLE_CELLS = 50_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# R's write.table puts a backslash before a quotation mark inside a cell, where CSV doubles it.
_R_QUOTE = re.compile(r'\\"(?!\t|$)')
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


class _QuotingError(DataError):
    """A wrong guess at the delimiter gives this too."""


class TextRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))

    def tidied(self) -> "TextRow":
        return TextRow(self.line, [tidy(cell) for cell in self.cells])


class RawTable(NamedTuple):
    """The rows of a table, checked for width but not yet split into cells."""

    header: TextRow
    sample: list[TextRow]
    lines: Ints
    content: io.BytesIO


def _scan(text: str, delimiter: str, notes: list[str]) -> Iterator[tuple[TextRow, str]]:
    """The rows that are not empty, each with its source.

    Unlike pandas, `csv` reports each row's line and width. Nothing here is done cell by cell.
    """
    source: list[str] = []
    padded = re.compile(rf'("(?:[^"]++|"")*+") *(?=[{delimiter}\n]|$)')

    is_r_table = delimiter.isspace() and text.startswith('"') and '\\"' in text

    def feed() -> Iterator[str]:
        for match in _LINE.finditer(text):
            line = match[0]
            if delimiter == SPACE:
                line = line.strip() + "\n"
            elif '" ' in line:
                line = padded.sub(r"\1", line)
            source.append(_R_QUOTE.sub('""', line) if is_r_table else line)
            check_shape(0, line.count(delimiter) + 1)
            yield source[-1]

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if len(source) > 1 and any("\n" in cell and delimiter in cell for cell in cells):
                notes.append(f"Quotation marks join lines {line} to {reader.line_num} in one row.")
            if any(map(str.strip, cells)):
                yield TextRow(line, cells), "".join(source)
            source.clear()
            line = reader.line_num + 1
    except csv.Error as error:
        raise _QuotingError(
            f"Line {line} has a quotation mark that is not closed at the end of its cell, or "
            "a cell that is too long. Close or remove the mark, or shorten the cell."
        ) from error


def _first_rows(text: str, delimiter: str) -> list[TextRow]:
    """The first rows, tidied, as far as they can be read."""
    records: list[TextRow] = []
    with suppress(_QuotingError):
        for record, _ in islice(_scan(text, delimiter, []), _SAMPLE_RECORDS):
            records.append(record.tidied())
            if len(records) >= _FEWEST_RECORDS and len(records) * len(record.cells) > _SAMPLE_CELLS:
                break
    return records


def _usual_width(records: list[TextRow]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many records have it."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


class _DelimiterFit(NamedTuple):
    """How well a delimiter splits the first rows. Later fields settle ties."""

    n_alike: int
    """The rows of the usual width."""
    keeps_quotes: bool
    """Whether it splits the first row between quotations only, and never inside one."""
    n_numbers: int
    width: int
    is_complete: bool


def _fit(text: str, delimiter: str) -> _DelimiterFit:
    rows = _first_rows(text, delimiter)
    width, n_alike = _usual_width(rows)
    # R names every column but the first, which holds the names of the rows.
    if rows and len(rows[0].cells) == width - 1 and (width > 2 or text.startswith('"')):
        n_alike += 1
    cells = [cell for row in rows[:_FEWEST_RECORDS] for cell in row.cells[:_SAMPLE_RECORDS]]
    keeps_quotes = not any(cell.count('"') % 2 for row in rows[:1] for cell in row.cells)
    return _DelimiterFit(
        n_alike, keeps_quotes, sum(map(is_number, cells)), width, n_alike == len(rows)
    )


def find_delimiter(text: str) -> str | None:
    """The delimiter that gives the most rows of one width, if any splits a row."""
    fits = {delimiter: _fit(text, delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    # Ordinary text is full of spaces, so they must win clearly.
    spaces, n_alike = _fit(text, SPACE), fits[best].n_alike
    wins = spaces[:2] > fits[best][:2] if spaces.is_complete else spaces.n_alike > 2 * n_alike + 1
    if wins:
        return SPACE
    return best if n_alike else None


def _header_position(records: list[TextRow], width: int) -> int:
    """Skip titles: lines that fill too few of the columns in use to be their names."""
    fullest = max(record.n_filled for record in records if len(record.cells) == width)
    for position, record in enumerate(records):
        below = records[position + 1 : position + 3]
        is_above_names = (
            len(below) == 2
            and below[0].n_filled >= fullest
            and not below[0].has_number
            and below[1].has_number
        )
        if _leaves_row_names_blank(record, below, width):
            return position
        if 2 * record.n_filled <= fullest:
            continue
        is_full = len(record.cells) == width and record.n_filled == fullest
        if not is_above_names or (is_full and not record.cells[0].startswith("#")):
            return position
    return 0


def _leaves_row_names_blank(record: TextRow, below: list[TextRow], width: int) -> bool:
    """Whether this is a header as R and pandas write it over one column and its row names."""
    is_alone = record.cells[:-1] == [""] or (len(record.cells) == 1 and record.line == 1)
    rows_are_named = all(len(row.cells) == 2 and row.cells[0] for row in below)
    is_numbered = bool(below) and below[0].cells[0].isdigit()
    return width == 2 and is_alone and rows_are_named and (is_numbered or not record.cells[0])


def _fit_header(header: TextRow, rows: list[TextRow], width: int) -> TextRow:
    if len(header.cells) != width - 1:
        return header
    # Either each row ends in a delimiter, or starts with a row name as R writes it.
    has_last_column = any(row.cells[-1] for row in rows)
    return TextRow(header.line, ["", *header.cells] if has_last_column else [*header.cells, ""])


def _check_width(row: TextRow, header: TextRow) -> None:
    width = len(header.cells)
    least = width if header.cells[-1] else width - 1
    if len(row.cells) < least or any(map(str.strip, row.cells[width:])):
        raise DataError(
            f"The header on line {header.line} has {width} cells, but line {row.line} has "
            f"{len(row.cells)}. Give each row one cell for each column, and put quotation marks "
            "round a cell that holds the separator."
        )


def _find_header(text: str, delimiter: str, notes: list[str]) -> tuple[TextRow, list[TextRow], int]:
    first = _first_rows(text, delimiter)
    width, _ = _usual_width(first)
    if width == 1:
        # Scanning again raises any quoting error, which would be the true cause.
        if not list(islice(_scan(text, delimiter, []), _SAMPLE_RECORDS)):
            raise DataError("The file is empty. It needs a header, then one row for each sample.")
        return first[0], first[1:], width
    position = _header_position(first, width)
    if titles := first[:position]:
        start = quoted(next(filter(None, titles[0].cells), ""))
        notes.append(f"Skipped above the header: {lines(row.line for row in titles)} ({start}).")
    return first[position], first[position + 1 :], width


def split_records(text: str, delimiter: str, notes: list[str]) -> RawTable:
    """The header and the rows of a text whose lines end in \\n. Skipped lines go in `notes`."""
    written, sample, width = _find_header(text, delimiter, notes)
    # One column of numbers such as 0,5 is not row names and a column.
    header = written if (width, delimiter) == (2, ",") else _fit_header(written, sample, width)
    check_shape(text.count("\n") - header.line, len(header.cells))
    content, kept, last_start = io.BytesIO(), [], 0
    first_name = next(filter(None, written.cells), "")
    footer: list[TextRow] = []
    repeats, rules, labels = [], [], Counter[str]()
    for row, source in _scan(text, delimiter, notes):
        if row.line <= header.line:
            continue
        first = next(filter(None, map(str.strip, row.cells)))
        if len(row.cells) == 1 < len(header.cells):
            footer.append(row)
        elif tidy(first) == first_name and row.tidied().cells == written.cells:
            repeats.append(row.line)
        elif first[0] in "-–—=" and not "".join(row.cells).strip("-–—= "):
            rules.append(row.line)
        else:
            _check_width(footer[0] if footer else row, header)
            last_start, last_label = content.tell(), first
            content.write(source.encode())
            kept.append(row.line)
            if _SUMMARY.fullmatch(first):
                labels[first] += 1
    if len(kept) > 1 and labels[last_label] == 1:
        notes.append(f"Skipped as a summary: line {kept.pop()} ({quoted(last_label)}).")
        content.truncate(last_start)
    for reason, skipped in (
        (" below the table, with one cell only", [row.line for row in footer]),
        (" as a repeat of the header", repeats),
        (", with dashes only", rules),
    ):
        if skipped:
            notes.append(f"Skipped{reason}: {lines(skipped)}.")
    if not kept:
        raise DataError("The file has a header but no rows. Add one row for each sample.")
    content.seek(0)
    first_rows, width = set(kept[:_SAMPLE_RECORDS]), len(header.cells)
    sample = [TextRow(r.line, [*r.cells, ""][:width]) for r in sample if r.line in first_rows]
    return RawTable(header, sample, np.array(kept), content)
