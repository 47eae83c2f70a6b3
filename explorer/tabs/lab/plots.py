"""Plots that the studies share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import BasicTicker, BasicTickFormatter, MultiLine, Plot, Scatter
from bokeh.plotting.contour import contour_data
from numpy.typing import NDArray

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.display.projections import DensityGrid
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, round_up, set_span, text
from jumpforest.explorer.widgets.style import GREY, PRODUCT_COLOURS, shorten

MODEL = PRODUCT_COLOURS[0]
DIRECTION = "#D55E00"
BASELINE = "#2B8CD8"
"""The colour of LDA and of Parzen's estimate, with which the methods are compared."""

SPHERED = (-3.6, 3.6)
MOST_DOTS = 1000


def graph(
    x_label: str,
    y_label: str,
    x_range: tuple[float, float] = (0, 1),
    y_range: tuple[float, float] = (0, 1),
    name: str | None = None,
) -> Plot:
    """A plot whose x axis is a measurement, and not a count."""
    plot = canvas(x_range, y_range, x_label=x_label, y_label=y_label, name=name)
    ticker = BasicTicker(desired_num_ticks=5, num_minor_ticks=0)
    plot.below[0].update(ticker=ticker, formatter=BasicTickFormatter())
    plot.left[0].ticker.desired_num_ticks = 4
    return plot


def remark(words: str) -> Key:
    return Key("", "", words)


def signed(number: float, digits: int = 2) -> str:
    return f"{round(number, digits) + 0.0:.{digits}f}".replace("-", "−")


def hold_peak(plot: Plot, peak: float) -> None:
    """Keep a density's peak in view, and move the axis seldom."""
    if not 1.05 * peak <= plot.y_range.end <= 1.7 * peak:
        set_span(plot.y_range, 0, round_up(1.2 * peak))


def thinned(rows: NDArray[Any]) -> NDArray[Any]:
    """Evenly spaced rows, as many as can be redrawn in every frame."""
    return rows[:: -(-len(rows) // MOST_DOTS)]


class ColumnNames:
    """Users' names for a plot's axes, written in its corners since an axis would parse them."""

    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        backed: dict[str, Any] = {
            "background_fill_alpha": 0.8,
            "padding": 2,
            "text_font_style": "bold",
        }
        glyphs = (
            text("right", text_baseline="bottom", y_offset=-3, **backed),
            text(text_baseline="top", x_offset=4, **backed),
        )
        for glyph in glyphs:
            glyph.tags[1]["background_fill_color"] = "paper"
        self._x, self._y = (Layer(plot, "x y text", glyph) for glyph in glyphs)

    def put(self, names: Sequence[str]) -> None:
        """Name the x axis, both axes or neither. Call it after the ranges are set."""
        x, y = self._plot.x_range, self._plot.y_range
        self._x.put_rows([(x.end, y.start, f"{shorten(name, 30)} →") for name in names[:1]])
        self._y.put_rows([(x.start, y.end, f"↑ {shorten(name, 30)}") for name in names[1:]])


class ContourPlot:
    """Rows under the contours that hold 95, 80, 50 and 20% of a density."""

    def __init__(self, colour: str, name: str) -> None:
        self.plot = plot = graph("", "", SPHERED, SPHERED)
        dots = Scatter(x="x", y="y", size=3.5, fill_color=GREY, fill_alpha=0.55, line_color=None)
        self._dots = Layer(plot, "x y", dots, name=f"{name} rows")
        lines = MultiLine(xs="xs", ys="ys", line_color=colour, line_width=1.8)
        self._contours = Layer(plot, "xs ys", lines, name=f"{name} contours")
        self._names = ColumnNames(plot)

    def draw_columns(self, points: Floats, grid: DensityGrid, names: Sequence[str]) -> None:
        self._draw(points, grid, "first column, standardised", "second column")
        set_span(self.plot.x_range, float(grid.x[0]), float(grid.x[-1]))
        set_span(self.plot.y_range, float(grid.y[0]), float(grid.y[-1]))
        self._names.put(names)

    def draw_projections(self, points: Floats, grid: DensityGrid, y_label: str) -> None:
        self._draw(points, grid, "projection θ·x", y_label)
        set_span(self.plot.x_range, *SPHERED)
        set_span(self.plot.y_range, *SPHERED)
        self._names.put(())

    def _draw(self, points: Floats, grid: DensityGrid, x_label: str, y_label: str) -> None:
        self.plot.below[0].axis_label, self.plot.left[0].axis_label = x_label, y_label
        self._dots.put(*thinned(points).T)
        levels = np.unique(grid.levels)
        lines = contour_data(grid.x, grid.y, grid.density, levels, want_fill=False).line_data
        self._contours.put(*([c.astype(np.float32) for c in part] for part in (lines.xs, lines.ys)))
