"""Turning a table with its features in rows, as expression matrices have them."""

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import listed, quoted
from jumpforest.engine.tables.limits import check_shape
from jumpforest.engine.tables.readers.columns import Column, Grid, Places
from jumpforest.engine.tables.readers.matrices import typed_column


def transpose(grid: Grid) -> Grid:
    """The first column names the features, and the header names the samples.

    A matrix without a header has no such first column, and its features are numbered.
    """
    used = [(place, c) for place, c in enumerate(grid.columns, 1) if c.name or not c.is_empty]
    first = used[0][1]
    if grid.places.unit != "line" and not first.texts:
        names = [f"x{row}" for row in range(len(first.numbers))]
    else:
        names, used = first.cells(), used[1:]
    samples = [(place, column) for place, column in used if column.has_numbers]
    if not samples:
        raise DataError("The table cannot be transposed: no column but the first holds numbers.")
    check_shape(len(samples), len(names))
    notes = list(grid.notes)
    if skipped := [quoted(column.name) for _, column in used if not column.has_numbers]:
        notes.append(f"Not taken as samples, since they hold no numbers: {listed(skipped)}.")

    places, sources = zip(*samples, strict=True)
    numbers = np.column_stack([source.numbers for source in sources])
    has_text = np.zeros(len(names), dtype=bool)
    for source in sources:
        if source.codes is not None:
            has_text |= source.codes >= 0
    columns = [typed_column("sample id", np.array([source.name for source in sources]))]
    for row, name in enumerate(names):
        if has_text[row]:
            pairs = zip(sources, numbers[row].tolist(), strict=True)
            columns.append(Column.of(name, [s.text(row) if np.isnan(n) else n for s, n in pairs]))
        else:
            columns.append(Column(name, numbers[row]))
    return Grid(columns, Places(np.array(places), "column"), tuple(notes))
