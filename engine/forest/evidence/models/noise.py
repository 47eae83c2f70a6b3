"""Heavy tails for a numeric target. Without them, a rule that isolates a few outliers is certain.

Student's noise is normal noise with a precision λ ~ Gamma(ν/2, ν/2) for each row. The chain draws
the degrees of freedom ν and then every λ, and given those the evidence is exact.
"""

import math

import numpy as np
from scipy.special import gammaln

from jumpforest.engine.arrays import Floats

DEGREES = (0, 30, 15, 8, 4)
"""0 stands for normal noise. Below 4, a fit would ignore all but a value that most rows share."""
_LOG_PRIORS = np.log([0.6, 0.1, 0.1, 0.1, 0.1])


def draw_degrees(
    squares: Floats, powers: Floats | float, degrees: int, rng: np.random.Generator
) -> int:
    """A Metropolis step to a neighbouring ν, given the squared standardised residuals.

    A row's weight is the power of its normal density.
    """
    place = DEGREES.index(degrees)
    other = place + (1 if rng.random() < 0.5 else -1)
    if not 0 <= other < len(DEGREES):
        return degrees
    change = _log_density(squares, powers, DEGREES[other]) - _log_density(squares, powers, degrees)
    change += _LOG_PRIORS[other] - _LOG_PRIORS[place]
    return DEGREES[other] if change > -rng.standard_exponential() else degrees


def draw_precisions(
    squares: Floats, powers: Floats | float, degrees: int, rng: np.random.Generator
) -> Floats:
    """A draw of each row's precision λ, times the row's weight."""
    drawn = rng.standard_gamma((degrees + powers) / 2, len(squares))
    return np.asarray(drawn * 2 / (degrees + powers * squares) * powers)


def _log_density(squares: Floats, powers: Floats | float, degrees: int) -> float:
    """The log likelihood of the degrees of freedom, up to a constant."""
    if degrees == 0:
        return -float(np.sum(powers * squares)) / 2
    half, shapes = degrees / 2, (degrees + powers) / 2
    constants = gammaln(shapes) - math.lgamma(half) - powers * math.log(half) / 2
    return float(np.sum(constants - shapes * np.log1p(powers * squares / degrees)))
