"""Labels that come in a second file: CLS, a plain list, or a table of samples."""

import csv
import re
from dataclasses import replace

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.limits import check_shape
from jumpforest.engine.tables.readers.columns import (
    Cell,
    Column,
    Grid,
    category_key,
    plain_cell,
)
from jumpforest.engine.tables.readers.delimited import decode
from jumpforest.engine.tables.readers.formats import is_text, read_grid, unpacked
from jumpforest.engine.tables.readers.matrices import typed_column
from jumpforest.engine.tables.readers.records import SPACE, find_delimiter

_CLS = re.compile(r"\s*\d+[ \t]+\d+[ \t]+1\s+#")
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")
_MOST_KEYS = 5


class LabelFile:
    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        content = unpacked(content)
        self._notes: list[str] = []
        try:
            self._columns = self._read(content)
        except DataError as error:
            raise DataError(f"In the labels, {quoted(name)}: {error}") from error

    def _read(self, content: bytes) -> list[Column]:
        self._is_list = True
        if is_text(content):
            text = decode(content, self._notes).strip("\n")
            if columns := _read_list(text, self._notes):
                return columns
        grid = read_grid(content)
        self._notes = list(grid.notes)
        columns = [column for column in grid.columns if not column.is_empty]
        self._is_list = len(columns) == 1
        return columns

    def names_the_columns(self, grid: Grid) -> bool:
        """Whether the samples of this file are the columns of `grid`, and not its rows."""
        header = typed_column("id", np.array([column.name for column in grid.columns], object))
        return not self._is_list and (
            self._best_match([header])[0] > self._best_match(grid.columns)[0]
        )

    def columns_for(self, grid: Grid) -> tuple[list[Column], list[str]]:
        """The columns of this file in the order of the rows of `grid`, and notes."""
        n_rows, notes = len(grid.places.numbers), [f"Labels: {note}" for note in self._notes]
        n_matched, key, own_key = self._best_match(grid.columns)
        if self._is_list or (not n_matched and self._columns[0].numbers_the_rows):
            note = f"The labels of {quoted(self.name)} were taken in the order of the samples."
            columns = self._columns if self._is_list else self._columns[1:]
            return [self._in_order(column, n_rows) for column in columns], [*notes, note]
        if not n_matched:
            raise DataError(
                f"No sample of {quoted(self.name)} is named in the table. Give both files a "
                "column of the same sample names, or list the labels alone, one on each line."
            )
        names, own_names = _keys(key), _keys(own_key)
        rows: dict[object, int] = {}
        for row, name in enumerate(own_names):
            if name is not None and rows.setdefault(name, row) != row:
                raise DataError(f"{quoted(self.name)} lists {quoted(own_key.text(row))} twice.")
        notes.append(
            f"Labels were matched by {quoted(own_key.name or 'row name')} in {quoted(self.name)}."
        )
        present = set(names)
        if spare := [quoted(own_key.text(r)) for name, r in rows.items() if name not in present]:
            notes.append(f"Labelled, but not in the table: {listed(spare)}.")
        picks = np.array([rows.get(name, -1) for name in names])
        return [c.select(picks) for c in self._columns if c is not own_key], notes

    def _in_order(self, column: Column, n_rows: int) -> Column:
        n_labels, first = len(column.numbers), column.text(0)
        # A header is a word, or the 0 that pandas writes above a series without a name.
        is_header = column.cells().count(first) == 1 and not abs(column.numbers[0]) > 0
        if self._is_list and n_labels == n_rows + 1 and is_header:
            return replace(column.select(np.arange(1, n_labels)), name=first)
        if n_labels != n_rows:
            raise DataError(
                f"{quoted(self.name)} has {n_labels:,} labels, but the table has {n_rows:,} rows. "
                "If its samples are in columns, transpose it."
            )
        return column

    def _best_match(self, columns: list[Column]) -> tuple[int, Column, Column]:
        """How many names the likeliest pair of identifier columns share, and the pair."""
        best = 0, columns[0], self._columns[0]
        ours = [(column, set(_keys(column)) - {None}) for column in _key_columns(self._columns)]
        for column in _key_columns(columns):
            names = set(_keys(column))
            for own, own_names in ours:
                # Two columns of classes also share values, and two of measurements may.
                is_key = 2 * len(own_names) > len(own.numbers)
                # Row numbers share values with any column of counts, or of numbers from 1.
                if own.numbers_the_rows and not (column.numbers_the_rows or names == own_names):
                    continue
                if is_key and (count := len(names & own_names)) > best[0]:
                    best = count, column, own
        return best


def _key_columns(columns: list[Column]) -> list[Column]:
    likely = (c for c in columns if c is columns[0] or c.texts or c.name.lower().endswith("id"))
    return [column for column, _ in zip(likely, range(_MOST_KEYS), strict=False)]


def _keys(column: Column) -> list[object]:
    """The samples' names without leading zeros, which a spreadsheet may have dropped."""
    return [category_key(_LEADING_ZEROS.sub("", cell)) for cell in column.cells()]


def _read_list(text: str, notes: list[str]) -> list[Column]:
    """The labels of a CLS file or of a plain list, or nothing for a table."""
    if not text.strip():
        raise DataError("The file is empty. It needs one label for each sample.")
    check_shape(text.count("\n"), 1)
    if text.lstrip().lower().startswith("#numeric"):
        profiles = (part.partition("\n") for part in text.split("#")[2:])
        return [typed_column(name, np.array(body.split(), object)) for name, _, body in profiles]
    if _CLS.match(text):
        return [_read_cls(text, notes)]
    lines = [line.strip() for line in text.strip().split("\n")]
    if _is_table(text, lines):
        return []
    return [typed_column("label", np.array([line.strip('"') for line in lines], object))]


def _is_table(text: str, lines: list[str]) -> bool:
    """Whether the lines are rows. Labels such as “Tumour, early” split too, but they repeat."""
    delimiter = find_delimiter(text)
    if delimiter is None:
        return False
    n_split = sum(len(cells) > 1 for cells in csv.reader(text.split("\n"), delimiter=delimiter))
    has_header = delimiter != SPACE and delimiter in lines[0] and lines.count(lines[0]) == 1
    rows_differ = 2 * len(set(lines[1:])) > len(lines)
    return 2 * n_split > len(list(filter(None, lines))) and (has_header or rows_differ)


def _read_cls(text: str, notes: list[str]) -> Column:
    """Counts, then `#` and the class names, then the labels: as names, or numbered from 0."""
    counts, _, rest = text.partition("#")
    heading, _, body = rest.partition("\n")
    names, labels = heading.split(), list(map(plain_cell, body.split()))
    n_samples, n_classes, _ = map(int, counts.split())
    marks = list(dict.fromkeys(labels))
    if len(labels) != n_samples or not len(marks) <= len(names) == n_classes:
        raise DataError(
            f"The CLS file states {n_samples:,} samples in {n_classes} classes, but has "
            f"{len(labels):,} labels of {len(marks)} kinds, and {len(names)} class names."
        )
    as_names = list(map(plain_cell, names))
    numbers: list[Cell] = list(map(float, range(n_classes)))
    # Marks that are neither names nor numbers follow the names in order of first appearance.
    order = next(known for known in (as_names, numbers, marks) if set(marks) <= set(known))
    classes = [names[order.index(mark)] for mark in labels]
    if order is numbers and marks != numbers[: len(marks)]:
        notes.append(
            f"0 was read as {quoted(names[0])}, as GenePattern does, so the first sample is "
            f"{quoted(classes[0])}. GSEA would give out the names in order of first appearance, "
            f"starting with {quoted(names[0])}. To leave no doubt, write the names as the labels."
        )
    elif order is marks:
        notes.append(
            f"The labels took the names {listed(map(quoted, names))} in order of first appearance, "
            "as in GSEA. Other tools may differ."
        )
    return typed_column("class", np.array(classes, object))
