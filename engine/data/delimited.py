"""Parsing a CSV or TSV file: from bytes to a frame of numbers and text."""

import re
import unicodedata

import numpy as np
import pandas as pd

from jumpforest.engine.data.dataset import DataError
from jumpforest.engine.data.numerals import COMMA, POINT, is_number, proven_marks, read_number
from jumpforest.engine.data.phrases import listed, quoted
from jumpforest.engine.data.records import Record, find_delimiter, split_records

_SAVE_AS_UTF8 = "Save it as “CSV UTF-8” and try again."
_UNIT = re.compile("[%$€£¥]")


def _without_unit(cells: list[str]) -> list[str]:
    """Drop a per cent or currency sign, if all the numbers of the column carry the same one."""
    if len(set(_UNIT.findall("".join(cells)))) != 1 or any(map(is_number, cells)):
        return cells
    bare = [_UNIT.sub("", cell).strip() for cell in cells]
    return [short if is_number(short) else cell for short, cell in zip(bare, cells, strict=True)]


def _read_cell(text: str, marks: set[str], line: int, column: str) -> float | str | None:
    with_point = read_number(text, POINT)
    if with_point is not None and marks == {POINT}:
        return with_point
    with_comma = read_number(text, COMMA)
    if with_comma is None:
        return (text or None) if with_point is None else with_point
    if with_point is None or with_point == with_comma or marks == {COMMA}:
        return with_comma
    low, high = sorted((with_comma, with_point), key=abs)
    raise DataError(
        f"{quoted(text)} on line {line} of column {quoted(column)} could be {low:g} or {high:g}. "
        "Save the file with commas between cells, decimal points and no thousands separator."
    )


def _check_header(header: Record, columns: list[list[str]], notes: list[str]) -> None:
    """Refuse a first row that is a sample, since it would be lost as the header."""
    named = [(name, cells) for name, cells in zip(header.cells, columns, strict=True) if name]
    recurs = [name in cells for name, cells in named if not is_number(name)]
    over_numbers = [name for name, cells in named if any(map(is_number, cells))]
    if over_numbers and all(map(is_number, over_numbers)):
        # Years, wavelengths and column numbers do make headers, and they run one way.
        values = [
            read_number(name, POINT) or read_number(name, COMMA) or 0 for name in over_numbers
        ]
        is_header = len(set(np.sign(np.diff(values)))) == 1 and bool(recurs) and not any(recurs)
        notes.append(f"Line {header.line} was taken as the header, though it holds numbers.")
    else:
        is_header = not all(recurs)
    if not is_header:
        raise DataError(
            f"Line {header.line} looks like a sample, not a header. "
            "Add a first row that names each column with a word."
        )


def parse_delimited(content: bytes) -> tuple[pd.DataFrame, list[str]]:
    """A frame indexed by line number, and notes on what was skipped.

    Each cell is a float, a string, or None if it is empty. Column names may be blank or repeat.
    """
    try:
        text = unicodedata.normalize("NFC", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise DataError("The file is not UTF-8 text. " + _SAVE_AS_UTF8) from error
    if "\0" in text:
        raise DataError("The file holds NUL bytes, so it is not plain text. " + _SAVE_AS_UTF8)

    notes: list[str] = []
    delimiter = find_delimiter(text)
    header, rows = split_records(text, delimiter, notes)
    written = [list(cells) for cells in zip(*(row.cells for row in rows), strict=True)]
    columns = [_without_unit(cells) for cells in written]
    _check_header(header, columns, notes)
    if signed := [n for n, a, b in zip(header.cells, written, columns, strict=True) if a != b]:
        notes.append(f"A per cent or currency sign was ignored in: {listed(map(quoted, signed))}.")

    column_marks = [proven_marks(set(cells)) for cells in columns]
    file_marks = set().union(*column_marks)
    if COMMA in file_marks and (POINT in file_marks or delimiter == ","):
        notes.append("A comma in a number such as 0,5 was read as its decimal mark.")

    values = np.empty((len(rows), len(columns)), dtype=object)
    for index, (name, cells) in enumerate(zip(header.cells, columns, strict=True)):
        marks = column_marks[index] or file_marks
        # Where nothing settles it, 1.234 is a fraction, unless semicolons hint at another custom.
        if not marks and delimiter != ";" and not any(COMMA in c and is_number(c) for c in cells):
            marks = {POINT}
        values[:, index] = [
            _read_cell(cell, marks, row.line, name) for cell, row in zip(cells, rows, strict=True)
        ]
    line_numbers = [row.line for row in rows]
    return pd.DataFrame(values, index=line_numbers, columns=header.cells, dtype=object), notes
