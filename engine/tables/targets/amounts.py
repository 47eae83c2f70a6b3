"""A target that is a skewed amount, such as money: log-normal, gamma, or Tweedie with zeros."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import i1e

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.targets.counts import poisson_draws
from jumpforest.engine.tables.targets.log_link import LogLink
from jumpforest.engine.tables.targets.numeric import Numbers
from jumpforest.engine.tables.targets.outliers import FENCE_RATIO, fifth_largest, winsorised


class Gamma(LogLink):
    """The variance is dispersion·μ²."""

    kind = likelihood = "gamma"
    values_noun = "a positive amount"
    support = "values above 0"
    has_dispersion = True

    @staticmethod
    def allows(y: NDArray[Any]) -> Any:
        return y > 0

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        shape = 1 / self.dispersion
        ratios = shape * responses * np.exp(-scores)
        return ratios + shape * scores, ratios - shape, ratios

    def log_normalisers(self) -> Floats:
        shape = 1 / self.dispersion
        constant = shape * math.log(shape) - math.lgamma(shape)
        return np.asarray(constant + (shape - 1) * np.log(self.y))

    def draw(self, scores: Floats, rng: np.random.Generator, exposure: Any = None) -> Floats:
        factors = rng.gamma(1 / self.dispersion, self.dispersion, scores.shape)
        return self.responses_at(scores) * factors


class LogNormal(Gamma):
    """The logarithm is modelled as a number with additive noise, so the evidence is exact."""

    kind = likelihood = "lognormal"
    is_quadratic = has_noise = True
    has_dispersion = False

    loss_terms = Numbers.loss_terms
    score_scaling, precisions = Numbers.score_scaling, Numbers.precisions

    @cached_property
    def linked(self) -> Floats:
        return np.asarray(np.log(self.rates))

    def winsorised(self, scores: Floats) -> Self:
        """Also no ratio to its score is over five times the fifth largest."""
        residuals = self.linked - scores[:, 0]
        nearer = winsorised(residuals).clip(max=fifth_largest(residuals) + math.log(FENCE_RATIO))
        return replace(self, y=self.y * np.exp(nearer - residuals))

    def intercepts(self, scores: Floats) -> Floats:
        """Duan's smearing estimate. Without it, exp(score) underestimates the mean."""
        residuals = self.linked - scores[:, 0]
        return np.array(
            [math.log(self.mean(np.exp(residuals - residuals.max()))) + residuals.max()]
        )


class Tweedie(LogLink):
    """A Poisson number of exponential amounts: Tweedie's law of power 1.5, which is often 0.

    The variance is dispersion·m²·(μ/m)^1.5 at the mean exposure, where m is the mean of the target.
    A longer exposure gathers more amounts, and not larger ones.
    """

    kind = likelihood = "tweedie"
    values_noun = "an amount with zeros"
    has_dispersion = True

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        roots, spreads = np.exp(scores / 2), self._row_spreads[: scores.shape[-1]]
        gains, costs = responses / (roots * spreads), roots / spreads
        return 2 * (gains + costs), gains - costs, (gains + costs) / 2

    def log_normalisers(self) -> Floats:
        is_positive, logs = self.y > 0, np.zeros(len(self.y))
        roots, spreads = np.sqrt(self.y[is_positive]), self._row_spreads[is_positive]
        argument = 4 * roots / spreads
        logs[is_positive] = np.log(2 * i1e(argument) / (spreads * roots)) + argument
        return logs

    def draw(self, scores: Floats, rng: np.random.Generator, exposure: Any = None) -> Floats:
        roots, spreads = np.sqrt(self.responses_at(scores)), self._spreads(exposure)
        counts = poisson_draws(2 * roots / spreads, rng)
        return np.asarray(rng.standard_gamma(counts) * spreads * roots / 2)

    @cached_property
    def _row_spreads(self) -> Floats:
        return np.broadcast_to(self._spreads(self.exposure), self.y.shape)

    def _spreads(self, exposure: Floats | None) -> Any:
        spread = self.dispersion * math.sqrt(max(self.mean(self.y), 1e-300))
        if exposure is None or self.exposure is None:
            return spread
        return spread * np.sqrt(self.mean(self.exposure) / exposure)
