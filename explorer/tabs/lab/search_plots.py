"""The direction of a search, and its index at each iteration."""

import math
from collections.abc import Callable

import numpy as np
from bokeh.events import DoubleTap, Tap
from bokeh.models import FixedTicker, HBar, HSpan, Line, Scatter, VSpan

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.discriminant.frames import ClassScene
from jumpforest.engine.density.display.projections import index_by_angle
from jumpforest.engine.density.pursuit.frames import DensityScene
from jumpforest.engine.density.vectors import angle_of
from jumpforest.explorer.tabs.lab.playhead import top_of_climb
from jumpforest.explorer.tabs.lab.plots import BASELINE, DIRECTION, graph, remark
from jumpforest.explorer.tabs.lab.study import StudyState
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    round_up,
    set_span,
    stacked,
    text,
    themed,
)
from jumpforest.explorer.widgets.style import GREY, Theme, shorten

_MOST_BARS = 10
_REACH = 1.05
_NAMES_SHARE = 0.4


class DirectionPlot:
    """The loadings of θ or, for two columns, the index at every angle. A click sets the angle."""

    def __init__(self, index: str, name: str, on_angle: Callable[[float], None]) -> None:
        self._bars = bars = canvas(x_label="loading")
        bars.below[0].update(
            ticker=FixedTicker(ticks=[-1, 0, 1]), bounds=(-1, 1), major_label_overrides={-1: "−1"}
        )
        Layer(bars, "x", themed(VSpan(x="x"), line_color="faint")).put([0])
        bar = HBar(y="y", right="loading", height=0.7, fill_color=DIRECTION, line_color=None)
        names = text("right", x=-_REACH)
        self._loadings = Layer(bars, "y loading text", bar, names, name=f"{name} loadings")
        mark = Scatter(x="x", y="y", marker="diamond", size=12, fill_color=BASELINE)
        self._lda_loadings = Layer(bars, "x y", themed(mark, line_color="paper"))

        self._by_angle = by_angle = graph(
            "angle of θ, in degrees", index, (0, 180), name=f"{name} dial"
        )
        by_angle.below[0].ticker = FixedTicker(ticks=[0, 45, 90, 135, 180])
        by_angle.update(visible=False, min_border_right=14)
        for click in (Tap, DoubleTap):  # Bokeh takes any quick second click for a double one.
            by_angle.on_event(click, lambda event: on_angle(event.x))
        curve = themed(Line(x="angle", y="index", line_width=2), line_color="ink")
        self._curve = Layer(by_angle, "angle index", curve, name=f"{name} angles")
        dashes = VSpan(x="x", line_color=BASELINE, line_width=2, line_dash="dashed")
        self._lda_angle = Layer(by_angle, "x", dashes)
        line = VSpan(x="angle", line_color=DIRECTION, line_width=2)
        dot = Scatter(x="angle", y="index", size=10, fill_color=DIRECTION, line_color=None)
        self._angle = Layer(by_angle, "angle index", line, dot, name=f"{name} angle")
        self._curve_of: tuple[object, float] = (None, 0.0)
        self.model = stacked(bars, by_angle)

    @property
    def width(self) -> int:
        return frame_size(self._bars)[0]

    def draw(
        self,
        state: StudyState,
        scene: DensityScene | ClassScene,
        bandwidth: float,
        theme: Theme,
        lda: Floats | None = None,
    ) -> list[Key]:
        assert state.loadings is not None
        is_pair = len(state.loadings) == 2
        self._bars.visible, self._by_angle.visible = not is_pair, is_pair
        if not is_pair:
            return self._draw_loadings(state, state.loadings, theme, lda)
        if self._curve_of[0] is not scene or self._curve_of[1] != bandwidth:
            self._curve_of = scene, bandwidth
            angles, indices = index_by_angle(scene, bandwidth)
            self._curve.put(np.degrees(angles), indices)
            top = round_up(max(1.1 * float(indices.max()), 0.02))
            set_span(self._by_angle.y_range, min(0.0, float(indices.min())) - 0.03 * top, top)
        angle = math.degrees(angle_of(state.loadings))
        self._angle.put([angle], [scene.view(state.loadings, bandwidth).index])
        self._lda_angle.put([] if lda is None else [math.degrees(angle_of(lda))])
        baseline = [] if lda is None else [Key("╌", BASELINE, "LDA")]
        return [Key("●", DIRECTION, f"θ at {angle:.0f}°"), *baseline, remark("· click to set it")]

    def _draw_loadings(
        self, state: StudyState, loadings: Floats, theme: Theme, lda: Floats | None
    ) -> list[Key]:
        # Chosen at the top of the climb, the rows stay put while the direction turns.
        final = top_of_climb(state.frames, state.position).view.loadings
        columns = np.sort(np.argsort(-np.abs(final))[:_MOST_BARS])
        places = np.arange(len(columns))
        length = characters(self._bars, _NAMES_SHARE, 1.1 * theme.scale)
        names = [shorten(state.table.names[column], length) for column in columns]
        share = _NAMES_SHARE * (max(map(len, names)) + 2) / (length + 1)
        set_span(self._bars.x_range, -_REACH - 2 * _REACH * share / (1 - share), _REACH)
        set_span(self._bars.y_range, len(columns) - 0.4, -0.6)
        self._loadings.put(places, loadings[columns], names)
        self._lda_loadings.put(*(([], []) if lda is None else (lda[columns], places)))
        keys = [Key("■", DIRECTION, "θ")]
        if lda is not None:
            keys.append(Key("◆", BASELINE, "LDA"))
        if len(columns) < len(loadings):
            keys.append(remark(f"· the largest {len(columns)} of {len(loadings)} loadings"))
        return keys


class PathPlot:
    """Values at 0, 1, 2, …: those reached so far, over a faint line of those to come."""

    def __init__(self, x_label: str, y_label: str, colour: str, name: str) -> None:
        self.plot = plot = canvas(x_label=x_label, y_label=y_label)
        plot.min_border_left, plot.left[0].ticker.desired_num_ticks = 56, 4
        faint = Line(x="x", y="y", line_color=GREY, line_dash="dotted", line_width=1.5)
        self._whole = Layer(plot, "x y", faint)
        dashes = HSpan(y="y", line_color=BASELINE, line_width=2, line_dash="dashed")
        self._level = Layer(plot, "y", dashes)
        line = Line(x="x", y="y", line_color=colour, line_width=2)
        dots = Scatter(x="x", y="y", size=7, fill_color=colour, line_color=None)
        self._reached = Layer(plot, "x y", line, dots, name=name)

    def draw(
        self,
        reached: tuple[float, ...],
        whole: tuple[float, ...],
        *levels: float,
        floor: float = math.inf,
    ) -> None:
        for layer, values in ((self._reached, reached), (self._whole, whole)):
            layer.put(np.arange(len(values)), np.array(values))
        self._level.put(levels)
        low, high = min((*whole, *levels, floor)), max((*whole, *levels))
        margin, length = max(0.1 * (high - low), 0.004), max(len(whole) - 1, 2)
        set_span(self.plot.y_range, low - margin, high + margin)
        set_span(self.plot.x_range, -0.05 * length, 1.05 * length)

    def draw_climb(self, state: StudyState, *levels: float) -> list[Key]:
        reached = state.frames[state.position].index_path
        self.draw(reached, top_of_climb(state.frames, state.position).index_path, *levels, floor=0)
        return [Key("●", DIRECTION, "the search so far"), Key("┈", GREY, "to come")]
