"""Steepest ascent, Newton's method and the Broyden family, one iteration at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrs

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.optimise.broyden import broyden_update
from jumpforest.engine.density.vectors import length, unit

Objective = Callable[[Floats], tuple[float, Floats]]

METHODS = ("bfgs", "dfp", "newton", "steepest")
_NAMED_PHI = {"bfgs": 0.0, "dfp": 1.0}

_SUFFICIENT_RISE = 1e-4
_MAX_TRIALS = 25
_FIRST_STEP = 0.3
_DIFFERENCE_STEP = 1e-4


@dataclass(frozen=True)
class Iterate:
    """A point with the objective's value and gradient there."""

    point: Floats
    value: float
    gradient: Floats


class _Domain:
    """An objective over the whole space, or over the unit sphere."""

    def __init__(self, objective: Objective, on_sphere: bool) -> None:
        self.objective = objective
        self.on_sphere = on_sphere

    def tangent(self, point: Floats, vector: Floats) -> Floats:
        return vector - (vector @ point) * point if self.on_sphere else vector

    def at(self, point: Floats) -> Iterate:
        point = unit(point) if self.on_sphere else point
        value, gradient = self.objective(point)
        return Iterate(point, value, self.tangent(point, gradient))


def _line_search(
    domain: _Domain, here: Iterate, heading: Floats, flatness: float
) -> Iterate | None:
    """A point along `heading` that meets the strong Wolfe conditions, or is at least higher."""
    slope = float(here.gradient @ heading)
    if not slope > 0:
        return None
    # On the sphere a step longer than the radius lands almost at right angles to its start.
    longest = 1 / length(heading) if domain.on_sphere else math.inf
    low, high, step = 0.0, math.inf, min(1.0, longest)
    best = None
    for _ in range(_MAX_TRIALS):
        point = here.point + step * heading
        trial = domain.at(point)
        rise = trial.value - here.value
        if rise > _SUFFICIENT_RISE * step * slope:
            best = trial
            trial_slope = trial.gradient @ heading / (length(point) if domain.on_sphere else 1)
            if abs(trial_slope) <= flatness * slope or (trial_slope > 0 and step >= longest):
                break
            low, high = (step, high) if trial_slope > 0 else (low, step)
            step = min(3 * step, longest) if high == math.inf else (low + high) / 2
        else:
            high = step
            parabola_top = 0.5 * slope * step / (slope * step - rise) if math.isfinite(rise) else 0
            step = low + (high - low) * min(max(parabola_top, 0.1), 0.5)
    return best


def _newton_heading(domain: _Domain, here: Iterate) -> Floats:
    """The Newton step, with the Hessian from central differences of the exact gradient."""
    columns = [
        domain.at(here.point - shift).gradient - domain.at(here.point + shift).gradient
        for shift in _DIFFERENCE_STEP * np.eye(len(here.point))
    ]
    bending = np.array([domain.tangent(here.point, column) for column in columns])
    curvatures, axes = np.linalg.eigh((bending + bending.T) / (4 * _DIFFERENCE_STEP))
    # Absolute curvatures keep the step uphill near a saddle.
    curvatures = np.maximum(np.abs(curvatures), 1e-8 * np.abs(curvatures).max() + 1e-12)
    return np.asarray(axes @ (here.gradient @ axes / curvatures))


def broyden_phi(method: str | float) -> float | None:
    """The φ that `method` stands for, or None if it is outside the Broyden family."""
    if isinstance(method, str) and method in METHODS:
        return _NAMED_PHI.get(method)
    if isinstance(method, str) or not 0 <= method <= 1:
        raise ValueError(f"The optimiser must be one of {METHODS} or a φ in [0, 1]: {method!r}.")
    return float(method)


def ascend(
    objective: Objective,
    start: Floats,
    method: str | float = "bfgs",
    *,
    on_sphere: bool = True,
    tolerance: float = 1e-5,
) -> Iterator[Iterate]:
    """Yield `start` and then each higher iterate, until the gradient is within `tolerance`.

    This is the algorithm of section 3.1. `method` is one of METHODS, or the φ of the Broyden
    family. On the sphere the update (2.3) is θ ← normalise(θ + α).
    """
    phi = broyden_phi(method)
    domain = _Domain(objective, on_sphere)
    here = domain.at(np.asarray(start, dtype=float))
    yield here
    factor: Floats | None = None
    # DFP recovers slowly from a loose line search, so the search tightens with φ.
    flatness = 0.9 - 0.8 * (phi or 0.0)
    rate = _FIRST_STEP / max(length(here.gradient), 1e-300)
    while length(here.gradient) > tolerance:
        if method == "newton":
            heading = _newton_heading(domain, here)
        elif factor is None:
            heading = rate * here.gradient
        else:
            heading = dpotrs(factor, here.gradient, lower=1)[0]
        there = _line_search(domain, here, domain.tangent(here.point, heading), flatness)
        if there is None:
            return
        yield there
        step, change = there.point - here.point, here.gradient - there.gradient
        if (curvature := float(step @ change)) > 0:
            rate = float(step @ step) / curvature
            if phi is not None:
                factor = np.eye(len(step)) / math.sqrt(rate) if factor is None else factor
                factor = broyden_update(factor, step, change, phi)
        here = there


def maximum_from(objective: Objective, start: Floats, n_iterations: int, **options: Any) -> Iterate:
    """Where at most `n_iterations` of `ascend` lead from `start`."""
    return list(islice(ascend(objective, start, **options), n_iterations + 1))[-1]
