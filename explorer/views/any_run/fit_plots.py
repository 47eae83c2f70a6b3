"""The layers of the Fit view: its axes and points, a curve, and a surface."""

from typing import Any

import numpy as np
from bokeh.core.properties import field
from bokeh.models import (
    BasicTickFormatter,
    HSpan,
    Image,
    LinearColorMapper,
    MultiLine,
    Patches,
    Plot,
    Scatter,
    VBar,
    VSpan,
)
from bokeh.palettes import viridis

from jumpforest.engine.arrays import Floats
from jumpforest.engine.phrases import figure
from jumpforest.engine.runs.curves import Axis, Curves, FitSummary
from jumpforest.engine.runs.events import Draw
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, frame_size, set_span, text, themed
from jumpforest.explorer.widgets.style import (
    ALARM,
    GREY,
    HIGHLIGHT,
    PRODUCT_COLOURS,
    Theme,
    class_colour,
    shorten,
)

_MEAN, _NOW = PRODUCT_COLOURS[0], "#1FA187"
_NUMBERS = viridis(64)
_N_SHADES, _REACH_PIXELS = 16, 9
_FOOT = 0.16
"""The share of the target's range that is added beneath it, for the thresholds."""


class FitFrame:
    """The ranges, the names and the rows, which change only with the columns."""

    def __init__(self) -> None:
        self.plot = plot = canvas(x_label="", y_label="", name="fit")
        for axis in (*plot.below, *plot.left):
            axis.formatter = BasicTickFormatter(power_limit_high=7)
            axis.ticker.update(min_interval=0, desired_num_ticks=5)
        plot.min_border_left = 40
        self._shown: object = None

    def add_points(self) -> None:
        """After the layers that go beneath them."""
        dot = Scatter(size="size", fill_color="colour", fill_alpha=0.95, line_width=0.7)
        self._points = Layer(
            self.plot, "x y size colour", themed(dot, line_color="paper"), name="fit points"
        )
        label = text("left", text_font_style="bold", padding=2, background_fill_alpha=0.75)
        label.update(text_align=field("align"), text_baseline=field("baseline"))
        label.tags[1]["background_fill_color"] = "paper"
        self._names = Layer(self.plot, "x y text align baseline", label, name="fit names")

    def show(self, fit: Curves, theme: Theme) -> None:
        if self._shown == (shown := (fit, theme, frame_size(self.plot))):
            return
        self._shown, plot, n_classes = shown, self.plot, len(fit.class_names)
        self._rows, places, targets = fit.points
        (low, high), across, up = fit.target_span, fit.axes[0], fit.axes[1:]
        if up:
            ys, title, span = places[1], up[0].name, extent(up[0])
        else:
            ys, title = _heights(n_classes, targets), fit.title
            head = 0.22 if n_classes > 2 else 0.12
            span = low - _FOOT * (high - low), high + head * (high - low)
        set_span(plot.x_range, *extent(across))
        set_span(plot.y_range, *span)
        self._places = np.array([places[0], ys])
        if n_classes:
            colours = [class_colour(label) for label in targets.astype(int).tolist()]
        elif up:
            shares = ((targets - low) / (high - low or 1)).clip(0, 0.999)
            colours = [_NUMBERS[place] for place in (shares * len(_NUMBERS)).astype(int).tolist()]
        else:
            colours = [GREY] * len(ys)
        size = np.clip(np.sqrt(np.prod(frame_size(plot)) / max(len(ys), 1)) / 3.6, 3, 9)
        self._points.put(places[0], ys, np.full(len(ys), size), colours)

        (left, right), (bottom, top) = extent(across), span
        names = [(left, top, shorten(title, 40), "left", "top")]
        beside = ("top", top) if across.ticks else ("bottom", bottom)
        names.append((right, beside[1], f"{shorten(across.name, 40)} →", "right", beside[0]))
        room = max(int(frame_size(plot)[0] / 7 / max(len(across.ticks), 1)), 3)
        names += [
            (x, bottom, shorten(level, room), "center", "bottom") for x, level in across.ticks
        ]
        for axis in up:
            names += [(left, y, shorten(level, 16), "left", "middle") for y, level in axis.ticks]
        self._names.put_rows(names)
        for side, has_levels in ((plot.below, across.ticks), (plot.left, up and up[0].ticks)):
            side[0].major_label_text_alpha = float(not has_levels)

    def holds(self, x: float | None, y: float | None) -> bool:
        across, up = self.plot.x_range, self.plot.y_range
        if x is None or y is None:
            return False
        return bool(across.start <= x <= across.end and up.start <= y <= up.end)

    def row_near(self, x: float, y: float) -> int | None:
        spans = [span.end - span.start for span in (self.plot.x_range, self.plot.y_range)]
        gaps = np.hypot(*((self._places.T - (x, y)) / spans * frame_size(self.plot)).T)
        return int(self._rows[gaps.argmin()]) if gaps.min() <= _REACH_PIXELS else None


class CurveLayers:
    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        band = Patches(fill_color="colour", fill_alpha=0.22, line_color=None)
        bar = VBar(width="width", bottom="bottom", fill_color=_MEAN, line_color=None)
        line = MultiLine(line_color="colour", line_width="width")
        dashed = MultiLine(line_color="colour", line_width=2.5, line_dash="dashed")
        knot = VSpan(line_color=ALARM, line_width=2, line_dash="dotted")
        self._layers = {
            "band": Layer(plot, "xs ys colour", band, name="fit band"),
            "thresholds": Layer(plot, "x width bottom top", bar, name="fit thresholds"),
            "curves": Layer(plot, "xs ys colour width", line, name="fit curves"),
            "proposal": Layer(plot, "xs ys colour", dashed, name="fit proposal"),
            "knots": Layer(plot, "x", knot, name="fit proposed knots"),
            "scale": Layer(
                plot,
                "x y text",
                text("center", size=10.5, text_baseline="bottom"),
                name="fit scale",
            ),
        }

    def clear(self) -> None:
        for layer in self._layers.values():
            layer.put_rows([])

    def draw(
        self,
        fit: Curves,
        summary: FitSummary | None,
        draw: Draw,
        proposed: Draw | None,
        tree: Any,
    ) -> list[Key]:
        xs, now = fit.axes[0].positions, fit.curve(draw)
        own = [class_colour(label) for label in range(len(now))] if len(now) > 1 else []

        def lines(curves: Floats, colour: str, *rest: float) -> list[tuple[Any, ...]]:
            pairs = zip(curves, own or [colour], strict=True)
            return [(xs, curve, shade, *rest) for curve, shade in pairs]

        curves = lines(now, _NOW, 2.5 if proposed else 1.5)
        keys = [Key("─", "" if own else _NOW, "before the jump" if proposed else "now")]
        bands: list[tuple[Any, ...]] = []
        if summary:
            edges = np.hstack([summary.band[0], summary.band[1][:, ::-1]])
            bands = [(np.append(xs, xs[::-1]), *rest) for _, *rest in lines(edges, _MEAN)]
        self._draw_thresholds(summary)
        changed = set(fit.thresholds(proposed)) ^ set(fit.thresholds(draw)) if proposed else ()
        self._layers["knots"].put([place for axis, place in changed if axis == 0])
        if summary and not proposed:
            curves[:0] = lines(summary.mean, _MEAN, 3)
            keys.append(Key("━", "" if own else _MEAN, "mean, 90% band"))
            if summary.counts.any():
                keys.append(Key("▂", _MEAN, "thresholds"))
        if tree:
            curves += lines(fit.curve(draw.only(tree)), HIGHLIGHT, 4)
        self._layers["band"].put_rows(bands)
        self._layers["curves"].put_rows(curves)
        self._layers["proposal"].put_rows(lines(fit.curve(proposed), ALARM) if proposed else [])
        if changed:
            keys.append(Key("┊", ALARM, "knot"))
        return [*keys, Key("╌", ALARM, "proposed")] if proposed else keys

    def _draw_thresholds(self, summary: FitSummary | None) -> None:
        """Bars at the foot. The tallest says how many a draw has there on average."""
        bars, scale = self._layers["thresholds"], self._layers["scale"]
        if not (summary and summary.counts.any()):
            bars.put_rows([])
            scale.put_rows([])
            return
        bottom, top = self._plot.y_range.start, self._plot.y_range.end
        places, counts = summary.places, summary.counts
        heights = bottom + 0.1 * (top - bottom) * counts / max(counts.max(), 0.2)
        same, width, tallest = np.ones(len(places)), places[1] - places[0], counts.argmax()
        bars.put(places, width * same, bottom * same, heights)
        scale.put([places[tallest]], [heights[tallest]], [f"{counts[tallest]:.2f} a draw"])


class SurfaceLayers:
    def __init__(self, plot: Plot) -> None:
        self._colours = LinearColorMapper(_NUMBERS)
        picture = Image(color_mapper=self._colours)
        self._image = Layer(plot, "image x y dw dh", picture, name="fit surface")
        self._cuts = [
            Layer(plot, way, themed(span(line_alpha=0.22), line_color="ink"), name=f"fit {way}")
            for way, span in (("x", VSpan), ("y", HSpan))
        ]
        line = MultiLine(line_color=ALARM, line_width=2.5, line_dash="dashed")
        self._proposal = Layer(plot, "xs ys", line, name="fit proposed contours")
        solid = themed(MultiLine(line_width=1.5), line_color="ink")
        self._contours = Layer(plot, "xs ys", solid, name="fit contours")

    def clear(self) -> None:
        for layer in (self._image, *self._cuts, self._proposal, self._contours):
            layer.put_rows([])

    def draw(
        self,
        fit: Curves,
        summary: FitSummary | None,
        draw: Draw,
        proposed: Draw | None,
        tree: Any,
    ) -> list[Key]:
        if tree:
            curves = fit.curve(draw.only(tree))
        else:
            curves = summary.mean if summary and not proposed else fit.curve(draw)
        keys = self._colour(fit)
        (left, right), (bottom, top) = map(extent, fit.axes)
        image = fit.shades(curves).astype(np.float32)
        self._image.put_rows([(image, left, bottom, right - left, top - bottom)])
        is_mean = summary and not (tree or proposed)
        cuts = [] if is_mean else fit.thresholds(draw.only(tree) if tree else draw)
        for number, layer in enumerate(self._cuts):
            layer.put(np.array([place for axis, place in cuts if axis == number]))
        self._contours.put_rows(fit.contours(curves) if proposed else [])
        self._proposal.put_rows(fit.contours(fit.curve(proposed)) if proposed else [])
        if proposed:
            return [Key("─", "", "before the jump"), Key("╌", ALARM, "proposed")]
        return [*keys, Key("", "", "mean so far" if is_mean else "now")]

    def _colour(self, fit: Curves) -> list[Key]:
        (low, high), palette = fit.target_span, list(_NUMBERS)
        keys = [Key("■", palette[0], figure(low)), Key("■", palette[-1], figure(high))]
        if fit.class_names:
            names, alphas = fit.class_names, np.linspace(0, 90, _N_SHADES).astype(int)
            high = len(names)
            palette = [f"{class_colour(n)}{alpha:02X}" for n in range(high) for alpha in alphas]
            keys = [Key("■", class_colour(n), shorten(name, 12)) for n, name in enumerate(names)]
        self._colours.update(palette=palette, low=low, high=high)
        return keys if len(keys) <= 4 else []


def extent(axis: Axis) -> tuple[float, float]:
    """The ends of an axis, with half a cell's margin."""
    first, last = float(axis.positions[0]), float(axis.positions[-1])
    margin = (last - first) / max(len(axis.positions) - 1, 1) / 2 or 0.5
    return first - margin, last + margin


def _heights(n_classes: int, targets: Floats) -> Floats:
    """Two classes lie at 0 and 1. More lie in rows above the curves."""
    if n_classes <= 2:
        return targets
    return 1.01 + 0.1 * targets / n_classes
