"""How a table's rows count in a chain's likelihood. A pilot's residuals decide it."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.tables.targets.base import Target
from jumpforest.engine.tables.targets.outliers import FENCE_RATIO, fifth_largest, winsorised
from jumpforest.engine.tables.targets.pilot import (
    FEWEST_ROWS,
    Pilot,
    related_columns,
)
from jumpforest.engine.tables.weights import single_rows

_SKEW_ERRORS, _LIKENESS_ERRORS = 2.5, 3.0
"""The standard errors at which a skew, and a likeness of neighbours, are believed."""
_SPREAD_COLUMNS, _SPREAD_CELLS = (4, 24), 40_000
_APART = 2.0
_MOST_SINGLE_ROWS, _MOST_PERIODS = 20_000, 5000


class ErrorModel:
    """Each part is found when it is first asked for, and few tables need them all."""

    def __init__(self, X: Floats, target: Target, times: Floats | None) -> None:
        target = target.as_sampled()
        self._given, self._X, self._target, self.times = target, X, target, times
        if target.has_frequencies:
            assert target.weights is not None
            rows = single_rows(target.weights, _MOST_SINGLE_ROWS)
            self._X = X[rows]
            self._target = replace(target.of_rows(rows), weights=None, has_frequencies=False)

    @cached_property
    def scores(self) -> Floats:
        """The pilot's, shape (n_responses, n_rows)."""
        target = self._target
        if len(target.y) >= FEWEST_ROWS:
            return Pilot(self._X, target).scores(target)
        zeros = np.zeros((len(target.y), len(target.response_names)))
        return (zeros + target.intercepts(zeros)).T

    @cached_property
    def _residuals(self) -> Floats:
        """The slopes of the rows' log likelihoods, shape (n_responses, n_rows)."""
        return np.array(list(map(winsorised, self._target.terms_at(self.scores)[1])))

    @cached_property
    def target(self) -> Target:
        """As a chain fits it: with weights that say what each row is worth as evidence."""
        target = self._given
        if target.has_frequencies:
            return target
        if target.takes_exposure and not target.has_noise:
            target = replace(target, y=self._without_wild_values())
        if target.weights is None:
            return target
        # The first-order correction of Rao and Scott (1984), for which a score has the variance
        # that its curvature implies. If weights are unrelated to the target, it is Kish's.
        squares = np.square(self._residuals).sum(axis=0) + 1e-300
        factor = (target.weights @ squares) / (np.square(target.weights) @ squares)
        return replace(target, weights=factor * target.weights)

    def _without_wild_values(self) -> Floats:
        """These laws have no heavy tail, so a wild value counts as the fifth largest."""
        y = self._given.y
        usual = fifth_largest(y[y > 0])
        if y.max() <= FENCE_RATIO * usual:
            return y
        usual = np.maximum(usual, np.exp(self.scores[0] + self._given.offsets))
        return np.where(y > FENCE_RATIO * usual, usual, y)

    @cached_property
    def is_suspect(self) -> Bools:
        """The few rows whose residuals stand apart, unless the pilot foresees most of them."""
        values = self._target.linked
        misses = np.abs(values - self.scores[0])
        is_foreseen = misses < np.abs(values - np.median(values)) / 2
        return np.asarray((misses > _APART * fifth_largest(misses)) & ~is_foreseen)

    @cached_property
    def is_skewed(self) -> bool:
        """Whether the mean of the cubed residuals is clearly not 0, by a t-test."""
        centred = self._residuals[0] - self._residuals[0].mean()
        cubes = (centred / (np.abs(centred).max() or 1.0)) ** 3
        return bool(abs(cubes.sum()) > _SKEW_ERRORS * np.sqrt(np.square(cubes).sum()))

    @cached_property
    def spread_columns(self) -> Ints:
        """The columns on which the size of the noise may depend."""
        return spread_columns(self._X, self._residuals[0])

    @cached_property
    def periods(self) -> Ints | None:
        """Each row's place in time, from 0, if targets that are close in time are alike."""
        times = self.times
        if times is None or not self._are_alike(self._given.robust_columns().T, times):
            return None
        places = rankdata(times, "dense") - 1
        return np.asarray(places * min(_MOST_PERIODS, places.max() + 1) // (places.max() + 1))

    @property
    def is_series(self) -> bool:
        """Whether their residuals are alike too, given the columns."""
        return self.periods is not None and self._are_alike(self._residuals, self.periods)

    def _are_alike(self, values: Floats, times: Floats | Ints) -> bool:
        """Whether the ranks of neighbours are correlated. The rows are on the last axis."""
        if self._given.has_frequencies or not np.ptp(times):
            return False
        ranks = rankdata(values, axis=1) - (len(times) + 1) / 2
        # Rows of one time may be sorted by their target.
        order = np.lexsort((np.random.default_rng(0).random(len(times)), times))
        likeness = np.mean(ranks[:, order[1:]] * ranks[:, order[:-1]])
        return bool(likeness > _LIKENESS_ERRORS * np.square(ranks).mean() / len(times) ** 0.5)


def spread_columns(X: Floats, residuals: Floats) -> Ints:
    count = int(np.clip(_SPREAD_CELLS // len(X), *_SPREAD_COLUMNS))
    step = 1 + len(X) // _MOST_SINGLE_ROWS
    return np.sort(related_columns(X[::step], np.abs(residuals[::step, np.newaxis]), count))
