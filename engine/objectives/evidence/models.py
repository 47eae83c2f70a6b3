"""The evidence of a forest with weights P: the likelihood with the coefficients integrated out.

Each tree's standardised feature has a coefficient of prior variance d = scale·|F|·P, in units of
the noise for a numeric target. So P divides the prior variance among the trees.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.groups import row_weights
from jumpforest.engine.objectives.evidence import linear, logistic, noise
from jumpforest.engine.objectives.evidence.vocabulary import Vocabulary

NO_SLOTS = np.zeros(0, dtype=np.int64)


def target_scaling(target: Floats) -> tuple[float, float]:
    """The centre and the unit of the target that a chain's coefficients predict."""
    return float(np.median(target)), float(target.std())


class Expansion(NamedTuple):
    """The log likelihood to second order, about the coefficients `origin`."""

    rows: Floats
    origin: Floats
    height: float


class Fit:
    """The maximum of an expansion over some trees. It is exact if the likelihood is quadratic."""

    def __init__(
        self,
        values: Floats,
        expansion: Expansion,
        moments: Floats,
        slots: Ints,
        added: Ints,
        weights: Floats,
        scale: float,
    ) -> None:
        self.expansion, self.scale, self._weights = expansion, scale, weights
        size, n_responses = 1 + np.count_nonzero(weights), len(moments)
        self.slots = np.empty(size, dtype=np.int64)
        self.moments = np.empty((n_responses, size + 1, size))
        self.roots = np.empty((n_responses, size, size))
        """Cholesky factors of the penalised Hessians. Only the lower triangles are set."""
        self.coefficients = np.empty((n_responses, size))
        given = values, expansion.rows, moments, expansion.origin, slots, added, weights, scale
        filled = self.slots, self.moments, self.roots, self.coefficients
        self.gain, self.occam = linear.refit(*given, *filled)
        self.rows: Floats | None = None
        """What `EvidenceModel.residuals` gives, once it is known."""
        self.mode: Floats | None = None
        """The coefficients at the maximum of the likelihood itself, once they are known."""

    @property
    def weights(self) -> Floats:
        if len(self._weights) >= len(self.slots):
            self._weights = self._weights[self._weights > 0]
        return self._weights

    @property
    def prior_variances(self) -> Floats:
        return self.scale * (len(self.slots) - 1) * self.weights

    def changed(self, values: Floats, added: Ints, weights: Floats, scale: float) -> "Fit":
        """On the same expansion. `weights` is over these trees and those `added`; 0 drops one."""
        return Fit(values, self.expansion, self.moments, self.slots, added, weights, scale)


class EvidenceModel(ABC):
    """`values` is the table of features that a fit's slots point into."""

    is_quadratic: bool
    typical_scale: float
    """The prior mean of `scale`."""
    largest_scale: float
    allows_tails = True
    n_responses = 1
    share = 1.0
    """The power of the responses' joint evidence."""
    signs: Floats = np.zeros((0, 0), dtype=np.float32)
    """For each logistic response: each row's weight, which is negative outside the class."""

    def __init__(self, dataset: Dataset, vocabulary: Vocabulary) -> None:
        self.row_weights = row_weights(dataset)[vocabulary.order]
        self.n_rows = round(float(self.row_weights.sum()))
        self.n_scored = vocabulary.n_scored

    @abstractmethod
    def start(
        self,
        values: Floats,
        slots: Ints,
        weights: Floats,
        latent: dict[str, Any],
        rng: np.random.Generator,
    ) -> Fit:
        """The exact fit at the start of a step, from nothing but the chain's state."""

    @abstractmethod
    def finish(self, fit: Fit, rng: np.random.Generator) -> dict[str, Any]:
        """What the next `start` needs. "coefficients" has shape (n_responses, 1 + n_trees)."""

    @abstractmethod
    def refitted(
        self, values: Floats, fit: Fit, slots: Ints, weights: Floats, scale: float, origin: Floats
    ) -> Fit:
        """The exact fit of other trees within the step of `fit`. `origin` is their mode."""

    @abstractmethod
    def log_evidence(self, fit: Fit) -> float: ...

    @abstractmethod
    def residuals(self, values: Floats, fit: Fit) -> Floats:
        """With the curvatures, on the scored rows. They depend on the fit's state alone."""

    @abstractmethod
    def unexplained_share(self, fit: Fit) -> float:
        """Of the variance or the deviance that a constant leaves, penalty included."""

    def exact(self, values: Floats, fit: Fit) -> Fit:
        return fit

    def noise_variance(self, fit: Fit) -> float:
        return 1.0

    def gradient(self, fit: Fit) -> Floats:
        """∂E/∂log d of each tree, at fixed curvatures."""
        squares = linear.expected_squares(fit.roots, fit.coefficients, self.noise_variance(fit))
        slopes: Floats = (self.n_responses - squares[1:] / fit.prior_variances) * (self.share / 2)
        return slopes


class LinearModel(EvidenceModel):
    """E = ½ log det A + ½ Σ log d + (n/2)·log(yᵀy − bᵀA⁻¹b), given the rows' precisions λ."""

    is_quadratic, typical_scale, largest_scale = True, 0.1, 1e7

    def __init__(self, dataset: Dataset, vocabulary: Vocabulary, heavy_tails: bool) -> None:
        super().__init__(dataset, vocabulary)
        centre, spread = target_scaling(dataset.y)
        self._target = (dataset.y[vocabulary.order].astype(np.float64) - centre) / spread
        self._heavy_tails = heavy_tails and dataset.groups is None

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
            fitted = np.empty_like(self._target)
            linear.predict(values, slots, latent["coefficients"][0], fitted)
            squares = np.square(self._target - fitted) / latent["noise"]
            self._degrees = noise.draw_degrees(squares, latent["degrees"], rng)
            if self._degrees:
                precisions = noise.draw_precisions(squares, self._degrees, rng)
        rows = np.array([[precisions * self._target, precisions]])
        total = float((rows[0, 0] * self._target).sum()) + linear.LEAST_NOISE * self.n_rows
        expansion = Expansion(rows, np.zeros((1, 0)), total)
        moments = linear.all_moments(values, slots, rows)
        return Fit(values, expansion, moments, slots, NO_SLOTS, weights, latent["scale"])

    def finish(self, fit: Fit, rng: np.random.Generator) -> dict[str, Any]:
        """A draw of the noise and the coefficients from their posterior."""
        variance = self._unexplained(fit) / rng.chisquare(self.n_rows)
        shift = rng.standard_normal(len(fit.slots))
        linear.back_substitute(fit.roots[0], shift)
        coefficients = fit.coefficients + math.sqrt(variance) * shift
        return {"coefficients": coefficients, "noise": variance, "degrees": self._degrees}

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
        return fit.rows

    def unexplained_share(self, fit: Fit) -> float:
        total, n_rows = fit.moments[0, -1, 0], fit.moments[0, 0, 0]
        return self._unexplained(fit) / float(fit.expansion.height - total**2 / n_rows)

    def _unexplained(self, fit: Fit) -> float:
        return max(fit.expansion.height - 2 * fit.gain, linear.LEAST_NOISE * self.n_rows)


class LogisticModel(EvidenceModel):
    """Laplace's approximation to the evidence of a logistic regression.

    More than two classes are each set against the rest, on the same forest. K such regressions
    hold the information of K − 1, so their joint evidence is raised to the power (K − 1)/K.
    """

    is_quadratic, typical_scale, largest_scale = False, 0.5, 300.0

    def __init__(self, dataset: Dataset, vocabulary: Vocabulary) -> None:
        super().__init__(dataset, vocabulary)
        self.classes = np.unique(dataset.y)
        """Those that have rows."""
        responses = self.classes[1:] if len(self.classes) == 2 else self.classes
        self.n_responses = len(responses)
        self.share = (len(self.classes) - 1) / len(responses)
        signs = np.where(dataset.y[vocabulary.order] == responses[:, np.newaxis], 1, -1)
        self.signs = (signs * self.row_weights).astype(np.float32)
        self._scored_signs = np.ascontiguousarray(self.signs[:, : self.n_scored])
        self._is_tall = self.n_scored < len(dataset.y)
        shares = (signs > 0) @ self.row_weights / self.n_rows
        self._null_height = -self.n_rows * float(entr(shares).sum() + entr(1 - shares).sum())

    def start(
        self,
        values: Floats,
        slots: Ints,
        weights: Floats,
        latent: dict[str, Any],
        rng: np.random.Generator,
    ) -> Fit:
        origin = latent.get("coefficients", np.zeros((len(self.signs), len(slots))))
        fit = self._expanded(values, slots, weights, latent["scale"], origin)
        if "coefficients" in latent:
            return fit
        fit.mode = None
        return self.exact(values, fit)

    def finish(self, fit: Fit, rng: np.random.Generator) -> dict[str, Any]:
        return {"coefficients": fit.expansion.origin}

    def refitted(
        self, values: Floats, fit: Fit, slots: Ints, weights: Floats, scale: float, origin: Floats
    ) -> Fit:
        return self._expanded(values, slots, weights, scale, origin)

    def log_evidence(self, fit: Fit) -> float:
        return self.share * (fit.expansion.height + fit.gain - fit.occam)

    def residuals(self, values: Floats, fit: Fit) -> Floats:
        if fit.rows is None and self._is_tall:  # The scored rows are fitted on their own.
            roots = np.tril(fit.roots) * math.sqrt(self.n_scored / len(self.row_weights))
            fit.rows = self._find_mode(values, fit, self._scored_signs, roots)[1]
        elif fit.rows is None:
            fit.mode, fit.rows = self._find_mode(values, fit, self.signs, fit.roots)
        return fit.rows

    def exact(self, values: Floats, fit: Fit) -> Fit:
        """The fit on an expansion about its own mode."""
        mode = fit.mode
        for _ in range(logistic.MOST_EXPANSIONS):
            if mode is None:
                mode = self._find_mode(values, fit, self.signs, fit.roots)[0]
            fit = self._expanded(values, fit.slots, fit.weights, fit.scale, mode)
            # An old Hessian can make the search stop early, which the new one shows.
            distance = linear.squared_distance(fit.roots, fit.coefficients, mode)
            if not distance > 10 * logistic.TOLERANCE * len(self.signs):
                break
            mode = None
        return fit

    def unexplained_share(self, fit: Fit) -> float:
        return (fit.expansion.height + fit.gain) / self._null_height

    def _expanded(
        self, values: Floats, slots: Ints, weights: Floats, scale: float, origin: Floats
    ) -> Fit:
        rows, height = logistic.expand(values, slots, self.signs, origin)
        moments = linear.all_moments(values, slots, rows)
        fit = Fit(values, Expansion(rows, origin, height), moments, slots, NO_SLOTS, weights, scale)
        fit.mode, fit.rows = origin, None if self._is_tall else rows
        return fit

    def _find_mode(
        self, values: Floats, fit: Fit, signs: Floats, roots: Floats
    ) -> tuple[Floats, Floats]:
        variances = fit.prior_variances
        return logistic.find_mode(values, fit.slots, signs, variances, roots, fit.coefficients)
