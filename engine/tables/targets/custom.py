"""A target whose likelihood is the user's own."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.targets.base import NO_LIMITS
from jumpforest.engine.tables.targets.numeric import Numbers

_NUDGE = 1e-3
_IMPOSSIBLE = 1e20
"""The loss of a row whose density is zero, or cannot be computed."""


class CustomTarget(Numbers):
    """Its `plugin` is a `CustomLikelihood`."""

    kind = "custom"
    is_quadratic = has_noise = False

    @property
    def likelihood(self) -> str:  # type: ignore[override]
        return str(self.plugin.name)

    def problem(self) -> str:
        if self.plugin is None:
            return 'target_kind="custom" needs a likelihood.'
        return super().problem()

    def natural_limits(self) -> tuple[float, float]:
        return NO_LIMITS

    def winsorised(self, scores: Floats) -> Self:
        return self  # The user's own law says how wild a value may be.

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """By finite differences. Laplace's method needs a curvature that is not negative."""
        below, at, above = (self._losses(responses, scores + way * _NUDGE) for way in (-1, 0, 1))
        is_known = np.maximum(below, above) < _IMPOSSIBLE
        slopes, curvatures = (below - above) / (2 * _NUDGE), (below + above - 2 * at) / _NUDGE**2
        return at, np.where(is_known, slopes, 0), np.where(is_known, curvatures, 0).clip(1e-9)

    def score_scaling(self) -> tuple[float, float]:
        return self._centre, 1.0

    def intercepts(self, scores: Floats) -> Floats:
        def loss(shift: float) -> float:
            return self.mean(self._losses(self.y, scores[:, 0] + shift))

        return np.array([minimize_scalar(loss, (-0.1, 0.1)).x])

    def forecasts(self, scores: Floats) -> Floats:
        return np.asarray(self.plugin._values("mean", scores[:, 0]))

    def precisions(self, scores: Floats, rows: Ints) -> Floats:
        return np.full(len(rows), self.loss_terms(self.y[rows], scores)[2].mean())

    def draw(self, scores: Floats, rng: np.random.Generator, exposure: Any = None) -> Floats:
        return np.reshape(self.plugin._values("draw", scores.ravel(), rng), scores.shape)

    @property
    def effect_meaning(self) -> str:
        return f"adds to the score of “{self.likelihood}”"

    @cached_property
    def _centre(self) -> float:
        return float(self.intercepts(np.zeros((len(self.y), 1)))[0])

    def _losses(self, responses: Floats, scores: Floats) -> Floats:
        y = np.broadcast_to(responses, scores.shape).ravel()
        losses = -self.plugin._values("log_density", y, scores.ravel()).reshape(scores.shape)
        return np.where(np.isfinite(losses), losses, _IMPOSSIBLE)
