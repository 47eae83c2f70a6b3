"""Rows of the table, sorted by class, and what the selected or the heaviest tree sees in them."""

from typing import Any

import numpy as np
from bokeh.models import Image, LayoutDOM, LinearColorMapper, Quad, Segment
from bokeh.palettes import Greys256, interp_palette

from jumpforest.engine.forest.analysis.data_picture import DataPicture
from jumpforest.engine.tables.dataset import EdgeMap
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.views.any_run.base import View
from jumpforest.explorer.views.forest.trees import edge_strokes
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, frame_size, set_span, stacked, text
from jumpforest.explorer.widgets.style import GREY, PRODUCT_COLOURS, Theme, class_colour, shorten

_LOW, _HIGH = "#D9905A", PRODUCT_COLOURS[0]
_LEAST_LINE, _USUAL_LINE = 11, 26
"""Pixels. Other columns are added while the lines stay as tall as usual."""
_LETTER_PIXELS, _NAMES_SHARE = 0.56, 0.3
_LARGEST_IMAGE = 90


class DataView(View[Snapshot]):
    key, title = "data", "Data"

    def fit_type(self, theme: Theme) -> None:
        """Its lines size their own type."""
        self.theme = theme
        theme.apply(self.model)

    def build(self) -> LayoutDOM:
        self._plot = plot = canvas(name="data")
        plot.min_border_top = 1
        self._drawn: object = None
        shades = interp_palette([_LOW, f"{GREY}22", _HIGH], 33)
        cells = Image(dh="dh", color_mapper=LinearColorMapper(shades, low=-1, high=1))
        self._cells = Layer(plot, "image x y dw dh", cells, name="data cells")
        grey = LinearColorMapper(Greys256, low=0, high=1)
        picture = Image(color_mapper=grey)
        self._images = Layer(plot, "image x y dw dh", picture, name="data images")
        self._edges = Layer(plot, "x0 y0 x1 y1 colour", Segment(line_color="colour", line_width=2))
        box = Quad(fill_color="colour", fill_alpha="alpha", line_color=None)
        self._boxes = Layer(plot, "left right top bottom colour alpha", box)
        self._names = Layer(
            plot, "x y text font align", text("align", size=None), name="data names"
        )
        return stacked(plot)

    def draw(self, snapshot: Snapshot) -> None:
        state = snapshot.picture, frame_size(self._plot), self.theme
        if state == self._drawn:
            return
        self._drawn, (picture, (width, height), _) = state, state
        set_span(self._plot.x_range, 0, width)
        set_span(self._plot.y_range, height, 0)
        self._rows: dict[Layer, list[tuple[Any, ...]]] = {
            layer: []
            for layer in (self._cells, self._images, self._edges, self._boxes, self._names)
        }
        edges = snapshot.dataset.edges
        if edges and edges.images is not None:
            self._add_images(picture, edges, width, height)
        else:
            self._add_lines(snapshot, picture, width, height)
        for layer, rows in self._rows.items():
            layer.put_rows(rows)

    def _add_lines(self, snapshot: Snapshot, picture: DataPicture, width: int, height: int) -> None:
        tree, names = picture.tree, snapshot.names
        lines = [(names.brief(tree), picture.product)] if tree else []
        if tree and tree.size > 1 and (len(picture.leaves) + 2) * _LEAST_LINE <= height:
            lines[:0] = zip(names.leaves(tree), picture.leaves, strict=True)
        n_own = len(lines)
        n_others = max(int(height / _USUAL_LINE) - 1, 2) - n_own
        others = zip(picture.others[: max(n_others, 0)], picture.other_values, strict=False)
        lines += [(snapshot.dataset.feature_names[column], values) for column, values in others]
        gap = 0.5 * (height > 8 * _USUAL_LINE and 0 < n_own < len(lines))
        line = height / (len(lines) + 1 + gap)
        font = self.theme.type_size(12, line)
        letter = _LETTER_PIXELS * float(font[:-2])
        left = min(_NAMES_SHARE * width, letter * max(9, *(len(name) for name, _ in lines)) + 14)
        cell = (width - left) / len(picture.rows)
        for label, first, last in picture.class_spans():
            box = left + first * cell, left + last * cell
            self._rows[self._boxes].append((*box, 0, 0.9 * line, class_colour(label), 0.45))
            name = shorten(names.strata[label], max(int((box[1] - box[0]) / letter) - 1, 1))
            self._rows[self._names].append((sum(box) / 2, 0.48 * line, name, font, "center"))
        for place, (name, values) in enumerate(lines):
            top = line * (1 + place + gap * (place >= n_own))
            self._rows[self._cells].append(
                (values[np.newaxis], left, top, width - left, 0.9 * line)
            )
            short = shorten(name, int((left - 10) / letter))
            self._rows[self._names].append((left - 5, top + 0.48 * line, short, font, "right"))

    def _add_images(self, picture: DataPicture, edges: EdgeMap, width: int, height: int) -> None:
        """Each has its class above it, and a bar beneath it if the tree is on."""
        assert edges.images is not None
        n_lines = -(-height // _LARGEST_IMAGE) if height > 2 * _LARGEST_IMAGE else 1
        pitch = height / n_lines
        side = pitch - 14
        per_line = min(int(width / (side + 5)), len(picture.rows) // n_lines)
        places = np.linspace(0, len(picture.rows) - 1, per_line * n_lines).round().astype(int)
        for number, place in enumerate(places.tolist()):
            x, y = width / per_line * (number % per_line), pitch * (number // per_line) + 4
            image = edges.images[picture.rows[place]] / 255
            self._rows[self._images].append((image, x, y, side, side))
            colour = class_colour(int(picture.labels[place]))
            self._rows[self._boxes].append((x, x + side, y - 4, y, colour, 1))
            if picture.tree and picture.product[place] > 0:
                self._rows[self._boxes].append((x, x + side, y + side + 1, y + side + 7, _HIGH, 1))
            for column, values in zip(
                picture.tree.columns if picture.tree else (), picture.leaves, strict=False
            ):
                if values[place] > 0:
                    self._rows[self._edges] += edge_strokes(edges, column, (x, y, side, side))

    def legend(self, snapshot: Snapshot) -> list[Key]:
        tree, edges = snapshot.picture.tree, snapshot.dataset.edges
        which = "selected" if snapshot.selected else "heaviest"
        if edges and edges.images is not None:
            name = shorten(snapshot.name(tree), 30) if tree else "the tree"
            return [Key("▬", _HIGH, f"{name} is on"), Key("", "", f"(the {which} tree)")]
        subject = f"the {which} tree" if tree else "some columns"
        count = len(snapshot.picture.rows)
        return [
            Key("", "", f"{subject} on {count} rows"),
            Key("■", _HIGH, "high"),
            Key("■", _LOW, "low"),
        ]
