"""The user's weights: whether they are frequencies, and samples of rows that follow them."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from jumpforest.engine.arrays import Floats, Ints


def are_frequencies(X: Floats, y: ArrayLike, weights: Floats) -> bool:
    """Whether the table lists most combinations of a few values once each, with their counts."""
    if (weights != np.floor(weights)).any() or X.shape[1] > 60:
        return False
    table = pd.DataFrame(X).assign(y=y)
    n_levels = table.nunique()
    n_cells = math.prod(n_levels.tolist())
    return bool(n_levels.max() < len(X) and n_cells <= 16 * len(X) and not table.duplicated().any())


def relative_weights(weights: Floats) -> Floats:
    """Scaled to add up to Kish's effective sample size, so that their unit does not matter."""
    relative = weights / weights.max()
    return np.asarray(relative * relative.sum() / np.square(relative).sum())


def single_rows(frequencies: Floats, most: int) -> Ints:
    """Each row as often as it occurs or, if that makes over `most`, in proportion."""
    ends = np.floor(frequencies.cumsum() * min(1, most / frequencies.sum()) + 0.5)
    return np.arange(len(ends)).repeat(np.diff(ends, prepend=0).astype(np.int64))


class Sample(NamedTuple):
    """Rows that stand for a whole table: a mean over the table is `values @ shares`."""

    rows: Ints
    shares: Floats

    @staticmethod
    def of(y: NDArray[Any], weights: Floats | None, most: int) -> "Sample":
        """All the rows or, of a longer table, a sample that is spread evenly over the target."""
        rows = np.random.default_rng(0).permutation(len(y))
        rows = rows[np.argsort(y[rows], kind="stable")]
        shares = np.ones(len(y)) if weights is None else weights[rows]
        whole = Sample(rows, shares / shares.sum())
        if len(y) <= most:
            return whole
        rows, counts = np.unique(whole.drawn(most), return_counts=True)
        return Sample(rows, counts / most)

    def drawn(self, count: int) -> Ints:
        """A systematic sample, whose rows count alike. A row with a large share is repeated."""
        return self.rows[np.searchsorted(self.shares.cumsum(), (np.arange(count) + 0.5) / count)]

    def thinned(self, count: int, predictions: Floats) -> "Sample":
        """The places of `count` of these rows, with about the same mean of `predictions`.

        Those have shape (n_responses, n_rows). A row's chance grows with its prediction, since a
        few large counts or amounts can hold much of the total.
        """
        if len(self.rows) <= count:
            return Sample(np.arange(len(self.rows)), self.shares)
        keys = np.arange(1, len(predictions) + 1) @ predictions
        order, sizes = np.argsort(keys), np.abs(keys) + np.abs(keys) @ self.shares + 1e-300
        chances = (sizes * self.shares)[order]
        places = Sample(order, chances / chances.sum()).drawn(count)
        shares = sizes[places].min() / sizes[places]
        return Sample(places, shares / shares.sum())
