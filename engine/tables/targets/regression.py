"""A small ridge regression, in any kind of target's likelihood. It can fit expected values."""

from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.targets.base import Target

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
    offsets: Floats | float = 0.0

    def fit(self, values: Floats, start: Floats | None = None) -> Regression:
        """By Newton's method, on standardised `values` of shape (n_features, n_rows)."""
        design = np.vstack([np.ones(len(self.weights)), values])
        penalties = np.append(1e-6, np.full(len(values), self.penalty))
        point = np.zeros((len(self.targets), len(design)))
        if start is not None:
            point[:, : start.shape[1]] = start
        loss, residuals, curvatures = self._at(design, point, penalties)
        for _ in range(_MOST_ITERATIONS):
            hessians = np.array([_gram(design, own) for own in curvatures]) + np.diag(penalties)
            gradients = residuals @ design.T - penalties * point
            step = np.linalg.solve(hessians, gradients[..., np.newaxis])[..., 0]
            if not (gradients * step).sum() >= _TOLERANCE:
                break
            while not (trial := self._at(design, point + step, penalties))[0] <= loss + _TOLERANCE:
                step /= 2
            point, (loss, residuals, curvatures) = point + step, trial
        return Regression(design, point, residuals, curvatures, hessians, loss)

    def _at(self, design: Floats, point: Floats, penalties: Floats) -> tuple[float, Floats, Floats]:
        losses, errors, curvatures = self.kind.loss_terms(
            self.targets, point @ design + self.offsets
        )
        loss = (losses @ self.weights).sum() + (np.square(point) @ penalties).sum() / 2
        return float(loss), errors * self.weights, curvatures * self.weights


class ScoreTest:
    """About how much each row of `values` would lower the loss of a fit, if it were added."""

    def __init__(self, fit: Regression, values: Floats, squares: Floats, penalty: float) -> None:
        self._values, self._penalty = values, penalty
        self._curvatures = fit.curvatures.astype(values.dtype)
        sums = []
        for residuals, curvatures, hessian in zip(*fit[2:5], strict=True):
            whitener = np.linalg.inv(np.linalg.cholesky(hessian))
            rows = np.vstack([residuals, fit.design * curvatures]).astype(values.dtype)
            own = (values @ rows.T).astype(np.float64)
            sums.append((own[:, 0], own[:, 1:] @ whitener.T))
        self._slopes, self._explained = map(np.array, zip(*sums, strict=True))
        self._spreads = self._curvatures @ squares.T

    def gains(self) -> Floats:
        return np.asarray((np.square(self._slopes) / (2 * self._information())).sum(axis=0))

    def allow_for(self, place: int) -> None:
        """Take one of the features as added, in the quadratic approximation of the loss."""
        roots = np.sqrt(self._information()[:, [place]])
        covariances = (self._curvatures * self._values[place]) @ self._values.T
        known = np.einsum("rfk,rk->rf", self._explained, self._explained[:, place])
        shares = (covariances - known) / roots
        self._slopes = self._slopes - shares * self._slopes[:, [place]] / roots
        self._explained = np.dstack([self._explained, shares])

    def _information(self) -> Floats:
        """The curvature along each feature that the fit's own features do not account for."""
        left = self._spreads - np.square(self._explained).sum(axis=2)
        return np.asarray(np.maximum(left, 1e-4 * self._spreads) + self._penalty)


def _gram(design: Floats, curvatures: Floats) -> Floats:
    scaled = design * np.sqrt(curvatures)
    return scaled @ scaled.T  # BLAS sees that it is symmetric, and does half the work.
