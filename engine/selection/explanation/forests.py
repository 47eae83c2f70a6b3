"""A posterior's forests, explained exactly: each is a sum of products of a few leaves."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.selection.explanation.explainer import Explainer
from jumpforest.engine.selection.posterior.ensemble import DrawnFunctions
from jumpforest.engine.selection.posterior.predictive import observations
from jumpforest.engine.selection.posterior.products import NO_FACTOR
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.numeric import Numbers

_CELLS_AT_ONCE = 2**21


class ForestExplainer(Explainer):
    has_bands = True
    n_background, n_redrawn, n_points, n_map_points = 1000, 4000, 120, 36

    def __init__(self, dataset: Dataset, ensemble: DrawnFunctions) -> None:
        super().__init__(dataset, ensemble.products.columns)
        self._ensemble = ensemble.narrowed()
        self._products = products = self._ensemble.products
        leaf_columns = np.array([*(leaf.column for leaf in products.leaves), -1])
        self._factor_columns = leaf_columns[products.factors]

    def mean(self, X: Floats) -> Floats:
        return self._ensemble.mean_scores(X)

    def draws(self, X: Floats) -> Floats:
        return self._ensemble.scores(X)

    def spread(self, X: Floats, coverage: float, exposure: Floats | float = 1.0) -> Floats:
        target = self.dataset.target
        assert isinstance(target, Numbers)
        ends = (1 - coverage) / 2, (1 + coverage) / 2
        return np.hstack(
            [
                [drawn.std(axis=0), *np.quantile(drawn, ends, axis=0, method="inverted_cdf")]
                for drawn in observations(self._ensemble, target, X, exposure)
            ]
        ).T

    def dependence(self, grid: Mapping[int, Floats]) -> tuple[Floats, Floats]:
        """For each product: its leaves on the grid, times the mean of its other leaves."""
        X = np.zeros((len(next(iter(grid.values()))), len(self.columns)))
        places = [place for place, column in enumerate(self.columns) if column in grid]
        for place in places:
            X[:, place] = grid[self.columns[place]]
        is_varied, products = np.isin(self._factor_columns, places), self._products
        others = products.with_factors(~is_varied).values(self.background).mean(axis=1)
        values = products.with_factors(is_varied).values(X) * others[:, np.newaxis]
        values, ensemble = values.clip(*products.bounds.T[..., np.newaxis]), self._ensemble
        mean = ensemble.mean_coefficients @ values + ensemble.mean_intercepts[:, np.newaxis]
        return mean, ensemble.combine(values) + ensemble.intercepts[..., np.newaxis]

    def parts(self, X: Floats) -> tuple[Floats, dict[str, Floats]]:
        """Exact Shapley values, with a product's leaves as its players."""
        products, coefficients = self._products, self._ensemble.mean_coefficients
        totals = np.zeros((len(self.columns), len(coefficients), len(X)))
        sizes = (products.factors != NO_FACTOR).sum(axis=1)
        for size in np.unique(sizes).tolist():
            every = np.flatnonzero(sizes == size)
            for own in np.array_split(every, 1 + len(every) * len(X) // _CELLS_AT_ONCE):
                if len(own):
                    for is_known in product([False, True], repeat=size):
                        self._add_coalition(totals, own, np.array(is_known), X)
        parts = {name: totals[places].sum(axis=0) for name, places in self.inputs.items()}
        return self.mean(self.background).mean(axis=1), parts

    def _add_coalition(
        self, totals: Floats, own: np.ndarray, is_known: np.ndarray, X: Floats
    ) -> None:
        some, size, n_known = self._products.only(own), len(is_known), int(is_known.sum())
        is_factor = np.zeros(some.factors.shape, dtype=bool)
        is_factor[:, :size] = is_known
        others = some.with_factors(~is_factor).values(self.background).mean(axis=1, keepdims=True)
        worth = (some.with_factors(is_factor).values(X) * others).clip(
            *some.bounds.T[..., np.newaxis]
        )
        for slot in range(size):
            n_before = n_known - is_known[slot]
            share = (1 if is_known[slot] else -1) / (size * math.comb(size - 1, n_before))
            columns = self._factor_columns[own, slot]
            for column in np.unique(columns):
                chosen = columns == column
                totals[column] += (
                    share * self._ensemble.mean_coefficients[:, own[chosen]] @ worth[chosen]
                )

    def _change(self, X: Floats, changed: Floats, places: Sequence[int]) -> Floats:
        own = np.flatnonzero(np.isin(self._factor_columns, places).any(axis=1))
        some = self._products.only(own)
        change = some.values(changed) - some.values(X)
        mean = self._ensemble.mean_coefficients[:, own] @ change
        return np.concatenate([mean[:, np.newaxis], self._ensemble.combine(change, own)], axis=1)
