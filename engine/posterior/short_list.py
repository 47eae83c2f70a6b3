"""The few visited trees that best reproduce the posterior mean."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np

from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.features.groups import row_weights
from jumpforest.engine.features.leaves import PLAIN, Feature, Leaf
from jumpforest.engine.features.trees import Tree
from jumpforest.engine.objectives.evidence.variables import NEGATED
from jumpforest.engine.objectives.evidence.vocabulary import Vocabulary, row_order
from jumpforest.engine.posterior.ensemble import DrawnFunctions
from jumpforest.engine.posterior.forward import Offer, select_with_swaps
from jumpforest.engine.posterior.products import Products
from jumpforest.engine.posterior.regression import Responses
from jumpforest.engine.screening.screen import Screen

_MOST_ROWS = 10_000
_PLAIN_ODDS = 0.02
"""A plain column competes as a rule would that this share of the draws held."""


def candidate_odds(visits: Mapping[Tree, float], plain: Sequence[Tree]) -> dict[Tree, float]:
    """A rule that few draws held is the less welcome, the more leaves it has."""
    odds = {t: share * min(share / _PLAIN_ODDS, 1) ** (t.size - 1) for t, share in visits.items()}
    return odds | {tree: max(odds.get(tree, 0.0), _PLAIN_ODDS) for tree in plain}


def best_trees(
    ensemble: DrawnFunctions,
    dataset: Dataset,
    visits: Mapping[Tree, float],
    count: int,
    deadline: float,
) -> list[Tree]:
    """Up to `count` of the trees in `visits`, best first. Their shares there serve as a prior."""
    rows = row_order(len(dataset.X))[:_MOST_ROWS]
    X, predicted = dataset.X[rows], ensemble.mean_scores(dataset.X[rows])
    target, weights = dataset.target, row_weights(dataset)[rows]
    responses = Responses(
        target.expected_responses(predicted, rows), weights, target, target.penalty
    )

    pool = list(visits)
    products, means, spreads = Products.of([tree.leaves for tree in pool]).on_training_rows(X)
    centred = products.values(X) - means[:, np.newaxis]
    values = (centred / np.where(spreads > 0, spreads, np.inf)[:, np.newaxis]).astype(np.float32)
    offer = Offer(pool, values, np.log(list(visits.values())))
    return select_with_swaps(responses, offer, count, deadline)


def simplest(feature: Feature, dataset: Dataset) -> Feature:
    """Every leaf of a column of two values is that column, once it stands alone."""
    column = feature.factors[0].column
    if len(feature.factors) > 1 or len(levels := dataset.levels(column)) != 2:
        return feature
    return replace(feature, factors=(Leaf(column, levels[0], levels[1] - levels[0], PLAIN),))


def fillers(
    dataset: Dataset, vocabulary: Vocabulary, screen: Screen, taken: list[Tree], count: int
) -> list[Tree]:
    """Single leaves to fill a list that is longer than all that the chains visited.

    Each unused column comes first, best first, and then the columns' other leaves in turn.
    """
    if count <= 0:
        return []
    by_column: dict[int, list[int]] = defaultdict(list)
    for leaf, code in vocabulary.typical_codes.items():
        # A negation adds nothing to the leaf that it negates.
        if not by_column[leaf.column] or leaf.shape.rule not in NEGATED:
            by_column[leaf.column].append(code)
    order = screen.best_columns(screen.table.n_columns).tolist()
    used = {tree.columns for tree in taken}
    codes = [by_column[c][0] for c in order if by_column[c] and (c,) not in used]
    others = (by_column[c][1:] for c in order if len(dataset.levels(c)) != 2)
    if len(codes) < count:
        codes += [code for row in zip_longest(*others) for code in row if code is not None]
    trees = (vocabulary.tree((code,)) for code in codes)
    return list(islice((tree for tree in trees if tree not in taken), count))
