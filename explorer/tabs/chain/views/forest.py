"""The heaviest trees, and below them the last two jumps that changed the forest."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import (
    CustomJS,
    HoverTool,
    Image,
    LayoutDOM,
    LinearColorMapper,
    Quad,
    Scatter,
    Segment,
)
from bokeh.palettes import Greys256

from jumpforest.engine import Tree
from jumpforest.engine.analysis.history.steps import JumpSummary
from jumpforest.engine.chain.moves import type_of
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.standings import N_RANKED
from jumpforest.explorer.tabs.chain.views.base import EMPTY_FOREST, View
from jumpforest.explorer.tabs.chain.views.trees import TreeShape, edge_strokes
from jumpforest.explorer.widgets.cards import HINT, Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, characters, frame_size, stacked, text
from jumpforest.explorer.widgets.style import (
    GREY,
    HIGHLIGHT,
    PRODUCT_COLOURS,
    SINGLE_COLOURS,
    percent,
    shorten,
    tree_colour,
)

# Each tree has a unit cell, two to a row. The last row is set apart for the latest jumps.
_ROWS = N_RANKED // 2
_LATEST_TOP = _ROWS + 0.4
_FRESH_STEPS = 40
_NODE_FOR_TEXT = 27
_PIN_LEFT = 0.86
_SHARE_Y = 0.78
_PICTURE = (0.6, 0.27, 0.8)  # Left, width and height of an image within its cell.
_TELL_CELL = """
const cells = [...cb_data.index.indices]
if (String(cells) !== String(cb_obj.tags)) cb_obj.tags = cells
"""

Rows = dict[str, list[tuple[Any, ...]]]


class ForestView(View):
    key, title = "forest", "Forest"

    def build(self) -> LayoutDOM:
        self._cells: list[tuple[float, float, Tree]] = []
        self.plot = plot = canvas((0, 2), (_LATEST_TOP + 1, 0), name="forest")
        plot.min_border_top = 2
        plot.on_event(Tap, self._tapped)

        cell = Quad(
            fill_color="colour", fill_alpha="tint", line_color="edge", line_width=2, border_radius=5
        )
        grey = LinearColorMapper(Greys256, low=-0.3, high=1.3)
        # The axis runs down, and the image's rows with it.
        picture = Image(dw=_PICTURE[1], dh=_PICTURE[2], color_mapper=grey)
        self._pictures = Layer(plot, "image x y", picture, name="pictures")
        node = Scatter(size="size", fill_color="colour", line_color=None)
        self._layers = {
            "cells": Layer(
                plot, "left right top bottom colour tint edge name weight", cell, name="cells"
            ),
            "branches": Layer(
                plot, "x0 y0 x1 y1 colour", Segment(line_color="colour", line_width=2)
            ),
            "edges": Layer(
                plot,
                "x0 y0 x1 y1 colour",
                Segment(line_color="colour", line_width=2.5),
                name="edges",
            ),
            "nodes": Layer(plot, "x y size colour", node, name="nodes"),
            "leaves": Layer(plot, "x y text font", text(size=None, x_offset=6), name="leaves"),
            "notes": Layer(
                plot, "x y text align", text("align", "muted", 10.5), name="forest notes"
            ),
            "pins": Layer(plot, "x y text", text("right", "muted", 10.5), name="pins"),
            "shares": Layer(
                plot, "x y text colour", text("center", None, 10.5, text_font_style="bold")
            ),
        }
        tips = [("tree", "@name"), ("weight", "@weight")]
        hover = HoverTool(renderers=self._layers["cells"].renderers, tooltips=tips)
        hover.callback = CustomJS(code=_TELL_CELL)
        hover.on_change("tags", lambda attr, old, new: self._pointed(new))
        plot.add_tools(hover)
        return stacked(plot)

    def _pointed(self, cells: list[int]) -> None:
        trees = (self._cells[cell][2] for cell in cells if cell < len(self._cells))
        self.actions.point_at(next(trees, None))

    def draw(self, snapshot: Snapshot) -> None:
        rows: Rows = defaultdict(list)
        self._cells = []
        for rank, tree in enumerate(snapshot.ranking):
            birth = snapshot.summary.births.get(tree)
            is_fresh = birth and snapshot.now.number - birth.step < _FRESH_STEPS
            self._add_tree(rows, snapshot, tree, rank % 2, rank // 2, birth if is_fresh else None)
        if not snapshot.ranking:
            rows["notes"].append((1, _ROWS / 2, EMPTY_FOREST, "center"))
        latest = _latest_jumps(snapshot)
        for place, (jump, tree) in enumerate(latest):
            self._add_tree(rows, snapshot, tree, place, _LATEST_TOP, jump)
            news = f"Step {jump.step:,}: {type_of(jump.move).noun}"
            rows["notes"].append((place + 0.03, _ROWS + 0.22, news, "left"))
        if not latest:
            promise = "The latest jumps will appear here"
            rows["notes"].append((1, _LATEST_TOP + 0.4, promise, "center"))
        for name, layer in self._layers.items():
            layer.put_rows(rows[name])
        edges, top = snapshot.dataset.edges, (1 - _PICTURE[2]) / 2
        self._pictures.put_rows(
            [
                (edges.background.astype(np.float32), x + _PICTURE[0], y + top)
                for x, y, _ in self._cells
                if edges
            ]
        )

    def _add_tree(
        self,
        rows: Rows,
        snapshot: Snapshot,
        tree: Tree,
        x: float,
        y: float,
        jump: JumpSummary | None,
    ) -> None:
        self._cells.append((x, y, tree))
        weight = snapshot.now.weight_of(tree)
        share = "removed" if weight is None else percent(weight)
        colour = type_of(jump.move).colour if jump else GREY
        is_chosen = tree in (snapshot.selected, snapshot.stop and snapshot.stop.tree)
        edge = HIGHLIGHT if is_chosen else colour if jump else None
        box = x + 0.015, x + 0.985, y + 0.04, y + 0.96
        rows["cells"].append(
            (*box, colour, 0.14 if jump else 0.08, edge, snapshot.name(tree), share)
        )

        edges = snapshot.dataset.edges
        width, height = frame_size(self.plot)
        cell_pixels, names_x = height / (_LATEST_TOP + 1), 0.3 if tree.children else 0.23
        shape = TreeShape.of(tree, snapshot.names, x + 0.125, x + names_x, y + 0.5, cell_pixels)
        fill = GREY if weight is None else tree_colour(tree)
        rows["branches"] += [(*branch, fill) for branch in shape.branches]
        # The area follows the weight, up to what a cell can hold.
        largest = min(0.8 * cell_pixels, 0.11 * width)
        diameter = round(min(0.12 + 1.5 * math.sqrt(weight or 0), 1) * largest)
        rows["nodes"].append((*shape.root, diameter, fill))
        font = self.theme.type_size(11.5, shape.line_pixels)
        is_on_node = diameter >= _NODE_FOR_TEXT * self.theme.scale
        if is_on_node:
            rows["shares"].append((*shape.root, share, "#FFFFFF" if tree.children else "#1F2630"))
        elif weight is not None:  # The lower right corner is free, unless a picture is there.
            left, align = (0.03, "left") if edges else (0.965, "right")
            rows["notes"].append((x + left, y + _SHARE_Y, share, align))
        for leaf_x, leaf_y, name in shape.leaves:
            end = _PICTURE[0] if edges else 0.97
            if not edges and leaf_y - y < 0.2 + 11 / cell_pixels:
                end = _PIN_LEFT + 0.02
            is_level = abs(leaf_y - y - _SHARE_Y) < 11 * self.theme.scale / cell_pixels
            if is_level and not (edges or is_on_node or weight is None):
                end -= 13 * len(share) * self.theme.scale / width
            room = (end - names_x) / 2 - 6 / width
            length = characters(self.plot, room, float(font[:-2]) / 12)
            rows["leaves"].append((leaf_x, leaf_y, shorten(name, length), font))
            if tree.children:
                rows["nodes"].append((leaf_x, leaf_y, 5, fill))
        if edges:
            picture = x + _PICTURE[0], y + (1 - _PICTURE[2]) / 2, *_PICTURE[1:]
            rows["edges"] += [s for c in tree.columns for s in edge_strokes(edges, c, picture)]

        if self.is_interactive:
            pin = "▲" if tree in snapshot.pinned else "△"
            rows["pins"].append((x + 0.96, y + 0.2, pin))

    def legend(self, snapshot: Snapshot) -> list[Key]:
        return [
            Key("●", PRODUCT_COLOURS[0], "product"),
            Key("●", SINGLE_COLOURS[0], "single"),
            Key("", "", "area: weight"),
            *[Key(HINT, "", "△ pin")] * self.is_interactive,
        ]

    def _tapped(self, event: Tap) -> None:
        if event.x is None or event.y is None:
            return
        for x, y, tree in self._cells:
            if 0 <= event.x - x < 1 and 0 <= event.y - y < 1:
                on_pin = event.x - x > _PIN_LEFT and event.y - y < 0.4
                (self.actions.toggle_pin if on_pin else self.actions.inspect_tree)(tree)


def _latest_jumps(snapshot: Snapshot) -> list[tuple[JumpSummary, Tree]]:
    """Two accepted jumps, each with its largest tree. One that met a breakpoint comes first."""
    stop = snapshot.stop
    chosen = {stop.jump: stop.tree} if stop else {}
    return [
        (jump, chosen.get(jump) or max(jump.added or jump.removed, key=lambda tree: tree.size))
        for jump in dict.fromkeys((*chosen, *snapshot.summary.latest))
        if jump.added or jump.removed
    ][:2]
