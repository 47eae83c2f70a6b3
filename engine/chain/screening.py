"""Quick scores of single columns and pairs against the labels, for starts and rebirths."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.chain.trees import Tree
from jumpforest.engine.features import FeatureTable

_SHORTLIST = 300
_MOST_ROWS = 8000
_MOST_PAIRED_COLUMNS = 5000
_BLOCK = 512


class Screen:
    """Ranks features by η², the share of their variance that lies between the classes."""

    def __init__(self, table: FeatureTable) -> None:
        self._table = table
        by_class = np.argsort(table.labels, kind="stable")
        self._rows = by_class[:: -(-table.n_rows // _MOST_ROWS)]
        counts = np.bincount(table.labels[self._rows])
        self._class_ends = np.cumsum(counts[counts > 0])

    @cached_property
    def column_scores(self) -> Floats:
        values = self._table.columns[:, self._rows]
        sums = [part.sum(axis=1, dtype=np.float64) for part in self._split(values)]
        return self._explained(sums, np.einsum("ij,ij->i", values, values))

    def best_columns(self, count: int) -> Ints:
        return np.argsort(-self.column_scores, kind="stable")[:count]

    @cached_property
    def singles(self) -> dict[Tree, float]:
        columns = self.best_columns(_SHORTLIST)
        trees = [Tree.leaf(column) for column in columns.tolist()]
        return _merits(trees, self.column_scores[columns])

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
        trees = [Tree.leaf(first).join(Tree.leaf(second)) for _, first, second in found]
        return _merits(trees, np.array([score for score, _, _ in found]))

    def pair_scores(self, firsts: Ints, seconds: Ints) -> Floats:
        """η² of each product. An AND is scored by its gain over the better of its parents."""
        left = self._table.columns[np.ix_(firsts, self._rows)]
        right = self._table.columns[np.ix_(seconds, self._rows)]
        sums = [a @ b.T for a, b in zip(self._split(left), self._split(right), strict=True)]
        scores = self._explained(sums, np.square(left) @ np.square(right).T)
        is_and = np.logical_or.outer(*(self._table.is_indicator[c] for c in (firsts, seconds)))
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


def _merits(trees: list[Tree], scores: Floats) -> dict[Tree, float]:
    """Odds that rise steeply above the last of a full shortlist, so that a standout leads."""
    floor = max(scores[-1], 0.0) if len(scores) == _SHORTLIST else 0.0
    excess = (scores - floor).tolist()
    return {tree: lead**2 for tree, lead in zip(trees, excess, strict=True) if lead > 1e-9}
