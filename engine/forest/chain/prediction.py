"""What one state of a chain predicts."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.leaves import product_values
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.subsets.losses.base import NamedLoss
from jumpforest.engine.tables.dataset import Dataset

N_VOTERS = 12
_MOST_ROWS = 256


def forest_forecasts(
    dataset: Dataset, trees: Sequence[Tree], latent: Mapping[str, Any], X: Floats
) -> Floats:
    """Under the evidence: from the state's coefficients. Before the first step there are none."""
    known, new = np.ones((1 + len(trees), len(dataset.X))), np.ones((1 + len(trees), len(X)))
    for place, tree in enumerate(trees, 1):
        values = product_values(tree.leaves, dataset.X)
        bounded = product_values(tree.leaves, X).clip(values.min(), values.max())
        known[place], new[place] = (
            (own - values.mean()) / values.std() for own in (values, bounded)
        )
    target = dataset.error_model.target
    spread, unit = target.fitted_responses(), target.score_scaling()[1]
    unit *= target.population_factor(latent.get("group_variance", 0))
    slopes = unit * spread @ latent.get("coefficients", np.zeros((spread.shape[1], len(known))))
    return target.forecasts((slopes @ new).T + dataset.target.calibration((slopes @ known).T))


def vote(
    loss: NamedLoss,
    trees: Sequence[Tree],
    weights: Floats,
    X: Floats,
    changed: Mapping[int, Floats] | None = None,
) -> Floats:
    """Under the paper's objective: the mean probabilities of classifiers drawn from P.

    With `changed` columns, each classifier takes all the others from its own row of X.
    """
    table, rng, votes = loss.table, np.random.default_rng(0), []
    # The same uniforms for any state, so that a small change in P is a small change in the vote.
    uniforms = rng.random((N_VOTERS, loss.settings.subset_size))
    rows = rng.permutation(table.n_rows)[:_MOST_ROWS]
    for other, own in enumerate(uniforms):

        def coded(column: int, other: int = other) -> Floats:
            leaf, values = table.leaf(column), X[:, column]
            if changed is not None:
                values = changed.get(
                    column, np.full_like(next(iter(changed.values())), values[other])
                )
            return leaf.shape.apply((values - leaf.centre) / leaf.scale)

        places = np.searchsorted(np.cumsum(weights), own).clip(max=len(trees) - 1)
        subset = sorted({trees[place].columns for place in places})
        known = np.column_stack([table.product(columns)[rows] for columns in subset])
        new = np.column_stack([reduce(np.multiply, map(coded, columns)) for columns in subset])
        votes.append(loss.fit_predictor(known, table.labels[rows], 0).predict_proba(new))
    return np.asarray(np.mean(votes, axis=0))
