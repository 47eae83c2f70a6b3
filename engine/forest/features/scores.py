"""The F statistic of each column, and standardising."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from jumpforest.engine.arrays import Floats, Ints

_CONSTANT = 1e-4
"""A coded row of single-precision numbers that varies by less holds only rounding errors."""


def f_test_order(X: Any, y: Any) -> Ints:
    """The columns of a dense or sparse X by falling F statistic, the constant ones last.

    `y` holds classes as integers, or a numeric target as floats.
    """
    from sklearn.feature_selection import f_classif, f_regression  # Slow to import.

    X = X.astype(np.float64)
    # f_classif subtracts sums of squares, in which a large offset would drown the spread.
    shifted = X if sparse.issparse(X) else X - X[0]
    with warnings.catch_warnings(action="ignore"):
        scores = np.abs((f_regression if y.dtype.kind == "f" else f_classif)(shifted, y)[0])
    return np.argsort(-np.nan_to_num(scores, nan=-1), kind="stable")


def standardised(values: Floats) -> Floats:
    """Each row with mean 0 and variance 1, or all 0 if it is constant."""
    centred: Floats = values - values.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.einsum("ij,ij->i", centred, centred) / values.shape[1])
    centred /= np.where(spreads > _CONSTANT, spreads, np.inf)[:, np.newaxis]
    return centred
