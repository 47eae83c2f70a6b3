"""The law of the number of trees before any data is seen."""

import math

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.prior import RulePrior
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary, vocabulary_of
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

_LARGEST, _N_FORESTS = 400, 600
_PROPER = "description", "uniform"


def size_prior(dataset: Dataset, settings: Settings) -> Floats:
    """The probability of 0, 1, 2… trees. Empty if the settings give the prior no closed form."""
    if objective_of(settings).has_posterior:
        kappa, vocabulary = settings.expected_trees, vocabulary_of(dataset, settings)
        sizes = np.arange(min(settings.most_trees, round(20 + 6 * kappa), _LARGEST) + 1)
        distinct = _distinct_shares(RulePrior(settings, vocabulary), vocabulary, sizes[-1])
        odds = (kappa / (1 + kappa)) ** sizes * distinct
    elif settings.shared_leaves or (settings.energy, settings.reference) != _PROPER:
        return np.zeros(0)
    else:
        odds = _grammar_odds(dataset.X.shape[1], settings)
    return np.asarray(odds / max(odds.sum(), 1e-300))


def _grammar_odds(n_columns: int, settings: Settings) -> Floats:
    """Each tree A is in the forest with odds κ·π(A), independently, but a forest is never empty."""
    odds, branching, counts = np.ones(1), settings.branching, np.arange(_LARGEST)
    for size in range(1, min(settings.max_leaves, n_columns) + 1):
        n_trees = math.comb(n_columns, size) * math.prod(range(1, 2 * size - 2, 2))
        each = settings.expected_trees * ((1 - branching) / n_columns) ** size
        each *= (2 * branching) ** (size - 1)
        law = (
            stats.binom(n_trees, each / (1 + each))
            if n_trees < 1e9
            else stats.poisson(n_trees * each)
        )
        odds = np.convolve(odds, law.pmf(counts))[:_LARGEST]
    return np.asarray(np.append(0, odds[1:]))


def _distinct_shares(prior: RulePrior, vocabulary: Vocabulary, most: int) -> Floats:
    """By simulation, the chance that so many trees from the prior differ, as a forest's must."""
    rng, shape, n_variables = np.random.default_rng(0), (_N_FORESTS, most), vocabulary.n_variables
    if not n_variables:
        return np.eye(1, most + 1).ravel()
    n_used = np.full((_N_FORESTS, 1), n_variables)
    if len(prior.subsets):
        chosen = rng.choice(prior.subsets, _N_FORESTS, p=np.exp(prior.subsets[:, -1]))
        n_used = chosen[:, :1].astype(np.int64)
    odds = np.cumsum(prior.size_odds)
    sizes = 1 + np.searchsorted(odds, rng.random(shape) * odds[np.minimum(n_used, len(odds)) - 1])
    first, cumulative = (
        rng.integers(n_variables, size=n_used.shape),
        np.exp(vocabulary.log_odds).cumsum(),
    )
    taken, hashes = np.zeros((0, *shape), dtype=np.int64), np.zeros(shape)
    for slot in range(len(odds)):
        places = (rng.random(shape) * (n_used - slot)).astype(np.int64)
        for earlier in np.sort(taken, axis=0):
            places += places >= earlier
        taken = np.vstack([taken, places[np.newaxis]])
        cells = np.searchsorted(cumulative, (first + places) % n_variables + rng.random(shape))
        cells = cells.clip(max=len(cumulative) - 1)
        codes = cells << OFFSET_BITS | rng.integers(np.array(vocabulary.cell_sizes)[cells])
        hashes += (slot < sizes) * np.round(np.sin(codes + 1.0) * 2**40)
    order = np.argsort(hashes, axis=1, kind="stable")
    is_repeat = np.diff(np.take_along_axis(hashes, order, axis=1), axis=1) == 0
    n_distinct = np.where(is_repeat, order[:, 1:], most).min(axis=1, initial=most)
    return np.asarray((n_distinct[:, np.newaxis] >= np.arange(most + 1)).mean(axis=0))
