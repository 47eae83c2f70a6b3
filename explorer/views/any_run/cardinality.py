"""k over the whole run, a zoom on part of it (the paper's Figures 5 and 6), and p(k)."""

from bokeh.events import DoubleTap, SelectionGeometry
from bokeh.models import BoxSelectTool, LayoutDOM, MultiLine, Step, VStrip

from jumpforest.engine.runs.record import WINDOW
from jumpforest.engine.runs.timeline import Timeline
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.views.any_run.base import ChangeMarks, View, run_lines
from jumpforest.explorer.views.any_run.size_bars import SizeBars
from jumpforest.explorer.widgets.cards import HINT, Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    keep_in_view,
    round_up,
    set_share,
    set_span,
    stacked,
    themed,
)
from jumpforest.explorer.widgets.style import GREY, chain_colour

_SCROLL_STEPS, _LEAST_HEIGHT, _ZOOM_POINTS, _OTHERS_POINTS = WINDOW // 2, 5, 600, 100


class CardinalityView(View[RunSnapshot]):
    key, title = "cardinality", "Cardinality"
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
        faint = MultiLine(line_color="colour", line_alpha=0.75)
        self._others = Layer(whole, "xs ys colour", faint, name="other sizes")
        self._ghost, self._sizes = run_lines(whole, "size", "sizes")
        stairs = themed(Step(x="step", y="size", mode="after", line_width=1.5), line_color="ink")
        self._zoomed = Layer(part, "step size", stairs, name="zoomed sizes")
        self._changes = ChangeMarks(whole, "size changes"), ChangeMarks(part)
        self._law = SizeBars()
        return stacked(self._law.plot, whole, part)

    def draw(self, snapshot: RunSnapshot) -> None:
        record, sizes = snapshot.record, snapshot.timeline.sizes
        self._sizes.put(snapshot.timeline.steps, sizes)
        self._whole.left[0].axis_label = record.layout.size_name
        others = [
            (*own.sizes_in(0, own.last, _OTHERS_POINTS), chain_colour(number))
            for number, own in snapshot.others
        ]
        self._others.put_rows(others)
        ghost = Timeline(snapshot.ghost) if snapshot.ghost else None
        self._ghost.put(*((ghost.steps, ghost.sizes) if ghost else ([], [])))
        set_span(self._whole.x_range, 0, round_up(max(snapshot.extent, 100)))
        tallest = max(sizes.max(), ghost.sizes.max(initial=0) if ghost else 0)
        tallest = max((tallest, *(own.max() for _, own, _ in others)))
        set_span(self._whole.y_range, -0.5, round_up(1.05 * max(tallest, _LEAST_HEIGHT)))
        self.share_room(snapshot)
        self._changes[0].draw(snapshot)
        if self._law.plot.visible:
            self._shade.put([], [])
            prior, published = snapshot.size_prior(), snapshot.published_sizes()
            self._law.draw(snapshot.size_law, record.layout.size_name, prior, published)
        else:
            self._draw_zoom(snapshot)

    def share_room(self, snapshot: RunSnapshot) -> None:
        """Two of the three plots fit. A zoom that is asked for takes the place of p(k)."""
        shows_law = snapshot.is_about_sizes and snapshot.focus.zoom is None
        set_share(self._law.plot, 1.9 * shows_law)
        set_share(self._part, 1.05 * (not shows_law))

    def _draw_zoom(self, snapshot: RunSnapshot) -> None:
        record = snapshot.record
        end = max(-(-record.last // _SCROLL_STEPS), 2) * _SCROLL_STEPS
        first, last = snapshot.focus.zoom or (max(end - 2 * WINDOW, 0), end)
        set_span(self._part.x_range, first, last)
        self._shade.put([first], [last])
        steps, sizes = record.sizes_in(first, last, _ZOOM_POINTS)
        self._zoomed.put(steps, sizes)
        if len(sizes):
            keep_in_view(self._part.y_range, sizes.min() - 1.0, sizes.max() + 1.0, 2)
        self._changes[1].draw(snapshot)

    def legend(self, snapshot: RunSnapshot) -> list[Key]:
        keys = list(self._law.keys) if self._law.plot.visible else []
        if self.is_interactive and not keys:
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
