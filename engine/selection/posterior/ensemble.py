"""Some draws of a posterior as functions, which can be applied to any rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.features.leaves import Leaf
from jumpforest.engine.selection.posterior.products import Products
from jumpforest.engine.tables.targets.base import NO_LIMITS, Target

LOG_VARIANCE, SMEARING, DRIFT = range(3)
"""The sums of products in `noise_terms`: the log of a factor of the noise's variance; the part of
the score that makes a prediction a mean; and the variance of a series' level at a new time."""
_NOISE = ("noise", 1.0), ("degrees", 0.0), ("dispersion", 1.0), ("group_variance", 0.0)


@dataclass(frozen=True, eq=False)
class DrawnFunctions:
    """Each draw is a sum of terms: a coefficient times a product, held to its training range."""

    products: Products
    terms: Ints
    """The draw and the product of each term, shape (2, n_terms)."""
    coefficients: Floats
    """Shape (n_responses, n_terms)."""
    intercepts: Floats
    """Shape (n_responses, n_draws)."""
    mean_coefficients: Floats
    """Shape (n_responses, n_products). Where a chain knows a mode, that stands for its draw."""
    mean_intercepts: Floats
    shifts: Floats
    """What was added to each response's intercepts, to make its predictions means."""
    noise: Floats
    """Each draw's variance, degrees of freedom, dispersion and group variance: (4, n_draws)."""
    noise_terms: Floats
    """Shape (3, n_products)."""
    residuals: Floats = field(default_factory=lambda: np.zeros(0))
    """The quantiles of a skewed noise, in units of its size. They replace Student's law."""
    limits: tuple[float, float] = NO_LIMITS
    pools_exposure: bool = False
    """Whether a long exposure narrows an amount's law. In a fit of format 3 it did not."""

    @staticmethod
    def of(X: Floats, target: Target, states: Sequence[ChainState]) -> "DrawnFunctions":
        """For a new row, of no known group. `calibration.calibrated` completes them."""
        places: dict[tuple[Leaf, ...], int] = {}
        held = [places.setdefault(t.leaves, len(places)) for state in states for t in state.trees]
        draws = np.arange(len(states)).repeat([len(state.trees) for state in states])
        products, means, spreads = Products.of(list(places)).on_training_rows(X)

        # A chain's coefficients are of standardised products, and give a standardised score.
        centre, unit = target.score_scaling()
        spread = target.fitted_responses()
        latents = [state.latent for state in states]
        units = [unit * target.population_factor(own.get("group_variance", 0)) for own in latents]

        def unscaled(drawn: Sequence[Floats]) -> tuple[Floats, Floats]:
            drawn = [factor * spread @ own for factor, own in zip(units, drawn, strict=True)]
            slopes = np.hstack([own[:, 1:] for own in drawn]) / spreads[held]
            shifts = [np.bincount(draws, own * means[held], len(states)) for own in slopes]
            return slopes, centre + np.column_stack([own[:, 0] for own in drawn]) - shifts

        slopes, intercepts = unscaled([own["coefficients"] for own in latents])
        terms = np.array([draws, held], dtype=np.intp)
        mean = np.array([np.bincount(terms[1], own, len(places)) for own in slopes]) / len(states)
        drawn = unscaled([own["coefficients"] + own.get("shifts", 0) for own in latents])
        noise = np.array([[own.get(name, usual) for own in latents] for name, usual in _NOISE])
        noise[0] *= unit**2
        parts = (
            mean,
            intercepts.mean(axis=1),
            np.zeros(len(mean)),
            noise,
            np.zeros((3, len(places))),
        )
        return DrawnFunctions(
            products, terms, *drawn, *parts, limits=target.limits, pools_exposure=True
        )

    def shifted(self, shifts: Floats) -> "DrawnFunctions":
        return replace(
            self,
            intercepts=self.intercepts + shifts[:, np.newaxis],
            mean_intercepts=self.mean_intercepts + shifts,
            shifts=self.shifts + shifts,
        )

    def plus(
        self,
        products: Products,
        coefficients: Floats | None = None,
        noise: tuple[int, Floats] | None = None,
    ) -> "DrawnFunctions":
        """With more products, whose `coefficients` are the same in every draw.

        `noise` is one of the sums in `noise_terms`, with what they add to it.
        """
        count, zeros = len(products), np.zeros((len(self.intercepts), len(products)))
        noise_terms = np.zeros((3, count))
        if noise:
            noise_terms[noise[0]] = noise[1]
        more = replace(
            self,
            products=self.products.joined(products),
            mean_coefficients=np.hstack(
                [self.mean_coefficients, zeros if coefficients is None else coefficients]
            ),
            noise_terms=np.hstack([self.noise_terms, noise_terms]),
        )
        if coefficients is None:
            return more
        terms = np.indices((self.n_draws, count)).reshape(2, -1) + np.array(
            [[0], [len(self.products)]]
        )
        drawn = np.hstack([self.coefficients, np.tile(coefficients, self.n_draws)])
        return replace(more, terms=np.hstack([self.terms, terms]), coefficients=drawn)

    @property
    def n_draws(self) -> int:
        return int(self.intercepts.shape[1])

    def narrowed(self) -> "DrawnFunctions":
        """The same, for a table that has only the columns of its products."""
        return replace(self, products=self.products.narrowed())

    def mean_scores(self, X: Floats) -> Floats:
        """The posterior mean of the score, shape (n_responses, n_rows)."""
        blocks = map(self.products.values, self.products.row_blocks(X))
        sums = np.hstack([self.mean_coefficients @ values for values in blocks])
        return np.asarray(sums + self.mean_intercepts[:, np.newaxis])

    def noise_sums(self, X: Floats) -> Floats:
        """Those of `noise_terms`, shape (3, n_rows)."""
        used = np.flatnonzero(self.noise_terms.any(axis=0))
        some = self.products.only(used)
        return np.hstack(
            [self.noise_terms[:, used] @ some.values(rows) for rows in some.row_blocks(X)]
        )

    def scores(self, X: Floats) -> Floats:
        """Each draw's score, shape (n_responses, n_draws, n_rows)."""
        blocks = map(self.products.values, self.products.row_blocks(X))
        matrices = self.matrices()
        sums = np.concatenate([[each @ values for each in matrices] for values in blocks], axis=2)
        return np.asarray(sums + self.intercepts[..., np.newaxis])

    def matrices(self, places: Ints | slice = slice(None)) -> list[sparse.csr_array]:
        """For each response, every draw's coefficients of the products at `places`."""
        shape, terms = (self.n_draws, len(self.products)), tuple(self.terms)
        return [sparse.csr_array((own, terms), shape)[:, places] for own in self.coefficients]
