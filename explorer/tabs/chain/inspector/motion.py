"""A jump in slow motion: leaves travel from the old trees to the new, and weight with them."""

import math
from typing import Any

from bokeh.models import Scatter, Segment

from jumpforest.engine import Jump
from jumpforest.engine.forest.analysis.explain import weight_flows, weight_shifts
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.views.forest.trees import TreeShape, tree_colour
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    set_span,
    text,
)
from jumpforest.explorer.widgets.style import GREY, Theme, percent, shorten

_ROOTS = 0.07, 0.6
"""Where the trees stand before the jump, and after it."""
_BRANCH_LENGTH, _NAME_ROOM = 0.11, 0.27
_DOTS_PER_FLOW = 7


class JumpMotion:
    def __init__(self) -> None:
        self.plot = plot = canvas(name="jump motion")
        stream = Scatter(size="size", fill_color=GREY, fill_alpha=0.6, line_color=None)
        branch = Segment(line_color="colour", line_alpha="alpha", line_width=2)
        node = Scatter(size="size", fill_color="colour", line_color=None)
        label = text(size=None, text_alpha="alpha")
        self._layers = {
            "flows": Layer(plot, "x y size", stream, name="flowing weight"),
            "branches": Layer(plot, "x0 y0 x1 y1 colour alpha", branch),
            "roots": Layer(plot, "x y size colour", node, name="moving weights"),
            "labels": Layer(plot, "x y text font alpha", label, name="moving leaves"),
        }

    def draw(self, jump: Jump, names: Names, theme: Theme, progress: float) -> None:
        """`progress` runs from 0, the present state, to 1, the proposed one."""
        shifts, others = weight_shifts(jump)
        sides = [
            [(s.tree, s.before) for s in shifts if s.before is not None] + [(None, others[0])],
            [(s.tree, s.after) for s in shifts if s.after is not None] + [(None, others[1])],
        ]
        n_rows, eased = max(3, *map(len, sides)), progress * progress * (3 - 2 * progress)
        set_span(self.plot.y_range, n_rows, -0.35)
        pixels = frame_size(self.plot)[1] / (n_rows + 0.35)
        small = theme.type_size(11)
        rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in self._layers}
        rows["labels"] += [
            (x - 0.05, -0.2, w, small, 0.7)
            for x, w in zip(_ROOTS, ("now", "proposed"), strict=True)
        ]
        places, origins = {}, dict[str, tuple[float, float]]()
        for side, (x, trees) in enumerate(zip(_ROOTS, sides, strict=True)):
            alpha, share = (eased, eased) if side else (1 - 0.35 * eased, 1)
            for row, (tree, weight) in enumerate(trees):
                y = places[side, tree] = (n_rows - 1 if tree is None else row) + 0.4
                colour = tree_colour(tree) if tree else GREY
                rows["roots"].append((x, y, 3 + 0.55 * pixels * math.sqrt(weight * share), colour))
                rows["labels"].append((x - 0.05, y + 0.43, percent(weight), small, alpha))
                if tree is None:
                    rows["labels"].append((x + _BRANCH_LENGTH, y, "all others", small, alpha))
                    continue
                shape = TreeShape.of(tree, names, x, x + _BRANCH_LENGTH, y, 0.9 * pixels)
                font = theme.type_size(11.5, shape.line_pixels)
                rows["branches"] += [
                    (*branch, colour, alpha**3 if side else alpha) for branch in shape.branches
                ]
                for *end, name in shape.leaves:
                    start = (
                        origins.get(name, end)
                        if side
                        else origins.setdefault(name, (end[0], end[1]))
                    )
                    at = _between(start, end, eased if side else 1)
                    label = shorten(name, characters(self.plot, _NAME_ROOM, theme.scale))
                    shown = min(4 * eased, 1) if side else alpha
                    rows["labels"].append((at[0] + 0.01, at[1], label, font, shown))
        for source, target, amount in weight_flows(jump) if 0 < progress < 1 else ():
            ends = (_ROOTS[0], places[0, source]), (_ROOTS[1], places[1, target])
            shares = (2 * progress - dot / _DOTS_PER_FLOW for dot in range(_DOTS_PER_FLOW))
            size = 3 + 12 * math.sqrt(amount)
            rows["flows"] += [(*_between(*ends, share), size) for share in shares if 0 < share < 1]
        for name, layer in self._layers.items():
            layer.put_rows(rows[name])


def _between(start: Any, end: Any, share: float) -> tuple[float, float]:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
