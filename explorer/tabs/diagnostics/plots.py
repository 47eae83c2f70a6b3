"""The diagnostic plots. They are looked at while paused, so HoloViews draws them."""

from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import NumeralTickFormatter, Plot

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.quantities import Quantity
from jumpforest.explorer.widgets.drawing import Layer, canvas, text
from jumpforest.explorer.widgets.style import GREY, shorten_apart

CHAIN_STYLES = (
    ("●", "#4477AA", "circle"),
    ("■", "#EE6677", "square"),
    ("▲", "#228833", "triangle"),
    ("◆", "#CCBB44", "diamond"),
    ("⬢", "#66CCEE", "hex"),
    ("▼", "#AA3377", "inverted_triangle"),
    ("★", "#BBBBBB", "star"),
    ("✚", "#EE7733", "plus"),
)
"""Each chain's symbol in a legend, its colour, and its marker."""
_ALARM = "#D55E00"

hv.renderer("bokeh")


def _rendered(layers: list[Any], **options: Any) -> Plot:
    overlay = hv.Overlay(layers).opts(
        responsive=True, toolbar=None, show_legend=False, title="", **options
    )
    plot = hv.render(overlay, backend="bokeh")
    plot.update(toolbar_location=None, min_border_right=16, title=None, output_backend="canvas")
    plot.toolbar.update(active_drag=None, active_scroll=None)
    return plot


def _curves(x: Any, rows: Floats, labels: tuple[str, str], **style: Any) -> list[Any]:
    return [
        hv.Curve((x, row), *labels).opts(color=colour, **style)
        for row, (_, colour, _) in zip(rows, CHAIN_STYLES, strict=False)
    ]


def _dots(names: list[str], rows: Floats, label: str) -> Plot:
    """A line for each name, with a marker for each chain."""
    places = np.arange(len(names))
    offsets = np.linspace(-0.2, 0.2, len(rows))
    layers = [
        hv.Scatter((row, places + offset), "share", "line").opts(
            color=colour, marker=marker, size=8
        )
        for row, offset, (_, colour, marker) in zip(rows, offsets, CHAIN_STYLES, strict=False)
    ]
    top = 1.1 * np.nanmax(rows, initial=0.01)
    plot = _rendered(
        layers,
        xlabel=label,
        yaxis=None,
        xlim=(-0.6 * top, top),
        ylim=(-0.6, max(len(names), 1) - 0.4),
        invert_yaxis=True,
        show_grid=True,
    )
    plot.xaxis[0].update(bounds=(0, min(top, 1)), formatter=NumeralTickFormatter(format="0%"))
    plot.xgrid[0].bounds, plot.ygrid[0].visible = (0, top), False
    # Names are users' text, which axes would parse as TeX.
    Layer(plot, "x y text", text("right", x_offset=-10)).put(
        0 * places, places, shorten_apart(names, 18)
    )
    return plot


def traces(diagnosis: Diagnosis, quantity: Quantity, label: str) -> Plot:
    warm_up = hv.VSpan(0, diagnosis.warm_up).opts(color=GREY, alpha=0.12, line_width=0)
    curves = _curves(diagnosis.steps, quantity.values, ("step", "value"), line_width=1, alpha=0.85)
    return _rendered([*curves, warm_up], ylabel=label)


def ranks(quantity: Quantity) -> Plot:
    shares = quantity.rank_shares()
    tenths = (np.arange(shares.shape[1]) + 0.5) / shares.shape[1]
    even = hv.HLine(1 / shares.shape[1]).opts(color=GREY, line_dash="dashed", line_width=1.5)
    curves = _curves(tenths, shares, ("rank", "share"), interpolation="steps-mid", line_width=2)
    return _rendered(
        [*curves, even],
        xlabel="rank among all chains' draws",
        ylabel="share of the chain's draws",
        ylim=(0, max(0.2, 1.1 * shares.max())),
    )


def autocorrelations(diagnosis: Diagnosis, quantity: Quantity) -> Plot:
    rows = quantity.autocorrelations()
    lags = diagnosis.steps[: rows.shape[1]] - diagnosis.steps[0]
    zero = hv.HLine(0).opts(color=GREY, line_width=1)
    curves = _curves(lags, rows, ("lag", "autocorrelation"), line_width=2)
    return _rendered([*curves, zero], xlabel="lag, in steps", ylim=(-0.4, 1.05))


def acceptance(diagnosis: Diagnosis) -> Plot:
    return _dots(diagnosis.moves, diagnosis.acceptance, "share accepted")


def occupations(diagnosis: Diagnosis) -> Plot:
    return _dots(diagnosis.feature_names, diagnosis.occupations, "share of the time in the forest")


def convergence(diagnosis: Diagnosis) -> Plot:
    plot = canvas((0, 1), (len(diagnosis.quantities) + 0.6, -0.6))
    cells = [(0.68, 0, "R-hat"), (0.95, 0, "ESS")]
    alarms: list[tuple[float, int, str]] = []
    for row, quantity in enumerate(diagnosis.quantities, start=1):
        rhat = "∞" if quantity.rhat > 99 else f"{quantity.rhat:.2f}".replace("nan", "–")
        is_high, is_low = quantity.has_high_rhat, quantity.has_low_ess
        (alarms if is_high else cells).append((0.68, row, f"▲ {rhat}" if is_high else rhat))
        ess = f"▼ {quantity.ess:,.0f}" if is_low else f"{quantity.ess:,.0f}"
        ess = "stuck" if quantity.is_stuck else ess
        (alarms if is_low else cells).append((0.95, row, "–" if quantity.is_constant else ess))
    shorts = shorten_apart([quantity.name for quantity in diagnosis.quantities], 22)
    names = [(0.03, row, name) for row, name in enumerate(shorts, start=1)]
    Layer(plot, "x y text", text(size=12.5)).put_rows(names)
    Layer(plot, "x y text", text("right", size=12.5), name="convergence").put_rows(cells)
    Layer(plot, "x y text colour", text("right", None, 12.5)).put_rows(
        [(*cell, _ALARM) for cell in alarms]
    )
    return plot


def swept(
    grid: Mapping[str, Sequence[float]], measured: Sequence[float], errors: Sequence[float]
) -> Plot:
    """A measure against the first setting, with a line for each value of the second.

    A bar reaches one standard error each way.
    """
    (name, values), *second = grid.items()
    n_lines, layers = len(second[0][1]) if second else 1, []
    finite = np.where(np.isfinite(measured), measured, np.nan)
    for line, (_, colour, marker) in enumerate(CHAIN_STYLES[:n_lines]):
        points = (np.arange(len(own := finite[line::n_lines])), own), "place", "measure"
        bars = np.column_stack([*points[0], errors[line::n_lines]])
        layers += [
            hv.ErrorBars(bars[np.isfinite(own)], "place", ["measure", "error"]).opts(
                color=colour, lower_head=None, upper_head=None, line_width=2
            ),
            hv.Curve(*points).opts(color=colour),
            hv.Scatter(*points).opts(color=colour, marker=marker, size=9),
        ]
    ticks = [(place, f"{value:g}") for place, value in enumerate(values)]
    return _rendered(
        layers, xlabel=name, ylabel="", xticks=ticks, xlim=(-0.4, len(values) - 0.6), padding=0.1
    )


def waiting() -> Plot:
    plot, words = canvas(), "This appears when the chains have run."
    Layer(plot, "x y text", text("center", "muted", 12)).put([0.5], [0.5], [words])
    return plot
