"""|F| over the whole run, and a zoom on part of it: the paper's Figures 5 and 6."""

import numpy as np
from bokeh.events import DoubleTap, SelectionGeometry
from bokeh.models import BoxSelectTool, HBar, LayoutDOM, Line, Step, VStrip

from jumpforest.explorer.session.history.run import WINDOW
from jumpforest.explorer.session.history.snapshot import Snapshot, Timeline
from jumpforest.explorer.views.base import ChangeMarks, View, run_lines
from jumpforest.explorer.widgets.cards import HINT, Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    keep_in_view,
    round_up,
    set_span,
    side_by_side,
    stacked,
    themed,
)
from jumpforest.explorer.widgets.style import ALARM, GREY, PRODUCT_COLOURS

_SCROLL_STEPS, _LEAST_HEIGHT = WINDOW // 2, 5


class CardinalityView(View):
    key, title = "cardinality", "Cardinality |F|"

    def build(self) -> LayoutDOM:
        self._whole = whole = canvas(x_label="", y_label="trees", name="cardinality")
        self._part = part = canvas(x_label="step", y_label="zoom", share=1.05, name="zoom")
        for plot in (whole, part):
            plot.left[0].ticker.min_interval = 1
            plot.min_border_right = 16
            plot.on_event(DoubleTap, lambda: self.actions.zoom(None))
            plot.on_event(SelectionGeometry, self._dragged)
            plot.add_tools(BoxSelectTool(dimensions="width", renderers=[]))

        shade = VStrip(x0="first", x1="last", fill_color=GREY, fill_alpha=0.16, line_color=None)
        self._shade = Layer(whole, "first last", shade)
        self._ghost, self._sizes = run_lines(whole, "size", "sizes")
        stairs = themed(Step(x="step", y="size", mode="after", line_width=1.5), line_color="ink")
        self._zoomed = Layer(part, "step size", stairs, name="zoomed sizes")
        self._changes = ChangeMarks(whole, "size changes"), ChangeMarks(part)
        self._law = law = canvas(x_label="", share=0.3, name="size law")
        law.y_range, law.min_border_bottom = whole.y_range, 6
        law.below[0].update(major_label_text_alpha=0, major_tick_line_alpha=0)
        bar = HBar(height=0.85, fill_color=PRODUCT_COLOURS[1], line_color=None)
        self._visits = Layer(law, "y right", bar, name="size visits")
        self._prior = Layer(law, "x y", Line(line_color=ALARM, line_width=2), name="size prior")
        whole.min_border_right = 10
        return stacked(side_by_side(whole, law), part)

    def draw(self, snapshot: Snapshot) -> None:
        timeline, zoom = snapshot.timeline, snapshot.zoom
        sizes = np.append(snapshot.first_size, timeline.sizes)
        self._sizes.put(np.append(0, timeline.steps), sizes)
        ghost = Timeline.of(snapshot.ghost) if snapshot.ghost else None
        self._ghost.put(*((ghost.steps, ghost.sizes) if ghost else ([], [])))
        set_span(self._whole.x_range, 0, round_up(max(snapshot.extent, 100)))
        tallest = max(sizes.max(), ghost.sizes.max(initial=0) if ghost else 0)
        set_span(self._whole.y_range, -0.5, round_up(1.05 * max(tallest, _LEAST_HEIGHT)))
        shares = snapshot.summary.sample.size_shares
        prior = snapshot.size_prior()[: int(self._whole.y_range.end) + 1]
        self._visits.put(np.flatnonzero(shares), shares[shares > 0])
        self._prior.put(prior, np.arange(len(prior)))
        widest = max(shares.max(initial=0), prior.max(initial=0), 0.02)
        keep_in_view(self._law.x_range, 0, widest, 0)

        end = max(-(-snapshot.now.number // _SCROLL_STEPS), 2) * _SCROLL_STEPS
        first, last = zoom.chosen or (max(end - 2 * WINDOW, 0), end)
        set_span(self._part.x_range, first, last)
        self._shade.put([first], [last])
        self._zoomed.put(zoom.steps, zoom.sizes)
        if len(zoom.sizes):
            keep_in_view(self._part.y_range, zoom.sizes.min() - 1.0, zoom.sizes.max() + 1.0, 2)
        for marks in self._changes:
            marks.draw(snapshot)

    def legend(self, snapshot: Snapshot) -> list[Key]:
        hint = "Double-click to follow the run" if snapshot.zoom.chosen else "Drag across to zoom"
        return [
            Key("■", PRODUCT_COLOURS[1], "visits"),
            *[Key("─", ALARM, "prior")] * bool(len(snapshot.size_prior())),
            *[Key(HINT, "", hint)] * self.is_interactive,
            *([Key("╌", GREY, "first run")] if snapshot.ghost else []),
        ]

    def _dragged(self, event: SelectionGeometry) -> None:
        if event.final and event.geometry:
            first, last = sorted(round(event.geometry[end]) for end in ("x0", "x1"))
            self.actions.zoom((max(first, 0), max(last, first + 5, 5)))
