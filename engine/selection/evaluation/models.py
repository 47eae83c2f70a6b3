"""The models that measure how well a list of features predicts.

They predict a row of class probabilities, or the value of a numeric target.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.subsets.losses.black_box import BlackBox
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.base import Target

_MOST_TRIAL_ROWS = 2000
_FURTHEST = 1e6
"""In standard deviations. Further values would overflow a distance."""


class Model:
    """A linear model or nearest neighbours, whichever a trial within its rows favours.

    `X` holds the features of the rows of `training`. Nothing is learned from any other rows, and
    that includes the scaling.
    """

    def __init__(self, X: Floats, training: Dataset, is_linear: bool = False) -> None:
        self._target, X = training.target, _padded(X)
        if training.is_numeric:  # As for the chains, one mistyped value must not sway the fit.
            self._target = self._target.winsorised(training.error_model.scores.T)
        self._is_linear = is_linear or not self._neighbours_win(X, training)
        self._fit(X, np.arange(len(X)))

    @property
    def kind(self) -> str:
        return self._target.linear_model if self._is_linear else "nearest neighbours"

    def predict(self, X: Floats) -> Floats:
        return self._target.baseline_forecasts(self._estimator, self._scaled(_padded(X)))

    def _fit(self, X: Floats, rows: Ints) -> None:
        target, weights = self._target.of_rows(rows), {}
        self._scaler = StandardScaler().fit(X[rows])
        self._estimator = target.baseline(target.rates, self._is_linear)
        if parts := [part for part in (target.weights, target.exposure) if part is not None]:
            product = np.prod(parts, axis=0)
            weights = {"sample_weight": product / product.mean()} if self._is_linear else {}
        self._estimator.fit(self._scaled(X[rows]), target.rates, **weights)

    def _scaled(self, X: Floats) -> Floats:
        scaled = (X - self._scaler.mean_) / self._scaler.scale_
        return np.asarray(np.clip(scaled, -_FURTHEST, _FURTHEST))

    def _neighbours_win(self, X: Floats, training: Dataset) -> bool:
        halves, y = _halves(training), training.target.rates
        if training.weights is not None or training.exposure is not None:
            return False  # Neighbours count all rows alike.
        if min(map(len, halves)) < 4 * len(np.unique(training.strata)):
            return False

        def losses(is_linear: bool) -> Floats:
            self._is_linear, parts = is_linear, []
            for train, test in (halves, halves[::-1]):
                self._fit(X, train)
                predictions = self._target.predictions(self.predict(X[test]))
                parts.append(self._target.row_errors(predictions, y[test]))
            return np.concatenate(parts)

        linear = losses(True)
        # Neighbours must win by more than the noise in the sum.
        return bool(linear.any() and losses(False).sum() < linear.sum() - np.linalg.norm(linear))


class BlackBoxModel:
    """A copy of the user's own classifier."""

    def __init__(self, X: Floats, training: Dataset, classifier: Any) -> None:
        box = BlackBox(classifier, training.n_classes)
        box.seed(0)
        self.predict = box.fit(X, training.y).predict_proba


class EffectsModel(NamedTuple):
    """The target's regression with given coefficients."""

    target: Target
    effects: Floats
    """Shape (n_features, n_responses)."""
    intercepts: Floats

    @property
    def kind(self) -> str:
        return "the reported effects"

    def predict(self, X: Floats) -> Floats:
        return self.target.forecasts(X @ self.effects + self.intercepts)


def _padded(X: Floats) -> Floats:
    """With no feature at all, a model is given a constant one."""
    return X.astype(np.float64, copy=False) if X.shape[1] else np.zeros((len(X), 1))


def _halves(training: Dataset) -> tuple[Ints, Ints]:
    """Two samples of like classes. A group stays on one side, or neighbours would recall it."""
    rows = np.random.default_rng(0).permutation(len(training.y))[:_MOST_TRIAL_ROWS]
    rows = rows[np.argsort(training.strata[rows], kind="stable")]
    is_second = deal(rows, training, 2) == 1
    return rows[~is_second], rows[is_second]


def deal(rows: Ints, dataset: Dataset, count: int) -> Ints:
    """Assign `rows` to `count` folds in turn. A group goes with its rarest class."""
    if dataset.groups is None:
        return np.arange(len(rows)) % count
    strata, turns = dataset.strata[rows], np.empty(len(rows), dtype=np.int64)
    order = np.argsort(np.bincount(strata)[strata], kind="stable")
    turns[order] = pd.factorize(dataset.groups[rows[order]])[0] % count
    return turns
