"""What the chain asks of a classifier, and the rows that it is scored on."""

from typing import Protocol

import numpy as np

from jumpforest.engine.arrays import Floats, Ints


class Loss(Protocol):
    def __call__(self, leaves: Ints, subsets: Ints, rng: np.random.Generator, /) -> Floats:
        """g(ω) in [0, 1] for each subset, shape (n_groups, group_size).

        `subsets` has shape (n_groups, group_size, k) and indexes the rows of `leaves`, which
        list the columns of each feature. The subsets of a group are scored on the same rows,
        so that the noise in their differences is small.
        """


class Minibatches:
    """Draws distinct rows that keep the proportions of the classes."""

    def __init__(self, labels: Ints, size: int) -> None:
        # One row comes from each slice of the table, sorted by class. The fixed shuffle within
        # a class keeps the file's order out of the slices.
        shuffled = np.random.default_rng(0).permutation(len(labels))
        self._order = shuffled[np.argsort(labels[shuffled], kind="stable")]
        self.size = min(size, len(labels))
        edges = np.arange(self.size + 1) * len(labels) // self.size
        self._starts, self._widths = edges[:-1], np.diff(edges).astype(np.float64)

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Row numbers, shape (count, size)."""
        offsets = (rng.random((count, self.size)) * self._widths).astype(np.int64)
        rows: Ints = self._order[self._starts + offsets]
        return rows
