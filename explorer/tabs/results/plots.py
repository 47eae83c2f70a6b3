"""The plots of a result, for the tab and the report."""

from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.models import (
    CustomJSTickFormatter,
    FixedTicker,
    LinearAxis,
    NumeralTickFormatter,
    Row,
    Spacer,
)

from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.selection.results.result import Result
from jumpforest.explorer.tabs.results.effects import effect_curve
from jumpforest.explorer.widgets.drawing import frame_size
from jumpforest.explorer.widgets.style import GREY, PRODUCT_COLOURS, SINGLE_COLOURS, class_colour

_SELECTED, _F_TEST, _ALL = PRODUCT_COLOURS[0], SINGLE_COLOURS[0], "#2B8CD8"
_LOW_TO_HIGH = "#3B6FC4", "#7FC4E0", "#F0B848", "#D1452E"
_MOST_CLASSES_NAMED = 10
_MOST_POINTS = 1500
_LEVEL_PIXELS, _AXIS_PIXELS, _LETTERS_ACROSS, _MOST_SLANTED = 14, 50, 80, 8


def plots_of(result: Result) -> dict[str, tuple[Any, list[list[str]]]]:
    """Each plot by name, with the keys of its legend."""
    plots = {
        "errors": (error_plot(result), error_keys(result)),
        "plane": (plane_plot(result), plane_keys(result)),
    }
    plots["effects"] = effects_plot(result), effect_keys(result)
    if result.dataset.is_numeric:
        keys = [["●", _SELECTED, "a held-out row"], ["╍", GREY, "exact"]]
        plots["predictions"] = prediction_plot(result), keys
    return plots


def effects_plot(result: Result, column: str = "") -> Any:
    """One column's curve, or else the most important columns', side by side and on one scale."""
    effects = [result.effect(column)] if column else [*result.leading_effects.values()]
    if not effects:
        return Spacer()
    low, high = min(e.low.min() for e in effects), max(e.high.max() for e in effects)
    margin = 0.06 * (high - low) or 0.1 * abs(high) or 1.0
    figures = [_render(effect_curve(e, ""), ylim=(low - margin, high + margin)) for e in effects]
    for place, figure in enumerate(figures):
        levels = getattr(figure.x_range, "factors", ())
        width = _LEVEL_PIXELS * len(levels) + (0 if place else _AXIS_PIXELS)
        figure.styles = {"flex": f"{1 if place else 1.2} 1 0", "min-width": f"{width}px"}
        figure.yaxis.visible, figure.xgrid.visible = not place, False
        figure.yaxis.formatter = _plain_numbers()
        if levels and sum(len(level) + 2 for level in levels) * len(figures) > _LETTERS_ACROSS:
            figure.xaxis.major_label_orientation = (
                0.7 if len(levels) <= _MOST_SLANTED else "vertical"
            )
        elif type(figure.xaxis[0]) is LinearAxis:
            figure.xaxis.ticker.desired_num_ticks = 8 if column else 3
            figure.xaxis.formatter = _plain_numbers(has_commas=effects[place].index.max() >= 1e4)
    scrolling = {"overflow-x": "auto", "overflow-y": "hidden"}
    return Row(children=figures, sizing_mode="stretch_both", name="effects", styles=scrolling)


def _plain_numbers(has_commas: bool = True) -> Any:
    """Such as 1,151,100, and never 1.1511e+06. A year has no comma."""
    options = f"maximumSignificantDigits: 10, useGrouping: {str(has_commas).lower()}"
    return CustomJSTickFormatter(
        code=f"return (+tick.toPrecision(12)).toLocaleString('en', {{{options}}})"
    )


def effect_keys(result: Result) -> list[list[str]]:
    names, dataset = result.dataset.target.response_names, result.dataset
    if not result.leading_effects:
        return [["", "", "No column has an effect."]]
    keys = [["━", class_colour(label), name] for label, name in enumerate(names)]
    if len(names) == 1:
        keys = [["━", _SELECTED, names[0] if dataset.is_numeric else f"probability of {names[0]}"]]
    remark = "with its 90% band"
    if dataset.exposure is not None:
        unit = dataset.origin.exposure if dataset.origin else "exposure"
        remark = f"for one unit of {unit}, {remark}"
    if len(input_columns(dataset)) > 1:
        remark += (
            "; the mean over the rows"
            if dataset.weights is None
            else "; the weighted mean over the rows"
        )
    return [*keys[:_MOST_CLASSES_NAMED], ["", "", result.lacks or remark]]


def row_at(result: Result, plot: Any, x: float, y: float) -> int:
    """The row of the point that is nearest to a click in the plane or among the predictions."""
    rows, points = result.plane_rows, result.plane()[0]
    if plot.name == "predictions":
        rows, points = result.held_out_rows, np.column_stack(result.held_out[::-1])
    spans = [abs(span.end - span.start) or 1 for span in (plot.x_range, plot.y_range)]
    return int(rows[np.hypot(*((points - (x, y)) / spans * frame_size(plot)).T).argmin()])


def error_keys(result: Result) -> list[list[str]]:
    shown = result.dataset.target.error_text(result.curve.guessing, decimals=0)
    return [
        ["●", _SELECTED, "jump diffusion ± s.e."],
        ["■", _F_TEST, "F-test"],
        ["╍", _ALL, "all columns"],
        ["┈", GREY, f"guessing: {shown}"],
    ]


def error_plot(result: Result) -> Any:
    errors = result.curve
    sizes, spread = errors.sizes, errors.standard_errors
    ends = (0.85, sizes[-1] * 1.15)
    top = max(errors.all_columns, *errors.f_test, *(errors.selected + spread))
    # Far above the curves, the line of guessing would flatten them. The legend gives its value.
    if not top or top < errors.guessing < 2 * top:
        top = errors.guessing

    def level(error: float, colour: str, dash: str) -> Any:
        return hv.Curve((ends, [error] * 2)).opts(color=colour, line_dash=dash, backend="bokeh")

    def line(values: Any, colour: str, marker: str) -> Any:
        curve = hv.Curve((sizes, values)).opts(color=colour, backend="bokeh")
        dots = hv.Scatter((sizes, values))
        return curve * dots.opts(color=colour, marker=marker, size=7, backend="bokeh")

    band = hv.Spread((sizes, errors.selected, spread))
    figure = _render(
        band.opts(color=_SELECTED, fill_alpha=0.2, line_alpha=0, backend="bokeh")
        * level(errors.guessing, GREY, "dotted")
        * level(errors.all_columns, _ALL, "dashed")
        * line(errors.f_test, _F_TEST, "square")
        * line(errors.selected, _SELECTED, "circle"),
        xlabel="number of features",
        ylabel=f"{result.measure} on held-out rows",
        logx=True,
        xlim=ends,
        ylim=(-0.02 * top, 1.08 * top),
    )
    figure.xaxis.update(
        ticker=FixedTicker(ticks=sizes.tolist()), formatter=NumeralTickFormatter(format="0")
    )
    figure.xgrid.visible = False
    tick_format = result.dataset.target.tick_format
    figure.yaxis.formatter = (
        NumeralTickFormatter(format=tick_format) if tick_format else _plain_numbers()
    )
    return figure


def prediction_plot(result: Result) -> Any:
    """A numeric target against its prediction, on some of the held-out rows."""
    truth, predicted = result.held_out
    stride = 1 + len(truth) // _MOST_POINTS
    dots = hv.Scatter((predicted[::stride], truth[::stride]))
    ends = [predicted.min(), predicted.max()]
    figure = _render(
        dots.opts(color=_SELECTED, size=_dot_size(len(dots)), alpha=0.5, backend="bokeh")
        * hv.Curve((ends, ends)).opts(color=GREY, line_dash="dashed", backend="bokeh"),
        xlabel="predicted",
        ylabel="observed",
        padding=0.05,
    )
    figure.name = "predictions"
    figure.xaxis.formatter, figure.yaxis.formatter = _plain_numbers(), _plain_numbers()
    return figure


def plane_plot(result: Result) -> Any:
    (points, labels), colours = result.plane(), _colours(result)
    style = {"size": _dot_size(len(labels)), "alpha": 0.7, "backend": "bokeh"}
    dots = hv.Overlay(
        [
            hv.Points(points[labels == label]).opts(color=colours[label], **style)
            for label in sorted(set(labels.tolist()))
        ]
    )
    has_second = len(result.ranking.features) > 1
    second = {"ylabel": "feature ranked 2"} if has_second else {"yaxis": None}
    figure = _render(dots, xlabel="feature ranked 1", padding=0.05, **second)
    figure.name = "plane"
    figure.xaxis.formatter, figure.yaxis.formatter = _plain_numbers(), _plain_numbers()
    return figure


def plane_keys(result: Result) -> list[list[str]]:
    """The axes are named here, since an axis label would parse a user's text."""
    names = result.dataset.target.stratum_names()[:_MOST_CLASSES_NAMED]
    axes = zip("→↑", result.ranking.features, strict=False)
    return [
        *(["●", colour, name] for colour, name in zip(_colours(result), names, strict=False)),
        *([arrow, GREY, feature.name] for arrow, feature in axes),
    ]


def _colours(result: Result) -> list[str]:
    if result.dataset.is_numeric:
        return list(_LOW_TO_HIGH)
    return [class_colour(label) for label in range(result.dataset.n_classes)]


def _dot_size(count: int) -> int:
    return 4 if count > 400 else 7


def _render(element: Any, **options: Any) -> Any:
    shown = element.opts(
        responsive=True, show_grid=True, show_legend=False, backend="bokeh", **options
    )
    figure = holoviews.plotting.bokeh.BokehRenderer.instance().get_plot(shown).state
    # With WebGL, which HoloViews asks for, a plot on the app's page can come out empty.
    figure.update(title=None, toolbar_location=None, tools=[], min_border_right=12)
    figure.update(min_height=0, min_width=0, sizing_mode="stretch_both", output_backend="canvas")
    return figure
