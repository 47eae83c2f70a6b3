"""The few visited trees that best reproduce the posterior mean."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.groups import row_weights
from jumpforest.engine.features.leaves import PLAIN, Feature, Leaf
from jumpforest.engine.features.scores import standardised
from jumpforest.engine.features.trees import Tree
from jumpforest.engine.objectives.evidence.vocabulary import vocabulary_of
from jumpforest.engine.posterior.forward import Offer, select_with_swaps
from jumpforest.engine.posterior.mean import PosteriorMean, product_matrix
from jumpforest.engine.posterior.regression import Responses
from jumpforest.engine.screening.screen import Screen

_MOST_ROWS = 10_000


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
    offer = Offer(pool, values, np.log(list(visits.values())))
    return select_with_swaps(responses, offer, count, deadline)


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
