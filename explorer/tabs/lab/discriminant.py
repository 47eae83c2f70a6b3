"""Discriminant directions beside LDA's, and feature removal."""

from collections.abc import Callable, Sequence

import numpy as np
from bokeh.models import MultiLine, Scatter

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.density.discriminant.frames import ClassView, DiscriminantFrame
from jumpforest.engine.density.display import projections
from jumpforest.engine.density.lattice import rule_of_thumb
from jumpforest.engine.density.vectors import aligned
from jumpforest.explorer.tabs.lab.plots import (
    BASELINE,
    DIRECTION,
    SPHERED,
    graph,
    hold_peak,
    remark,
    signed,
    thinned,
)
from jumpforest.explorer.tabs.lab.recorded_fits import record_discriminant
from jumpforest.explorer.tabs.lab.recorder import Fit
from jumpforest.explorer.tabs.lab.search_plots import DirectionPlot, PathPlot
from jumpforest.explorer.tabs.lab.study import OPTIMISERS, Study, StudyState
from jumpforest.explorer.tabs.lab.widgets import Menus, menu
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, stacked
from jumpforest.explorer.widgets.style import class_colour, shorten

_MOST_KEYS = 10
_MARKERS = ("circle", "triangle", "square", "diamond")
_SYMBOLS = "●▲■◆"


class _ClassDots:
    def __init__(self, x_label: str, y_label: str, name: str) -> None:
        self.plot = graph(x_label, y_label, SPHERED, SPHERED)
        dots = Scatter(x="x", y="y", marker="marker", size=4.5, fill_color="colour", fill_alpha=0.7)
        dots.line_color = None
        self._dots = Layer(self.plot, "x y colour marker", dots, name=name)

    def draw(self, points: Floats, labels: Ints) -> None:
        shown = thinned(labels).tolist()
        markers = [_MARKERS[label % len(_MARKERS)] for label in shown]
        self._dots.put(*thinned(points).T, map(class_colour, shown), markers)


class _ClassCurves:
    def __init__(self, name: str) -> None:
        self.plot = graph("", "density", (-4, 4))
        self.plot.left[0].ticker.desired_num_ticks = 2
        lines = MultiLine(xs="xs", ys="ys", line_color="colour", line_width=2)
        self._curves = Layer(self.plot, "xs ys colour", lines, name=name)

    def draw(self, view: ClassView, x_label: str) -> None:
        self.plot.below[0].axis_label = x_label
        densities = view.class_densities
        colours = map(class_colour, range(len(densities)))
        self._curves.put(np.tile(view.grid, (len(densities), 1)), densities, colours)
        hold_peak(self.plot, float(densities.max()))


class DiscriminantStudy(Study):
    bandwidth_help = "Smooths the class marginals at once. Fit again to search with it."

    def __init__(self, on_angle: Callable[[float], None]) -> None:
        deflations = {"Removal": "removal", "Orthogonal": "orthogonal", "Models (2.7)": "models"}
        self.menus = Menus(
            menu("Deflation", deflations, narrow=True), menu("Optimiser", OPTIMISERS, narrow=True)
        )
        self._lda = _ClassDots("LDA 1", "LDA 2", "LDA rows")
        self._before = _ClassDots("θ₁·x", "θ₂·x", "rows before removal")
        self._after = _ClassDots("θ₁·x′", "θ₂·x′", "rows after removal")
        self._curves = _ClassCurves("classes along θ")
        self._lda_curves = _ClassCurves("classes along LDA")
        self._direction = DirectionPlot("likelihood ratio LR", "discriminant", on_angle)
        self._climb = PathPlot("iteration", "likelihood ratio LR", DIRECTION, "discriminant climb")
        super().__init__(
            {
                "LDA": self._lda.plot,
                "Discriminant directions": self._before.plot,
                "After feature removal": self._after.plot,
                "Class marginals": stacked(self._curves.plot, self._lda_curves.plot),
                "The direction θ": self._direction.model,
                "The index climbs": self._climb.plot,
            }
        )

    def fit(self, seed: int, widening: float) -> Fit:
        deflation, optimiser = self.menus.chosen.values()
        return lambda table: record_discriminant(table, deflation, optimiser, widening, seed)

    def first_position(self, frames: Sequence[DiscriminantFrame]) -> int:
        return [frame.stage for frame in frames].index("found")

    def text_width(self) -> object:
        return self._direction.width

    def caption(self, state: StudyState) -> str:
        frame: DiscriminantFrame = state.frames[state.position]
        if state.by_hand:
            return "θ₁ is set by hand, and θ₂ lies across it."
        if frame.stage == "climbing":
            return (
                f"Direction {len(frame.found) + 1}, iteration {len(frame.index_path) - 1}: "
                "θ turns to where the classes differ most."
            )
        if len(frame.found) == 1:
            return "θ₁ parts the classes best. Feature removal makes them alike along it."
        return "Both directions are found. LDA sees only the class means, and θ any difference."

    def _draw(self, state: StudyState) -> list[list[Key]]:
        frame: DiscriminantFrame = state.frames[state.position]
        whole, found = state.frames[0].scene, state.frames[-1].found
        assert state.loadings is not None
        n_earlier = len(frame.found) - 1 if frame.stage == "found" else len(frame.found)
        is_first = state.by_hand or n_earlier == 0
        scene = whole if is_first else frame.scene
        bandwidth = state.widening * rule_of_thumb(len(whole.labels))

        second = projections.across(whole.sphering, state.loadings) if state.by_hand else found[1]
        plane = np.array([state.loadings, second] if is_first else [found[0], state.loadings])
        self._before.draw(whole.project(plane), whole.labels)
        self._after.draw(projections.after_removal(whole, plane), whole.labels)

        guides = plane if state.by_hand else found
        lda = list(map(aligned, projections.lda_loadings(whole), guides))
        upward = lda[1] if len(lda) == 2 else projections.across(whole.sphering, lda[0])
        self._lda.plot.left[0].axis_label = "LDA 2" if len(lda) == 2 else "widest spread, across it"
        self._lda.draw(whole.project(np.array([lda[0], upward])), whole.labels)

        # θ₂ is set beside LDA's second direction on the same rows, if LDA has one.
        rank = 0 if is_first else len(lda) - 1
        name, baseline = "θ₁" if is_first else "θ₂", f"LDA {rank + 1}"
        lda_scene = scene if rank else whole
        view = scene.view(state.loadings, bandwidth)
        lda_view = lda_scene.view(lda[rank], bandwidth)
        self._curves.draw(view, f"along {name}")
        self._lda_curves.draw(lda_view, f"along {baseline}")
        classes = [
            Key(_SYMBOLS[label % len(_SYMBOLS)], class_colour(label), shorten(class_name, 14))
            for label, class_name in enumerate(state.table.class_names[:_MOST_KEYS])
        ]
        ratios = f"LR {signed(view.index)} along {name}, {signed(lda_view.index)} along {baseline}"
        level = lda_scene.view(lda[rank]).index
        return [
            classes,
            [remark("the rows before feature removal")],
            [remark("every class is now standard normal along θ₁")],
            [remark(f"{ratios} · h = {bandwidth:.2f}")],
            self._direction.draw(state, scene, bandwidth, self.theme, lda[rank]),
            [*self._climb.draw_climb(state, level), Key("╌", BASELINE, baseline)],
        ]
