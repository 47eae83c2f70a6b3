"""From what the chains visited to a list of features, best first.

Mean weight alone would put a feature and its near-duplicate side by side. So the weights are a
prior, and a greedy pass on the whole table picks features that add to each other.
"""

import math
from collections.abc import Sequence

import numpy as np

from jumpforest.engine.forest.chain.occupation import LeafSet
from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.features.forms import ProductForm, form_values
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.features.rows import capped_rows
from jumpforest.engine.forest.features.rules import named
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.named import compiled_losses
from jumpforest.engine.selection.short_list.backward import order_by_elimination, order_by_ridge
from jumpforest.engine.selection.short_list.pooled import PooledOccupation
from jumpforest.engine.selection.short_list.product_forms import PENALTY, select_forms

_MOST_VISITED = 2000
_MOST_SINGLES = 1000
_MOST_ELIMINATED = 24
_FEW_ROWS, _RIDGE_POOL = 100, 50
_LEAST_WEIGHT = 0.005
_MOST_ROWS = 20_000
_UNVISITED_SHARE = 0.1
"""The prior mass that is spread evenly over all sets of one size, held by a chain or not."""
_MOST_SHAPED = 8
"""The rules and parities that a forward pass offers to a black box's elimination."""


def rank_features(
    problem: Problem,
    chains: Sequence[ChainProgress],
    count: int,
    rule: str,
    seed: int,
    deadline: float = math.inf,
) -> tuple[Feature, ...]:
    """`count` features, or fewer if there are not as many."""
    table, recipe = problem.screen.table, chains[0].recipe
    settings, classifier, target = recipe.settings, recipe.classifier, problem.dataset.target
    visits = PooledOccupation([chain.occupation for chain in chains])
    priors = _log_priors(problem, settings, visits, count)
    by_weight = [ProductForm.plain(columns) for columns in sorted(priors, key=lambda c: -priors[c])]
    is_compiled = classifier is None and settings.loss in compiled_losses()
    discrete_weight = sum(w for c, w in visits.weights.items() if table.is_discrete[list(c)].all())
    if rule == "occupation":
        ranked = sorted(by_weight, key=lambda form: -visits.occupations.get(form.columns, 0.0))
    elif rule == "weight":
        ranked = by_weight
    elif (
        is_compiled and settings.max_leaves == 1 and table.n_rows < min(_FEW_ROWS, table.n_columns)
    ):
        # A forward pass fits so few rows with two or three columns, and then picks noise.
        pool = by_weight[: max(_RIDGE_POOL, count)]
        values = form_values(pool, table, np.arange(table.n_rows))
        ranked = [pool[place] for place in order_by_ridge(values, table.labels, PENALTY)]
    elif is_compiled and (settings.loss != "euclidean" or discrete_weight > 0.5):
        ranked = select_forms(table, target, priors, count, deadline)
    else:
        shaped = [] if is_compiled else select_forms(table, target, priors, _MOST_SHAPED, deadline)
        held = [f for f in by_weight if visits.weights.get(f.columns, 0.0) >= _LEAST_WEIGHT]
        # A chain needs only one of several near-duplicates, but together they average out noise.
        clear = [ProductForm.plain((column,)) for column in problem.screen.clear_columns]
        pool = list(dict.fromkeys(shaped + held + clear + by_weight[:count]))[:_MOST_ELIMINATED]
        rows = capped_rows(table.labels, _MOST_ROWS)
        order = order_by_elimination(
            form_values(pool, table, rows),
            table.labels[rows],
            [priors[feature.columns] for feature in pool],
            settings,
            classifier,
            np.random.default_rng(seed),
            deadline,
        )
        ranked = [pool[place] for place in order]
    forms = list(dict.fromkeys(ranked + by_weight))[:count]
    return named([visits.feature(form.leaves(table)) for form in forms], problem.dataset)


def _log_priors(
    problem: Problem, settings: Settings, visits: PooledOccupation, count: int
) -> dict[LeafSet, float]:
    """The candidates: what the chains held, the leaves of it, and what rebirth favours."""
    screen = problem.screen
    visited = visits.heaviest[: max(_MOST_VISITED, count)]
    singles = screen.best_columns(max(_MOST_SINGLES, count)).tolist()
    singles += [column for columns in visited for column in columns] + screen.clear_columns
    screened = [tree.columns for trees in screen.shortlists(settings) for tree in trees]
    priors = {}
    for columns in visited + [(column,) for column in singles] + screened:
        by_chance = _UNVISITED_SHARE / math.comb(screen.table.n_columns, len(columns))
        priors[columns] = math.log(visits.weights.get(columns, 0.0) + by_chance)
    return priors
