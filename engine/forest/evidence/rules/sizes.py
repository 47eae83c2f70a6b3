"""The prior on the number of trees, whose mean is κ as far as enough different rules exist.

A forest's trees must differ, and each must hold on enough rows. Of k independent draws from π only
a share D(k) do, so k has the prior odds dᵏ·D(k). D is found by sequential importance sampling, with
a fixed seed, and d is solved for. An error in D moves the mean a little, and the chain stays exact.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, softmax

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.design import fill_feature
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS, VARIABLE
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary

_N_FORESTS, _DRAWS_PER_TREE, _FEWEST_FORESTS = 240, 3, 8
_ROWS_TRIED = 2000
_LARGEST_MEAN, _MEAN_OF_FEW = 0.75, 0.25
"""As a share of the largest forest that is allowed, or of the few rules that exist."""
_NO_LEAF = -1


class DistinctTrees(NamedTuple):
    """Each part is by the number of trees, from 0."""

    log_shares: Floats
    """log D. It ends where the simulation does, or where too few forests are so large."""
    used_shares: Floats
    """The mean share of the variables that are in some tree."""
    is_exhausted: bool
    """Whether it ends for want of rules."""


class SizePrior:
    def __init__(self, distinct: DistinctTrees, expected: float, most: int) -> None:
        known = len(distinct.log_shares) - 1
        sizes = np.arange((min(known, most) if distinct.is_exhausted else most) + 1)
        # Further on, D is taken to fall as it did of late.
        first = known * 3 // 4
        fall = (distinct.log_shares[-1] - distinct.log_shares[first]) / max(known - first, 1)
        log_shares = distinct.log_shares[sizes.clip(max=known)] + fall * (sizes - known).clip(0)
        mean = min(expected, (_MEAN_OF_FEW if distinct.is_exhausted else _LARGEST_MEAN) * sizes[-1])

        def excess(log_decay: float) -> float:
            return float(softmax(log_shares - log_decay * sizes) @ sizes - mean)

        self.log_decay: float = brentq(excess, -30, 30) if mean else 0.0
        """−log d."""
        self.probabilities: Floats = softmax(log_shares - self.log_decay * sizes)
        used = distinct.used_shares[sizes.clip(max=known)]
        self.column_probability = float(self.probabilities @ used)


def distinct_trees(
    vocabulary: Vocabulary, size_odds: Floats, subsets: Floats, most: int
) -> DistinctTrees:
    """A forest takes the different trees of a long run of draws, in the order that they came."""
    n_variables, rng = vocabulary.n_variables, np.random.default_rng(0)
    if not n_variables:
        return DistinctTrees(np.zeros(1), np.zeros(1), True)
    n_used = np.full(_N_FORESTS, n_variables)
    if len(subsets):
        levels = (np.arange(_N_FORESTS) + 0.5) / _N_FORESTS
        n_used = subsets[np.searchsorted(np.exp(subsets[:, -1]).cumsum(), levels), 0].astype(int)
    leaves, chances = _draw_trees(vocabulary, size_odds, n_used, _DRAWS_PER_TREE * most + 60, rng)
    keys = np.where(leaves == _NO_LEAF, 0, np.round(np.sin(leaves + 1.0) * 2**40)).sum(axis=2)

    variables = vocabulary.definitions[2][:, VARIABLE]
    weights, counts = np.zeros((2, _N_FORESTS, most + 1))
    weights[:, 0], forests = 1, []
    for number, own in enumerate(keys):
        firsts = np.sort(np.unique(own, return_index=True)[1])[:most]
        forests.append(trees := leaves[number, firsts])
        left = 1 - np.append(0, chances[number, firsts[:-1]].cumsum())
        weights[number, 1 : len(firsts) + 1] = left.clip(0).cumprod()
        owners = np.nonzero(trees != _NO_LEAF)[0]
        arrivals = owners[
            np.unique(variables[trees[trees != _NO_LEAF] >> OFFSET_BITS], return_index=True)[1]
        ]
        counts[number, 1:] = np.bincount(arrivals, minlength=most).cumsum()
    weights = weights[:, (weights > 0).sum(axis=0) >= _FEWEST_FORESTS]
    log_shares = np.log(weights.mean(axis=0))
    log_shares[1:] += np.log(_allowed_shares(vocabulary, forests, weights, rng)).cumsum()
    used = np.average(counts[:, : len(log_shares)], axis=0, weights=weights) / n_variables
    return DistinctTrees(log_shares, used, len(log_shares) <= most)


def _draw_trees(
    vocabulary: Vocabulary, size_odds: Floats, n_used: Ints, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """For subsets of these sizes, the codes of `count` trees from π, with the π of each."""
    shape, n_used = (len(n_used), count), n_used[:, np.newaxis]
    totals = np.cumsum(size_odds)
    reach = totals[np.minimum(n_used, len(totals)) - 1]
    sizes = 1 + np.searchsorted(totals, rng.random(shape) * reach)
    places = np.zeros((*shape, len(totals)), dtype=np.int64)
    for slot in range(len(totals)):  # Without replacement.
        own = (rng.random(shape) * (n_used - slot)).astype(np.int64)
        for earlier in np.sort(places[..., :slot]).transpose(2, 0, 1):
            own += own >= earlier
        places[..., slot] = own
    is_leaf = np.arange(len(totals)) < sizes[..., np.newaxis]
    starts = rng.integers(vocabulary.n_variables, size=(len(n_used), 1, 1))
    variables = (starts + places) % vocabulary.n_variables

    log_odds, family = np.array(vocabulary.log_odds), np.array(vocabulary.family)
    cumulative, cells, is_due = np.exp(log_odds).cumsum(), np.zeros_like(places), is_leaf
    while is_due.any():  # A product that mixes the two families is drawn again.
        levels = variables[is_due] + rng.random(is_due.sum())
        cells[is_due] = np.searchsorted(cumulative, levels).clip(max=len(family) - 1)
        families = family[cells] * is_leaf
        is_mixed = (families.max(axis=2) > 0) & (families.min(axis=2) < 0)
        is_due = is_leaf & is_mixed[..., np.newaxis]
    cell_sizes = np.array(vocabulary.cell_sizes)[cells]
    leaves = np.where(
        is_leaf, cells << OFFSET_BITS | (rng.random(cells.shape) * cell_sizes).astype(int), _NO_LEAF
    )

    contrasts, conditions = vocabulary.family_odds[variables].transpose(3, 0, 1, 2) * is_leaf
    allowed = (1 - contrasts).prod(axis=2) + (1 - conditions).prod(axis=2)
    allowed -= (1 - contrasts - conditions).prod(axis=2)
    log_sets = gammaln(n_used + 1) - gammaln(sizes + 1) - gammaln(n_used - sizes + 1)
    logs = np.where(is_leaf, log_odds[cells] - np.log(cell_sizes), 0).sum(axis=2) - log_sets
    return leaves, np.exp(logs) * size_odds[sizes - 1] / reach / allowed


def _allowed_shares(
    vocabulary: Vocabulary, forests: list[Ints], weights: Floats, rng: np.random.Generator
) -> Floats:
    """The chance that a forest's k-th tree holds on enough rows, as a parabola in log k."""
    most, n_rows = weights.shape[1] - 1, len(vocabulary.order)
    values = np.empty((1, min(n_rows, _ROWS_TRIED)), dtype=np.float32)
    least = math.ceil(vocabulary.least_rows * values.size / n_rows)
    sizes, is_allowed = np.arange(1, most + 1), []
    for size in sizes:
        odds = weights[:, size] / weights[:, size].sum()
        trees = (forests[own][size - 1] for own in rng.choice(len(odds), most + 10, p=odds))
        given = *vocabulary.definitions, least, values, 0
        is_allowed.append(np.mean([fill_feature(own[own != _NO_LEAF], *given) for own in trees]))
    curve = np.polyfit(np.log(sizes), is_allowed, min(2, most - 1))
    return np.asarray(np.polyval(curve, np.log(sizes)).clip(0.2, 1))
