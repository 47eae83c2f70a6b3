"""The predictions for the rows that the folds held out, and the curves of error that they give."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.targets.measures import standard_errors

_NEGLIGIBLE_LOSS = 1e-4


class Errors(NamedTuple):
    """On held-out rows: the share misclassified, or the root mean squared error of a number."""

    sizes: Ints
    selected: Floats
    standard_errors: Floats
    f_test: Floats
    all_columns: float
    guessing: float
    """The error of always predicting the commonest class, or the mean."""


class Scores(NamedTuple):
    """One measure on held-out rows, from all the ranked features and from their two baselines."""

    selected: float
    f_test: float
    all_columns: float


class HeldOut(NamedTuple):
    """The models are the ranking at each of the `sizes`, then the F-test's, then all columns."""

    sizes: Ints
    truth: NDArray[Any]
    predictions: NDArray[Any]
    """Shape (n_models, n_rows)."""
    probabilities: Floats | None
    """Behind each predicted class, shape (n_models, n_rows, n_classes). Not in format 1."""
    groups: Ints | None
    weights: Floats | None = None
    exposure: Floats | None = None

    @property
    def units(self) -> Floats:
        """Each row's exposure, or 1."""
        return np.ones(len(self.truth)) if self.exposure is None else self.exposure

    @property
    def guesses(self) -> Floats:
        """What predicts a number without any column: the mean rate, times each exposure."""
        total, size = (np.average(own, weights=self.weights) for own in (self.truth, self.units))
        return np.asarray(total / size * self.units)

    def weighted(self, losses: Floats) -> Floats:
        """`losses`, scaled so that their plain mean over the last axis is the weighted mean."""
        return losses if self.weights is None else losses * self.weights / self.weights.mean()

    def curve(self, losses: Floats, guessing: float) -> Errors:
        """The means of `losses`, which has shape (n_models, n_rows)."""
        losses = self.weighted(losses)
        means, n_sizes = losses.mean(axis=1), len(self.sizes)
        spreads = standard_errors(losses[:n_sizes], self.groups)
        baselines = means[n_sizes:-1], float(means[-1]), float(guessing)
        return Errors(self.sizes, means[:n_sizes], spreads, *baselines)


def fewest_as_good(sizes: Ints, losses: Floats, groups: Ints | None = None) -> int:
    """The fewest features whose loss is within a standard error of the least, row by row."""
    excess = losses - losses[losses.mean(axis=1).argmin()]
    is_as_good = excess.mean(axis=1) <= standard_errors(excess, groups) + _NEGLIGIBLE_LOSS
    return int(sizes[is_as_good.argmax()])
