"""Splitting the text of a CSV or TSV file into a header and rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from jumpforest.engine.data.dataset import DataError
from jumpforest.engine.data.numerals import is_number
from jumpforest.engine.data.phrases import lines, quoted

# Commas come last, since they also occur inside the cells of files that use the others.
_DELIMITERS = "\t;|,"
_SAMPLE_RECORDS = 200


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))


def _records(text: str, delimiter: str, notes: list[str], *, strict: bool) -> Iterator[Record]:
    """The rows that are not empty. Unlike pandas, `csv` reports each row's line and width."""
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for raw in reader:
            cells = [" ".join(cell.split()) for cell in raw]
            if reader.line_num > line and any("\n" in c and delimiter in c for c in raw):
                notes.append(f"Quotation marks join lines {line} to {reader.line_num} in one row.")
            if any(cells):
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise DataError(
                f"Line {line} has a quotation mark that is not closed at the end of its cell, or "
                "a cell that is too long. Close or remove the mark, or shorten the cell."
            ) from error


def _usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many records have it."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def find_delimiter(text: str) -> str:
    """The delimiter that gives the most rows of one width."""

    def regular_rows(delimiter: str) -> int:
        sample = islice(_records(text, delimiter, [], strict=False), _SAMPLE_RECORDS)
        return _usual_width(list(sample))[1]

    return max(_DELIMITERS, key=regular_rows)


def _header_position(records: list[Record], width: int) -> int:
    """Skip titles: lines that fill too few of the columns in use to be their names."""
    fullest = max(record.n_filled for record in records if len(record.cells) == width)
    for position, record in enumerate(records):
        if 2 * record.n_filled <= fullest:
            continue
        below = records[position + 1 : position + 3]
        is_above_names = (
            len(below) == 2
            and below[0].n_filled >= fullest
            and not below[0].has_number
            and below[1].has_number
        )
        if not is_above_names or (len(record.cells) == width and record.n_filled == fullest):
            return position
    return 0


def _fit_header(header: Record, rows: list[Record], width: int) -> Record:
    if len(header.cells) != width - 1:
        return header
    # Either each row ends in a delimiter, or starts with a row name as R writes it.
    has_last_column = any(row.cells[-1] for row in rows)
    return Record(header.line, ["", *header.cells] if has_last_column else [*header.cells, ""])


def _fit_row(row: Record, header: Record) -> Record:
    width = len(header.cells)
    n_needed = width - (not header.cells[-1])
    if len(row.cells) < n_needed or any(row.cells[width:]):
        raise DataError(
            f"The header on line {header.line} has {width} cells, but line {row.line} has "
            f"{len(row.cells)}. Give each row one cell for each column, and put quotation marks "
            "round a cell that holds the separator."
        )
    return Record(row.line, [*row.cells, ""][:width])


def split_records(text: str, delimiter: str, notes: list[str]) -> tuple[Record, list[Record]]:
    """The header and the rows, all of one width. Lines left out are added to `notes`."""
    tidy = re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text)
    records = list(_records(tidy, delimiter, notes, strict=True))
    if not records:
        raise DataError("The file is empty. It needs a header, then one row for each sample.")
    width, _ = _usual_width(records)
    if width == 1:
        raise DataError(
            "The file has one column only. It needs a label and at least one feature, "
            "separated by commas, semicolons or tabs."
        )
    position = _header_position(records, width)
    titles, header, rows = records[:position], records[position], records[position + 1 :]
    if titles:
        start = quoted(next(filter(None, titles[0].cells)))
        notes.append(f"Skipped above the header: {lines(row.line for row in titles)} ({start}).")
    footer: list[int] = []
    while rows and len(rows[-1].cells) == 1:
        footer.insert(0, rows.pop().line)
    if footer:
        notes.append(f"Skipped below the table, with one cell only: {lines(footer)}.")
    if repeats := [row.line for row in rows if row.cells == header.cells]:
        notes.append(f"Skipped as a repeat of the header: {lines(repeats)}.")
        rows = [row for row in rows if row.cells != header.cells]
    if rules := {row.line for row in rows if not "".join(row.cells).strip("-–—=")}:
        notes.append(f"Skipped, with dashes only: {lines(sorted(rules))}.")
        rows = [row for row in rows if row.line not in rules]
    if not rows:
        raise DataError("The file has a header but no rows. Add one row for each sample.")
    header = _fit_header(header, rows, width)
    return header, [_fit_row(row, header) for row in rows]
