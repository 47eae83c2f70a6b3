"""A greedy pass for any classifier: drop the feature that is missed least, again and again."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Tree, leaf_table
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.named import named_loss
from jumpforest.engine.forest.subsets.losses.neighbours import QUERIES

_MOST_NEIGHBOUR_ROWS = 2048
_MOST_BLACK_BOX_ROWS = 1024
_BLACK_BOX_BATCHES = 3
_NEIGHBOURS = 7


def order_by_elimination(
    values: Floats,
    labels: Ints,
    log_priors: Sequence[float],
    settings: Settings,
    classifier: Any,
    rng: np.random.Generator,
    deadline: float = math.inf,
) -> list[int]:
    """The columns of `values`, the last one left first. Past the deadline the priors decide.

    Going backward keeps features that work only together, which a forward pass never starts on.
    """
    table = FeatureTable(values, labels)
    larger = replace(settings, batch_rows=_MOST_NEIGHBOUR_ROWS, neighbours=_NEIGHBOURS)
    loss = named_loss(table, larger, classifier)
    n_rows = min(len(labels), _MOST_NEIGHBOUR_ROWS)
    n_batches = math.ceil(n_rows / QUERIES)
    if not loss.is_compiled:
        loss = named_loss(table, replace(settings, batch_rows=_MOST_BLACK_BOX_ROWS), classifier)
        n_rows, n_batches = min(len(labels), _MOST_BLACK_BOX_ROWS), _BLACK_BOX_BATCHES

    leaves = leaf_table([Tree.leaf(column) for column in range(table.n_columns)])
    priors = np.array(log_priors)
    kept, dropped = np.argsort(-priors, kind="stable"), []
    while len(kept) > 1 and time.monotonic() < deadline:
        subsets = np.array([np.delete(kept, place) for place in range(len(kept))])
        losses = loss(leaves, np.tile(subsets, (n_batches, 1, 1)), rng).mean(axis=0)
        # As for a squared error, the log likelihood is −n/2 times the log of the loss.
        merits = n_rows / 2 * np.log(losses + 10 / n_rows) + priors[kept]
        worst = int(np.argmin(merits))
        dropped.append(int(kept[worst]))
        kept = np.delete(kept, worst)
    return [*kept.tolist(), *reversed(dropped)]


def order_by_ridge(values: Floats, labels: Ints, penalty: float) -> list[int]:
    """The columns of `values`, best first: the smallest ridge coefficient goes at each round."""
    from sklearn.feature_selection import RFE  # Slow to import.
    from sklearn.linear_model import RidgeClassifier
    from sklearn.preprocessing import scale

    ranks = RFE(RidgeClassifier(penalty), n_features_to_select=1).fit(scale(values), labels)
    return [int(place) for place in np.argsort(ranks.ranking_)]
