"""What the invariance test follows in a jump of our own chain.

Under detailed balance the states before and after are exchangeable, so any statistic rises as often
as it falls. Its sign is thus a change of mean 0, whatever its scale.
"""

from collections.abc import Iterable

import numpy as np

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


def signs_of(accepted: list[Jump]) -> Floats:
    """Shape (len(accepted), len(STATISTICS))."""
    changes = np.reshape([_changes(jump) for jump in accepted], (-1, len(STATISTICS)))
    return np.where(np.abs(changes) > _LEAST_CHANGES, np.sign(changes), 0)


def imbalance(accepted: list[Jump], statistic: int) -> tuple[str, Jump]:
    """A sentence on it, and a jump that went the commoner way."""
    signs = signs_of(accepted)[:, statistic]
    ups, downs = int((signs > 0).sum()), int((signs < 0).sum())
    sentence = f"{STATISTICS[statistic]} went up in {ups} accepted jumps and down in {downs}"
    return sentence, accepted[int(np.argmax(signs * np.sign(ups - downs)))]


def _changes(jump: Jump) -> Iterable[float]:
    shifts = _statistics(*outcome(jump)) - _statistics(jump.forest, jump.before)
    return [*shifts, jump.terms.odds + jump.terms.jacobian]


def _statistics(forest: Forest, weights: Floats) -> Floats:
    sizes = np.array([tree.size for tree in forest.trees])
    places = np.array([sum(tree.columns) for tree in forest.trees])
    counts = len(sizes), sizes.sum(), places.sum()
    return np.array([*counts, weights @ weights, weights @ (sizes > 1), weights @ places])
