"""The leaves that one input column can give, with their prior odds.

A column's values fall into a few ordered bins. A condition holds on a range of the bins or off
it. A contrast is a polynomial in the column's code, which is z(x) or −1, 0 and 1. A step or a hinge
stands at one of the cuts between the bins.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.rules.thresholds import (
    NO_THRESHOLDS,
    Thresholds,
    fine_thresholds,
)
from jumpforest.engine.forest.features.leaves import PLAIN, Leaf, Shape

_MOST_BINS = 16
_FEWEST_BINS = 4
_LEAST_ROWS_PER_BIN = 12
_LEAST_SHARE_PER_BIN = 1 / 48
_MOST_LEVELS = 16
"""A column of no more whole numbers than this may be the codes of a category."""
_TRIMMED_SHARE = 0.01
_CLIP = 6.0
"""In standard deviations. A stray cell beyond it would otherwise be a feature by itself."""

FORMS = "above", "at most", "excess", "shortfall", *("rise", "fall") * 2
"""The shapes that have a threshold: steps, hinges, and ramps of two widths, in mirrored pairs."""
NEGATED = "is not", "at most", "outside", "shortfall", "fall"
_FORM_ODDS = {
    2: (0.225, 0.225),
    4: (0.125, 0.125, 0.2, 0.2),
    8: (0.11, 0.11, 0.125, 0.125, 0.045, 0.045, 0.045, 0.045),
}
"""By how many of the forms are in use."""
_HALF_WIDTHS = (math.inf,) * 4 + (0.3, 0.3, 0.9, 0.9)
"""Of the ramps, in standard deviations."""


class Option(NamedTuple):
    """A leaf, and how to compute it from the bins and the code."""

    leaf: Leaf
    odds: float
    bins: tuple[int, int] = (0, 0)
    """For a condition, the range of the bins that it is about."""
    polynomial: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """For a contrast, the coefficients of 1, code and code²."""
    clip: float = math.inf
    """Where a contrast's code is clipped, or half the width of a ramp."""
    cut: int = -1
    """For one of the `FORMS`, which of the variable's cuts it stands at."""
    form: int = -1

    @property
    def is_condition(self) -> bool:
        return self.bins[1] > 0

    @property
    def is_negated(self) -> bool:
        return self.leaf.shape.rule in NEGATED


class Variable(NamedTuple):
    ranks: Ints
    """Of each row: how many thresholds lie below it or, if there are none, its bin."""
    codes: Floats
    options: list[Option]
    is_discrete: bool
    thresholds: Thresholds = NO_THRESHOLDS


def categorical(indicators: Floats, columns: Sequence[int]) -> Variable:
    """Several indicators of one category. Rows with none of them fall in the last bin."""
    bins = np.where(indicators.any(axis=1), indicators.argmax(axis=1), len(columns))
    present = [place for place in range(len(columns)) if 0 < np.sum(bins == place) < len(bins)]
    if len(np.unique(bins)) <= 2:  # Then one indicator says it all.
        first = present[0] if present else 0
        return numeric(indicators[:, first], columns[first])
    options = [option for p in present for option in _level(columns[p], 1.0, 1.0, p, 1.0)]
    return Variable(bins, np.zeros(len(bins)), options, True)


def numeric(values: Floats, column: int, n_forms: int = 2, least_rows: int = 1) -> Variable:
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) > 3:
        return _ordered(values, levels, counts, column, n_forms, least_rows)
    bins = np.searchsorted(levels, values)
    if len(levels) == 1:
        return Variable(bins, np.zeros(len(bins)), [], True)
    low, middle, high = float(levels[0]), float(levels[1]), float(levels[-1])
    gap = float(np.diff(levels).min())
    if len(levels) == 2:
        options = [_level(column, v, gap, p, 0.45)[0] for p, v in enumerate((low, high))]
        options.append(Option(Leaf(column, low, gap, Shape("sign")), 0.1, polynomial=(0, 1, 0)))
        return Variable(bins, 2.0 * bins - 1, options, True)
    options = [o for p, v in enumerate(levels.tolist()) for o in _level(column, v, gap, p, 0.125)]
    options.append(Option(Leaf(column, middle, gap, Shape("bend")), 0.05, polynomial=(2, 0, -3)))
    if math.isclose(high - middle, middle - low, rel_tol=1e-6):
        options.append(Option(Leaf(column, middle, gap, PLAIN), 0.2, polynomial=(0, 1, 0)))
    return Variable(bins, bins - 1.0, options, True)


def _level(column: int, value: float, gap: float, place: int, odds: float) -> list[Option]:
    shapes = Shape("is"), Shape("is not")
    return [Option(Leaf(column, value, gap, shape), odds, (place, place + 1)) for shape in shapes]


def _ordered(
    values: Floats, levels: Floats, counts: Ints, column: int, n_forms: int, least_rows: int
) -> Variable:
    """z(x), z(x)², steps, hinges, bands about the median and, for few whole numbers, levels."""
    trimmed = values.clip(*np.quantile(values, [_TRIMMED_SHARE, 1 - _TRIMMED_SHARE]))
    trimmed = trimmed if np.ptp(trimmed) else values
    # Rounded, so that a saved leaf is found again on a processor that adds in another order.
    scale = float(f"{trimmed.std():.4g}")
    centre = round(float(trimmed.mean()), 4 - math.floor(math.log10(scale)))
    codes = (values - centre) / scale
    options = [
        Option(Leaf(column, centre, scale, Shape("clipped", _CLIP)), 0.4, (0, 0), (0, 1, 0), _CLIP),
        Option(Leaf(column, centre, scale, Shape("square", _CLIP)), 0.05, (0, 0), (0, 0, 1), _CLIP),
    ]
    if np.abs(codes).max() > _CLIP:  # The far values may be true ones.
        options.append(Option(Leaf(column, centre, scale, PLAIN), 0.05, polynomial=(0, 1, 0)))

    has_levels = len(levels) <= _MOST_LEVELS and bool((levels == np.round(levels)).all())
    cuts = levels[:-1].tolist() if has_levels else _cuts(levels, counts)
    # Enough rows lie on each side of a threshold, or a hinge could bend for one of them.
    below = counts.cumsum()[:-1]
    gaps = np.flatnonzero(np.minimum(below, len(values) - below) >= least_rows)
    if not has_levels:
        cuts = [cut for cut in cuts if np.searchsorted(levels, cut, "right") - 1 in gaps]
    thresholds = np.array(cuts)
    places: Ints = np.arange(len(cuts))
    if cuts and not has_levels:
        thresholds, places = fine_thresholds(levels[gaps[0] : gaps[-1] + 2], thresholds)
    widths = [1.0 if math.isinf(w) else float(f"{w * scale:.2g}") for w in _HALF_WIDTHS]
    for place, cut in enumerate(thresholds[places].tolist()):
        for form, odds in enumerate(_FORM_ODDS[n_forms]):
            leaf = Leaf(column, cut, widths[form], Shape(FORMS[form]))
            bins = (place + 1, len(cuts) + 1) if form < 2 else (0, 0)
            reach = math.inf if math.isinf(_HALF_WIDTHS[form]) else widths[form] / scale
            options.append(Option(leaf, odds / len(cuts), bins, clip=reach, cut=place, form=form))
    if has_levels:
        for place in range(1, len(levels) - 1):
            options += _level(column, float(levels[place]), 1.0, place, 0.125 / len(cuts))
    else:
        # The ends of a band lie between values, so that rounding cannot move a row across one.
        after = np.searchsorted(levels, cuts, side="right")
        ends = [_roundest(*np.linspace(levels[p - 1], levels[p], 5)[[1, 3]]) for p in after]
        for first in range(len(cuts) // 2):
            # In decimals, or the centre of a band about zero would print with rounding errors.
            low, high = Decimal(str(ends[first])), Decimal(str(ends[-1 - first]))
            for shape in Shape("within"), Shape("outside"):
                leaf = Leaf(column, float((low + high) / 2), float((high - low) / 2), shape)
                options.append(Option(leaf, 0.1 / len(cuts), (first + 1, len(cuts) - first)))
    placed = Thresholds(thresholds, (thresholds - centre) / scale, places)
    return Variable(np.searchsorted(thresholds, values), codes, options, False, placed)


def _cuts(levels: Floats, counts: Ints) -> list[float]:
    """Round numbers near evenly spaced quantiles. A common value counts as one bin at most."""
    n_rows = counts.sum()
    totals = np.minimum(counts, math.ceil(n_rows / _MOST_BINS)).cumsum()
    least = max(_LEAST_ROWS_PER_BIN, _LEAST_SHARE_PER_BIN * n_rows)
    n_bins = min(max(int(totals[-1] / least), _FEWEST_BINS), _MOST_BINS)
    shares = (np.arange(1, n_bins)[:, np.newaxis] + [-0.15, 0.15]) / n_bins
    spans = np.searchsorted(totals, shares * totals[-1]).clip(max=len(levels) - 2)
    cuts = sorted(_roundest(levels[first], levels[last + 1]) for first, last in spans)
    # Of several cuts between the same two values, one is enough.
    return list(dict(zip(np.searchsorted(levels, cuts, side="right"), cuts, strict=True)).values())


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and below `high`."""
    if high - low <= 1e-13 * max(abs(low), abs(high), 1e-280):
        return float(low)
    for digits in count(-math.floor(math.log10(high - low)) - 1):
        nearest = round(float(low + high) / 2, digits)
        for number in (nearest, round(nearest - 10.0**-digits, digits)):
            if low <= number < high:
                return number + 0.0  # Not −0.
    raise AssertionError
