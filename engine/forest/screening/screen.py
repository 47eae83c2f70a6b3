"""Quick scores of columns, pairs and triples against the labels, for starts and rebirths."""

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.rows import capped_rows
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.screening.interactions import (
    Contrasts,
    Interactions,
    chi_square_surprise,
)
from jumpforest.engine.forest.settings import Settings

_SHORTLIST = 300
_MOST_ROWS = 8000
_MOST_PAIRED_COLUMNS = 5000
_BLOCK = 512


class Screen:
    """Ranks features by η², the share of their variance that lies between the classes."""

    def __init__(self, table: FeatureTable) -> None:
        self.table = table
        self._rows = capped_rows(table.labels, _MOST_ROWS)
        counts = np.bincount(table.labels[self._rows])
        self._class_ends = np.cumsum(counts[counts > 0])

    def shortlists(self, settings: Settings) -> list[dict[Tree, float]]:
        """The trees that an informed rebirth favours, with their odds."""
        lists = [self.singles]
        if settings.max_leaves == 1:
            return lists
        if not settings.screen_interactions:
            return [*lists, self.pairs]
        if self.table.is_indicator.any():
            lists.append(self.pairs)
        lists.append(_interaction_odds(self.interacting_pairs))
        if settings.max_leaves > 2:
            lists.append(_interaction_odds(self.interacting_triples))
        return lists

    def start_columns(self, settings: Settings) -> Ints:
        count = settings.start_size or self.table.n_columns
        if not settings.screen_interactions or count >= self.table.n_columns:
            return self.best_columns(count)
        columns = dict.fromkeys(self.clear_columns + self.best_columns(count).tolist())
        return np.array(list(columns)[:count])

    @cached_property
    def clear_columns(self) -> list[int]:
        """Those of the singles, pairs and triples that stand clear of noise, strongest first."""
        found: list[tuple[float, list[int]]] = []
        for sets in (self.main_effects, self.interacting_pairs, self.interacting_triples):
            found += zip(sets.surprise.tolist(), sets.clear.tolist(), strict=False)
        return list(dict.fromkeys(c for _, columns in sorted(found, reverse=True) for c in columns))

    @cached_property
    def main_effects(self) -> Interactions:
        best = self.best_columns(_SHORTLIST)
        statistics = len(self._rows) * self.column_scores[best]
        surprise = chi_square_surprise(statistics, len(self._class_ends) - 1)
        return Interactions(best[:, np.newaxis], surprise, self.table.n_columns)

    @cached_property
    def column_scores(self) -> Floats:
        values = self.table.columns[:, self._rows]
        sums = [part.sum(axis=1, dtype=np.float64) for part in self._split(values)]
        return self._explained(sums, np.einsum("ij,ij->i", values, values))

    def best_columns(self, count: int) -> Ints:
        return np.argsort(-self.column_scores, kind="stable")[:count]

    @cached_property
    def singles(self) -> dict[Tree, float]:
        columns = self.best_columns(_SHORTLIST)
        trees = [Tree.leaf(column) for column in columns.tolist()]
        return _odds(trees, self.column_scores[columns])

    @cached_property
    def pairs(self) -> dict[Tree, float]:
        """The best products of two columns. Past a budget, only the best columns are paired."""
        columns = self.best_columns(_MOST_PAIRED_COLUMNS)
        blocks = [columns[start : start + _BLOCK] for start in range(0, len(columns), _BLOCK)]
        found: list[tuple[float, int, int]] = []
        for number, firsts in enumerate(blocks):
            for seconds in blocks[number:]:
                scores = self.pair_scores(firsts, seconds)
                if seconds is firsts:
                    scores = np.triu(scores, 1)
                flat = scores.ravel()
                best = np.argpartition(-flat, min(_SHORTLIST, flat.size - 1))[:_SHORTLIST]
                left, right = firsts[best // len(seconds)], seconds[best % len(seconds)]
                found += zip(flat[best].tolist(), left.tolist(), right.tolist(), strict=True)
            found = sorted(found, reverse=True)[:_SHORTLIST]
        trees = [product_tree(pair) for _, *pair in found]
        return _odds(trees, np.array([score for score, _, _ in found]))

    @cached_property
    def interacting_pairs(self) -> Interactions:
        columns = self.best_columns(self.table.n_columns)
        return Contrasts(self.table, columns, order=2).strongest(_SHORTLIST)

    @cached_property
    def interacting_triples(self) -> Interactions:
        """Past a budget, only the columns of clear pairs and the best single ones are tried."""
        paired = self.interacting_pairs.clear.ravel().tolist()
        columns = dict.fromkeys(paired + self.best_columns(self.table.n_columns).tolist())
        return Contrasts(self.table, np.array(list(columns)), order=3).strongest(_SHORTLIST)

    def pair_scores(self, firsts: Ints, seconds: Ints) -> Floats:
        """η² of each product. An AND is scored by its gain over the better of its parents."""
        left = self.table.columns[np.ix_(firsts, self._rows)]
        right = self.table.columns[np.ix_(seconds, self._rows)]
        sums = [a @ b.T for a, b in zip(self._split(left), self._split(right), strict=True)]
        scores = self._explained(sums, np.square(left) @ np.square(right).T)
        is_and = np.logical_or.outer(*(self.table.is_indicator[c] for c in (firsts, seconds)))
        parents = np.maximum.outer(self.column_scores[firsts], self.column_scores[seconds])
        gains: Floats = scores - is_and * parents
        return gains

    def _split(self, values: Floats) -> list[Floats]:
        return np.split(values, self._class_ends[:-1], axis=1)

    def _explained(self, class_sums: Sequence[Floats], squares: Floats) -> Floats:
        counts = np.diff(self._class_ends, prepend=0).tolist()
        common = np.square(np.sum(class_sums, axis=0)) / len(self._rows)
        between = np.sum([s * s / n for s, n in zip(class_sums, counts, strict=True)], axis=0)
        total = squares - common
        varies = total > 1e-4 * squares
        shares: Floats = np.divide(between - common, total, out=np.zeros_like(total), where=varies)
        return shares


def product_tree(columns: Sequence[int]) -> Tree:
    return reduce(Tree.join, map(Tree.leaf, columns))


def _interaction_odds(found: Interactions) -> dict[Tree, float]:
    trees = [product_tree(columns) for columns in found.columns.tolist()]
    return _odds(trees, found.surprise)


def _odds(trees: list[Tree], scores: Floats) -> dict[Tree, float]:
    """Odds that rise steeply above the last of a full shortlist, so that a standout leads."""
    floor = max(scores[-1], 0.0) if len(scores) == _SHORTLIST else 0.0
    excess = (scores - floor).tolist()
    return {tree: lead**2 for tree, lead in zip(trees, excess, strict=True) if lead > 1e-9}
