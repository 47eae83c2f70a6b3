"""Parsing a CSV or TSV file. pandas reads the plain numbers, and the rest is read by value."""

import io

import numpy as np
import pandas as pd
from packaging.version import Version

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.readers.columns import Grid, Places, holds_codes
from jumpforest.engine.tables.readers.numerals import COMMA, POINT, is_number, read_number
from jumpforest.engine.tables.readers.records import (
    SPACE,
    RawTable,
    TextRow,
    find_delimiter,
    split_records,
)
from jumpforest.engine.tables.readers.spellings import GAPS, marks_of, read_columns, without_unit

# From version 3.1, pandas rounds correctly unasked.
_EXACT = {"float_precision": "round_trip"} if Version(pd.__version__) < Version("3.1") else {}
_NO_MARK = "\x01"
"""As pandas' decimal mark, this leaves every fraction as text."""


def decode(content: bytes, notes: list[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows' Western encoding, with \\n for line ends."""
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text, advice = decoded.unicode_markup or "", "save it as “CSV UTF-8”"
    if "\0" in text:
        raise DataError(
            "The file is binary and of no format that is read here, or is UTF-16 text without a "
            f"byte-order mark. If it is a table, {advice}."
        )
    if text and not (decoded.original_encoding or "utf").startswith("utf"):
        notes.append(f"Read as {decoded.original_encoding}. If names look wrong, {advice}.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_whole(cell: str) -> bool:
    return not is_number(cell) or cell.lstrip("-+−").isdigit()


def _check_header(header: TextRow, columns: list[list[str]], notes: list[str]) -> None:
    """Refuse a first row that is a sample, since it would be lost as the header."""
    named = [(name, cells) for name, cells in zip(header.cells, columns, strict=True) if name]
    recurs = [name in cells for name, cells in named if not is_number(name)]
    over_numbers = [name for name, cells in named if any(map(is_number, cells))]
    if not header.cells[0] and all(columns[0]) and len(set(columns[0])) == len(columns[0]):
        is_header = True  # Only a header is blank above the names of the rows.
    elif over_numbers and all(map(is_number, over_numbers)):
        # Years, wavelengths and column numbers do make headers, and they run one way.
        values = [
            read_number(name, POINT) or read_number(name, COMMA) or 0 for name in over_numbers
        ]
        is_ordered = len(set(np.sign(np.diff(values)))) == 1
        # The numbers of samples come in any order, but are whole and stand over fractions.
        over_fractions = {
            name for name, cells in named if name.isdigit() and not all(map(_is_whole, cells))
        }
        are_samples = len(over_numbers) > 3 and len(over_fractions) == len(over_numbers)
        is_header = (is_ordered or are_samples) and bool(recurs) and not any(recurs)
        notes.append(f"Line {header.line} was taken as the header, though it holds numbers.")
    else:
        # A column of identifiers never repeats a value, whether or not the first row is a sample.
        repeating = [name in cells for name, cells in named if len(set(cells)) < len(cells)]
        is_header = not all(recurs) and not (repeating and all(repeating) and not over_numbers)
    if not is_header:
        raise DataError(
            f"Line {header.line} looks like a sample, not a header. "
            "Add a first row that names each column with a word."
        )


def _plain_mark(marks: set[str], delimiter: str) -> str:
    """The decimal mark that pandas may assume, given those that the first rows show."""
    if marks == {POINT} or (not marks and delimiter != ";"):
        return POINT
    return COMMA if marks == {COMMA} and delimiter != COMMA else _NO_MARK


def _read_body(body: RawTable, sample: list[list[str]], delimiter: str, mark: str) -> pd.DataFrame:
    def is_text(cells: list[str]) -> bool:
        return not all(cell in GAPS or is_number(cell) for cell in cells)

    places = range(len(body.header.cells))
    names = body.header.cells
    texts = {p for p in places if is_text(sample[p]) or holds_codes(names[p], sample[p])}
    gaps = ["", *(GAPS & {cell for cells in sample for cell in cells})]
    # pandas takes the width from the first line, so it is given a full one.
    content = (
        delimiter.join(f"c{place}" for place in places).encode() + b"\n" + body.content.getvalue()
    )
    body.content.close()
    return pd.read_csv(
        io.BytesIO(content),
        sep=r"\s+" if delimiter == SPACE else delimiter,
        usecols=places,
        index_col=False,
        skipinitialspace=True,
        decimal=mark,
        keep_default_na=False,
        na_values={f"c{place}": gaps for place in places if place not in texts},
        dtype={f"c{place}": object for place in texts},
        low_memory=False,
        **_EXACT,
    )


def parse_delimited(
    text: str, notes: list[str], delimiter: str | None = None, mark: str | None = None
) -> Grid:
    """The table in `text`. The delimiter and the decimal mark are found unless they are given."""
    delimiter = delimiter or find_delimiter(text) or COMMA
    body = split_records(text, delimiter, notes)
    names, places = body.header.cells, Places(body.lines)
    sample = [without_unit([row.cells[i] for row in body.sample]) for i in range(len(names))]
    _check_header(body.header, sample, notes)
    file_marks = set[str]().union(*map(marks_of, sample))
    frame = _read_body(body, sample, delimiter, mark or _plain_mark(file_marks, delimiter))
    given = [(name, values) for name, (_, values) in zip(names, frame.items(), strict=True)]
    return Grid(read_columns(given, places, notes, file_marks, delimiter), places, tuple(notes))
