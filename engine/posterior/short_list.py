"""The few visited trees that best reproduce the vote, and the effect of each."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
from scipy.special import expit

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.chain.progress import ChainProgress
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.groups import row_weights
from jumpforest.engine.features.leaves import PLAIN, Feature, Leaf
from jumpforest.engine.features.rules import named
from jumpforest.engine.features.scores import standardised
from jumpforest.engine.features.trees import Tree
from jumpforest.engine.objectives.evidence.vocabulary import vocabulary_of
from jumpforest.engine.posterior.draws import Posterior
from jumpforest.engine.posterior.mean import Vote, product_matrix
from jumpforest.engine.posterior.regression import Regression, Responses
from jumpforest.engine.screening.problem import Problem

_MOST_ROWS = 10_000
_MOST_TREES = 600
_MOST_SWAPPED = 20
"""A longer list is only built forward, since a swap costs as much as a step of that."""
_SWAP_ROUNDS = 2
_TRIALS = 3
"""The score test's best few are fitted, since it misjudges features that nearly separate."""
_PENALTY = 0.1
"""On standardised coefficients: just enough to keep them finite when classes separate."""
_NORMAL_QUANTILE = 1.96


def summarise(
    problem: Problem, chains: Sequence[ChainProgress], count: int | None, deadline: float
) -> tuple[Feature, ...]:
    """`count` features or, without a count, those that are more likely than not; best first."""
    dataset = problem.dataset
    posterior, rows = Posterior(dataset, chains), vocabulary_of(dataset).order[:_MOST_ROWS]
    X, predicted = dataset.X[rows], Vote.of(posterior).predict(dataset.X[rows])
    weights = row_weights(dataset)[rows]
    if dataset.is_numeric:
        noise = max(np.mean(np.square(dataset.y[rows] - predicted)), 1e-6 * dataset.y.var())
        vote = Responses(predicted / math.sqrt(noise), weights, True, 1e-6)
    else:
        vote = Responses(expit(predicted), weights, False, _PENALTY)

    visits = _visits(posterior, chains)
    pool = posterior.likely_trees() if count is None else [*visits][: max(_MOST_TREES, count)]
    values = standardised(product_matrix([tree.leaves for tree in pool], X))
    search = _Search(vote, values, np.log([visits[tree] for tree in pool]), deadline)
    trees = [pool[place] for place in search.best(count or len(pool))]
    features = [posterior.feature(tree) for tree in trees]
    if count and len(trees) < count:
        features += _unvisited(problem, posterior, trees, count - len(trees))
    return named(_with_effects([_simplest(f, dataset) for f in features], dataset), dataset)


def _simplest(feature: Feature, dataset: Dataset) -> Feature:
    """Every leaf of a column of two values is that column, once it stands alone."""
    column = feature.factors[0].column
    if len(feature.factors) > 1 or len(levels := dataset.levels(column)) != 2:
        return feature
    return replace(feature, factors=(Leaf(column, levels[0], levels[1] - levels[0], PLAIN),))


def _visits(posterior: Posterior, chains: Sequence[ChainProgress]) -> dict[Tree, float]:
    """Most visited first. The small forests of the warm-up count a little, as short lists."""
    visits: Counter[Tree] = Counter(posterior.trees)
    for chain in chains:
        for state in chain.draws:
            visits.update(dict.fromkeys(state.trees, 0.1 / (len(chains) * len(chain.draws))))
    return dict(visits.most_common())


def _unvisited(
    problem: Problem, posterior: Posterior, taken: list[Tree], count: int
) -> list[Feature]:
    """Single leaves to fill a list that is longer than all that the chains visited.

    Each unused column comes first, best first, and then the columns' other leaves in turn.
    """
    vocabulary, by_column = vocabulary_of(problem.dataset), defaultdict(list)
    for code, leaf in enumerate(vocabulary.leaves):
        by_column[leaf.column].append(code)
    order = problem.screen.best_columns(problem.screen.table.n_columns).tolist()
    used = {tree.columns for tree in taken}
    codes = [by_column[c][0] for c in order if by_column[c] and (c,) not in used]
    # A leaf is followed by its negation, and a column of two values has nothing more to give.
    others = (by_column[c][2::2] for c in order if len(problem.dataset.levels(c)) != 2)
    if len(codes) < count:
        codes += [code for row in zip_longest(*others) for code in row if code is not None]
    trees = (vocabulary.tree((code,)) for code in codes)
    return [posterior.feature(tree) for tree in islice((t for t in trees if t not in taken), count)]


class _Search:
    """Forward selection and then swaps. How often a tree was visited serves as its prior."""

    def __init__(self, vote: Responses, values: Floats, priors: Floats, deadline: float) -> None:
        self._vote, self._priors, self._deadline = vote, priors, deadline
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
                smaller = self._vote.fit(self._values[rest], start)
                pick, other = self._next(rest, smaller, np.arange(len(self._values)), place)
                if self._cost(pick, other) < self._cost(place, fit) - 0.1:
                    chosen, fit = [*rest, pick], other
            if set(chosen) == before:
                break
        return self._forward(np.array(chosen), count)[0]

    def _forward(self, among: Ints, count: int) -> tuple[list[int], Regression]:
        chosen: list[int] = []
        fit = self._vote.fit(self._values[:0])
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
        merits = self._vote.gains(fit, values, self._squares[some]) + self._priors[some]
        # One feature has several spellings, such as x > 3 and x ≤ 3.
        overlaps = np.abs(values @ self._values[chosen].T).max(axis=1, initial=0)
        merits[overlaps > (1 - 1e-4) * values.shape[1]] = -1e9
        merits[np.isin(among, chosen)] = -np.inf
        n_trials = 1 if self._vote.is_numeric or len(chosen) >= _MOST_SWAPPED else _TRIALS
        order = np.argsort(-merits, kind="stable")[: n_trials + 1]
        picks = [int(among[p]) for p in order if merits[p] > -1e9 and among[p] != tried][:n_trials]
        fits = [
            (pick, self._vote.fit(self._values[[*chosen, pick]], fit.coefficients))
            for pick in picks or [int(among[order[0]])]
        ]
        return min(fits, key=lambda trial: self._cost(*trial))

    def _cost(self, place: int, fit: Regression) -> float:
        return fit.loss - float(self._priors[place])


def _with_effects(features: Sequence[Feature], dataset: Dataset) -> list[Feature]:
    """From one regression of the target on these features, as if they had been given."""
    raw = np.array([f.bounded_values(dataset.X) for f in features], dtype=np.float64)
    raw = raw.reshape(len(features), len(dataset.y))
    values, weights = (
        standardised(raw / np.ptp(raw, axis=1, keepdims=True).clip(1e-300)),
        row_weights(dataset),
    )
    if dataset.is_numeric:
        unit = float(dataset.y.std())
        target = (dataset.y[np.newaxis] - dataset.y.mean()) / unit
        fit = Responses(target, weights, True, 1e-6).fit(values)
        noise = math.sqrt(2 * fit.loss / max(weights.sum() - len(fit.design), 1))
    else:
        classes, unit, noise = np.arange(dataset.n_classes), 1.0, 1.0
        targets = dataset.y == (classes[1:] if len(classes) == 2 else classes)[:, np.newaxis]
        fit = Responses(targets.astype(np.float64), weights, False, _PENALTY).fit(values)
    spreads = np.where(values.any(axis=1), raw.std(axis=1), np.inf) / unit
    errors = noise * np.sqrt(np.linalg.inv(fit.hessians).diagonal(axis1=1, axis2=2))
    effects, margins = fit.coefficients[:, 1:] / spreads, _NORMAL_QUANTILE * errors[:, 1:] / spreads
    intervals = np.stack([effects - margins, effects + margins], axis=-1)
    return [
        replace(f, effect=tuple(effect.tolist()), interval=tuple(map(tuple, interval.tolist())))
        for f, effect, interval in zip(features, effects.T, intervals.swapaxes(0, 1), strict=True)
    ]
