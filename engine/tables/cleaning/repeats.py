"""Rows that are copies of each other, and so must not be split between folds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jumpforest.engine.arrays import Ints
from jumpforest.engine.tables.dataset import Dataset

_LEAST_SHARE, _FEWEST_DISTINCT = 0.05, 20
_MOST_COLUMNS = 200
_BEYOND_CHANCE = 10


def with_repeats_grouped(dataset: Dataset) -> Dataset:
    """Group identical rows, unless the rows have groups already or chance explains the copies."""
    if dataset.groups is not None:
        return dataset
    table = pd.DataFrame(dataset.X[:, :_MOST_COLUMNS]).assign(y=dataset.y)
    groups, n_rows = _alike(table), len(table)
    n_distinct = groups.max() + 1
    if not _FEWEST_DISTINCT <= n_distinct <= (1 - _LEAST_SHARE) * n_rows:
        return dataset
    firsts = np.unique(groups, return_index=True)[1]
    if not np.array_equal(dataset.X, dataset.X[firsts[groups]]) or _is_chance(table, groups):
        return dataset
    warning = (
        f"{n_rows - n_distinct:,} of the {n_rows:,} rows repeat an earlier row exactly. Identical "
        "rows are kept in one fold, and count as one. If they are separate cases, group by a "
        "column that names each row."
    )
    return replace(dataset, groups=groups, warnings=(*dataset.warnings, warning))


def _is_chance(table: pd.DataFrame, groups: Ints) -> bool:
    """Whether the copies are coincidence, as when far more rows agree in half of the columns."""
    n_pairs, middle = _n_pairs(groups), table.shape[1] // 2
    agreement = np.prod([np.square(table[c].value_counts(normalize=True)).sum() for c in table])
    if n_pairs < _BEYOND_CHANCE * agreement * len(table) ** 2 / 2:
        return True
    if _n_pairs(_alike(table.iloc[:, :-1])) > 1.2 * n_pairs:  # Equal rows, unequal targets.
        return True
    halves = table.iloc[:, :middle], table.iloc[:, middle:]
    return min(_n_pairs(_alike(half)) for half in halves) > 2 * n_pairs


def _alike(table: pd.DataFrame) -> Ints:
    return np.asarray(pd.factorize(pd.util.hash_pandas_object(table, index=False))[0])


def _n_pairs(groups: Ints) -> int:
    sizes = np.bincount(groups)
    return int(sizes @ (sizes - 1)) // 2
