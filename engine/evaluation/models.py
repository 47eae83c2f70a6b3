"""The models that measure how well a list of features predicts.

A prediction is a row of class probabilities, or the value of a numeric target.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.preprocessing import StandardScaler

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.objectives.subsets.losses.black_box import BlackBox

_MOST_TRIAL_ROWS = 2000
_FURTHEST = 1e6
"""In standard deviations. Further values would overflow a distance."""
_PENALTIES = np.logspace(-3, 5, 9)


class Model:
    """A linear model or nearest neighbours, whichever a trial within its rows favours.

    `X` holds the features of the rows of `training`. Nothing is learned from any other rows, and
    that includes the scaling.
    """

    def __init__(self, X: Floats, training: Dataset, is_linear: bool = False) -> None:
        self._n_classes, X = training.n_classes, _padded(X)
        self._is_linear = is_linear or not self._neighbours_win(X, training)
        self._fit(X, training.y)

    @property
    def kind(self) -> str:
        linear = "logistic regression" if self._n_classes else "ridge regression"
        return linear if self._is_linear else "nearest neighbours"

    def predict(self, X: Floats) -> Floats:
        scaled = self._scaled(_padded(X))
        if not self._n_classes:
            return np.asarray(self._estimator.predict(scaled))
        shares = np.zeros((len(X), self._n_classes))
        shares[:, self._estimator.classes_] = self._estimator.predict_proba(scaled)
        return shares

    def _fit(self, X: Floats, y: Any) -> None:
        self._scaler = StandardScaler().fit(X)
        self._estimator = _estimator(y, not self._n_classes, self._is_linear).fit(
            self._scaled(X), y
        )

    def _scaled(self, X: Floats) -> Floats:
        scaled = (X - self._scaler.mean_) / self._scaler.scale_
        return np.asarray(np.clip(scaled, -_FURTHEST, _FURTHEST))

    def _neighbours_win(self, X: Floats, training: Dataset) -> bool:
        halves, y = _halves(training), training.y
        if min(map(len, halves)) < 4 * len(np.unique(training.strata)):
            return False

        def losses(is_linear: bool) -> Floats:
            self._is_linear, parts = is_linear, []
            for train, test in (halves, halves[::-1]):
                self._fit(X[train], y[train])
                parts.append(row_errors(self.predict(X[test]), y[test]))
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


class EffectsModel:
    """The linear or logistic model with the given coefficients. Only its intercepts are fitted."""

    kind = "the reported effects"

    def __init__(self, X: Floats, training: Dataset, effects: Floats) -> None:
        """`effects` has shape (n_features, n_responses)."""
        self._effects, self._n_classes = effects, training.n_classes
        scores, y = X @ effects, training.y
        if training.is_numeric:
            self._intercepts = np.array([np.mean(y - scores[:, 0])])
        else:
            shares = np.bincount(y, minlength=self._n_classes)[-effects.shape[1] :] / len(y)
            self._intercepts = np.array(list(map(_intercept, scores.T, shares)))

    def predict(self, X: Floats) -> Floats:
        scores: Floats = X @ self._effects + self._intercepts
        if not self._n_classes:
            return scores[:, 0]
        shares = expit(np.hstack([-scores, scores]) if self._n_classes == 2 else scores) + 1e-300
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def row_errors(predictions: Floats, y: Any) -> Floats:
    """For each row the squared error of a number, or 1 if the likeliest class is wrong."""
    if y.dtype.kind == "f":
        return np.asarray(np.square(predictions - y))
    return np.asarray(predictions.argmax(axis=-1) != y, dtype=np.float64)


def _intercept(scores: Floats, share: float) -> float:
    """The one of greatest likelihood, at which the mean probability is the class's share."""
    share, reach = float(np.clip(share, 1e-9, 1 - 1e-9)), np.abs(scores).max() + 30
    return float(brentq(lambda shift: expit(scores + shift).mean() - share, -reach, reach))


def _padded(X: Floats) -> Floats:
    """With no feature at all, a model is given a constant one."""
    return X.astype(np.float64, copy=False) if X.shape[1] else np.zeros((len(X), 1))


def _estimator(y: Any, is_numeric: bool, is_linear: bool) -> Any:
    # These are slow to import.
    from sklearn.dummy import DummyClassifier, DummyRegressor
    from sklearn.linear_model import LogisticRegression, RidgeCV
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    n_values = len(np.unique(y))
    if n_values == 1:
        return DummyRegressor() if is_numeric else DummyClassifier()
    if is_linear:
        return RidgeCV(_PENALTIES) if is_numeric else LogisticRegression(max_iter=1000, tol=1e-3)
    count = max(1, round(len(y) ** 0.5 / 2))
    if is_numeric:
        return KNeighborsRegressor(count)
    return KNeighborsClassifier(max(1, min(count, len(y) // (2 * n_values))))


def _halves(training: Dataset) -> tuple[Ints, Ints]:
    """Two samples of like classes. A group stays on one side, or neighbours would recall it."""
    rows = np.random.default_rng(0).permutation(len(training.y))[:_MOST_TRIAL_ROWS]
    rows = rows[np.argsort(training.strata[rows], kind="stable")]
    is_second = deal(rows, training, 2) == 1
    return rows[~is_second], rows[is_second]


def deal(rows: Ints, dataset: Dataset, count: int) -> Ints:
    """A turn below `count` for each of `rows` in order. A group goes with its rarest class."""
    if dataset.groups is None:
        return np.arange(len(rows)) % count
    strata, turns = dataset.strata[rows], np.empty(len(rows), dtype=np.int64)
    order = np.argsort(np.bincount(strata)[strata], kind="stable")
    turns[order] = pd.factorize(dataset.groups[rows[order]])[0] % count
    return turns
