"""A small ridge regression, in any kind of target's likelihood. It can fit expected values."""

from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.targets.base import Target

_MOST_ITERATIONS = 50
_TOLERANCE = 1e-3


class Regression(NamedTuple):
    """Each part has the responses on its first axis. The intercept is the first coefficient."""

    design: Floats
    coefficients: Floats
    residuals: Floats
    curvatures: Floats
    hessians: Floats
    loss: float
    """Minus the penalised log likelihood."""


class Responses(NamedTuple):
    targets: Floats
    """Shape (n_responses, n_rows)."""
    weights: Floats
    """Of the rows. For a numeric target they include the precision of the noise."""
    kind: Target
    """Gives the likelihood."""
    penalty: float

    def fit(self, values: Floats, start: Floats | None = None) -> Regression:
        """By Newton's method, on standardised `values` of shape (n_features, n_rows)."""
        design = np.vstack([np.ones(len(self.weights)), values])
        penalties = np.append(1e-6, np.full(len(values), self.penalty))
        point = np.zeros((len(self.targets), len(design)))
        if start is not None:
            point[:, : start.shape[1]] = start
        loss, residuals, curvatures = self._at(design, point, penalties)
        for _ in range(_MOST_ITERATIONS):
            hessians = (design * curvatures[:, np.newaxis]) @ design.T + np.diag(penalties)
            gradients = residuals @ design.T - penalties * point
            step = np.linalg.solve(hessians, gradients[..., np.newaxis])[..., 0]
            if (gradients * step).sum() < _TOLERANCE:
                break
            while (trial := self._at(design, point + step, penalties))[0] > loss + _TOLERANCE:
                step /= 2
            point, (loss, residuals, curvatures) = point + step, trial
        return Regression(design, point, residuals, curvatures, hessians, loss)

    def gains(self, fit: Regression, values: Floats, squares: Floats) -> Floats:
        """About how much each row of `values` would lower the loss, by the score test."""
        gains = np.zeros(len(values))
        for residuals, curvatures, hessian in zip(*fit[2:5], strict=True):
            whitened = np.linalg.solve(np.linalg.cholesky(hessian), fit.design * curvatures)
            sums = values @ np.vstack([residuals, whitened]).T.astype(values.dtype)
            spreads = squares @ curvatures.astype(values.dtype)
            left = np.maximum(spreads - np.square(sums[:, 1:]).sum(axis=1), 1e-4 * spreads)
            gains += np.square(sums[:, 0]) / (2 * (left + self.penalty))
        return gains

    def _at(self, design: Floats, point: Floats, penalties: Floats) -> tuple[float, Floats, Floats]:
        losses, errors, curvatures = self.kind.loss_terms(self.targets, point @ design)
        loss = (losses @ self.weights).sum() + (np.square(point) @ penalties).sum() / 2
        return float(loss), errors * self.weights, curvatures * self.weights
