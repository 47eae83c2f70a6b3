"""Turns the user's weights into the number of independent rows that each row counts as."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jumpforest.engine.arrays import Floats


def are_frequencies(X: Floats, y: ArrayLike, weights: Floats) -> bool:
    """Whether the table lists most combinations of a few values once each, with their counts."""
    if (weights != np.floor(weights)).any() or X.shape[1] > 60:
        return False
    table = pd.DataFrame(X).assign(y=y)
    n_levels = table.nunique()
    n_cells = math.prod(n_levels.tolist())
    return bool(n_levels.max() < len(X) and n_cells <= 16 * len(X) and not table.duplicated().any())


def row_worth(X: Floats, y: ArrayLike, weights: Floats) -> Floats:
    """Frequencies are kept. Other weights are scaled to add up to Kish's effective sample size.

    Unscaled, a survey's weights of thousands would make every noise column look significant.
    """
    if are_frequencies(X, y, weights):
        return weights
    relative = weights / weights.max()
    return np.asarray(relative * relative.sum() / np.square(relative).sum())
