"""Trees as they are drawn: the root on the left, and a named leaf on each line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jumpforest.engine import Tree
from jumpforest.engine.tables.dataset import EdgeMap
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.widgets.style import PRODUCT_COLOURS, SINGLE_COLOURS

EMPTY_FOREST = "The forest is empty, until a jump adds a tree"

_LEAST_LINE_PIXELS = 9.5


@dataclass
class TreeShape:
    """Where the parts of one tree go, in the plot's coordinates, with y running down."""

    line_pixels: float
    """The height that each line of text has."""
    branches: list[tuple[float, float, float, float]] = field(default_factory=list)
    leaves: list[tuple[float, float, str]] = field(default_factory=list)
    """The x, y and text of each line."""
    root: tuple[float, float] = (0, 0)

    @staticmethod
    def of(
        tree: Tree, names: Names, left: float, right: float, middle: float, pixels: float
    ) -> "TreeShape":
        """The tree within one unit of height, which is `pixels` tall.

        If there is no room for a line each, the leaves share lines that all hang from the root.
        """
        labels = [*map(names.leaf, _leaves(tree))] if tree.children else [names.tree(tree)]
        per_line = -(-len(labels) // max(int(0.88 * pixels / _LEAST_LINE_PIXELS), 1))
        texts = [" · ".join(labels[n : n + per_line]) for n in range(0, len(labels), per_line)]
        if per_line > 1:
            tree = Tree((), len(texts), (Tree.leaf(0),) * len(texts))
        line = min(0.88 / len(texts), 19 / pixels)
        shape = TreeShape(line * pixels if len(texts) > 1 else 0.88 * pixels)
        top, reach = middle - line * (len(texts) - 1) / 2, (right - left) / max(_depth(tree), 1)

        def place(node: Tree) -> tuple[float, float]:
            if not node.children:
                y = top + line * len(shape.leaves)
                shape.leaves.append((right, y, texts[len(shape.leaves)]))
                return right, y
            ends = [place(child) for child in node.children]
            x, y = right - reach * _depth(node), (ends[0][1] + ends[-1][1]) / 2
            shape.branches += [(x, y, *end) for end in ends]
            return x, y

        x, y = place(tree)
        shape.root = (x, y) if tree.children else (left, y)
        return shape


def _leaves(tree: Tree) -> Iterator[Tree]:
    if not tree.children:
        yield tree
    for child in tree.children:
        yield from _leaves(child)


def _depth(tree: Tree) -> int:
    return 1 + max(map(_depth, tree.children)) if tree.children else 0


def edge_strokes(
    edges: EdgeMap, column: int, box: tuple[float, float, float, float]
) -> list[tuple[Any, ...]]:
    """An edge on the picture at (left, top, width, height): a dark stroke beside a bright one."""
    corner, size = np.array(box[:2]), np.array(box[2:])
    centre = corner + edges.centres[column] * size / edges.background.shape[::-1]
    across = edges.normals[column] * size
    along = 0.11 * edges.normals[column][::-1] * size * (-1, 1)
    sides = ((centre - 0.022 * across, "#3A1FD0"), (centre + 0.022 * across, "#FFE14D"))
    return [
        (*(middle - along).tolist(), *(middle + along).tolist(), colour) for middle, colour in sides
    ]


def tree_colour(tree: Tree, shade: int = 0) -> str:
    return (PRODUCT_COLOURS if tree.size > 1 else SINGLE_COLOURS)[shade % 2]
