"""Bounded columns. Each is mapped onto the whole line, where the estimators work, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.columns import (
    independent_columns,
    lattice_step,
    repeat_groups,
    varying_columns,
)

Interval = tuple[float | None, float | None]
Bounds = Interval | Sequence[Interval | None] | Mapping[Any, Interval] | None


@dataclass(frozen=True)
class _BoundedColumn:
    """Between two bounds the map is the logit. Beside one, it is the inverse of softplus.

    That is a logarithm near the bound and linear far from it, so a heavy tail is not exponentiated.
    """

    low: float
    high: float
    scale: float
    """Beside one bound, the distance from it at which the map turns linear."""
    nudge: float
    """A value on a bound has no image, so it is scored this far inside."""

    def forward(self, values: Floats) -> tuple[Floats, Floats]:
        """The images, and the log of the map's slope. Outside the bounds that is −∞."""
        is_outside = (values < self.low) | (values > self.high)
        above, below = (
            np.where(gap > 0, gap, self.nudge) for gap in (values - self.low, self.high - values)
        )
        if np.isfinite(self.high - self.low):
            images = np.log(above) - np.log(below)
            log_slopes = np.log(self.high - self.low) - np.log(above) - np.log(below)
        else:
            distances = np.minimum(above, below) / self.scale
            log_rise = np.log(-np.expm1(-distances))
            images = (distances + log_rise) * (1 if np.isfinite(self.low) else -1)
            log_slopes = -log_rise - np.log(self.scale)
        return images, np.where(is_outside, -np.inf, log_slopes)

    def backward(self, images: Floats) -> Floats:
        if np.isfinite(self.high - self.low):
            shares: Floats = expit(images)
            return np.clip(self.low + (self.high - self.low) * shares, self.low, self.high)
        if np.isfinite(self.low):
            return self.low + self.scale * np.logaddexp(0, images)
        return self.high - self.scale * np.logaddexp(0, -images)

    def dequantised(self, values: Floats, noise: Floats) -> Floats:
        """Discrete values, and any on a bound, spread inside the bounds by noise on (−½, ½)."""
        is_on_bound = (values == self.low) | (values == self.high)
        values = values + noise * (lattice_step(values) or np.where(is_on_bound, 4 * self.nudge, 0))
        values = np.where(values < self.low, 2 * self.low - values, values)
        return np.where(values > self.high, 2 * self.high - values, values)


def _intervals(bounds: Any, n_columns: int, names: Sequence[str]) -> Floats:
    """The lower and upper bound of every column, shape (n_columns, 2)."""
    try:
        if isinstance(bounds, Mapping):
            given, bounds = bounds, [None] * n_columns
            for key, pair in given.items():
                bounds[list(names).index(key) if isinstance(key, str) else key] = pair
        elif len(bounds) == 2 and all(np.ndim(each) == 0 for each in bounds):
            bounds = [bounds] * n_columns
        pairs = np.array([(None, None) if pair is None else pair for pair in bounds], float)
        intervals = np.where(np.isnan(pairs.reshape(n_columns, 2)), [-np.inf, np.inf], pairs)
    except (ValueError, TypeError, IndexError) as error:
        raise ValueError(
            f"bounds must be one (low, high) pair, a pair for each of the {n_columns} columns, or "
            f"a dict from a column's position or name to its pair ({error})."
        ) from error
    if np.any(intervals[:, 0] >= intervals[:, 1]):
        raise ValueError("bounds must have each low below its high.")
    return intervals


@dataclass(frozen=True)
class Unbounding:
    """The maps of a table's bounded columns, by their position."""

    columns: dict[int, _BoundedColumn]

    @classmethod
    def of(cls, bounds: Bounds, X: Floats, names: Sequence[str]) -> Self:
        if bounds is None:
            return cls({})
        columns, varying = {}, varying_columns(X)
        for place, (low, high) in enumerate(_intervals(bounds, X.shape[1], names)):
            distances = np.minimum(X[:, place] - low, high - X[:, place])
            if distances.min() < 0:
                raise ValueError(
                    f"Column {names[place] if len(names) else place!r} holds "
                    f"{X[distances.argmin(), place]:g}, outside its bounds of {low:g} and {high:g}."
                )
            if varying[place] and np.isfinite(distances[0]):
                inside = distances[distances > 0] if distances.any() else np.array([high - low])
                columns[place] = _BoundedColumn(low, high, np.median(inside), inside.min() / 4)
        if columns and len(X) > varying.sum():
            correlation = np.atleast_2d(np.corrcoef(X[:, varying].T))
            if len(independent_columns(correlation)) < varying.sum():
                raise ValueError(
                    "A column is a linear function of others, as when shares add up to 1. Leave "
                    "it out: bounds cannot hold for a column that the others determine."
                )
        return cls(columns)

    def for_fitting(self, X: Floats, rng: np.random.Generator) -> Floats:
        """The images of training rows. Ties are broken first, while the bounds still apply."""
        if not self.columns:
            return X
        X, groups = X.copy(), repeat_groups(X)
        for place, column in self.columns.items():
            X[:, place] = column.dequantised(X[:, place], rng.random(len(X))[groups] - 0.5)
        return self.forward(X)[0]

    def forward(self, X: Floats) -> tuple[Floats, Floats]:
        """The images of rows, and what the log density of each gains in the data's units."""
        images, log_jacobians = X.copy() if self.columns else X, np.zeros(len(X))
        for place, column in self.columns.items():
            images[:, place], log_slopes = column.forward(X[:, place])
            log_jacobians += log_slopes
        return images, log_jacobians

    def backward(self, images: Floats) -> Floats:
        X = images.copy()
        for place, column in self.columns.items():
            X[:, place] = column.backward(images[:, place])
        return X
