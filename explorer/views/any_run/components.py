"""Where each component is at each step, their density, and those that keep coming back."""

import numpy as np
from bokeh.core.properties import field
from bokeh.models import BasicTickFormatter, LayoutDOM, LinearColorMapper, Quad, Scatter

from jumpforest.engine.runs.places import ComponentPlaces
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.views.any_run.base import ChangeMarks, View
from jumpforest.explorer.views.any_run.fit import FitChoice
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    frame_size,
    round_up,
    set_span,
    side_by_side,
    text,
)
from jumpforest.explorer.widgets.style import (
    CHAIN_STYLES,
    PRODUCT_COLOURS,
    chain_colour,
    shorten,
)

_LINE_PIXELS, _LEAST_PROBABILITY = 13, 0.1


class ComponentsView(View[RunSnapshot]):
    key, title = "components", "Components"
    needs = frozenset({"places"})
    share_of_time = 0.05

    def build(self) -> LayoutDOM:
        self.options = FitChoice()
        self._keys: list[Key] = []
        self._plot = plot = canvas(x_label="step", y_label="", share=2.3, name="components")
        plot.left[0].formatter = BasicTickFormatter(power_limit_high=7)
        plot.left[0].ticker.desired_num_ticks, plot.min_border_right = 5, 14
        palette = [colour for _, colour, _ in CHAIN_STYLES]
        colours = field("colour", LinearColorMapper(palette, low=-0.5, high=len(palette) - 0.5))
        dot = Scatter(marker="square", size="size", fill_color=colours, line_color=None)
        self._points = Layer(plot, "x y colour size", dot, name="component places")
        self._changes = ChangeMarks(plot)
        self._side = side = canvas(x_label="density", name="component density")
        side.y_range = plot.y_range
        side.below[0].ticker.update(min_interval=0, desired_num_ticks=2)
        side.below[0].formatter.format = "0.[00]"
        bar = Quad(left=0, fill_color=PRODUCT_COLOURS[1], line_color=None)
        self._density = Layer(side, "bottom top right", bar, name="component bars")
        label = text("right", text_font_style="bold", x_offset=-2)
        self._entries = Layer(side, "x y text", label, name="catalogue")
        return side_by_side(plot, side)

    def draw(self, snapshot: RunSnapshot) -> None:
        places = snapshot.places(self.options.columns)
        self._plot.visible = self._side.visible = not isinstance(places, str)
        if isinstance(places, str):
            self._keys = [Key("", "", places)]
            return
        parameter = min(self.options.parameter, len(places.names) - 1)
        span = self._span(places, parameter)
        set_span(self._plot.x_range, 0, round_up(max(snapshot.extent, 100)))
        self._keys = [Key("↕", "", shorten(places.names[parameter], 30))]
        self._draw_points(snapshot, places, parameter)
        self._changes.draw(snapshot)
        edges, counts = places.density(parameter, span)
        self._density.put(edges[:-1], edges[1:], counts)
        set_span(self._side.x_range, 0, right := round_up(1.5 * max(counts.max(), 0.02)))

        entries, rows = places.catalogue(), list[tuple[float, float, str]]()
        room = _LINE_PIXELS * self.theme.scale * (span[1] - span[0]) / frame_size(self._side)[1]
        for entry in np.argsort(-entries.probability):  # Where two collide, the likelier is named.
            place, probability = entries.centres[entry, parameter], entries.probability[entry]
            is_clear = all(abs(place - other) >= room for _, other, _ in rows)
            if probability >= _LEAST_PROBABILITY and is_clear:
                rows.append((right, place, f"{probability:.0%}"))
        self._entries.put_rows(rows)
        self._keys.append(Key("%", "", "chance of one there"))

    def legend(self, snapshot: RunSnapshot) -> list[Key]:
        return self._keys

    def _span(self, places: ComponentPlaces, parameter: int) -> tuple[float, float]:
        """It moves only when it is a tenth off."""
        (low, high), shown = places.span(parameter), self._plot.y_range
        if max(abs(low - shown.start), abs(high - shown.end)) > 0.1 * (high - low):
            set_span(shown, low, high)
        return shown.start, shown.end

    def _draw_points(self, snapshot: RunSnapshot, places: ComponentPlaces, parameter: int) -> None:
        if self.options.shows_labels:
            steps, values, slots = places.paths[0].points(parameter)
            self._points.put(steps, values, slots % len(CHAIN_STYLES), np.full(len(steps), 3.5))
            self._keys += [Key("■", chain_colour(n), f"label {n + 1}") for n in range(3)]
            return
        numbers, parts = [snapshot.number, *(number for number, _ in snapshot.others)], []
        for number, path in zip(numbers, places.paths, strict=True):
            steps, values, _ = path.points(parameter)
            look = number % len(CHAIN_STYLES), 3.0 if number == snapshot.number else 1.8
            parts.append([steps, values, *(np.full(len(steps), own) for own in look)])
        self._points.put(*np.hstack(parts[::-1]))
        if len(numbers) > 1:
            self._keys.append(Key("■", chain_colour(snapshot.number), f"chain {snapshot.number}"))
            self._keys.append(Key("▪", chain_colour(numbers[1]), "others"))
