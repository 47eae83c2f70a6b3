"""The evidence of a forest with weights P: the likelihood with the coefficients integrated out.

Each tree's standardised feature has a coefficient of prior variance d = scale·|F|·P, in units of
the noise for a numeric target. So P divides the prior variance among the trees.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.models import linear
from jumpforest.engine.forest.evidence.models.intercepts import RandomIntercepts, intercept_groups
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary
from jumpforest.engine.forest.features.groups import row_weights
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

NO_SLOTS = np.zeros(0, dtype=np.int64)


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
    is_warming_up = is_tempered = False
    n_responses = 1
    share = 1.0
    """The power of the responses' joint evidence."""
    signs: Floats = np.zeros((0, 0), dtype=np.float32)
    """For each response that is not normal: each row's weight, negative outside its class."""
    handle = 0
    """The handle of its `RowLikelihood`, if the kernels have to call one."""

    def __init__(self, dataset: Dataset, vocabulary: Vocabulary, settings: Settings) -> None:
        self.target, self.intercepts = dataset.error_model.target, None
        weights = np.ones(len(dataset.y)) if self.target.weights is None else self.target.weights
        if (groups := intercept_groups(dataset, settings)) is not None:
            self.intercepts = RandomIntercepts(groups[vocabulary.order], dataset.groups is None)
        else:
            weights = weights * row_weights(dataset)
        self.n_row_parts = linear.SUMS + 1 if self.intercepts else 2
        self.row_weights = weights[vocabulary.order]
        self.n_rows = max(round(float(self.row_weights.sum())), 1)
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
    def finish(self, values: Floats, fit: Fit, rng: np.random.Generator) -> dict[str, Any]:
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
        """Residuals and curvatures on the scored rows. They depend on the fit's state alone."""

    @abstractmethod
    def unexplained_share(self, fit: Fit) -> float:
        """The fit's variance or deviance, with its penalty, as a share of a constant's."""

    def exact(self, values: Floats, fit: Fit) -> Fit:
        return fit

    def noise_variance(self, fit: Fit) -> float:
        return 1.0

    def gradient(self, fit: Fit) -> Floats:
        """∂E/∂log d of each tree, at fixed curvatures."""
        squares = linear.expected_squares(fit.roots, fit.coefficients, self.noise_variance(fit))
        slopes: Floats = (self.n_responses - squares[1:] / fit.prior_variances) * (self.share / 2)
        return slopes
