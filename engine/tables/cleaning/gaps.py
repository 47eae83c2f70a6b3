"""Filling missing and infinite values with what was learned from some of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.dataset import Dataset

_FEWEST_GAPS, _LEAST_SHARE = 5, 0.01


def has_telling_gaps(values: Floats) -> bool:
    """Whether enough are missing, and enough are present, to make an indicator of the gaps."""
    n_gaps = np.isnan(values).sum()
    return bool(min(n_gaps, len(values) - n_gaps) >= max(_FEWEST_GAPS, _LEAST_SHARE * len(values)))


@dataclass(frozen=True, eq=False)
class Filler:
    """For each column, what replaces −∞, a missing value and +∞."""

    values: Floats
    """The smallest, median and largest finite value, shape (3, n_columns)."""

    @staticmethod
    def learn(X: Floats) -> "Filler":
        """A column without a finite value is filled with zeros."""
        values = np.zeros((3, X.shape[1]))
        for place, column in enumerate(X.T):
            if (finite := column[np.isfinite(column)]).size:
                values[:, place] = finite.min(), np.median(finite), finite.max()
        return Filler(values)

    def fill(self, X: Floats) -> Floats:
        filled = np.array(X, dtype=np.float64)
        rows, columns = np.nonzero(~np.isfinite(X))
        which = np.nan_to_num(X[rows, columns], nan=1, neginf=0, posinf=2).astype(np.intp)
        filled[rows, columns] = self.values[which, columns]
        return filled


def fill_gaps(X: Floats) -> tuple[Floats, Floats | None]:
    """A data set's `X` and `unfilled`, from training rows that may have gaps."""
    if np.isfinite(X).all():
        return X, None
    return Filler.learn(X).fill(X).astype(X.dtype, copy=False), X


def fill_new_rows(X: Floats, dataset: Dataset, used: Sequence[int]) -> Floats:
    """New rows of the `used` features, filled with the values learned from `dataset`."""
    if np.isfinite(X).all():
        return X
    known = dataset.X if dataset.unfilled is None else dataset.unfilled
    return Filler.learn(known[:, used]).fill(X).astype(X.dtype, copy=False)
