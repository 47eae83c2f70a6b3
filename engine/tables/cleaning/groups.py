"""Rows that belong together, such as one patient's, and must not be split between folds."""

from collections.abc import Sequence

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.errors import DataError
from jumpforest.engine.phrases import counted, quoted
from jumpforest.engine.tables.cleaning.treatments import MOST_INDICATORS, Treatment
from jumpforest.engine.tables.readers.columns import Column

# An identifier with fewer values, such as a hospital's, would leave too few groups for the folds.
_LEAST_GROUPS_UNASKED = 10


def repeating_identifiers(treatments: Sequence[Treatment]) -> list[Treatment]:
    """The columns that may be identifiers, and in which some value repeats."""
    naming = [
        each
        for each in treatments
        if each.kind in ("identifier", "free text")
        or (each.categories and len(each.categories.names) > MOST_INDICATORS)
    ]
    counts = (each.column.count_values() for each in naming)
    return [each for each, (n, n_rows) in zip(naming, counts, strict=True) if 1 < n < n_rows]


def default_group(repeating: Sequence[Treatment]) -> Column | None:
    """The first repeating identifier with enough values. Free text is too often something else."""
    identifiers = (each.column for each in repeating if each.kind == "identifier")
    return next((c for c in identifiers if c.count_values()[0] >= _LEAST_GROUPS_UNASKED), None)


def read_groups(column: Column, notes: list[str]) -> Ints:
    """A number for each row's group. A row without a value is a group of its own."""
    categories, name = column.categories(), quoted(column.name)
    if len(categories.names) < 2:
        raise DataError(f"The group column {name} needs at least two different values.")
    groups, gaps = categories.codes.copy(), np.flatnonzero(categories.codes < 0)
    groups[gaps] = len(categories.names) + np.arange(len(gaps))
    alone = f", and {counted(len(gaps), 'row')} without a value, each alone" if len(gaps) else ""
    notes.append(
        f"Rows are grouped by {name}: {counted(len(categories.names), 'group')}{alone}. "
        "A group is never split between training and test rows."
    )
    return groups
