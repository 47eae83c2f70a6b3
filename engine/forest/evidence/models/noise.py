"""Heavy tails and outliers. Without them, rules that isolate a few wild targets are certain.

Student's noise is normal noise with a precision λ ~ Gamma(ν/2, ν/2) for each row. The chain draws
the degrees of freedom ν with the noise's variance, and then every λ. Given those the evidence is
exact. A row of weight w counts as w rows, each with a λ of its own.

Fewer rows than a rule needs may be outliers (Box and Tiao 1968), whose noise is Cauchy's and wide.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import in_place_kernel
from jumpforest.engine.forest.evidence.models import variances

DEGREES: dict[float, float] = {0: 0.6, 30: 0.1, 15: 0.1, 8: 0.1, 4: 0.1}
"""Each ν with its prior probability. 0 stands for normal noise. Below 4, a fit would ignore all but
a value that most rows share."""
OUTLIER_ODDS, OUTLIER_WIDTH = 0.1, 10.0
"""That each place for an outlier holds one, and its scale in units of the usual noise."""
NO_ROW = -1
_NEARLY_NORMAL = 1e8
_LONGEST_STEP, _MOST_ITERATIONS = 2.0, 30


class Residuals(NamedTuple):
    squares: Floats
    weights: Floats
    prior_squares: float
    """Of the coefficients and intercepts, whose prior has the noise as its unit."""
    n_terms: float
    """The rows' total weight, and the number of those coefficients and intercepts."""


def draw_law(
    residuals: Residuals,
    odds: dict[float, float],
    degrees: float,
    variance: float,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """A Metropolis step of ν and the variance, with every λ summed out.

    It proposes from all the values of ν in `odds` at once, each with a variance near its likeliest.
    """
    choices = list(odds)
    each = np.array([own or _NEARLY_NORMAL for own in choices], dtype=np.float64)
    constants = _log_constant(each) * residuals.weights.sum() + np.log(list(odds.values()))
    centres, spreads = np.transpose([_peak(*residuals, own) for own in each])

    def height(place: int, at: float) -> float:
        return float(constants[place] + _log_density(*residuals, each[place], at))

    masses = [height(place, at) for place, at in enumerate(centres)] + np.log(spreads)

    def weight(place: int, at: float) -> float:
        proposal = masses[place] + variances.log_proposal(at, centres[place], spreads[place])
        return float(height(place, at) - proposal)

    place = int(np.argmax(masses + rng.gumbel(size=len(choices))))
    at = variances.propose(centres[place], spreads[place], rng)
    # A stored state may have a ν that is no longer allowed.
    before = weight(choices.index(degrees), math.log(variance)) if degrees in odds else -math.inf
    if weight(place, at) - before > -rng.standard_exponential():
        return choices[place], math.exp(at)
    return degrees, variance


def draw_outliers(
    squares: Floats, weights: Floats, degrees: float, held: Ints, rng: np.random.Generator
) -> Ints:
    """A Gibbs sweep over the places in `held`, from the squared standardised residuals."""
    degrees, held = degrees or _NEARLY_NORMAL, held.copy()
    wide = _log_constant(1.0) - math.log(OUTLIER_WIDTH) - np.log1p(squares / OUTLIER_WIDTH**2)
    usual = _log_constant(degrees) - (degrees + 1) / 2 * np.log1p(squares / degrees)
    log_odds = weights * (wide - usual) + math.log(OUTLIER_ODDS / len(squares))
    for place in range(len(held)):
        held[place], heights = NO_ROW, np.append(log_odds, 0.0)
        heights[held[held != NO_ROW]] = -np.inf
        totals = np.exp((heights - heights.max()).clip(-700)).cumsum()
        if (row := int(np.searchsorted(totals, totals[-1] * rng.random()))) < len(squares):
            held[place] = row
    return held


def _log_constant(degrees: Any) -> Any:
    """Of Student's density, without 1/√π."""
    return gammaln((degrees + 1) / 2) - gammaln(degrees / 2) - np.log(degrees) / 2


def draw_precisions(
    squares: Floats, weights: Floats, degrees: float, rng: np.random.Generator
) -> Floats:
    """A draw of each row's precision λ times its weight, from its squared standardised residual."""
    if not degrees:
        return weights.copy()
    return np.asarray(rng.standard_gamma(weights * (degrees + 1) / 2) * 2 / (degrees + squares))


@in_place_kernel
def _log_density(
    squares: Floats, weights: Floats, prior_squares: float, count: float, degrees: float, at: float
) -> float:
    """Of a log variance `at`, without the constant of Student's law."""
    precision, total = math.exp(-at), 0.0
    for row in range(len(squares)):
        total += weights[row] * math.log1p(squares[row] * precision / degrees)
    return -(count * at + prior_squares * precision + (degrees + 1) * total) / 2


@in_place_kernel
def _peak(
    squares: Floats, weights: Floats, prior_squares: float, count: float, degrees: float
) -> tuple[float, float]:
    """The place and the width of the peak of `_log_density`, by Newton's method."""
    total = prior_squares
    for row in range(len(squares)):
        total += weights[row] * squares[row]
    at, longest = math.log(total / count), _LONGEST_STEP
    step = curvature = 0.0
    for _ in range(_MOST_ITERATIONS):
        variance, slope, curvature = math.exp(at), 0.0, 0.0
        for row in range(len(squares)):
            share = squares[row] / (squares[row] + degrees * variance)
            slope += weights[row] * share
            curvature += weights[row] * share * (1 - share)
        slope = ((degrees + 1) * slope + prior_squares / variance - count) / 2
        curvature = ((degrees + 1) * curvature + prior_squares / variance) / 2
        if slope * step < 0:  # It went too far.
            longest /= 2
        step = min(max(slope / curvature, -longest), longest)
        at += step
        if step * step * curvature < 0.1:
            break
    return at, 1 / math.sqrt(curvature)
