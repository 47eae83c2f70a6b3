"""The law of the number of trees before any data is seen."""

import math

import numpy as np
from scipy import stats

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.evidence.rules.prior import RulePrior
from jumpforest.engine.forest.evidence.rules.vocabulary import vocabulary_of
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset

_LARGEST = 400
_PROPER = "description", "uniform"


def size_prior(dataset: Dataset, settings: Settings) -> Floats:
    """The probability of 0, 1, 2… trees. Empty if the settings give the prior no closed form."""
    if objective_of(settings).has_posterior:
        return RulePrior(settings, vocabulary_of(dataset, settings)).sizes.probabilities
    if settings.shared_leaves or (settings.energy, settings.reference) != _PROPER:
        return np.zeros(0)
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
