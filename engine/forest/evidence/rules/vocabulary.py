"""All the leaves of a table, numbered as `leaf_table` describes."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.evidence.rules import scoring, variables
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS, OFFSET_MASK, VARIABLE
from jumpforest.engine.forest.evidence.rules.thresholds import Thresholds
from jumpforest.engine.forest.evidence.rules.variables import FORMS, Option, Variable
from jumpforest.engine.forest.features.leaves import Leaf
from jumpforest.engine.forest.features.trees import RuleTree, Tree
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.outliers import least_rows

_Value = TypeVar("_Value")

Codes = tuple[int, ...]
"""The codes of a product's leaves, in order."""

MOST_SCORED_ROWS = 8192
"""Leaves are proposed from their scores on this many rows. Decisions use all the rows."""
_MOST_TREES_KEPT = 50_000
_MOST_BINS_PER_VARIABLE = 255


def row_order(n_rows: int) -> Ints:
    """The rows as the kernels hold them, so that the first ones are a fair sample."""
    return np.random.default_rng(0).permutation(n_rows)


class LeafKinds(NamedTuple):
    n_forms: int
    """How many of the `FORMS` a threshold may take."""
    steps_only: bool
    least_rows: int


class Vocabulary:
    """A variable is an input column: a numeric one, or all the indicators of a category."""

    def __init__(self, dataset: Dataset, kinds: LeafKinds) -> None:
        n_rows, n_columns = dataset.X.shape
        self.order = row_order(n_rows)
        self.least_rows = least_rows(
            n_rows, 1 if dataset.target.has_frequencies else kinds.least_rows
        )
        """The fewest that a tree must set apart. A row with a frequency stands for many."""
        self.typical_codes: dict[Leaf, int] = {}
        """One leaf of each cell, in their order: that at the coarse cut, if there are several."""
        self.family: list[int] = []
        """Of each cell: 1 for a discrete column's contrast, −1 for a condition on one, or 0."""
        self.log_odds: list[float] = []
        """Of each cell among its variable's. The leaves of a cell share them equally."""
        self.cell_sizes: list[int] = []
        self.by_variable: list[range] = []
        """The cells of each variable."""
        self.thresholds: list[Thresholds] = []
        self._cells: list[tuple[Leaf, int, int]] = []
        """A typical leaf, the variable, and the place of the first threshold or −1."""
        self._variable_by_column: dict[int, int] = {}
        self._trees: dict[Codes, RuleTree] = {}
        self._shared: dict[Hashable, Any] = {}

        self.n_scored = min(n_rows, MOST_SCORED_ROWS)
        self._masks = [scoring.pack(np.ones(self.n_scored, dtype=np.uint8))]
        ranks, codes = np.empty((n_columns, n_rows), np.uint16), np.empty((n_columns, n_rows), "f4")
        whole, real, terms, n_knots = [], [], [], 0
        for number, variable in enumerate(
            _variables(dataset, self.order, kinds._replace(least_rows=self.least_rows))
        ):
            ranks[number], codes[number] = variable.ranks, variable.codes
            bins, first_ranks = _bins(variable, self.n_scored)
            masks = self._add_masks(bins, len(first_ranks) - 1)
            cell_edges = variable.thresholds.cell_edges
            scored = _BinMeans(bins, codes[number, : self.n_scored], masks)
            total, first_cell = sum(option.odds for option in variable.options), len(self._cells)
            for option in variable.options:
                first_rank, end_rank = (first_ranks[place] for place in option.bins)
                form, first, size, offset = -1, -1, 1, 0
                if option.cut >= 0:
                    first, end = cell_edges[option.cut : option.cut + 2].tolist()
                    form, size, first_rank = option.form, end - first, first + 1
                    offset = int(variable.thresholds.cuts[option.cut]) - first
                family = 0
                if variable.is_discrete:
                    family = -1 if option.is_condition else 1
                terms += scored.terms(option, variable.thresholds)
                ranges = number, first_rank, end_rank, option.is_negated
                whole.append((*ranges, family, len(terms), form, n_knots + first, size))
                real.append((*option.polynomial, option.clip, math.log(option.odds / total)))
                self.typical_codes[option.leaf] = len(self._cells) << OFFSET_BITS | offset
                self._cells.append((option.leaf, number, first))
                self._variable_by_column[option.leaf.column] = number
                self.family.append(family)
                self.log_odds.append(real[-1][-1])
                self.cell_sizes.append(size)
            self.by_variable.append(range(first_cell, len(self._cells)))
            self.thresholds.append(variable.thresholds)
            n_knots += len(variable.thresholds.knots)

        self.n_variables = len(self.by_variable)
        self.no_leaf = len(self._cells) << OFFSET_BITS
        """The code that stands for no leaf at all. It has a cell of its own, after the others."""
        self.cell_sizes.append(1)
        self.definitions = (
            ranks[: self.n_variables],
            codes[: self.n_variables],
            np.array(whole, dtype=np.int32).reshape(-1, 9),
            np.array(real, dtype=np.float32).reshape(-1, 5),
            np.concatenate([[], *(own.knots for own in self.thresholds)]).astype(np.float32),
        )
        """What `leaf_table.multiply_leaves` needs."""
        self.masks = np.ascontiguousarray(np.transpose(self._masks))
        self.terms = np.array(terms, dtype=np.float32).reshape(-1, 3)

    def shared(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """What `make` returns, computed once for all the chains on this table."""
        if key not in self._shared:
            self._shared[key] = make()
        value: _Value = self._shared[key]
        return value

    @cached_property
    def family_odds(self) -> Floats:
        """For each variable, the prior odds of its discrete contrasts and discrete conditions."""
        variables, odds = self.definitions[2][:, VARIABLE], np.exp(self.log_odds)
        in_family = (np.equal(self.family, family) for family in (1, -1))
        sums = [np.bincount(variables, odds * mask, self.n_variables) for mask in in_family]
        return np.column_stack(sums)

    def leaf(self, code: int) -> Leaf:
        typical, variable, first = self._cells[code >> OFFSET_BITS]
        if first < 0:
            return typical
        threshold = self.thresholds[variable].values[first + (code & OFFSET_MASK)]
        return Leaf(typical.column, float(threshold), typical.scale, typical.shape)

    def codes_of(self, tree: Tree) -> Codes:
        """The codes of its leaves. Empty if the table does not give all of them."""
        codes = [code for code in map(self._code_of, tree.leaves) if code is not None]
        return tuple(sorted(codes)) if len(codes) == len(tree.leaves) else ()

    def _code_of(self, leaf: Leaf) -> int | None:
        if leaf in self.typical_codes or leaf.column not in self._variable_by_column:
            return self.typical_codes.get(leaf)
        thresholds = self.thresholds[self._variable_by_column[leaf.column]]
        place = bisect_left(thresholds.values, leaf.centre)
        if place == len(thresholds.values) or thresholds.values[place] != leaf.centre:
            return None
        cut = thresholds.cuts[bisect_left(thresholds.cell_edges, place + 1) - 1]
        typical = self.typical_codes.get(leaf._replace(centre=float(thresholds.values[cut])))
        if typical is None or leaf.shape.rule not in FORMS:
            return None
        return typical + place - int(cut)

    def snapped(self, tree: Tree, X: Floats) -> Tree:
        """The tree with each threshold replaced by the table's that splits the rows as it does."""
        return RuleTree.of([self._snapped_leaf(leaf, X) for leaf in tree.leaves])

    def _snapped_leaf(self, leaf: Leaf, X: Floats) -> Leaf:
        if leaf.shape.rule not in FORMS or leaf.column not in self._variable_by_column:
            return leaf
        thresholds = self.thresholds[self._variable_by_column[leaf.column]].values
        values = X[:, leaf.column].astype(np.float64)
        below = values[values <= leaf.centre].max(initial=-np.inf)
        above = values[values > leaf.centre].min(initial=np.inf)
        same = thresholds[(below <= thresholds) & (thresholds < above)]
        return leaf._replace(centre=float(same[0])) if len(same) else leaf

    def variable_of(self, code: int) -> int:
        return self._cells[code >> OFFSET_BITS][1]

    def log_leaf_odds(self, code: int) -> float:
        """The log probability of a leaf among those of its variable."""
        cell = code >> OFFSET_BITS
        return self.log_odds[cell] - math.log(self.cell_sizes[cell])

    def draw_within(self, cell: int, rng: np.random.Generator) -> int:
        """The code of a uniform leaf of a cell."""
        size = self.cell_sizes[cell]
        return cell << OFFSET_BITS | (int(size * rng.random()) if size > 1 else 0)

    def tree(self, codes: Codes) -> RuleTree:
        if (tree := self._trees.get(codes)) is None:
            if len(self._trees) > _MOST_TREES_KEPT:
                self._trees = {}
            singles = [self.tree((code,)) for code in codes] if len(codes) > 1 else []
            leaves = [single.leaves[0] for single in singles] or [self.leaf(codes[0])]
            tree = RuleTree.of(leaves, singles)
            tree.codes, self._trees[codes] = codes, tree
        return tree

    def can_multiply(self, codes: Codes) -> bool:
        """No variable twice, and no discrete contrast with a discrete condition.

        Many such mixtures give the same function, and a chain would seldom move between them.
        """
        families = {self.family[code >> OFFSET_BITS] for code in codes}
        is_mixed = 1 in families and -1 in families
        return not is_mixed and len(set(map(self.variable_of, codes))) == len(codes)

    def _add_masks(self, bins: Ints, n_bins: int) -> list[int]:
        """The number of a mask for each bin, which holds the rows from that bin on."""
        numbers = [0, *range(len(self._masks), len(self._masks) + n_bins - 1)]
        self._masks += [scoring.pack((bins >= b).view(np.uint8)) for b in range(1, n_bins)]
        return numbers


_BY_DATASET: WeakKeyDictionary[Dataset, dict[LeafKinds, Vocabulary]] = WeakKeyDictionary()


def vocabulary_of(dataset: Dataset, settings: Settings) -> Vocabulary:
    """Made once, and shared by the chains on a data set."""
    n_forms = 2
    if settings.hinges and not settings.steps_only:
        n_forms = 8 if settings.ramps else 4
    kinds = LeafKinds(n_forms, settings.steps_only, settings.least_rows)
    made = _BY_DATASET.setdefault(dataset, {})
    if kinds not in made:
        made[kinds] = Vocabulary(dataset, kinds)
    return made[kinds]


def _variables(dataset: Dataset, order: Ints, kinds: LeafKinds) -> Iterator[Variable]:
    groups: dict[object, list[int]] = defaultdict(list)
    for column, source in enumerate(dataset.inputs):
        groups[column if source.level is None else source.column].append(column)
    for columns in groups.values():
        values = dataset.X[:, columns[:_MOST_BINS_PER_VARIABLE]][order].astype(np.float64)
        if len(columns) > 1:
            variable = variables.categorical(values, columns[:_MOST_BINS_PER_VARIABLE])
        else:
            variable = variables.numeric(values[:, 0], columns[0], kinds.n_forms, kinds.least_rows)
            if kinds.steps_only and not variable.is_discrete:
                variable = variable._replace(options=[o for o in variable.options if o.cut >= 0])
        if variable.options:
            yield variable


def _bins(variable: Variable, n_scored: int) -> tuple[Ints, list[int]]:
    """The bin of each scored row, and the rank at which each bin begins and the last one ends."""
    ranks, thresholds = variable.ranks, variable.thresholds
    if not len(thresholds.cuts):
        return ranks[:n_scored], list(range(int(ranks.max()) + 2))
    first_ranks = [0, *(thresholds.cuts + 1).tolist(), len(thresholds.values) + 1]
    return np.searchsorted(thresholds.cuts, ranks[:n_scored]), first_ranks


class _BinMeans:
    """A variable's leaves as sums of its masks, which is how `scoring` sees them."""

    def __init__(self, bins: Ints, codes: Floats, masks: list[int]) -> None:
        self._bins, self._codes, self._masks = bins, codes, masks
        self._counts = np.maximum(np.bincount(bins, minlength=len(masks)), 1)
        self._code_means: list[float] = []

    def terms(self, option: Option, thresholds: Thresholds) -> list[tuple[int, float, float]]:
        """(mask, a, b) such that the leaf is Σ a·mask and its square Σ b·mask, or nearly so."""
        masks, sign = self._masks, -1.0 if option.is_negated else 1.0
        if option.is_condition:
            first, end = option.bins
            steps = [(first, sign), (end, -sign)]
            if option.is_negated:
                steps.insert(0, (0, 1.0))
            return [(masks[place], step, step) for place, step in steps if place < len(masks)]
        if option.cut >= 0:
            self._code_means = self._code_means or self._means(self._codes).tolist()
            knot = float(thresholds.knots[thresholds.cuts[option.cut]])
            heights = [max(sign * (mean - knot), 0.0) for mean in self._code_means]
            if option.clip < math.inf:
                shifted = (np.array(self._code_means) - knot) / option.clip
                heights = option.leaf.shape.apply(shifted).tolist()
            rises = zip(masks, [0.0, *heights], heights, strict=False)
            return [(mask, b - a, b * b - a * a) for mask, a, b in rises if a != b]
        values = np.polyval(option.polynomial[::-1], self._codes.clip(-option.clip, option.clip))
        means = (np.diff(self._means(v), prepend=0).tolist() for v in (values, values**2))
        return list(zip(masks, *means, strict=True))

    def _means(self, values: Floats) -> Floats:
        means: Floats = np.bincount(self._bins, values, minlength=len(self._masks)) / self._counts
        return means
