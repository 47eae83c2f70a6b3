"""Samples of rows that respect the classes."""

import numpy as np

from jumpforest.engine.arrays import Ints


class Minibatches:
    """Draws distinct rows in the proportions of the classes or `balanced`."""

    def __init__(self, labels: Ints, size: int, balanced: bool = False) -> None:
        # One row comes from each slice of the table, sorted by class. The fixed shuffle within
        # a class keeps the file's order out of the slices.
        shuffled = np.random.default_rng(0).permutation(len(labels))
        self._order = shuffled[np.argsort(labels[shuffled], kind="stable")]
        size = min(size, len(labels))
        if balanced:
            edges = _balanced_edges(np.bincount(labels), size)
        else:
            edges = np.arange(size + 1) * len(labels) // size
        self.size = len(edges) - 1
        self._starts, self._widths = edges[:-1], np.diff(edges).astype(np.float64)

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Row numbers, shape (count, size)."""
        if self.size == len(self._order):
            # The whole table, turned by one row each time, so that all rows get to be queries.
            turns = int(rng.random() * self.size) + np.arange(count)[:, np.newaxis]
            return self._order[(turns + self._starts) % self.size]
        offsets = rng.random((count, self.size)) * self._widths
        return np.asarray(self._order[self._starts + offsets.astype(np.int64)])


def capped_rows(labels: Ints, most: int) -> Ints:
    """All rows, sorted by class. Past `most`, a fixed sample that spares the rare classes."""
    if len(labels) <= most:
        return np.argsort(labels, kind="stable")
    rows: Ints = Minibatches(labels, most, balanced=True).draw(1, np.random.default_rng(0))[0]
    return rows


def _balanced_edges(counts: Ints, size: int) -> Ints:
    """Slices of the sorted table: equally many in each class, and at least one."""
    counts = counts[counts > 0]
    quotas = np.zeros_like(counts)
    for n_served, label in enumerate(np.argsort(counts, kind="stable")):
        fair_share = (size - quotas.sum()) // (len(counts) - n_served)
        quotas[label] = min(counts[label], max(1, fair_share))
    starts = np.cumsum(counts) - counts
    parts = [s + np.arange(q) * n // q for s, q, n in zip(starts, quotas, counts, strict=True)]
    return np.append(np.concatenate(parts), counts.sum())
