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
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.tables.dataset import EdgeMap
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.standings import N_RANKED
from jumpforest.explorer.views.any_run.base import View
from jumpforest.explorer.views.forest.rule_layout import Place, RuleLayout
from jumpforest.explorer.views.forest.trees import (
    EMPTY_FOREST,
    TreeShape,
    edge_strokes,
    tree_colour,
)
from jumpforest.explorer.widgets.cards import HINT, Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, characters, frame_size, stacked, text
from jumpforest.explorer.widgets.style import (
    GREY,
    HIGHLIGHT,
    PRODUCT_COLOURS,
    SINGLE_COLOURS,
    percent,
    shorten,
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
Latest = list[tuple[RecordedJump, Tree]]


class ForestView(View[Snapshot]):
    key, title = "forest", "Forest"

    def build(self) -> LayoutDOM:
        self._trees: list[Tree] = []
        """That of each row of the layer of cells."""
        self._boxes: list[tuple[float, ...]] = []
        self.plot = plot = canvas((0, 2), (_LATEST_TOP + 1, 0), name="forest")
        plot.min_border_top = 2
        plot.on_event(Tap, self._tapped)

        cell = Quad(
            fill_color="colour", fill_alpha="tint", line_color="edge", line_width=2, border_radius=5
        )
        grey = LinearColorMapper(Greys256, low=-0.3, high=1.3)
        # The axis runs down, and the image's rows with it.
        picture = Image(color_mapper=grey)
        self._pictures = Layer(plot, "image x y dw dh", picture, name="pictures")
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
        trees = (self._trees[cell] for cell in cells if cell < len(self._trees))
        self.actions.point_at(next(trees, None))

    def draw(self, snapshot: Snapshot) -> None:
        rows: Rows = defaultdict(list)
        self._trees, latest = [], _latest_jumps(snapshot)
        has_rules = objective_of(snapshot.settings).has_rules
        (self._add_rules if has_rules else self._add_trees)(rows, snapshot, latest)
        if not snapshot.ranking:
            rows["notes"].append((1, _ROWS / 2, EMPTY_FOREST, "center"))
        if not latest:
            promise = "The latest jumps will appear here"
            rows["notes"].append((1, _LATEST_TOP + 0.4, promise, "center"))
        for name, layer in self._layers.items():
            layer.put_rows(rows[name])
        self._pictures.put_rows(rows["pictures"])
        self._boxes = [cell[:4] for cell in rows["cells"]]

    def _add_trees(self, rows: Rows, snapshot: Snapshot, latest: Latest) -> None:
        for rank, tree in enumerate(snapshot.ranking):
            self._add_tree(rows, snapshot, tree, rank % 2, rank // 2, _fresh_birth(snapshot, tree))
        for place, (jump, tree) in enumerate(latest):
            self._add_tree(rows, snapshot, tree, place, _LATEST_TOP, jump)
            rows["notes"].append((place + 0.03, _ROWS + 0.22, _news(jump), "left"))

    def _add_rules(self, rows: Rows, snapshot: Snapshot, latest: Latest) -> None:
        """Rules are long, so each has the whole width, and the lightest give way."""
        layout = RuleLayout(frame_size(self.plot), self.theme, bool(snapshot.dataset.edges))
        unit = (_LATEST_TOP + 1) / layout.height
        weights = {tree: snapshot.now.weight_of(tree) or 0 for tree in snapshot.ranking}
        heaviest, recent = layout.places(weights, [tree for _, tree in latest], snapshot.name)
        for place in heaviest:
            self._add_rule(rows, snapshot, layout, place, _fresh_birth(snapshot, place.tree))
        for place, (jump, _) in zip(recent, latest, strict=False):
            self._add_rule(rows, snapshot, layout, place, jump)
            rows["notes"].append((0.03, (place.top - layout.line / 2) * unit, _news(jump), "left"))

    def _add_rule(
        self,
        rows: Rows,
        snapshot: Snapshot,
        layout: RuleLayout,
        place: Place,
        jump: RecordedJump | None,
    ) -> None:
        tree, across, down = place.tree, 2 / layout.width, (_LATEST_TOP + 1) / layout.height
        top, bottom = (place.top + 1.5) * down, (place.top + place.height - 1.5) * down
        weight = self._add_cell(rows, snapshot, tree, (0.015, 1.985, top, bottom), jump)
        fill, middle = GREY if weight is None else tree_colour(tree), (top + bottom) / 2
        largest = min(place.height - 5, 1.7 * layout.line)
        root, tips = (4 + 0.85 * layout.line) * across, layout.names_left * across
        rows["nodes"].append((root, middle, round(_area(weight) * largest), fill))
        reach = min(place.height - 9, 5 * tree.size) * down / 2
        for y in np.linspace(middle - reach, middle + reach, len(tree.children)).tolist():
            rows["branches"].append((root, middle, tips, y, fill))
            rows["nodes"].append((tips, y, 4, fill))
        for number, line in enumerate(place.lines):
            y = middle + (number - (len(place.lines) - 1) / 2) * layout.line * down
            rows["leaves"].append((tips, y, line, layout.font))
        share = "gone" if weight is None else percent(weight)
        rows["notes"].append((1.97 - layout.line * across, middle, share, "right"))
        if snapshot.dataset.edges:
            side = min(layout.picture, place.height - 5)
            box = layout.names_right * across, middle - side * down / 2, side * across, side * down
            _add_picture(rows, snapshot.dataset.edges, tree, box)
        if self.is_interactive:
            rows["pins"].append((1.97, middle, "▲" if tree in snapshot.focus.pinned else "△"))

    def _add_cell(
        self,
        rows: Rows,
        snapshot: Snapshot,
        tree: Tree,
        box: tuple[float, float, float, float],
        jump: RecordedJump | None,
    ) -> float | None:
        """Gives the tree's weight, if it is in the forest."""
        self._trees.append(tree)
        weight = snapshot.now.weight_of(tree)
        share = "removed" if weight is None else percent(weight)
        colour = jump.move.colour if jump else GREY
        is_chosen = tree in (snapshot.selected, snapshot.stop and snapshot.stop.component)
        edge = HIGHLIGHT if is_chosen else colour if jump else None
        rows["cells"].append(
            (*box, colour, 0.14 if jump else 0.08, edge, snapshot.name(tree), share)
        )
        return weight

    def _add_tree(
        self,
        rows: Rows,
        snapshot: Snapshot,
        tree: Tree,
        x: float,
        y: float,
        jump: RecordedJump | None,
    ) -> None:
        box = x + 0.015, x + 0.985, y + 0.04, y + 0.96
        weight = self._add_cell(rows, snapshot, tree, box, jump)
        share = "removed" if weight is None else percent(weight)
        edges = snapshot.dataset.edges
        width, height = frame_size(self.plot)
        cell_pixels, names_x = height / (_LATEST_TOP + 1), 0.3 if tree.children else 0.23
        shape = TreeShape.of(tree, snapshot.names, x + 0.125, x + names_x, y + 0.5, cell_pixels)
        fill = GREY if weight is None else tree_colour(tree)
        rows["branches"] += [(*branch, fill) for branch in shape.branches]
        largest = min(0.8 * cell_pixels, 0.11 * width)
        diameter = round(_area(weight) * largest)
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
            _add_picture(rows, edges, tree, picture)

        if self.is_interactive:
            pin = "▲" if tree in snapshot.focus.pinned else "△"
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
        for (left, right, top, bottom), tree in zip(self._boxes, self._trees, strict=True):
            if left <= event.x < right and top <= event.y < bottom:
                is_level = bool(tree.leaves) or event.y - top < 0.36
                on_pin = right - event.x < 0.985 - _PIN_LEFT and is_level
                (self.actions.toggle_pin if on_pin else self.actions.inspect_tree)(tree)


def _area(weight: float | None) -> float:
    """A node's share of the largest diameter. Its area follows the weight, up to that."""
    return min(0.12 + 1.5 * math.sqrt(weight or 0), 1)


def _fresh_birth(snapshot: Snapshot, tree: Tree) -> RecordedJump | None:
    jump = next(snapshot.record.accepted_with(tree, snapshot.now.number - _FRESH_STEPS), None)
    return jump if jump and tree in jump.added else None


def _news(jump: RecordedJump) -> str:
    return f"Step {jump.step:,}: {jump.move.noun}{'' if jump.accepted else ', refused'}"


def _add_picture(
    rows: Rows, edges: EdgeMap, tree: Tree, box: tuple[float, float, float, float]
) -> None:
    rows["pictures"].append((edges.background.astype(np.float32), *box))
    rows["edges"] += [stroke for c in tree.columns for stroke in edge_strokes(edges, c, box)]


def _latest_jumps(snapshot: Snapshot) -> Latest:
    """Two jumps, each with its largest tree: any that is inspected, and the last accepted."""
    stop = snapshot.stop
    chosen = {stop.jump: stop.component} if stop and stop.jump else {}
    if snapshot.inspected:
        chosen = {snapshot.inspected: None} | chosen
    return [
        (jump, chosen.get(jump) or max(jump.added or jump.removed, key=lambda tree: tree.size))
        for jump in dict.fromkeys((*chosen, *snapshot.latest))
        if jump.added or jump.removed
    ][:2]
