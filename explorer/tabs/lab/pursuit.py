"""Projection pursuit density estimation, term by term."""

from collections.abc import Callable

import numpy as np
from bokeh.models import FixedTicker, HSpan, Line, LogScale, Scatter, Segment, VArea

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.display import projections
from jumpforest.engine.density.lattice import rule_of_thumb
from jumpforest.engine.density.pursuit.frames import DensityScene, PursuitFrame
from jumpforest.engine.phrases import counted
from jumpforest.explorer.tabs.lab.playhead import top_of_climb
from jumpforest.explorer.tabs.lab.plots import (
    DIRECTION,
    MODEL,
    ContourPlot,
    graph,
    hold_peak,
    remark,
    signed,
)
from jumpforest.explorer.tabs.lab.recorded_fits import record_pursuit
from jumpforest.explorer.tabs.lab.recorder import Fit
from jumpforest.explorer.tabs.lab.search_plots import DirectionPlot, PathPlot
from jumpforest.explorer.tabs.lab.study import OPTIMISERS, Study, StudyState
from jumpforest.explorer.tabs.lab.widgets import Menus, menu
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, themed
from jumpforest.explorer.widgets.style import GREY


class PursuitStudy(Study):
    bandwidth_help = "Smooths the marginals at once. Fit again to search with it."

    def __init__(self, on_angle: Callable[[float], None]) -> None:
        starts = {"Gaussian": "gaussian", "Student-t": "student", "Mixture": "mixture"}
        self.menus = Menus(
            menu("Start p₀", starts, narrow=True), menu("Optimiser", OPTIMISERS, narrow=True)
        )

        self._plane = ContourPlot(MODEL, "pursuit")
        shaft = Segment(x0=0, y0=0, x1="x", y1="y", line_color=DIRECTION, line_width=3)
        head = Scatter(x="x", y="y", size=10, fill_color=DIRECTION, line_color=None)
        self._arrow = Layer(self._plane.plot, "x y", shaft, head)
        self._drawn_scene: DensityScene | None = None

        self._marginals = graph("projection θ·x", "density", (-4, 4))
        area = VArea(x="x", y1=0, y2="data", fill_color=GREY, fill_alpha=0.45)
        line = Line(x="x", y="model", line_color=MODEL, line_width=2.5)
        self._curves = Layer(self._marginals, "x data model", area, line, name="pursuit marginals")

        ratio = graph("projection θ·x", "data ÷ model", (-4, 4), (1 / 40, 12))
        ratio.y_scale = LogScale()
        ticks = {0.03: "0.03", 0.1: "0.1", 0.3: "0.3", 1: "1", 3: "3", 10: "10"}
        ratio.left[0].update(ticker=FixedTicker(ticks=list(ticks)), major_label_overrides=ticks)
        Layer(ratio, "y", HSpan(y="y", line_color=GREY, line_dash="dashed")).put([1])
        curve = themed(Line(x="x", y="ratio", line_width=2), line_color="ink")
        self._ratio = Layer(ratio, "x ratio", curve, name="pursuit ratio")

        self._direction = DirectionPlot("index W", "pursuit", on_angle)
        self._climb = PathPlot("iteration", "index W", DIRECTION, "pursuit climb")
        self._held_out = PathPlot("terms", "log-likelihood per row", MODEL, "held out")
        super().__init__(
            {
                "Data and model": self._plane.plot,
                "Marginals along θ": self._marginals,
                "Their ratio": ratio,
                "The direction θ": self._direction.model,
                "The index climbs": self._climb.plot,
                "Held-out likelihood": self._held_out.plot,
            }
        )

    def fit(self, seed: int, widening: float) -> Fit:
        start, optimiser = self.menus.chosen.values()
        return lambda table: record_pursuit(table.X, start, optimiser, widening, seed)

    def text_width(self) -> object:
        return self._direction.width

    def caption(self, state: StudyState) -> str:
        frame: PursuitFrame = state.frames[state.position]
        n_terms = len(frame.terms)
        if state.by_hand:
            return f"θ is set by hand, against the model of {counted(n_terms, 'term')}."
        is_last = state.is_finished and state.position == len(state.frames) - 1
        if frame.stage == "accepted":
            gain = frame.held_out[-1] - frame.held_out[-2]
            outcome = "The lab adds no more." if is_last else "The marginals along θ now agree."
            return f"Term {n_terms} is kept: held-out rows gain {gain:.3f} each. {outcome}"
        if frame.stage == "rejected":
            outcome = "The search ends with" if is_last else "The model stays at"
            return f"Held-out rows reject this direction. {outcome} {counted(n_terms, 'term')}."
        return (
            f"Term {n_terms + 1}, iteration {len(frame.index_path) - 1}: "
            "θ turns to where the data and the model differ most."
        )

    def _draw(self, state: StudyState) -> list[list[Key]]:
        frame: PursuitFrame = state.frames[state.position]
        scene = frame.scene
        assert state.loadings is not None
        bandwidth = state.widening * rule_of_thumb(len(scene.index.rows))
        view = scene.view(state.loadings, bandwidth)
        self._curves.put(view.grid, view.data_marginal, view.model_marginal)
        hold_peak(self._marginals, float(max(view.data_marginal.max(), view.model_marginal.max())))
        self._ratio.put(view.grid, view.ratio)
        self._held_out.draw(frame.held_out, state.frames[-1].held_out)
        data = Key("■", GREY, "data"), Key("━", MODEL, "model")
        return [
            self._draw_plane(state, frame, view.loadings),
            [*data, remark(f"· h = {bandwidth:.2f} · W = {signed(view.index, 3)}")],
            [remark("the ridge function f, if θ becomes a term")],
            self._direction.draw(state, scene, bandwidth, self.theme),
            self._climb.draw_climb(state),
            [Key("●", MODEL, f"now {signed(frame.held_out[-1], 3)}"), Key("┈", GREY, "to come")],
        ]

    def _draw_plane(self, state: StudyState, frame: PursuitFrame, loadings: Floats) -> list[Key]:
        scene = frame.scene
        keys = [Key("●", GREY, "rows"), Key("━", MODEL, "model: 20, 50, 80, 95%")]
        if len(loadings) == 2:
            if scene is not self._drawn_scene:
                self._drawn_scene = scene
                self._plane.draw_columns(*projections.over_columns(scene), state.table.names)
            self._arrow.put(*1.5 * loadings[:, np.newaxis])
            return [*keys, Key("━", DIRECTION, "θ")]
        final = top_of_climb(state.frames, state.position).view.loadings
        number = projections.companion_term(scene.sphering, final, frame.terms)
        other = projections.across(scene.sphering, final) if number is None else frame.terms[number]
        plane = projections.in_plane(scene, loadings, other)
        self._drawn_scene = None
        upward = "widest spread" if number is None else f"term {number + 1}"
        self._plane.draw_projections(*plane, f"{upward}, across θ")
        self._arrow.put([], [])
        return keys
