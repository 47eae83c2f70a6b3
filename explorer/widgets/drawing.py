"""Lean Bokeh plots, whose data is replaced in place.

Ranges are fixed and move in occasional steps, since automatic ranges double a frame's cost.
Users' text is only ever drawn by `Text` glyphs, which parse no markup.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import panel as pn
from bokeh.core.properties import field, value
from bokeh.models import (
    AllIndices,
    BasicTicker,
    CDSView,
    Column,
    ColumnDataSource,
    Glyph,
    GlyphRenderer,
    LayoutDOM,
    LinearAxis,
    NumeralTickFormatter,
    Plot,
    Range1d,
    Row,
    Text,
)

from jumpforest.explorer.widgets.record import set_columns
from jumpforest.explorer.widgets.style import FONT, THEMED

AnyGlyph = TypeVar("AnyGlyph", bound=Glyph)

_USUAL_SIZE = 340, 330
_ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


def canvas(
    x_range: tuple[float, float] = (0, 1),
    y_range: tuple[float, float] = (0, 1),
    *,
    x_label: str | None = None,
    y_label: str | None = None,
    share: float = 1,
    name: str | None = None,
) -> Plot:
    """A plot that fills `share` parts of its column. It has an axis where it has a label."""
    plot = Plot(
        x_range=Range1d(*x_range),
        y_range=Range1d(*y_range),
        name=name,
        title=None,
        toolbar_location=None,
        lod_threshold=None,
        min_border=2,
        min_border_top=6,
        sizing_mode="stretch_both",
        styles={"flex": f"{share} 1 0", "min-height": "0", "min-width": "0"},
    )
    if x_label is not None:
        ticks = BasicTicker(desired_num_ticks=4, num_minor_ticks=0, min_interval=1)
        formatter = NumeralTickFormatter(format="0,0")
        plot.add_layout(LinearAxis(axis_label=x_label, ticker=ticks, formatter=formatter), "below")
        plot.min_border_right = 8
    if y_label is not None:
        ticks = BasicTicker(desired_num_ticks=3, num_minor_ticks=0)
        plot.add_layout(LinearAxis(axis_label=y_label, ticker=ticks), "left")
        # Room for the widest tick label, so that a new range never moves the frame.
        plot.min_border_left, plot.min_border_bottom = 48, 6
    return plot


def set_share(plot: Plot, share: float) -> None:
    """With none, the plot is hidden."""
    if share and plot.styles["flex"] != (flex := f"{share} 1 0"):
        plot.styles = plot.styles | {"flex": flex}
    plot.visible = bool(share)


def stacked(*plots: LayoutDOM) -> Column:
    return Column(children=list(plots), sizing_mode="stretch_both", styles={"min-height": "0"})


def side_by_side(*plots: LayoutDOM) -> Row:
    styles = {"flex": "1 1 0", "min-height": "0", "min-width": "0"}
    return Row(children=list(plots), sizing_mode="stretch_both", styles=styles)


def pane(model: LayoutDOM) -> pn.pane.Bokeh:
    return pn.pane.Bokeh(model, sizing_mode="stretch_both", margin=0, autodispatch=False)


def themed(glyph: AnyGlyph, **roles: str | float) -> AnyGlyph:
    """Mark properties that follow the theme: a colour by its role, or a size of type."""
    glyph.tags = [THEMED, roles]
    return glyph


def text(
    align: str = "left", role: str | None = "ink", size: float | None = 11, **properties: Any
) -> Text:
    """Text from the columns x, y and text.

    With no `role` its colour is in the column "colour", and with no `size` its size is in "font".
    """
    glyph = Text(
        text_align=align, text_font=value(FONT), **{"text_baseline": "middle"} | properties
    )
    if role is None:
        glyph.text_color = field("colour")
    if size is None:
        glyph.text_font_size = field("font")
    roles = {"text_color": role, "text_font_size": size}
    return themed(glyph, **{name: given for name, given in roles.items() if given is not None})


class Layer:
    """Glyphs that share one table of the named columns."""

    def __init__(self, plot: Plot, columns: str, *glyphs: Glyph, name: str | None = None) -> None:
        self._names = columns.split()
        # Each message costs time for every model in the page, so layers share those that they can.
        self.source = ColumnDataSource(
            {column: [] for column in self._names}, name=name, **_shared_selection(plot)
        )
        everything = next((r.view.filter for r in plot.renderers), None) or AllIndices()
        self.renderers = [
            GlyphRenderer(
                data_source=self.source,
                glyph=glyph,
                view=CDSView(filter=everything),
                selection_glyph=None,
                nonselection_glyph=None,
            )
            for glyph in glyphs
        ]
        plot.renderers += self.renderers

    def put(self, *columns: Any) -> None:
        """Show these columns, in the order of their names. Nothing is sent if nothing changed."""
        shown, packed = self.source.data, zip(self._names, map(_packed, columns), strict=True)
        if changed := {name: new for name, new in packed if not _same(new, shown[name])}:
            set_columns(self.source, changed)

    def put_rows(self, rows: Sequence[Sequence[Any]]) -> None:
        self.put(*(zip(*rows, strict=True) if rows else ([] for _ in self._names)))


def _shared_selection(plot: Plot) -> dict[str, Any]:
    sources = [renderer.data_source for renderer in plot.renderers[:1]]
    return {name: getattr(s, name) for s in sources for name in ("selected", "selection_policy")}


def _packed(column: Any) -> Any:
    if isinstance(column, np.ndarray):
        return list(column.astype(np.float32)) if column.ndim > 1 else column.astype(np.float32)
    return list(column)


def _same(new: Any, old: Any) -> bool:
    if len(new) != len(old):
        return False
    if isinstance(new, np.ndarray):
        return np.array_equal(new, old)
    if new and isinstance(new[0], np.ndarray):
        return all(map(np.array_equal, new, old))
    return bool(new == list(old))


def round_up(number: float) -> float:
    """The next round number, for the end of an axis."""
    power = 10.0 ** math.floor(math.log10(max(number, 1e-9)))
    return next(step * power for step in _ROUND_NUMBERS if step * power >= number * (1 - 1e-9))


def set_span(span: Any, start: float, end: float) -> None:
    if (span.start, span.end) != (start, end):
        span.update(start=start, end=end)


def keep_in_view(span: Any, low: float, high: float, least: float) -> None:
    """Keep low to high in view, moving the range only if they leave it or shrink within it."""
    width = max(high - low, least)
    if low < span.start or high > span.end or span.end - span.start > 3 * width:
        set_span(span, max(low - 0.25 * width, -0.04 * width), high + 0.25 * width)


def frame_size(plot: Plot) -> tuple[int, int]:
    """The width and height of a plot's frame in the browser, in pixels."""
    return _measured(plot, "inner")


def _measured(plot: Plot, part: str) -> tuple[int, int]:
    try:
        width, height = getattr(plot, f"{part}_width"), getattr(plot, f"{part}_height")
    except ValueError:  # The browser has not measured it yet.
        return _USUAL_SIZE
    return width or _USUAL_SIZE[0], height or _USUAL_SIZE[1]


def assume_size(model: LayoutDOM, width: float, height: float) -> None:
    """Tell the plots in `model` about what a browser would measure, if it had this size."""
    if isinstance(model, Plot):
        across = width - (model.min_border_left or 2) - (model.min_border_right or 2)
        down = height - 8 - sum(34 if axis.axis_label else 18 for axis in model.below)
        sizes = {
            "outer_width": width,
            "outer_height": height,
            "inner_width": across,
            "inner_height": down,
        }
        for name, size in sizes.items():
            model.set_from_json(name, round(size))
        return
    shares = np.array([float(child.styles["flex"].split()[0]) for child in model.children])
    total = shares @ [child.visible for child in model.children] or shares.sum()
    for child, share in zip(model.children, shares / total, strict=True):
        assume_size(
            child,
            *((width, height * share) if isinstance(model, Column) else (width * share, height)),
        )


def outer_size(model: LayoutDOM) -> tuple[int, int]:
    """The pixels that a plot, or a row or column of plots, takes in the browser."""
    if isinstance(model, Plot):
        return _measured(model, "outer")
    shown = [child for child in model.children if child.visible] or model.children
    widths, heights = zip(*map(outer_size, shown), strict=True)
    return (max(widths), sum(heights)) if isinstance(model, Column) else (sum(widths), max(heights))


def on_resize(plot: Plot, redraw: Callable[[], None]) -> None:
    """Names and nodes are sized to the room that they have, so a new size needs a new frame."""
    for side in ("inner_width", "inner_height"):
        plot.on_change(side, lambda attr, old, new: redraw())


def characters(plot: Plot, share: float, scale: float) -> int:
    """About how many characters fit in a share of the plot's width."""
    return max(4, int(share * frame_size(plot)[0] / (6.3 * scale)))
