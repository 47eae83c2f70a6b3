"""Some draws of a posterior as functions, which can be applied to any rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.features.leaves import Leaf
from jumpforest.engine.selection.posterior.products import Products
from jumpforest.engine.tables.targets.base import Target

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

    @staticmethod
    def of(X: Floats, target: Target, states: Sequence[ChainState]) -> "DrawnFunctions":
        """For a new row, of no known group. `target` is as the chains fitted it."""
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
        parts = mean, intercepts.mean(axis=1), np.zeros(len(mean)), noise
        functions = DrawnFunctions(products, terms, *drawn, *parts)
        return functions._calibrated(X, target)

    def _calibrated(self, X: Floats, target: Target) -> "DrawnFunctions":
        """Heavy tails and logarithms fit the middle of the target, but its mean is predicted."""
        shifts = target.intercepts(self.mean_scores(X).T)
        intercepts = self.intercepts + shifts[:, np.newaxis]
        means = self.mean_intercepts + shifts
        return replace(self, intercepts=intercepts, mean_intercepts=means, shifts=shifts)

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
