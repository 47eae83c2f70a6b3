"""How good held-out predictions are, and whether chance could have made them so."""

import numpy as np
from scipy.special import ndtr, stdtr
from scipy.stats import rankdata

from jumpforest.engine.arrays import Bools, Floats, Ints

RARE_CLASS = 0.4
"""A class is rare below this fraction of an equal share."""


def has_rare_class(labels: Ints, weights: Floats | None = None) -> bool:
    counts = np.bincount(labels, weights)
    return bool(counts[counts > 0].min() < RARE_CLASS * counts[counts > 0].mean())


def standard_errors(losses: Floats | Bools, groups: Ints | None = None) -> Floats:
    """Standard errors of the mean over rows, the last axis. They are clustered by `groups`."""
    independent = losses.std(axis=-1) / np.sqrt(losses.shape[-1])
    return np.asarray(independent * np.sqrt(_design_effect(losses, groups)))


def brier_scores(probabilities: Floats, labels: Ints) -> Floats:
    """Half the squared distance of each row's class probabilities from the truth."""
    scores: Floats = np.square(probabilities - np.eye(probabilities.shape[-1])[labels]).sum(axis=-1)
    return scores / 2


def balanced_errors(probabilities: Floats, labels: Ints, weights: Floats | None) -> Floats:
    """Each row's part in the mean of the classes' error rates.

    The class predicted is the one that would be likeliest if all were equally common.
    """
    totals = np.bincount(labels, weights, probabilities.shape[-1])
    shares = totals / totals.sum()
    is_wrong = (probabilities / np.where(shares > 0, shares, np.inf)).argmax(axis=-1) != labels
    return np.asarray(is_wrong / (shares[labels] * np.count_nonzero(shares)))


def auc(probabilities: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The area under the ROC curve, averaged over each class against the rest."""
    from sklearn.metrics import roc_auc_score  # It is slow to import.

    seen = np.unique(labels)
    if len(seen) == 1:
        return 0.5
    is_own = labels[:, np.newaxis] == seen
    return float(roc_auc_score(is_own, probabilities[:, seen], sample_weight=weights))


def auc_p(probabilities: Floats, labels: Ints, groups: Ints | None = None) -> float:
    """The chance that unrelated probabilities would rank the classes as well as these."""
    seen = np.unique(labels)
    is_own = labels[:, np.newaxis] == seen
    shares = is_own.mean(axis=0)
    contrasts = (is_own - shares) / (shares * (1 - shares)).clip(1e-300)
    return _covariance_p(contrasts, _ranks(probabilities[:, seen]), groups)


def rank_correlation_p(predictions: Floats, targets: Floats, groups: Ints | None = None) -> float:
    """The chance that unrelated predictions would rise with the target as steadily as these."""
    first, second = (_ranks(values[:, np.newaxis]) for values in (predictions, targets))
    return _covariance_p(first, second, groups)


def gain_p(gains: Floats, groups: Ints | None) -> float:
    """The chance of so large a mean gain over guessing, if the true gain is none."""
    return _upper_tail(gains.mean(), float(standard_errors(gains, groups)), groups)


def _ranks(values: Floats) -> Floats:
    """Centred, and between −½ and ½."""
    return np.asarray((rankdata(values, axis=0) - 0.5) / len(values) - 0.5)


def _covariance_p(first: Floats, second: Floats, groups: Ints | None) -> float:
    """The summed covariance of paired centred columns, against its spread under shuffling."""
    terms, n_rows = (first * second).sum(axis=1), len(first)
    variance = np.sum((first.T @ first) * (second.T @ second)) / n_rows**2 / (n_rows - 1)
    spread = np.sqrt(variance * _design_effect(terms, groups))
    return _upper_tail(terms.mean(), float(spread), groups)


def _upper_tail(mean: float, spread: float, groups: Ints | None) -> float:
    if spread == 0:
        return float(mean <= 0)
    if groups is None:
        return float(ndtr(-mean / spread))
    return float(stdtr(len(np.unique(groups)) - 1, -mean / spread))


def _design_effect(values: Floats | Bools, groups: Ints | None) -> Floats:
    """By how much the groups raise the variance of a mean over the last axis: 1 or more."""
    if groups is None:
        return np.ones(values.shape[:-1])
    centred = values - values.mean(axis=-1, keepdims=True)
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.apply_along_axis(lambda row: np.bincount(places, row), -1, centred)
    clustered = np.square(sums).sum(axis=-1) * len(sizes) / max(len(sizes) - 1, 1)
    independent = np.maximum(np.square(centred).sum(axis=-1), 1e-300)
    return np.asarray(np.maximum(clustered / independent, 1))
