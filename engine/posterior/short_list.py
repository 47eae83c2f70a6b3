"""The few visited trees that best reproduce the posterior mean."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.groups import row_weights
from jumpforest.engine.features.leaves import PLAIN, Feature, Leaf
from jumpforest.engine.features.scores import standardised
from jumpforest.engine.features.trees import Tree
from jumpforest.engine.objectives.evidence.vocabulary import vocabulary_of
from jumpforest.engine.posterior.mean import PosteriorMean, product_matrix
from jumpforest.engine.posterior.regression import Regression, Responses
from jumpforest.engine.screening.screen import Screen

_MOST_ROWS = 10_000
_MOST_SWAPPED = 20
"""A longer list is only built forward, since a swap costs as much as a step of that."""
_SWAP_ROUNDS = 2
_TRIALS = 3
"""The score test's best few are fitted, since it misjudges features that nearly separate."""


def best_trees(
    mean: PosteriorMean, dataset: Dataset, visits: Mapping[Tree, float], count: int, deadline: float
) -> list[Tree]:
    """Up to `count` of the trees in `visits`, best first. Their shares there serve as a prior."""
    rows = vocabulary_of(dataset).order[:_MOST_ROWS]
    X, predicted = dataset.X[rows], mean.predict(dataset.X[rows])
    target, weights = dataset.target, row_weights(dataset)[rows]
    responses = Responses(
        target.expected_responses(predicted, rows), weights, target, target.penalty
    )

    pool = list(visits)
    values = standardised(product_matrix([tree.leaves for tree in pool], X))
    search = _Search(responses, values, np.log(list(visits.values())), deadline)
    return [pool[place] for place in search.best(count)]


def simplest(feature: Feature, dataset: Dataset) -> Feature:
    """Every leaf of a column of two values is that column, once it stands alone."""
    column = feature.factors[0].column
    if len(feature.factors) > 1 or len(levels := dataset.levels(column)) != 2:
        return feature
    return replace(feature, factors=(Leaf(column, levels[0], levels[1] - levels[0], PLAIN),))


def fillers(dataset: Dataset, screen: Screen, taken: list[Tree], count: int) -> list[Tree]:
    """Single leaves to fill a list that is longer than all that the chains visited.

    Each unused column comes first, best first, and then the columns' other leaves in turn.
    """
    vocabulary, by_column = vocabulary_of(dataset), defaultdict(list)
    for code, leaf in enumerate(vocabulary.leaves):
        by_column[leaf.column].append(code)
    order = screen.best_columns(screen.table.n_columns).tolist()
    used = {tree.columns for tree in taken}
    codes = [by_column[c][0] for c in order if by_column[c] and (c,) not in used]
    # A leaf is followed by its negation, and a column of two values has nothing more to give.
    others = (by_column[c][2::2] for c in order if len(dataset.levels(c)) != 2)
    if len(codes) < count:
        codes += [code for row in zip_longest(*others) for code in row if code is not None]
    trees = (vocabulary.tree((code,)) for code in codes)
    return list(islice((tree for tree in trees if tree not in taken), count))


class _Search:
    """Forward selection and then swaps. How often a tree was visited serves as its prior."""

    def __init__(
        self, responses: Responses, values: Floats, priors: Floats, deadline: float
    ) -> None:
        self._responses, self._priors, self._deadline = responses, priors, deadline
        self._values, self._squares = values, np.square(values)

    def best(self, count: int) -> list[int]:
        chosen, fit = self._forward(np.arange(len(self._values)), count)
        if len(chosen) == len(self._values) or len(chosen) > _MOST_SWAPPED:
            return chosen
        for _ in range(_SWAP_ROUNDS):
            before = set(chosen)
            for place in chosen[::-1]:
                if time.monotonic() > self._deadline:
                    break
                rest = [other for other in chosen if other != place]
                start = np.delete(fit.coefficients, 1 + chosen.index(place), axis=1)
                smaller = self._responses.fit(self._values[rest], start)
                pick, other = self._next(rest, smaller, np.arange(len(self._values)), place)
                if self._cost(pick, other) < self._cost(place, fit) - 0.1:
                    chosen, fit = [*rest, pick], other
            if set(chosen) == before:
                break
        return self._forward(np.array(chosen), count)[0]

    def _forward(self, among: Ints, count: int) -> tuple[list[int], Regression]:
        chosen: list[int] = []
        fit = self._responses.fit(self._values[:0])
        while len(chosen) < min(count, len(among)):
            pick, fit = self._next(chosen, fit, among)
            chosen.append(pick)
        return chosen, fit

    def _next(
        self, chosen: list[int], fit: Regression, among: Ints, tried: int = -1
    ) -> tuple[int, Regression]:
        some = slice(None) if len(among) == len(self._values) else among
        among = np.arange(len(self._values))[some]
        values = self._values[some]
        merits = self._responses.gains(fit, values, self._squares[some]) + self._priors[some]
        # One feature has several spellings, such as x > 3 and x ≤ 3.
        overlaps = np.abs(values @ self._values[chosen].T).max(axis=1, initial=0)
        merits[overlaps > (1 - 1e-4) * values.shape[1]] = -1e9
        merits[np.isin(among, chosen)] = -np.inf
        is_exact = self._responses.kind.is_quadratic
        n_trials = 1 if is_exact or len(chosen) >= _MOST_SWAPPED else _TRIALS
        order = np.argsort(-merits, kind="stable")[: n_trials + 1]
        picks = [int(among[p]) for p in order if merits[p] > -1e9 and among[p] != tried][:n_trials]
        fits = [
            (pick, self._responses.fit(self._values[[*chosen, pick]], fit.coefficients))
            for pick in picks or [int(among[order[0]])]
        ]
        return min(fits, key=lambda trial: self._cost(*trial))

    def _cost(self, place: int, fit: Regression) -> float:
        return fit.loss - float(self._priors[place])
