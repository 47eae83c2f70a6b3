"""Explains any fitted model by evaluating it on changed rows, which is slow."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.weights import Sample

_N_ORDERS, _BACKGROUND_ROWS, _AVERAGED_ROWS = 16, 2000, 100


class Explainer(ABC):
    """Its X has only the `columns` of the data set's. Every mean over rows is weighted."""

    has_bands = False
    n_redrawn, n_points, n_map_points = 200, 30, 12

    def __init__(self, dataset: Dataset, columns: Sequence[int]) -> None:
        self.dataset, self.columns = dataset, list(columns) or [0]
        self.target = dataset.target
        self.inputs: dict[str, list[int]] = {}
        """The places in X of what each input column gives."""
        for place, column in enumerate(self.columns):
            self.inputs.setdefault(dataset.inputs[column].column, []).append(place)

    @abstractmethod
    def mean(self, X: Floats) -> Floats:
        """The scores, shape (n_responses, n_rows)."""

    def draws(self, X: Floats) -> Floats:
        """Shape (n_responses, n_draws, n_rows)."""
        return self.mean(X)[:, np.newaxis]

    def spread(self, X: Floats, coverage: float, exposure: Floats | float = 1.0) -> Floats:
        """For each row, a new observation's standard deviation and its interval's ends."""
        raise DataError(
            "This result keeps no posterior draws, so it has no intervals. Select features again."
        )

    @cached_property
    def total_effects(self) -> dict[str, Floats]:
        """Half the mean squared change when a column is redrawn: of the mean, then of each draw."""
        rng, rows = np.random.default_rng(0), self.target.sample(self.n_redrawn)
        X = self.dataset.X[rows.drawn(self.n_redrawn)[:, np.newaxis], self.columns]
        others, effects = X[rng.permutation(len(X))], {}
        for name, places in self.inputs.items():
            changed = X.copy()
            changed[:, places] = others[:, places]
            effects[name] = np.square(self._change(X, changed, places)).sum(axis=0).mean(axis=1) / 2
        return effects

    def dependence(self, grid: Mapping[int, Floats]) -> tuple[Floats, Floats]:
        """The mean prediction over the rows, with a few columns set to the values of a grid.

        Gives shape (n_responses, n_points), and each draw's: (n_responses, n_draws, n_points).
        """
        places, shares = self._few_rows
        n_points, rows = len(next(iter(grid.values()))), self._background[places]
        X = np.tile(rows, (n_points, 1))
        for place, column in enumerate(self.columns):
            if column in grid:
                X[:, place] = grid[column].repeat(len(rows))
        means = self._predicted(X).reshape(-1, n_points, len(rows)) @ shares
        return means, means[:, np.newaxis]

    def parts(self, X: Floats) -> tuple[Floats, dict[str, Floats]]:
        """The baseline of each response, and Shapley values of shape (n_responses, n_rows).

        Here they are estimated, from a few orders of the columns. They still add up exactly.
        """
        rng, names = np.random.default_rng(0), list(self.inputs)
        rows = self._background[self._few_rows.drawn(_N_ORDERS)]
        mixed = np.tile(rows, (len(X), 1, 1))
        ranks = np.array([rng.permutation(len(names)) for _ in rows])
        last = np.tile(self.mean(rows)[:, np.newaxis], (1, len(X), 1))
        baseline, totals = last[:, 0].mean(axis=1), np.zeros((len(names), len(last), len(X)))
        for turn in ranks.T:
            for order, number in enumerate(turn):
                mixed[:, order, self.inputs[names[number]]] = X[:, self.inputs[names[number]]]
            now = self.mean(mixed.reshape(-1, X.shape[1])).reshape(last.shape)
            np.add.at(totals, turn, (now - last).transpose(2, 0, 1) / len(rows))
            last = now
        return baseline, dict(zip(names, totals, strict=True))

    @cached_property
    def _sample(self) -> Sample:
        return self.target.sample(_BACKGROUND_ROWS)

    @cached_property
    def _background(self) -> Floats:
        return self.dataset.X[self._sample.rows[:, np.newaxis], self.columns].astype(np.float64)

    @cached_property
    def _few_rows(self) -> Sample:
        """Places in the background, for a mean that is too costly to take over all of it."""
        return self._sample.thinned(_AVERAGED_ROWS, self._predicted(self._background))

    def _predicted(self, X: Floats) -> Floats:
        return self.target.responses_at(self.mean(X))

    def _change(self, X: Floats, changed: Floats, places: Sequence[int]) -> Floats:
        return (self.draws(changed) - self.draws(X)).repeat(2, axis=1)  # Its one draw is its mean.


class ForecastExplainer(Explainer):
    """Explains a model that has no posterior. `forecast` gives class probabilities, or numbers."""

    def __init__(
        self, dataset: Dataset, columns: Sequence[int], forecast: Callable[[Floats], Floats]
    ) -> None:
        super().__init__(dataset, columns)
        self._forecast = forecast

    def mean(self, X: Floats) -> Floats:
        return self.target.scores(self._forecast(X)).T
