"""The base of the targets with a log link, whose features multiply the mean."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.tables.targets.base import figure
from jumpforest.engine.tables.targets.numeric import Numbers
from jumpforest.engine.tables.targets.outliers import FENCE_RATIO, fifth_largest

_LARGEST_SCORE = 300.0


class LogLink(Numbers):
    """The score is the log of the mean for one unit of exposure."""

    takes_exposure = True
    is_quadratic = False
    has_noise = False

    def problem(self) -> str:
        if (problem := super().problem()) or not (is_wrong := ~self.allows(self.y)).any():
            return problem
        return (
            f"The likelihood “{self.likelihood}” needs {self.support}, but {self.name} is "
            f"{self.y[is_wrong][0]:g} in {is_wrong.sum():,} of {len(self.y):,} rows."
        )

    @staticmethod
    def allows(y: NDArray[Any]) -> Any:
        return y >= 0

    support = "no negative value"

    def score_scaling(self) -> tuple[float, float]:
        return float(self.intercepts(np.zeros((len(self.y), 1)))[0]), 1.0

    def intercepts(self, scores: Floats) -> Floats:
        """The shift at which the predictions have the same total as the target."""
        top = scores.max()
        total = self.mean(np.exp(scores[:, 0] - top + self.offsets))
        return np.array([math.log(max(self.mean(self.y), 1e-300) / total) - top])

    def winsorised(self, scores: Floats) -> Self:
        """No value is over five times both its mean and the fifth largest."""
        fence = FENCE_RATIO * fifth_largest(self.y[self.y > 0])
        shift = replace(self, y=self.y.clip(max=fence)).intercepts(scores)
        means = np.exp((scores[:, 0] + shift + self.offsets).clip(max=_LARGEST_SCORE))
        return replace(self, y=self.y.clip(max=np.maximum(fence, FENCE_RATIO * means)))

    def forecasts(self, scores: Floats) -> Floats:
        return np.asarray(np.exp(scores[:, 0].clip(max=_LARGEST_SCORE)).clip(*self.limits))

    def scores(self, forecasts: Floats) -> Floats:
        return np.asarray(np.log(forecasts.clip(1e-300))[:, np.newaxis])

    def precisions(self, scores: Floats, rows: Ints) -> Floats:
        part = self.of_rows(rows)
        scores = scores + part.offsets
        return part.with_likeliest_dispersion(scores).loss_terms(np.exp(scores), scores)[2]

    linear_model = "Poisson regression"

    def baseline(self, y: NDArray[Any], is_linear: bool) -> Any:
        if not is_linear or len(np.unique(y)) == 1:
            return super().baseline(y, is_linear)
        from sklearn.linear_model import PoissonRegressor  # It is slow to import.

        # Its loss grows with the target, so the penalty must too.
        return PoissonRegressor(alpha=10 * float(y.mean()) / len(y), max_iter=1000)

    def baseline_forecasts(self, baseline: Any, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(
                baseline.predict(X).clip(max=min(2 * self.rates.max(), self.limits[1]))
            )

    @property
    def effect_meaning(self) -> str:
        return f"multiplies the mean of {self.name} by"

    def effect_text(self, effect: float, low: float, high: float) -> tuple[str, str]:
        return _factor(effect), f"{_factor(low)} to {_factor(high)}"

    def reported(self, effects: Floats) -> Floats:
        return np.asarray(np.exp(effects.clip(max=_LARGEST_SCORE)))


def _factor(effect: float) -> str:
    """An effect as a factor, with enough digits that a small one does not read as ×1.00."""
    if 0 < abs(effect) < 0.05:
        return f"×{math.exp(effect):.{min(1 - math.floor(math.log10(abs(effect))), 12)}f}"
    return f"×{figure(math.exp(min(effect, _LARGEST_SCORE)))}"
