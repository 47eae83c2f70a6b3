"""A target that counts events: Poisson's law, or the negative binomial for more spread."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, gammaln

from jumpforest.engine.arrays import Floats
from jumpforest.engine.tables.targets.log_link import LogLink


class Poisson(LogLink):
    kind = likelihood = "poisson"
    values_noun = "a count"
    support = "whole numbers from 0 up"

    @staticmethod
    def allows(y: NDArray[Any]) -> Any:
        return (y >= 0) & (y == np.floor(y))

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        means = np.exp(scores)
        return means - responses * scores, responses - means, means

    def log_normalisers(self) -> Floats:
        return np.asarray(-gammaln(self.y + 1))

    def draw(self, scores: Floats, rng: np.random.Generator, exposure: Any = None) -> Floats:
        return poisson_draws(self.responses_at(scores), rng)


class NegativeBinomial(Poisson):
    """The variance is μ + dispersion·μ²."""

    kind = likelihood = "negative_binomial"
    has_dispersion = True

    def loss_terms(self, responses: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        log_odds = scores + math.log(self.dispersion)
        odds, totals = np.exp(log_odds), responses + 1 / self.dispersion
        expected = totals * odds / (1 + odds)
        losses = totals * np.log1p(odds) - responses * log_odds
        return losses, responses - expected, expected / (1 + odds)

    def log_normalisers(self) -> Floats:
        size = 1 / self.dispersion
        return np.asarray(-betaln(self.y + 1, size) - np.log(self.y + size))

    def draw(self, scores: Floats, rng: np.random.Generator, exposure: Any = None) -> Floats:
        factors = rng.gamma(1 / self.dispersion, self.dispersion, scores.shape)
        return poisson_draws(self.responses_at(scores) * factors, rng)


def poisson_draws(means: Floats, rng: np.random.Generator) -> Floats:
    """NumPy refuses a mean near 2⁶³. The noise is negligible there, so the mean is returned."""
    return np.where(means < 1e15, rng.poisson(means.clip(max=1e15)), means)
