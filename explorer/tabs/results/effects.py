"""HoloViews plots of what a fit explains, from the data frames that its methods give."""

from collections.abc import Callable
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
import pandas as pd
from bokeh.models import PlainText

from jumpforest.engine.phrases import figure
from jumpforest.explorer.widgets.style import GREY, PRODUCT_COLOURS, class_colour

_COLOUR, _LOWER = PRODUCT_COLOURS[0], "#D9905A"


def labelled(across: str, up: str) -> Callable[[Any, Any], None]:
    """A hook that names the axes. A plain string would be searched for TeX."""

    def hook(plot: Any, _: Any) -> None:
        for axes, name in ((plot.state.xaxis, across), (plot.state.yaxis, up)):
            axes.axis_label = PlainText(name) if name else None

    return hook


def _drawable(index: pd.Index) -> pd.Index:
    """Bokeh has no axis of durations, so they are counted in a unit that is named."""
    if index.dtype.kind != "m":
        return index
    units = (unit for unit in ("days", "hours", "minutes") if index.max() > pd.Timedelta(3, unit))
    unit = next(units, "seconds")
    return (index / pd.Timedelta(1, unit)).rename(f"{index.name} ({unit})")


def importance_bars(shares: pd.DataFrame) -> Any:
    shares, places = shares.iloc[::-1], [str(name) for name in shares.index[::-1]]
    bars = hv.Bars((places, shares.importance), "column", "importance")
    gaps = shares.importance - shares.low, shares.high - shares.importance
    whiskers = hv.ErrorBars((places, shares.importance, *gaps), "column", ["importance", "-", "+"])
    both = bars.opts(color=_COLOUR, line_color=None, backend="bokeh") * whiskers
    return both.opts(invert_axes=True, width=450, backend="bokeh")


def effect_curve(effect: pd.DataFrame, response: str = "prediction") -> Any:
    """A line and its band for a number, or points and their intervals for a category."""
    effect = effect.set_axis(_drawable(effect.index))
    classes = effect.groupby("class", sort=False) if "class" in effect else [("", effect)]
    layers = []
    for label, (name, own) in enumerate(classes):
        style = {"color": class_colour(label) if name else _COLOUR, "backend": "bokeh"}
        x, mean = own.index.to_numpy(), own["mean"].to_numpy()
        spread = x, mean, mean - own.low.to_numpy(), own.high.to_numpy() - mean
        if own.index.dtype.kind in "fM":
            band = hv.Spread(spread, vdims=["y", "-", "+"])
            layers.append(band.opts(fill_alpha=0.25, line_alpha=0, **style))
            layers.append(hv.Curve((x, mean), label=str(name)).opts(line_width=2.5, **style))
        else:
            whiskers = hv.ErrorBars(spread, vdims=["y", "-", "+"])
            layers.append(hv.Scatter((x, mean), label=str(name)).opts(size=9, **style))
            layers.append(whiskers.opts(lower_head=None, upper_head=None, line_width=2, **style))
    hooks = [labelled(str(effect.index.name), response)]
    return hv.Overlay(layers).opts(hooks=hooks, width=450, backend="bokeh")


def effect_map(effect: pd.DataFrame) -> Any:
    """With three or more classes, a map for each."""
    if "class" in effect:
        groups = effect.groupby("class", sort=False)
        maps = {name: effect_map(own.drop(columns="class")) for name, own in groups}
        return hv.NdLayout(maps, "class", sort=False)
    axes = [_drawable(effect.index.get_level_values(level)) for level in (0, 1)]
    hooks = [labelled(*(str(axis.name) for axis in axes))]
    cells = hv.HeatMap((*map(np.asarray, axes), effect["mean"]), vdims="prediction")
    return cells.opts(cmap="Viridis", colorbar=True, hooks=hooks, width=450, backend="bokeh")


def contribution_bars(parts: pd.Series) -> Any:
    """`parts` is a row of `contributions`, whose first value is the baseline."""
    own = parts.iloc[1:][parts.iloc[1:] != 0].sort_values(key=np.abs)
    colours = np.where(own > 0, _COLOUR, _LOWER)
    bars = hv.Bars((own.index.astype(str), own, colours), "column", ["part", "colour"])
    title = f"Added to a baseline of {figure(parts.iloc[0], 4)}"
    style = {"color": "colour", "line_color": None, "invert_axes": True, "width": 450}
    return bars.opts(title=title, backend="bokeh", **style)


def interval_plot(observed: Any, predicted: Any, ends: Any) -> Any:
    lines = hv.Segments((predicted, ends[:, 0], predicted, ends[:, 1]))
    dots = hv.Scatter((predicted, np.asarray(observed)))
    both = lines.opts(color=GREY, alpha=0.4, backend="bokeh")
    both *= dots.opts(color=_COLOUR, backend="bokeh")
    return both.opts(xlabel="predicted", ylabel="observed", width=450, backend="bokeh")
