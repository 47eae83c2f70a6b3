"""A Metropolis step for the logarithm of one variance, with a proposal fitted to its peak."""

import math
from collections.abc import Callable

import numpy as np

Guide = Callable[[float], float]
"""A cheap stand-in for the log posterior."""

_LIMIT = 20.0
_NUDGE, _LONGEST_STEP, _MOST_ITERATIONS = 0.05, 2.0, 15
_DEGREES = 4


def step(
    start: float, evaluate: Callable[[float], tuple[float, Guide]], rng: np.random.Generator
) -> float:
    """`evaluate` gives the log posterior at a value, and a guide from there."""
    height, guide = evaluate(start)
    there = _peak(guide, start)
    end = propose(*there, rng)
    if not abs(end) < _LIMIT:
        return start
    other, guide = evaluate(end)
    log_ratio = other - height + log_proposal(start, *_peak(guide, end))
    return end if log_ratio - log_proposal(end, *there) > -rng.standard_exponential() else start


def _peak(guide: Guide, point: float) -> tuple[float, float]:
    """Its place and its width, by Newton's method."""
    for _ in range(_MOST_ITERATIONS):
        below, at, above = (guide(point + way * _NUDGE) for way in (-1, 0, 1))
        curvature = max((2 * at - below - above) / _NUDGE**2, 0.25)
        move = min(max((above - below) / (2 * _NUDGE * curvature), -_LONGEST_STEP), _LONGEST_STEP)
        point = min(max(point + move, -_LIMIT), _LIMIT)
        if not abs(move) > 0.3:
            break
    return point, curvature**-0.5


def propose(centre: float, spread: float, rng: np.random.Generator) -> float:
    return float(centre + spread * rng.standard_t(_DEGREES))


def log_proposal(value: float, centre: float, spread: float) -> float:
    square = ((value - centre) / spread) ** 2
    return -math.log(spread) - (_DEGREES + 1) / 2 * math.log1p(square / _DEGREES)
