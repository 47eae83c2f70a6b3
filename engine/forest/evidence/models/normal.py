"""The exact evidence of a number, or of its logarithm, with normal or Student's noise."""

import math
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.models import intercepts, linear, noise, variances
from jumpforest.engine.forest.evidence.models.base import NO_SLOTS, EvidenceModel, Expansion, Fit
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

_LEAST_NOISE = 1e-6
"""As a share of the variance. With less, a target with no noise traps a chain in any exact fit."""


class LinearModel(EvidenceModel):
    """E = ½ log det A + ½ Σ log d + (n/2)·log(yᵀy − bᵀA⁻¹b), given the rows' precisions λ."""

    is_quadratic, typical_scale, largest_scale = True, 0.1, 1e7

    def __init__(self, dataset: Dataset, vocabulary: Vocabulary, settings: Settings) -> None:
        super().__init__(dataset, vocabulary, settings)
        centre, spread = self.target.score_scaling()
        self._target = (self.target.linked[vocabulary.order].astype(np.float64) - centre) / spread
        may_have_tails = dataset.groups is None or settings.random_intercepts
        self._heavy_tails = settings.heavy_tails and may_have_tails
        self._powers = 1.0 if (self.row_weights == 1).all() else self.row_weights

    def start(
        self,
        values: Floats,
        slots: Ints,
        weights: Floats,
        latent: dict[str, Any],
        rng: np.random.Generator,
    ) -> Fit:
        self._degrees, precisions = 0, self.row_weights
        if self._heavy_tails and "noise" in latent and self.allows_tails:
            residuals = self._residuals(values, slots, latent["coefficients"][0])
            if self.intercepts and "intercepts" in latent:  # A state of format 2 has none.
                residuals -= latent["intercepts"][self.intercepts.groups]
            squares = np.square(residuals) / latent["noise"]
            self._degrees = noise.draw_degrees(squares, self._powers, latent["degrees"], rng)
            if self._degrees:
                precisions = noise.draw_precisions(squares, self._powers, self._degrees, rng)
        rows = np.zeros((1, self.n_row_parts, len(precisions)))
        rows[0, 1], self._group_variance = precisions, latent.get("group_variance", 1.0)
        if self.intercepts:
            self.intercepts.describe(rows[0], self._group_variance)
        linear.weigh(self._target, rows[0], rows[0, 0])
        total = float((rows[0, 0] * self._target).sum()) + _LEAST_NOISE * self.n_rows
        expansion = Expansion(rows, np.zeros((1, 0)), total)
        moments = linear.all_moments(values, slots, rows)
        return Fit(values, expansion, moments, slots, NO_SLOTS, weights, latent["scale"])

    def finish(self, values: Floats, fit: Fit, rng: np.random.Generator) -> dict[str, Any]:
        """A draw of the noise and the coefficients from their posterior, and then of the groups."""
        variance = self._unexplained(fit) / rng.chisquare(self.n_rows)
        shift = rng.standard_normal(len(fit.slots))
        linear.back_substitute(fit.roots[0], shift)
        coefficients = fit.coefficients + math.sqrt(variance) * shift
        drawn = {"coefficients": coefficients, "noise": variance, "degrees": self._degrees}
        if not self.intercepts:
            return drawn
        residuals = self._residuals(values, fit.slots, coefficients[0]) / math.sqrt(variance)
        precisions = fit.expansion.rows[0, 1]
        slopes, totals = map(self.intercepts.totals, (precisions * residuals, precisions))

        def height(log_ratio: float) -> float:
            marginal = intercepts.log_marginal(slopes, totals, math.exp(log_ratio))
            return marginal + intercepts.log_prior(log_ratio)

        start = math.log(self._group_variance)
        ratio = math.exp(variances.step(start, lambda at: (height(at), height), rng))
        own = rng.normal(slopes / (totals + 1 / ratio), (totals + 1 / ratio) ** -0.5)
        return drawn | {"group_variance": ratio, "intercepts": own * math.sqrt(variance)}

    def refitted(
        self, values: Floats, fit: Fit, slots: Ints, weights: Floats, scale: float, origin: Floats
    ) -> Fit:
        moments = linear.all_moments(values, slots, fit.expansion.rows)
        return Fit(values, fit.expansion, moments, slots, NO_SLOTS, weights, scale)

    def log_evidence(self, fit: Fit) -> float:
        return -fit.occam - self.n_rows / 2 * math.log(self._unexplained(fit))

    def noise_variance(self, fit: Fit) -> float:
        return self._unexplained(fit) / self.n_rows

    def residuals(self, values: Floats, fit: Fit) -> Floats:
        if fit.rows is None:
            rows, variance = fit.expansion.rows, self.noise_variance(fit)
            fit.rows = np.empty((1, 2, self.n_scored), dtype=np.float32)
            linear.scaled_residuals(values, fit.slots, fit.coefficients, rows, variance, fit.rows)
            if self.intercepts:
                weighted = np.empty_like(self._target)
                left = self._residuals(values, fit.slots, fit.coefficients[0])
                linear.weigh(left, rows[0], weighted)
                fit.rows[0, 0] = weighted[: self.n_scored] / variance
        return fit.rows

    def unexplained_share(self, fit: Fit) -> float:
        total, n_rows = fit.moments[0, -1, 0], fit.moments[0, 0, 0]
        return self._unexplained(fit) / float(fit.expansion.height - total**2 / n_rows)

    def _residuals(self, values: Floats, slots: Ints, coefficients: Floats) -> Floats:
        fitted = np.empty_like(self._target)
        linear.predict(values, slots, coefficients, fitted)
        return np.asarray(self._target - fitted)

    def _unexplained(self, fit: Fit) -> float:
        return max(fit.expansion.height - 2 * fit.gain, linear.LEAST_NOISE * self.n_rows)
