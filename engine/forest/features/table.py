"""The columns of a table, coded so that their products mean something."""

from collections.abc import Sequence

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.forest.features.leaves import PLAIN, Leaf, Shape

NO_LEAF = -1
"""Pads the rows of a leaf table, which lists the columns that each feature multiplies."""

_QUARTILES = (0.25, 0.5, 0.75)


class FeatureTable:
    """Coded columns, shape (n_columns, n_rows), with the labels of the rows.

    A column of two values becomes 0/1 (±1 is kept) and one of three evenly spaced values
    becomes −1/0/1, so that a product is an AND or a sign. Any other column is standardised.
    Either way the code of x is (x − centre)/scale. A real column with a leaf among `recoded`
    holds the values of that leaf instead.
    """

    def __init__(self, X: Floats, y: Ints, recoded: Sequence[Leaf] = ()) -> None:
        self.labels: Ints = np.ascontiguousarray(y, dtype=np.int64)
        self.n_classes = int(self.labels.max()) + 1
        self.n_rows, self.n_columns = X.shape
        self.columns: Floats = np.empty((self.n_columns, self.n_rows), dtype=np.float32)
        self.is_discrete: Bools = np.empty(self.n_columns, dtype=bool)
        self.is_indicator: Bools = np.empty(self.n_columns, dtype=bool)
        self.centres: Floats = np.empty(self.n_columns)
        self.scales: Floats = np.empty(self.n_columns)
        width = max(1, 2**21 // self.n_rows)  # Blocks keep the float64 copies small.
        for start in range(0, self.n_columns, width):
            block = slice(start, start + width)
            self._code(np.asarray(X[:, block], dtype=np.float64), block)
        self.is_ternary: Bools = self.is_discrete & ~self.is_indicator & ~self.columns.all(axis=1)
        self.recoded = {leaf.column: leaf for leaf in recoded}
        for column, leaf in self.recoded.items():
            self.columns[column] = leaf.values(X)

    def leaf(self, column: int, shape: Shape = PLAIN) -> Leaf:
        """A shape of a coded column, in the units of X."""
        plain = Leaf(int(column), float(self.centres[column]), float(self.scales[column]), shape)
        return self.recoded.get(column, plain)

    def product(self, columns: Sequence[int]) -> Floats:
        """The feature of a tree on every row: the product of its distinct leaves (2.2)."""
        values: Floats = self.columns[list(columns)].prod(axis=0)
        return values

    def mutual_information(self, first: Sequence[int], second: Sequence[int]) -> float:
        """Î of (5) between two products, in nats. Real values are cut at their quartiles."""
        cells = np.bincount(4 * self._bins(first) + self._bins(second), minlength=16)
        joint = cells.reshape(4, 4) / self.n_rows
        independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        seen = joint > 0
        return float(joint[seen] @ np.log(joint[seen] / independent[seen]))

    def _bins(self, columns: Sequence[int]) -> Ints:
        values = self.product(columns)
        if self.is_discrete[list(columns)].all():
            return values.astype(np.int64) + 1
        return np.searchsorted(np.quantile(values, _QUARTILES), values)

    def _code(self, values: Floats, block: slice) -> None:
        low, high = values.min(axis=0), values.max(axis=0)
        span = np.where(high > low, high - low, 1.0)
        unit = (values - low) / span
        at_ends = (unit == 0) | (unit == 1)
        is_discrete = (at_ends | (np.abs(unit - 0.5) < 1e-6)).all(axis=0)
        is_indicator = at_ends.all(axis=0) & ~((low == -1) & (high == 1))
        centre = np.select([is_indicator, is_discrete], [0.0, 0.5], unit.mean(axis=0))
        scale = np.select([is_indicator, is_discrete], [1.0, 0.5], unit.std(axis=0))
        coded = (unit - centre) / scale
        self.columns[block] = np.rint(coded, out=coded, where=is_discrete).T
        self.is_discrete[block], self.is_indicator[block] = is_discrete, is_indicator
        self.centres[block], self.scales[block] = low + span * centre, span * scale
