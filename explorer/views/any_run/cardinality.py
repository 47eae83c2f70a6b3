"""|F| over the whole run, and a zoom on part of it: the paper's Figures 5 and 6."""

import numpy as np
from bokeh.events import DoubleTap, SelectionGeometry
from bokeh.models import BoxSelectTool, HBar, LayoutDOM, Line, Step, VStrip

from jumpforest.engine.runs.record import WINDOW
from jumpforest.engine.runs.timeline import Timeline
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.views.any_run.base import ChangeMarks, View, run_lines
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

_SCROLL_STEPS, _LEAST_HEIGHT, _ZOOM_POINTS = WINDOW // 2, 5, 600


class CardinalityView(View[RunSnapshot]):
    key, title = "cardinality", "Cardinality |F|"
    needs = frozenset({"steps"})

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

    def draw(self, snapshot: RunSnapshot) -> None:
        record, sizes = snapshot.record, snapshot.timeline.sizes
        self._sizes.put(snapshot.timeline.steps, sizes)
        self._whole.left[0].axis_label = f"{record.layout.noun}s"
        ghost = Timeline(snapshot.ghost) if snapshot.ghost else None
        self._ghost.put(*((ghost.steps, ghost.sizes) if ghost else ([], [])))
        set_span(self._whole.x_range, 0, round_up(max(snapshot.extent, 100)))
        tallest = max(sizes.max(), ghost.sizes.max(initial=0) if ghost else 0)
        set_span(self._whole.y_range, -0.5, round_up(1.05 * max(tallest, _LEAST_HEIGHT)))
        shares = np.bincount(record.sizes_after(snapshot.sampling_after)) * 1.0
        prior = snapshot.size_prior()[: int(self._whole.y_range.end) + 1]
        self._visits.put(np.flatnonzero(shares), shares[shares > 0])
        self._prior.put(prior, np.arange(len(prior)))
        widest = max(shares.max(initial=0), prior.max(initial=0), 0.02)
        keep_in_view(self._law.x_range, 0, widest, 0)

        end = max(-(-record.last // _SCROLL_STEPS), 2) * _SCROLL_STEPS
        first, last = snapshot.focus.zoom or (max(end - 2 * WINDOW, 0), end)
        set_span(self._part.x_range, first, last)
        self._shade.put([first], [last])
        steps, sizes = record.sizes_in(first, last, _ZOOM_POINTS)
        self._zoomed.put(steps, sizes)
        if len(sizes):
            keep_in_view(self._part.y_range, sizes.min() - 1.0, sizes.max() + 1.0, 2)
        for marks in self._changes:
            marks.draw(snapshot)

    def legend(self, snapshot: RunSnapshot) -> list[Key]:
        keys = [Key("■", PRODUCT_COLOURS[1], "visits")]
        if len(snapshot.size_prior()):
            keys.append(Key("─", ALARM, "prior"))
        if self.is_interactive:
            is_zoomed = snapshot.focus.zoom is not None
            hint = "Double-click to follow the run" if is_zoomed else "Drag across to zoom"
            keys.append(Key(HINT, "", hint))
        if snapshot.ghost:
            keys.append(Key("╌", GREY, "first run"))
        return keys

    def _dragged(self, event: SelectionGeometry) -> None:
        if event.final and event.geometry:
            first, last = sorted(round(event.geometry[end]) for end in ("x0", "x1"))
            self.actions.zoom((max(first, 0), max(last, first + 5, 5)))
