"""The diagnostic plots. They are looked at while paused, so HoloViews draws them."""

from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import NumeralTickFormatter, Plot, Rect

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.quantities import Quantity
from jumpforest.engine.runs.ragged import spaced
from jumpforest.explorer.widgets.drawing import Layer, canvas, text
from jumpforest.explorer.widgets.style import (
    CHAIN_STYLES,
    GREY,
    PRODUCT_COLOURS,
    shorten_apart,
    wrap_whole,
)

_MOST_TRACED, _MOST_SIZES = 1500, 12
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


def _dots(names: list[str], rows: Floats, label: str, *, are_long: bool = False) -> Plot:
    """A line for each name, with a marker for each chain. A long name stands above its line."""
    places, rows = np.arange(len(names)), rows[: len(CHAIN_STYLES)]
    offsets = np.linspace(-0.2, 0.2, len(rows)) / (1 + 2 * are_long)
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
        xlim=((-0.05 if are_long else -0.9) * top, top),
        ylim=(-0.9, max(len(names), 1) - 0.4),
        invert_yaxis=True,
        show_grid=True,
    )
    plot.xaxis[0].update(bounds=(0, min(top, 1)), formatter=NumeralTickFormatter(format="0%"))
    plot.xaxis[0].ticker.desired_num_ticks = 4
    plot.xgrid[0].bounds, plot.ygrid[0].visible = (0, top), False
    # Names are users' text, which axes would parse as TeX.
    look = text(size=10.5, y_offset=-11) if are_long else text("right", x_offset=-8)
    Layer(plot, "x y text", look).put(
        0 * places, places, shorten_apart(names, 44 if are_long else 18)
    )
    return plot


def traces(quantity: Quantity) -> Plot:
    assert quantity.steps is not None
    steps, shown = quantity.steps, spaced(len(quantity.steps), _MOST_TRACED)
    end = steps[int(quantity.warm_up * len(steps))]
    warm_up = hv.VSpan(steps[0], end).opts(color=GREY, alpha=0.12, line_width=0)
    values = quantity.values[:, shown]
    curves = _curves(steps[shown], values, ("step", "value"), line_width=1, alpha=0.85)
    # A start far from the posterior would flatten the rest.
    low, high = np.quantile(quantity.kept, [0.002, 0.998])
    margin = 0.3 * (high - low) or 1
    return _rendered([*curves, warm_up], ylabel="", xticks=3, ylim=(low - margin, high + margin))


def ranks(quantity: Quantity) -> Plot:
    shares = quantity.rank_shares()
    tenths = (np.arange(shares.shape[1]) + 0.5) / shares.shape[1]
    even = hv.HLine(1 / shares.shape[1]).opts(color=GREY, line_dash="dashed", line_width=1.5)
    curves = _curves(tenths, shares, ("rank", "share"), interpolation="steps-mid", line_width=2)
    return _rendered(
        [*curves, even],
        xlabel="rank",
        xticks=[0, 0.5, 1],
        xlim=(0, 1),
        ylabel="share",
        ylim=(0, max(0.2, 1.1 * shares.max())),
    )


def autocorrelations(quantity: Quantity) -> Plot:
    assert quantity.steps is not None
    rows = quantity.autocorrelations()
    lags = quantity.steps[: rows.shape[1]] - quantity.steps[0]
    zero = hv.HLine(0).opts(color=GREY, line_width=1)
    curves = _curves(lags, rows, ("lag", "autocorrelation"), line_width=2)
    return _rendered(
        [*curves, zero], xlabel="lag, in steps", xticks=3, ylabel="", ylim=(-0.4, 1.05)
    )


def acceptance(diagnosis: Diagnosis) -> Plot:
    tried = np.flatnonzero(diagnosis.proposed.any(axis=0))
    names = [diagnosis.moves[place] for place in tried]
    return _dots(names, diagnosis.acceptance[:, tried], "share accepted")


def occupations(diagnosis: Diagnosis) -> Plot:
    label = "share of the time in the forest"
    return _dots(diagnosis.feature_names, diagnosis.occupations, label, are_long=True)


def transitions(diagnosis: Diagnosis) -> Plot:
    """Among the commonest sizes."""
    counts = diagnosis.transitions
    shares = counts.div(counts.sum(axis=1), axis=0).stack()
    common = counts.sum(axis=1).nlargest(_MOST_SIZES).index
    cells = [(to, start, share) for (start, to), share in shares.items() if share]
    cells = [cell for cell in cells if cell[0] in common and cell[1] in common]
    span = min(common) - 0.5, max(common) + 0.5
    plot = canvas(span, span, x_label="to", y_label="from")
    plot.left[0].ticker.update(min_interval=1, desired_num_ticks=6)
    square = Rect(
        width=0.94, height=0.94, fill_color=PRODUCT_COLOURS[1], fill_alpha="alpha", line_color=None
    )
    rows = [
        (x, y, 0.12 + 0.8 * share, f"{100 * share:.0f}" if share >= 0.005 else "<1")
        for x, y, share in cells
    ]
    Layer(plot, "x y alpha text", square, text("center", size=9.5), name="transitions").put_rows(
        rows
    )
    return plot


def convergence(diagnosis: Diagnosis) -> Plot:
    plot = canvas((0, 1), (len(diagnosis.quantities) + 0.6, -0.6))
    cells = [(0.82, 0, "R-hat"), (0.99, 0, "ESS")]
    alarms: list[tuple[float, int, str]] = []
    for row, quantity in enumerate(diagnosis.quantities, start=1):
        rhat = "∞" if quantity.rhat > 99 else f"{quantity.rhat:.3f}".replace("nan", "–")
        is_high, is_low = quantity.has_high_rhat, quantity.has_low_ess
        (alarms if is_high else cells).append((0.82, row, f"▲{rhat}" if is_high else rhat))
        ess = f"▼{quantity.ess:,.0f}" if is_low else f"{quantity.ess:,.0f}"
        ess = "stuck" if quantity.is_stuck else ess
        (alarms if is_low else cells).append((0.99, row, "–" if quantity.is_constant else ess))
    names = ["\n".join(wrap_whole(quantity.name, 36)[:2]) for quantity in diagnosis.quantities]
    words = text(size=10.5, text_line_height=0.95)
    Layer(plot, "x y text", words).put_rows(
        [(0.01, row, n) for row, n in enumerate(names, start=1)]
    )
    Layer(plot, "x y text", text("right"), name="convergence").put_rows(cells)
    Layer(plot, "x y text colour", text("right", None)).put_rows(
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
