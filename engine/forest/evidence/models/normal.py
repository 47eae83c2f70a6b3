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
from jumpforest.engine.tables.targets.spread import SpreadModel, no_stumps

_LEAST_NOISE = 1e-6
"""As a share of the variance. With less, a target with no noise traps a chain in any exact fit."""


class LinearModel(EvidenceModel):
    """E = ½ log det A + ½ Σ log d + (n/2)·log(yᵀy − bᵀA⁻¹b), given the rows' precisions λ."""

    is_quadratic, typical_scale, largest_scale = True, 0.1, 1e7

    def __init__(self, dataset: Dataset, vocabulary: Vocabulary, settings: Settings) -> None:
        super().__init__(dataset, vocabulary, settings)
        centre, spread = self.target.score_scaling()
        self._target = (self.target.linked[vocabulary.order].astype(np.float64) - centre) / spread
        are_independent = dataset.groups is None or settings.random_intercepts
        has_tails = settings.heavy_tails and are_independent
        self._n_outliers = vocabulary.least_rows - 1 if has_tails else 0
        # Under a skew, Student's law would fit the bulk of the rows and miss their mean.
        self._is_student = has_tails and not dataset.error_model.is_skewed
        self._suspects = np.full(self._n_outliers, noise.NO_ROW)
        if self._n_outliers:
            rows = np.flatnonzero(dataset.error_model.is_suspect[vocabulary.order])
            self._suspects[: len(rows)] = rows[: self._n_outliers]
        self._spread = None
        if settings.uneven_noise and are_independent:
            columns, least = dataset.error_model.spread_columns, vocabulary.least_rows
            self._spread = vocabulary.shared(
                (SpreadModel, settings.random_intercepts),
                lambda: SpreadModel(dataset.X, vocabulary.order, columns, self.row_weights, least),
            )

    def start(
        self,
        values: Floats,
        slots: Ints,
        weights: Floats,
        latent: dict[str, Any],
        rng: np.random.Generator,
    ) -> Fit:
        self._law: dict[str, Any] = {"degrees": 0}
        precisions = self.row_weights
        if len(slots) == 1:  # So that a wild row is known before the first tree is.
            latent = {"coefficients": np.zeros((1, 1)), "noise": 1.0, "degrees": 0} | latent
        if "noise" in latent and (self.is_warming_up or not self.is_tempered):
            precisions = self._draw_precisions(values, slots, weights, latent, rng)
        rows = np.zeros((1, self.n_row_parts, len(precisions)))
        rows[0, 1], self._group_variance = precisions, latent.get("group_variance", 1.0)
        if self.intercepts:
            self.intercepts.describe(rows[0], self._group_variance)
        linear.weigh(self._target, rows[0], rows[0, 0])
        total = float((rows[0, 0] * self._target).sum() + _LEAST_NOISE * precisions.sum())
        expansion = Expansion(rows, np.zeros((1, 0)), total)
        moments = linear.all_moments(values, slots, rows)
        return Fit(values, expansion, moments, slots, NO_SLOTS, weights, latent["scale"])

    def _draw_precisions(
        self,
        values: Floats,
        slots: Ints,
        weights: Floats,
        latent: dict[str, Any],
        rng: np.random.Generator,
    ) -> Floats:
        """Given the coefficients: the outliers, ν and the variance, each λ, and then the stumps.

        In the warm-up the noise is as plain as can be, or it would absorb rules not yet found.
        """
        coefficients, variance = latent["coefficients"][0], latent["noise"]
        residuals, count = self._residuals(values, slots, coefficients), self.n_rows + len(slots)
        prior_squares = _prior_squares(coefficients, latent["scale"] * len(weights) * weights)
        if self.intercepts and len(own := latent.get("intercepts", ())) == len(self.intercepts):
            residuals -= own[self.intercepts.groups]
            prior_squares += (own * self.intercepts.pull(own, latent["group_variance"])).sum()
            count += len(own)
        squares, powers = np.square(residuals) + _LEAST_NOISE, self.row_weights.copy()
        spread = None if self.is_warming_up else self._spread
        stumps = latent.get("stumps", no_stumps())
        scaled = squares * spread.precisions(stumps) if spread else squares
        is_student = self._is_student and not self.is_warming_up
        degrees = latent["degrees"] if is_student else 0

        held = latent.get("outliers", ())
        held = held if len(held) == self._n_outliers else np.full(self._n_outliers, noise.NO_ROW)
        if self._n_outliers:
            # Before the fit is good its residuals are no guide, and rules grow around a wild row.
            held = (
                self._suspects
                if self.is_warming_up
                else noise.draw_outliers(scaled / variance, powers, degrees, held, rng)
            )
            self._law["outliers"] = held
        wild, width = [row for row in held if row != noise.NO_ROW], noise.OUTLIER_WIDTH**2
        of_wild = (
            noise.draw_precisions(scaled[wild] / variance / width, powers[wild], 1, rng) / width
        )
        powers[wild], prior_squares = 0, prior_squares + (of_wild * scaled[wild]).sum()

        given = noise.Residuals(scaled, powers, prior_squares, float(count))
        degrees, variance = noise.draw_law(
            given, noise.DEGREES if is_student else {0: 1.0}, degrees, variance, rng
        )
        precisions = noise.draw_precisions(scaled / variance, powers, degrees, rng)
        precisions[wild], self._law["degrees"] = of_wild, degrees
        if spread:
            stumps = spread.redrawn(stumps, precisions * squares / variance, rng)
            factors = spread.precisions(stumps)
            self._law |= {"stumps": stumps, "unevenness": float(np.mean(1 / factors))}
            precisions = precisions * factors
        return precisions

    def finish(self, values: Floats, fit: Fit, rng: np.random.Generator) -> dict[str, Any]:
        """A draw of the noise and the coefficients from their posterior, and then of the groups."""
        variance = self._unexplained(fit) / rng.chisquare(self.n_rows)
        shift = rng.standard_normal(len(fit.slots))
        linear.back_substitute(fit.roots[0], shift)
        coefficients = fit.coefficients + math.sqrt(variance) * shift
        drawn = self._law | {"coefficients": coefficients, "noise": variance}
        return (
            drawn | self._draw_groups(values, fit, coefficients[0], rng)
            if self.intercepts
            else drawn
        )

    def _draw_groups(
        self, values: Floats, fit: Fit, coefficients: Floats, rng: np.random.Generator
    ) -> dict[str, Any]:
        """Their variance comes first, with the noise's integrated out, since the two trade off."""
        assert self.intercepts
        groups, precisions = self.intercepts, fit.expansion.rows[0, 1]
        residuals = self._residuals(values, fit.slots, coefficients)
        slopes, totals = map(groups.totals, (precisions * residuals, precisions))
        total = (precisions * (np.square(residuals) + _LEAST_NOISE)).sum()
        total += _prior_squares(coefficients, fit.prior_variances)
        count = self.n_rows + len(fit.slots)

        def height(log_ratio: float) -> float:
            modes, occam = groups.solve(slopes, totals, math.exp(log_ratio))
            left = total - (slopes * modes).sum()
            return intercepts.log_prior(log_ratio) - occam - count / 2 * math.log(left)

        start = math.log(self._group_variance)
        ratio = math.exp(variances.step(start, lambda at: (height(at), height), rng))
        left = total - (slopes * groups.solve(slopes, totals, ratio)[0]).sum()
        size = math.sqrt(left / rng.chisquare(count))
        own = size * groups.draw(slopes / size, totals, ratio, rng)
        return {"noise": size**2, "group_variance": ratio, "intercepts": own}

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


def _prior_squares(coefficients: Floats, variances: Floats) -> float:
    slopes = (np.square(coefficients[1:]) / variances).sum()
    return float(linear.INTERCEPT_PRECISION * coefficients[0] ** 2 + slopes)
