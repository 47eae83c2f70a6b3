"""Pairs and triples of columns that tell the classes apart only together.

Each column becomes one centred contrast, or two if it has three values. The products of the
contrasts span the pure interaction of their columns, so parity, a rule with negated leaves and
a genotype table all show in the same χ².
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Bools, Floats, Ints
from jumpforest.engine.forest.features.rows import capped_rows
from jumpforest.engine.forest.features.table import FeatureTable

_MOST_ROWS = {2: 8000, 3: 3000}
_MOST_CONTRASTS = {2: 6000, 3: 260}
_BLOCK = 512
# A few extreme rows must not pass for an interaction.
_LARGEST_VALUE = 2.5
# In nats: noise reaches a clear set's score about once in e⁴ = 55 screenings.
_MARGIN_OVER_NOISE = 4.0


class Interactions(NamedTuple):
    """Sets of columns, strongest first."""

    columns: Ints
    surprise: Floats
    """About −log of the chance that noise scores as high."""
    n_tried: int

    @property
    def clear(self) -> Ints:
        """The sets that noise would hardly reach in as many tries."""
        return self.columns[self.surprise > math.log(max(self.n_tried, 1)) + _MARGIN_OVER_NOISE]


class Contrasts:
    """Scores every set of `order` columns, among as many of `columns` as the budget allows."""

    def __init__(self, table: FeatureTable, columns: Ints, order: int) -> None:
        rows = capped_rows(table.labels, _MOST_ROWS[order])
        counts = np.bincount(table.labels[rows])
        self._counts = counts[counts > 0]
        self._order = order
        columns = columns[np.cumsum(1 + table.is_ternary[columns]) <= _MOST_CONTRASTS[order]]
        # Three-valued columns come first, so that in any slice of columns the quadratic
        # contrasts line up with the first of the linear ones.
        self._columns = columns[np.argsort(~table.is_ternary[columns], kind="stable")]
        self._widths = 1 + table.is_ternary[self._columns]
        values = table.columns[np.ix_(self._columns, rows)]
        self._linear = _bounded(values, table.is_discrete[self._columns])
        n_ternary = int(table.is_ternary[columns].sum())
        self._quadratic = _quadratic(values[:n_ternary], self._linear[:n_ternary])

    def strongest(self, count: int) -> Interactions:
        sets, surprise = np.empty((0, self._order), dtype=np.int64), np.empty(0)
        for leading, firsts, seconds in self._blocks():
            scores = self._chi_squares(leading, firsts, seconds)
            if firsts == seconds:
                scores = np.triu(scores, 1)
            # The surprise is at most χ²/2, so few entries need a closer look.
            floor = surprise[-1] if len(surprise) == count else 0.0
            left, right = np.nonzero(scores > 2 * floor)
            found = np.empty((len(left), self._order), dtype=np.int64)
            found[:, :-2] = leading
            found[:, -2], found[:, -1] = left + firsts.start, right + seconds.start
            freedom = self._widths[found].prod(axis=1) * (len(self._counts) - 1)
            surprise = np.append(surprise, chi_square_surprise(scores[left, right], freedom))
            best = _largest(surprise, count)
            sets, surprise = np.concatenate([sets, found])[best], surprise[best]
        surprise = np.array([self._exact_surprise(places) for places in sets.tolist()])
        best = _largest(surprise, count)
        sets, surprise = sets[best], surprise[best]
        n_tried = math.comb(len(self._columns), self._order)
        return Interactions(np.sort(self._columns[sets], axis=1), surprise, n_tried)

    def _exact_surprise(self, places: list[int]) -> float:
        """The quick score takes a product's variance for 1, but related columns raise it."""
        factors = product(*(self._contrasts(slice(place, place + 1)) for place in places))
        values = np.concatenate([reduce(np.multiply, factor) for factor in factors])
        values = values - values.mean(axis=1, keepdims=True)
        sums = np.add.reduceat(values, np.cumsum(self._counts) - self._counts, axis=1)
        between = (np.square(sums) / self._counts).sum(axis=1)
        statistic = (between / np.maximum(np.square(values).mean(axis=1), 1)).sum()
        return float(chi_square_surprise(statistic, len(values) * (len(self._counts) - 1)))

    def _blocks(self) -> Iterator[tuple[tuple[int, ...], slice, slice]]:
        n_columns = len(self._columns)
        if self._order == 3:
            # Taking each column as the middle one meets every triple exactly once.
            for middle in range(1, n_columns - 1):
                yield (middle,), slice(0, middle), slice(middle + 1, n_columns)
            return
        for first in range(0, n_columns, _BLOCK):
            for second in range(first, n_columns, _BLOCK):
                yield (), slice(first, first + _BLOCK), slice(second, second + _BLOCK)

    def _chi_squares(self, leading: tuple[int, ...], firsts: slice, seconds: slice) -> Floats:
        lefts = self._contrasts(firsts)
        for column in leading:
            factors = self._contrasts(slice(column, column + 1))
            lefts = [left * factor for left in lefts for factor in factors]
        rights = self._contrasts(seconds)
        scores = np.zeros((len(lefts[0]), len(rights[0])), dtype=np.float32)
        for left in lefts:
            for right in rights:
                scores[: len(left), : len(right)] += self._between_classes(left, right)
        return scores

    def _contrasts(self, columns: slice) -> list[Floats]:
        return [part for part in (self._linear[columns], self._quadratic[columns]) if len(part)]

    def _between_classes(self, left: Floats, right: Floats) -> Floats:
        """The sum of squares between the classes, of each product of a left and a right row."""
        total = np.zeros((len(left), len(right)), dtype=np.float32)
        between, start = np.zeros_like(total), 0
        for count in self._counts.tolist():
            sums = left[:, start : start + count] @ right[:, start : start + count].T
            total += sums
            between += sums * sums / count
            start += count
        return between - total * total / start


def chi_square_surprise(statistic: Floats, freedom: Ints | int) -> Floats:
    """−log of Chernoff's bound on the upper tail of χ²."""
    ratio = np.maximum(statistic / freedom, 1.0)
    surprise: Floats = freedom / 2 * (ratio - 1 - np.log(ratio))
    return surprise


def _largest(values: Floats, count: int) -> Ints:
    kept = np.arange(len(values))
    if len(values) > count:
        kept = np.argpartition(-values, count)[:count]
    return kept[np.argsort(-values[kept], kind="stable")]


def _bounded(values: Floats, is_discrete: Bools | bool) -> Floats:
    """Centred rows of variance at most 1. Real values are clipped, and rare levels shrunk."""
    limits = np.where(is_discrete, np.inf, _LARGEST_VALUE).astype(np.float32).reshape(-1, 1)
    centred = np.clip(values, -limits, limits)
    centred -= centred.mean(axis=1, keepdims=True)
    peaks = np.maximum(centred.max(axis=1), -centred.min(axis=1))
    scales = np.maximum(centred.std(axis=1), peaks / (1.2 * _LARGEST_VALUE))
    centred /= np.maximum(scales, 1e-3)[:, np.newaxis]
    return centred


def _quadratic(values: Floats, linear: Floats) -> Floats:
    """The indicator of the middle value, less what the linear contrast explains of it."""
    middle = (values == 0).astype(np.float32)
    squares = np.maximum(np.einsum("ij,ij->i", linear, linear), 1e-6)
    middle -= linear * (np.einsum("ij,ij->i", middle, linear) / squares)[:, np.newaxis]
    return _bounded(middle, True)
