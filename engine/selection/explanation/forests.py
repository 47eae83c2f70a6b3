"""A posterior's forests, explained exactly: each is a sum of products of a few leaves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
    n_redrawn, n_points, n_map_points = 4000, 120, 36

    def __init__(self, dataset: Dataset, ensemble: DrawnFunctions) -> None:
        super().__init__(dataset, ensemble.products.columns)
        self._ensemble, self.target = (
            ensemble.narrowed(),
            replace(self.target, limits=ensemble.limits),
        )
        self._products = products = self._ensemble.products
        leaf_columns = np.array([*(leaf.column for leaf in products.leaves), -1])
        self._factor_columns = leaf_columns[products.factors]

    def mean(self, X: Floats) -> Floats:
        return self._ensemble.mean_scores(X)

    def draws(self, X: Floats) -> Floats:
        return self._ensemble.scores(X)

    def spread(self, X: Floats, coverage: float, exposure: Floats | float = 1.0) -> Floats:
        target = self.target
        assert isinstance(target, Numbers)
        ends = (1 - coverage) / 2, (1 + coverage) / 2
        return np.hstack(
            [
                [drawn.std(axis=0), *np.quantile(drawn, ends, axis=0, method="inverted_cdf")]
                for drawn in observations(self._ensemble, target, X, exposure)
            ]
        ).T

    def dependence(self, grid: Mapping[int, Floats]) -> tuple[Floats, Floats]:
        """The posterior mean is averaged over all the background, and the draws over a few rows.

        A draw keeps its departure from the mean on those rows, so their sampling error cancels.
        """
        X = np.zeros((len(next(iter(grid.values()))), len(self.columns)))
        places = [place for place, column in enumerate(self.columns) if column in grid]
        for place in places:
            X[:, place] = grid[self.columns[place]]
        ensemble, products, target = self._ensemble, self._products, self.target
        is_varied, (few, few_shares) = np.isin(self._factor_columns, places), self._few_rows
        own = np.flatnonzero(is_varied.any(axis=1))
        some, coefficients = products.only(own), ensemble.mean_coefficients[:, own]
        rows, matrices = self._background, ensemble.matrices(own)
        others, present = some.with_factors(~is_varied[own]).values(rows), some.values(rows)
        rest = self.mean(rows) - coefficients @ present
        drawn_rest = self.draws(rows[few]) - [each @ present[:, few] for each in matrices]
        means, draws = [], []
        for varied in some.with_factors(is_varied[own]).values(X).T:
            values = (varied[:, np.newaxis] * others).clip(*some.bounds.T[..., np.newaxis])
            predicted = target.responses_at(rest + coefficients @ values)
            drawn = target.responses_at(drawn_rest + [each @ values[:, few] for each in matrices])
            means.append(predicted @ self._sample.shares)
            departures = (drawn - predicted[:, np.newaxis, few]) @ few_shares
            draws.append((means[-1][:, np.newaxis] + departures).clip(drawn.min(), drawn.max()))
        return np.stack(means, axis=-1), np.stack(draws, axis=-1)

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
        baseline, parts = self.target.prediction_parts(
            self.mean(self._background) @ self._sample.shares,
            np.array([totals[places].sum(axis=0) for places in self.inputs.values()]),
        )
        return baseline, dict(zip(self.inputs, parts, strict=True))

    def _add_coalition(
        self, totals: Floats, own: np.ndarray, is_known: np.ndarray, X: Floats
    ) -> None:
        some, size, n_known = self._products.only(own), len(is_known), int(is_known.sum())
        is_factor = np.zeros(some.factors.shape, dtype=bool)
        is_factor[:, :size] = is_known
        others = some.with_factors(~is_factor).values(self._background) @ self._sample.shares
        worth = some.with_factors(is_factor).values(X) * others[:, np.newaxis]
        worth = worth.clip(*some.bounds.T[..., np.newaxis])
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
        drawn = [each @ change for each in self._ensemble.matrices(own)]
        return np.concatenate([mean[:, np.newaxis], drawn], axis=1)
