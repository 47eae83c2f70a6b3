"""The table that the paper's objective works on, when the plain one would mislead it.

One outlier shrinks the rest of a standardised column to nothing. A column that matters by its
spread has the same mean in every class. And nearest neighbours find a row's own group.
"""

import math
from weakref import WeakKeyDictionary

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.groups import independent_part
from jumpforest.engine.forest.features.leaves import Leaf, Shape
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.tables.dataset import Dataset

_MOST_ROWS = 4000
_OUTLYING, _CLIP = 10.0, 4.0
"""In robust standard deviations. A column that reaches the first is clipped at the second."""
_MEDIAN_DEVIATION = 0.6745
"""Of a standard normal."""
_SQUARE_CLIP = 2.5
"""A few far rows must not pass for a difference in spread."""
_SPREAD_LEAD = 3.0
"""A square loses the sign, so it must score this many times what anything with the sign does."""

_SCREENS: WeakKeyDictionary[Dataset, dict[bool, Screen]] = WeakKeyDictionary()


def screen_for_subsets(dataset: Dataset, robust: bool, screen: Screen) -> Screen:
    """The screen of the independent rows, recoded if `robust`. It may be `screen` itself."""
    if dataset.groups is None and dataset.weights is None and bool(screen.table.recoded) == robust:
        return screen
    known = _SCREENS.setdefault(dataset, {})
    if robust not in known:
        part = independent_part(dataset)
        if part is not dataset or screen.table.recoded:
            screen = Screen(FeatureTable(part.X, part.strata))
        known[robust] = _recoded(part, screen) if robust else screen
    return known[robust]


def _recoded(dataset: Dataset, screen: Screen) -> Screen:
    X, real = dataset.X, np.flatnonzero(~screen.table.is_discrete)
    leaves = _clipped_leaves(X, real.tolist())
    if leaves:
        screen = Screen(FeatureTable(X, dataset.strata, leaves))
    squares = _squared_leaves(X, real.tolist(), screen)
    return Screen(FeatureTable(X, dataset.strata, [*leaves, *squares])) if squares else screen


def _clipped_leaves(X: Floats, columns: list[int]) -> list[Leaf]:
    rows = np.random.default_rng(0).permutation(len(X))[:_MOST_ROWS]
    lows, highs, leaves = X.min(axis=0), X.max(axis=0), []
    for column in columns:
        values = X[rows, column].astype(np.float64)
        deviations = np.abs(values - (median := np.median(values)))
        if not deviations.any():
            continue
        # The rows at the median are left out, since in a column of mostly zeros they are most.
        spread = np.median(deviations[deviations > 0]) / _MEDIAN_DEVIATION
        if max(highs[column] - median, median - lows[column]) > _OUTLYING * spread:
            kept = values.clip(median - _CLIP * spread, median + _CLIP * spread)
            centre, scale = float(kept.mean()), float(kept.std())
            reach = float(_CLIP * spread + abs(centre - median))
            leaves.append(Leaf(column, centre, scale, Shape("clipped", reach / scale)))
    return leaves


def _squared_leaves(X: Floats, columns: list[int], screen: Screen) -> list[Leaf]:
    """For the columns whose square stands clear of noise, while they themselves do not."""
    if not columns:
        return []
    table = screen.table
    squares = np.minimum(np.square(table.columns[columns]), _SQUARE_CLIP**2)
    by_spread = Screen(FeatureTable(squares.T, table.labels)).main_effects
    leaves = []
    for (place,), surprise in zip(by_spread.clear.tolist(), by_spread.surprise, strict=False):
        column, signed = columns[place], -math.inf
        for sets in (screen.main_effects, screen.interacting_pairs, screen.interacting_triples):
            signed = max([signed, *sets.surprise[(sets.columns == column).any(axis=1)]])
        if surprise > _SPREAD_LEAD * signed and column not in screen.main_effects.clear:
            leaves.append(table.leaf(column)._replace(shape=Shape("square", _SQUARE_CLIP)))
    return leaves
