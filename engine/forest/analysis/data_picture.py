"""Some rows of a table as a picture, with what one tree sees in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.rows import Minibatches
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.tables.dataset import Dataset

_N_ROWS, _N_OTHERS = 120, 8
_FULL_SHADE = 2.0
"""Standard deviations from the mean at which a real value gets the strongest colour."""


@dataclass(frozen=True, eq=False)
class DataPicture:
    tree: Tree | None
    rows: Ints
    """A fixed sample, sorted by class."""
    labels: Ints
    leaves: Floats
    """From −1 to 1, shape (n_leaves, n_rows)."""
    product: Floats
    others: Sequence[int]
    """The first columns that the tree does not use."""
    other_values: Floats

    @staticmethod
    def of(dataset: Dataset, table: FeatureTable, tree: Tree | None) -> "DataPicture":
        batches = Minibatches(dataset.strata, _N_ROWS, balanced=True)
        rows = batches.draw(1, np.random.default_rng(0))[0]
        rows = rows[np.argsort(dataset.strata[rows], kind="stable")]
        used = list(tree.columns if tree else ())
        leaves = table.columns[used][:, rows]
        if tree and tree.leaves:
            leaves = np.array([leaf.values(dataset.X[rows]) for leaf in tree.leaves])
        others = [c for c in range(min(table.n_columns, 2 * _N_OTHERS)) if c not in used][
            :_N_OTHERS
        ]
        shown = _shades(leaves), _shades(leaves.prod(axis=0, keepdims=True))[0]
        other_values = _shades(table.columns[others][:, rows])
        return DataPicture(tree, rows, dataset.strata[rows], *shown, others, other_values)

    def class_spans(self) -> list[tuple[int, int, int]]:
        """Each class with its first row, and the row after its last."""
        classes, starts, counts = np.unique(self.labels, return_index=True, return_counts=True)
        return list(zip(classes.tolist(), starts.tolist(), (starts + counts).tolist(), strict=True))


def _shades(lines: Floats) -> Floats:
    is_discrete = np.isin(lines, (-1, 0, 1)).all(axis=1, keepdims=True)
    spreads = lines.std(axis=1, keepdims=True)
    scores = (lines - lines.mean(axis=1, keepdims=True)) / np.where(spreads > 0, spreads, 1)
    return np.where(is_discrete, lines, scores / _FULL_SHADE).clip(-1, 1)
