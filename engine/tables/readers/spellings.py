"""Columns of text that may spell numbers: with signs of units, brackets, or decimal commas."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.readers.columns import (
    MISSING,
    Cell,
    Column,
    Places,
    cell_text,
    holds_codes,
    plain_cell,
)
from jumpforest.engine.tables.readers.numerals import (
    COMMA,
    POINT,
    is_number,
    proven_marks,
    read_number,
)

GAPS = frozenset({"", "NaN", *MISSING, *map(str.upper, MISSING)})

_UNIT = re.compile("[%$€£¥]")
_ACCOUNTING_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")


def without_unit(cells: list[str]) -> list[str]:
    """Drop a per cent or currency sign, if all the numbers of the column carry the same one."""
    if len(set(_UNIT.findall("".join(cells)))) != 1 or any(map(is_number, cells)):
        return cells
    bare = [_UNIT.sub("", cell).strip() for cell in cells]
    return [short if is_number(short) else cell for short, cell in zip(bare, cells, strict=True)]


def _with_minus(cells: list[str]) -> list[str]:
    """Among plain numbers, (5) and 5- are an accountant's −5."""

    def signed(cell: str) -> str:
        found = _ACCOUNTING_NEGATIVE.fullmatch(cell)
        return number if found and is_number(number := f"-{found[1] or found[2]}") else cell

    plain = [signed(cell) for cell in cells]
    return plain if plain != cells and any(map(is_number, cells)) else cells


def _is_mostly_words(cells: list[str]) -> bool:
    distinct = set(cells) - GAPS
    return 2 * sum(map(is_number, distinct)) < len(distinct)


def marks_of(cells: list[str]) -> set[str]:
    """The decimal marks that a column proves. Among words, 1,2 may be a list and proves nothing."""
    return set() if _is_mostly_words(cells) else proven_marks(set(cells))


def _read_cell(text: str, marks: set[str], where: Callable[[], str]) -> Cell:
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
        f"{quoted(text)} on {where()} could be {low:g} or {high:g}. Write decimal points and no "
        "thousands separator, and in a file put commas between the cells."
    )


def read_columns(
    given: list[tuple[str, Any]],
    places: Places,
    notes: list[str],
    table_marks: set[str],
    delimiter: str = "",
) -> list[Column]:
    """The columns of these names and values. `table_marks` are the decimal marks proven so far."""
    names = [name for name, _ in given]
    columns: dict[int, Column] = {}
    written: dict[int, tuple[list[str], Ints]] = {}  # The different cells, and each row's pick.
    with_units, negated = [], []
    for place, (name, values) in enumerate(given):
        if values.dtype.kind in "iuf" and not holds_codes(name, values):
            columns[place] = Column(name, values.to_numpy(np.float64, na_value=np.nan))
            continue
        picks, distinct = pd.factorize(values)
        cells = list(map(cell_text, distinct))
        if holds_codes(name, cells):
            columns[place] = Column.of(name, cells, picks)
            continue
        if (bare := without_unit(cells)) != cells:
            with_units.append(quoted(name))
        if (plain := _with_minus(bare)) != bare:
            negated.append(quoted(name))
        written[place] = plain, picks
    if negated:
        notes.append(f"A number such as (5) or 5- was read as negative in: {listed(negated)}.")
    if with_units:
        notes.append(f"A per cent or currency sign was ignored in: {listed(with_units)}.")

    column_marks = {place: marks_of(cells) for place, (cells, _) in written.items()}
    table_marks = table_marks.union(*column_marks.values())
    if COMMA in table_marks and (POINT in table_marks or delimiter == ","):
        notes.append("A comma in a number such as 0,5 was read as its decimal mark.")

    def where(place: int, pick: int) -> str:
        row = int(np.argmax(written[place][1] == pick))
        return f"{places.name(row)} of column {quoted(names[place])}"

    for place, (cells, picks) in written.items():
        marks = column_marks[place] or table_marks
        if _is_mostly_words(cells):
            columns[place] = Column.of(names[place], list(map(plain_cell, cells)), picks)
            continue
        # Where nothing settles it, 1.234 is a fraction, unless semicolons hint at another custom.
        if not marks and delimiter != ";" and not any(COMMA in c and is_number(c) for c in cells):
            marks = {POINT}
        read = [_read_cell(c, marks, partial(where, place, pick)) for pick, c in enumerate(cells)]
        columns[place] = Column.of(names[place], read, picks)
    return [columns[place] for place in range(len(given))]
