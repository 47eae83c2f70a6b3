"""An exact test that a pair of moves keeps a law, in the manner of Gandy and Scott (2020).

Draw a state from the law, and try one jump. Under detailed balance the states before and after are
exchangeable, so any statistic rises as often as it falls: a fair coin, whatever the move.
"""

from collections.abc import Iterable

import numpy as np
from scipy.stats import binomtest

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import Jump
from jumpforest.engine.forest.chain.jumps import outcome
from jumpforest.engine.forest.features.trees import Forest

STATISTICS = (
    "the number of trees",
    "the number of leaves",
    "the sum of the columns' positions",
    "the sum of the squared weights",
    "the weight on products",
    "the weighted mean of the columns' positions",
    "the move's own odds and Jacobian",
)
_LEAST_CHANGES = np.array([1e-9] * 6 + [1e-3])
"""Smaller ones are rounding, or the error of a numerical Jacobian."""


def worst_imbalance(accepted: list[Jump]) -> tuple[float, str, Jump]:
    """Its p-value, corrected for the number of statistics, a sentence on it, and an example."""
    changes = np.array([_changes(jump) for jump in accepted])
    signs = np.where(np.abs(changes) > _LEAST_CHANGES, np.sign(changes), 0)
    ups, downs = (signs > 0).sum(axis=0), (signs < 0).sum(axis=0)
    p_values = [binomtest(u, u + d).pvalue if u + d else 1 for u, d in zip(ups, downs, strict=True)]
    worst = int(np.argmin(p_values))
    sentence = (
        f"{STATISTICS[worst]} went up in {ups[worst]} accepted jumps and down in {downs[worst]}"
    )
    example = accepted[int(np.argmax(signs[:, worst] * np.sign(ups[worst] - downs[worst])))]
    return len(STATISTICS) * p_values[worst], sentence, example


def _changes(jump: Jump) -> Iterable[float]:
    shifts = _statistics(*outcome(jump)) - _statistics(jump.forest, jump.before)
    return [*shifts, jump.terms.odds + jump.terms.jacobian]


def _statistics(forest: Forest, weights: Floats) -> Floats:
    sizes = np.array([tree.size for tree in forest.trees])
    places = np.array([sum(tree.columns) for tree in forest.trees])
    counts = len(sizes), sizes.sum(), places.sum()
    return np.array([*counts, weights @ weights, weights @ (sizes > 1), weights @ places])
