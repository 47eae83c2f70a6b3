"""What both classic samplers have: a choice of mistakes, and the odds of going up or down in k."""

import math
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError

MISTAKES = ["none", "no Jacobian", "no factor at the ends of k", "redraw"]
"""The last draws a proposal again until it is possible, where it should be rejected."""


def chance_of_going_up(k: int, most: int) -> float:
    """k runs from 1 to `most`, and at its ends there is only one way to go."""
    return 1.0 if k == 1 else 0.0 if k == most else 0.5


def log_odds_of_return(k: int, most: int, mistake: str) -> float:
    """The chance of trying to come down from k + 1, over that of trying to go up from k."""
    if mistake == "no factor at the ends of k":
        return 0.0
    return math.log((1 - chance_of_going_up(k + 1, most)) / chance_of_going_up(k, most))


def reversed_terms(terms: dict[str, float]) -> dict[str, float]:
    """A move's ratio is 1 over that of its reverse."""
    return {name: -term for name, term in terms.items()}


def sample_of(values: Any, most: int) -> Floats:
    """The user's data in rising order, or a message on what is wrong with it."""
    try:
        sample = np.asarray(values, np.float64).squeeze()
    except (TypeError, ValueError) as error:
        raise DataError(f"The data must be numbers: {error}.") from error
    if sample.ndim != 1 or not np.isfinite(sample).all() or len(np.unique(sample)) < 2:
        raise DataError("The data must be one list of numbers, not all equal, and with no gap.")
    if most < 2:
        raise DataError("`most` must be at least 2, or k could not change.")
    return np.sort(sample)
