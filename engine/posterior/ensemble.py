"""Some draws of a posterior as functions, which can be applied to any rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.chain.chain import ChainState
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.leaves import Leaf
from jumpforest.engine.posterior.products import Products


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

    @staticmethod
    def of(dataset: Dataset, states: Sequence[ChainState]) -> "DrawnFunctions":
        places: dict[tuple[Leaf, ...], int] = {}
        held = [places.setdefault(t.leaves, len(places)) for state in states for t in state.trees]
        draws = np.arange(len(states)).repeat([len(state.trees) for state in states])
        products, means, spreads = Products.of(list(places)).on_training_rows(dataset.X)

        # A chain's coefficients are of standardised products, and give a standardised score.
        centre, unit = dataset.target.score_scaling()
        drawn = [unit * state.latent["coefficients"] for state in states]
        coefficients = np.hstack([own[:, 1:] for own in drawn]) / spreads[held]
        shifts = [np.bincount(draws, own * means[held], len(states)) for own in coefficients]
        intercepts = centre + np.column_stack([own[:, 0] for own in drawn]) - shifts
        return DrawnFunctions(
            products, np.array([draws, held], dtype=np.intp), coefficients, intercepts
        )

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
        return np.asarray(sums + self.intercepts.mean(axis=1, keepdims=True))

    def scores(self, X: Floats) -> Floats:
        """Of each draw, shape (n_responses, n_draws, n_rows)."""
        blocks = map(self.products.values, self.products.row_blocks(X))
        sums = np.concatenate([self.combine(values) for values in blocks], axis=2)
        return np.asarray(sums + self.intercepts[..., np.newaxis])

    def combine(self, values: Floats) -> Floats:
        """Each draw's sum of terms, from the products' `values`: (n_responses, n_draws, n)."""
        return np.array([matrix @ values for matrix in self._matrices])

    @cached_property
    def mean_coefficients(self) -> Floats:
        """Shape (n_responses, n_products)."""
        return np.array([matrix.mean(axis=0) for matrix in self._matrices])

    @cached_property
    def _matrices(self) -> list[sparse.csr_array]:
        shape = self.n_draws, len(self.products)
        return [sparse.csr_array((own, tuple(self.terms)), shape) for own in self.coefficients]
