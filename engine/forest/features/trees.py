"""Trees and forests (section 2.2 of the paper)."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.forest.features.leaves import Leaf, is_whole_column
from jumpforest.engine.forest.features.shapes import Operand
from jumpforest.engine.forest.features.table import NO_LEAF
from jumpforest.engine.tables.dataset import Input

MAX_LEAVES = 8


class Tree(NamedTuple):
    """A binary tree over columns. Its feature is the product of `columns`.

    Parameters
    ----------
    columns : tuple of int
        The distinct leaves, in order.
    size : int
        |A|: the leaves, counting those that its children share twice.
    children : tuple of Tree
        Empty for a leaf.

    Examples
    --------
    >>> Tree.leaf(4).join(Tree.leaf(0)).name(["a", "b", "c", "d", "e"])
    'a·e'
    """

    columns: tuple[int, ...]
    size: int
    children: tuple["Tree", ...]

    @property
    def codes(self) -> tuple[int, ...]:
        """Numbers that tell the leaves apart within one chain."""
        return self.columns

    @property
    def leaves(self) -> tuple[Leaf, ...]:
        """Under the evidence, the condition or contrast on each column. Otherwise empty."""
        return ()

    @staticmethod
    def leaf(column: int) -> "Tree":
        """The tree of one column.

        Parameters
        ----------
        column : int
            Its position in X.
        """
        return Tree((column,), 1, ())

    def join(self, other: "Tree") -> "Tree":
        """The product A::B of (2). Children are unordered, so they are stored sorted.

        Parameters
        ----------
        other : Tree
            The second child.
        """
        columns = tuple(sorted({*self.columns, *other.columns}))
        return Tree(columns, self.size + other.size, tuple(sorted((self, other))))

    def name(self, feature_names: Sequence[str]) -> str:
        """The names of the leaves, joined by dots.

        Parameters
        ----------
        feature_names : sequence of str
            One for each column of X.
        """
        return "·".join(feature_names[column] for column in self.columns)


class RuleTree(Tree):
    """A product of `leaves`, such as x > 3 and y = 0. Its children are the single leaves."""

    codes: tuple[int, ...] = ()

    def __new__(cls, *parts: object) -> "RuleTree":
        return tuple.__new__(cls, parts)  # The leaves are a fourth part, so they are compared too.

    @staticmethod
    def of(leaves: Sequence[Leaf], children: Sequence["RuleTree"] = ()) -> "RuleTree":
        if len(leaves) > 1 and not children:
            children = [RuleTree.of([leaf]) for leaf in leaves]
        columns = tuple(sorted([leaf.column for leaf in leaves]))
        return RuleTree(columns, len(leaves), tuple(children), tuple(leaves))

    @property
    def leaves(self) -> tuple[Leaf, ...]:
        return self[3]  # type: ignore[misc,no-any-return]

    def name(self, feature_names: Sequence[str]) -> str:
        """Such as ``z(age) if calls > 3``."""
        if is_whole_column(self.leaves):
            return feature_names[self.columns[0]]
        parts: tuple[list[str], list[str]] = [], []
        for leaf in self.leaves:
            kind, name = leaf.shape.kind, feature_names[leaf.column]
            operand = Operand(Input(name, None), (), leaf.centre, leaf.scale, leaf.shape.level)
            if kind.role(operand) == "condition":
                parts[1].append(kind.clause(operand).text(operand, is_alone=self.size == 1))
            else:
                parts[0].append(kind.factor(operand))
        return " if ".join(filter(None, ["·".join(parts[0]), " and ".join(parts[1])]))

    def __repr__(self) -> str:
        return f"RuleTree.of({self.leaves!r})"


def leaf_table(trees: Sequence[Tree]) -> Ints:
    """The columns of each tree as one padded row, which is how the kernels take them."""
    table = np.full((len(trees), MAX_LEAVES), NO_LEAF, dtype=np.int32)
    for row, tree in enumerate(trees):
        table[row, : len(tree.columns)] = tree.columns
    return table


class Forest:
    """Distinct trees in a fixed order, which is the order of their weights. Never changed.

    Parameters
    ----------
    trees : iterable of Tree
        No two may be equal.
    leaves : ndarray, optional
        The columns of each tree as a padded row, if they are at hand.

    Examples
    --------
    >>> forest = Forest([Tree.leaf(0), Tree.leaf(1).join(Tree.leaf(2))])
    >>> len(forest), forest.composed.tolist()
    (2, [1])
    """

    def __init__(self, trees: Iterable[Tree], leaves: Ints | None = None) -> None:
        self.trees = tuple(trees)
        if leaves is not None:
            self.leaves = leaves

    def __len__(self) -> int:
        return len(self.trees)

    def __contains__(self, tree: Tree) -> bool:
        return tree in self.positions

    def __repr__(self) -> str:
        return f"<Forest of {len(self)} trees>"

    @cached_property
    def leaves(self) -> Ints:
        return leaf_table(self.trees)

    @cached_property
    def positions(self) -> dict[Tree, int]:
        return dict(zip(self.trees, range(len(self.trees)), strict=True))

    @cached_property
    def composed(self) -> Ints:
        """The positions of the trees that can be cut."""
        if "leaves" not in vars(self):
            return np.flatnonzero([tree.size > 1 for tree in self.trees])
        return np.flatnonzero(self.leaves[:, 1] != NO_LEAF)

    def with_trees(self, added: Sequence[Tree]) -> "Forest":
        """A forest with more trees at its end.

        Parameters
        ----------
        added : sequence of Tree
            Trees that are not yet in it.
        """
        if not added:
            return self
        if "leaves" not in vars(self):
            return Forest((*self.trees, *added))
        return Forest((*self.trees, *added), np.concatenate([self.leaves, leaf_table(added)]))

    def without(self, positions: Sequence[int]) -> "Forest":
        """A forest of the other trees, in the same order.

        Parameters
        ----------
        positions : sequence of int
            Where the trees to leave out are.
        """
        if not positions:
            return self
        trees = list(self.trees)
        for position in sorted(positions, reverse=True):
            del trees[position]
        if "leaves" not in vars(self):
            return Forest(trees)
        return Forest(trees, np.delete(self.leaves, positions, axis=0))
