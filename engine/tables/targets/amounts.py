"""A target that is a skewed amount, such as money: log-normal, gamma, or Tweedie with zeros."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import i1e

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.targets.counts import poisson_draws
from jumpforest.engine.tables.targets.log_link import LogLink
from jumpforest.engine.tables.targets.numeric import Numbers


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

    def draw(self, scores: Floats, rng: np.random.Generator) -> Floats:
        factors = rng.gamma(1 / self.dispersion, self.dispersion, len(scores))
        return self.forecasts(scores[:, np.newaxis]) * factors


class LogNormal(Gamma):
    """The logarithm is modelled as a number with additive noise, so the evidence is exact."""

    kind = likelihood = "lognormal"
    is_quadratic = has_noise = True
    has_dispersion = False

    loss_terms, stray_scale = Numbers.loss_terms, Numbers.stray_scale
    score_scaling, precisions = Numbers.score_scaling, Numbers.precisions

    @cached_property
    def linked(self) -> Floats:
        return np.asarray(np.log(self.rates))

    def intercepts(self, scores: Floats) -> Floats:
        """Duan's smearing estimate. Without it, exp(score) underestimates the mean."""
        residuals = self.linked - scores[:, 0]
        return np.array(
            [math.log(self.mean(np.exp(residuals - residuals.max()))) + residuals.max()]
        )


class Tweedie(LogLink):
    """A Poisson number of exponential amounts: Tweedie's law of power 1.5, which is often 0.

    The variance is dispersion·m²·(μ/m)^1.5, where m is the mean of the target.
    """

    kind = likelihood = "tweedie"
    values_noun = "an amount with zeros"
    has_dispersion = True

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        roots = np.exp(scores / 2)
        gains, costs = responses / (roots * self._spread), roots / self._spread
        return 2 * (gains + costs), gains - costs, (gains + costs) / 2

    def log_normalisers(self) -> Floats:
        is_positive, logs = self.y > 0, np.zeros(len(self.y))
        roots = np.sqrt(self.y[is_positive])
        argument = 4 * roots / self._spread
        logs[is_positive] = np.log(2 * i1e(argument) / (self._spread * roots)) + argument
        return logs

    def draw(self, scores: Floats, rng: np.random.Generator) -> Floats:
        roots = np.sqrt(self.forecasts(scores[:, np.newaxis]))
        counts = poisson_draws(2 * roots / self._spread, rng)
        return np.asarray(rng.standard_gamma(counts) * self._spread * roots / 2)

    @cached_property
    def _spread(self) -> float:
        return self.dispersion * math.sqrt(max(self.mean(self.y), 1e-300))
