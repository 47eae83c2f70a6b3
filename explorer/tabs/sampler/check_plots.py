"""The two pictures of one kernel's test."""

import numpy as np
from bokeh.models import FixedTicker, HBar, HSpan, Scatter, Segment, VStrip

from jumpforest.engine.phrases import figure
from jumpforest.engine.samplers.report import KernelTest
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, frame_size, set_span, text, themed
from jumpforest.explorer.widgets.style import ALARM, GREY, PRODUCT_COLOURS, Theme, shorten

_FINE, _MOST_NAMED, _LINE_PIXELS = PRODUCT_COLOURS[0], 9, 24
_CHANCE = 3.5
"""A right kernel's worst quantity seldom drifts by more standard errors."""


class FlowPoints:
    def __init__(self) -> None:
        label = "births over deaths"
        self.plot = plot = canvas(x_label="between k and k + 1", y_label=label, name="flows")
        plot.left[0].ticker, plot.below[0].ticker.desired_num_ticks = FixedTicker(), 8
        even = themed(HSpan(line_dash="dashed", line_width=1.5), line_color="ink")
        Layer(plot, "y", even).put([0])
        whisker = Segment(x0="x", x1="x", line_color="colour", line_width=2)
        dot = Scatter(size=10, fill_color="colour", line_color=None)
        self._points = Layer(plot, "x y y0 y1 colour", whisker, dot, name="flow points")
        self._figures = Layer(
            plot, "x y text", text(x_offset=7, y_offset=-9, size=12), name="flow figures"
        )

    def draw(self, test: KernelTest, theme: Theme) -> list[Key]:
        flows, plot = test.flows, self.plot
        if not len(sizes := flows.sizes):
            return []
        logs, errors = flows.log_ratios, 2 * flows.log_errors
        colours = [ALARM if is_off else _FINE for is_off in flows.is_off]
        self._points.put(sizes, logs, logs - errors, logs + errors, colours)
        named = slice(None, None, -(-len(sizes) // _MOST_NAMED))
        ratios = [figure(ratio, 3) for ratio in np.exp(logs[named])]
        self._figures.put(sizes[named], logs[named], ratios)
        reach = float(np.max([np.abs(logs).max() * 1.25, np.median(errors) * 2, 0.5]))
        set_span(plot.x_range, sizes[0] - 0.5, sizes[-1] + 0.9)
        set_span(plot.y_range, -reach, reach)
        factor = float(f"{np.exp(reach / 1.3):.2g}")
        ticks = {0.0: "1", np.log(factor): f"{factor:g}", -np.log(factor): f"1/{factor:g}"}
        plot.left[0].ticker.ticks, plot.left[0].major_label_overrides = list(ticks), ticks
        return [Key("╌", "", "a right kernel"), Key("|", "", "2 errors")]


class DriftBars:
    def __init__(self) -> None:
        self.plot = plot = canvas(x_label="drift, in standard errors", name="drifts")
        plot.min_border_left = 14
        shade = VStrip(x0="first", x1="last", fill_color=GREY, fill_alpha=0.16, line_color=None)
        Layer(plot, "first last", shade).put([0], [_CHANCE])
        bar = HBar(height=0.8, fill_color="colour", fill_alpha=0.5, line_color=None)
        self._bars = Layer(plot, "y right colour", bar, name="drift bars")
        self._names = Layer(plot, "x y text", text(x_offset=5, size=12), name="drift names")

    def draw(self, test: KernelTest, theme: Theme) -> list[Key]:
        scores = np.abs(test.sums.scores)
        n_rows = max(int(frame_size(self.plot)[1] / _LINE_PIXELS / theme.scale), 3)
        order = np.argsort(-scores)[:n_rows]
        is_off = (scores[order] > _CHANCE) & (not test.passed)
        rows = np.arange(len(order))
        self._bars.put(rows, scores[order], [ALARM if own else _FINE for own in is_off])
        self._names.put(0 * rows, rows, [shorten(test.quantities[place], 60) for place in order])
        set_span(self.plot.x_range, 0, max(1.1 * scores.max(), 2 * _CHANCE))
        set_span(self.plot.y_range, len(order) - 0.5, -0.5)
        return [Key("■", GREY, "within chance")]
