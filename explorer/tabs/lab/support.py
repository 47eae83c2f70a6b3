"""The support-vector density beside Parzen's, on one column and on two."""

from collections.abc import Iterator

import numpy as np
from bokeh.models import HSpan, Line, Scatter, Segment, Step, VArea

from jumpforest.engine.density.display.comparison import KernelComparison, compare_kernel_fits
from jumpforest.engine.density.display.projections import density_curve, density_grid
from jumpforest.explorer.tabs.lab.datasets import LabTable
from jumpforest.explorer.tabs.lab.plots import (
    BASELINE,
    DIRECTION,
    MODEL,
    ColumnNames,
    ContourPlot,
    graph,
    hold_peak,
    remark,
    signed,
)
from jumpforest.explorer.tabs.lab.recorder import Fit
from jumpforest.explorer.tabs.lab.study import Study, StudyState
from jumpforest.explorer.tabs.lab.widgets import Menus, menu
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, set_span, themed
from jumpforest.explorer.widgets.style import GREY

_COLUMN = "first column, standardised"
_GRID_POINTS = 60


class SupportStudy(Study):
    is_search = False
    bandwidth_help = "Parzen's, as a multiple of its leave-one-out bandwidth."

    def __init__(self) -> None:
        tubes = {f"{width:g} / √n": width for width in (0.3, 0.45, 0.6, 0.82, 1.36)}
        self.menus = Menus(menu("Tube σ, on one column", tubes, 0.6))
        self._drawn: object = None
        self._peak = 0.0

        self._line = line = graph(_COLUMN, "density, and weight β")
        parzen = Line(x="x", y="y", line_color=BASELINE, line_width=2, line_dash="dashed")
        self._parzen_curve = Layer(line, "x y", parzen, name="Parzen curve")
        self._curve = Layer(line, "x y", Line(x="x", y="y", line_color=MODEL, line_width=2.5))
        rug = Scatter(x="x", y=0, marker="dash", angle=np.pi / 2, size=14, line_color=GREY)
        self._rug = Layer(line, "x", rug)
        stem = Segment(x0="x", x1="x", y0=0, y1="y", line_color=DIRECTION, line_width=1.5)
        head = Scatter(x="x", y="y", size=7, fill_color=DIRECTION, line_color=None)
        self._stems = Layer(line, "x y", stem, head, name="support vectors of one column")

        self._tube = tube = graph(_COLUMN, "distribution function F", y_range=(-0.02, 1.02))
        self._gap = gap = graph(_COLUMN, "model's F − data's F")
        gap.min_border_left = 56
        self._tube_curves, self._gap_curves = (
            Layer(
                plot,
                "x lower upper empirical model",
                VArea(x="x", y1="lower", y2="upper", fill_color=GREY, fill_alpha=0.3),
                themed(Step(x="x", y="empirical", mode="center"), line_color="ink"),
                Line(x="x", y="model", line_color=MODEL, line_width=2),
                name=name,
            )
            for plot, name in ((tube, "tube"), (gap, "gap"))
        )
        self._names = ColumnNames(tube)

        self._sparse = ContourPlot(MODEL, "sparse")
        rings = Scatter(x="x", y="y", size="size", fill_color=None, line_color=DIRECTION)
        rings.line_width = 1.5
        self._rings = Layer(self._sparse.plot, "x y size", rings, name="support vectors")
        self._parzen = ContourPlot(BASELINE, "Parzen")

        self._widths = widths = canvas(y_range=(0, 1.6), x_label="trial", y_label="kernel width γ")
        self._chosen = Layer(widths, "y", HSpan(y="y", line_color=MODEL, line_dash="dashed"))
        marks = Scatter(x="x", y="y", size=10, marker="marker", fill_color="colour", line_width=2)
        marks.line_color = "colour"
        self._trials = Layer(widths, "x y marker colour", marks, name="width search")
        super().__init__(
            {
                "One column": line,
                "The σ tube": tube,
                "Inside the tube": gap,
                "Two columns: support vectors": self._sparse.plot,
                "Two columns: Parzen": self._parzen.plot,
                "The widest admissible kernel": widths,
            }
        )

    def fit(self, seed: int, widening: float) -> Fit:
        [tube] = self.menus.chosen.values()

        def steps(table: LabTable) -> Iterator[object]:
            line = yield from compare_kernel_fits(table.X[:, :1], seed, tube)
            plane = yield from compare_kernel_fits(table.X, seed)
            yield line, plane

        return steps

    def caption(self, state: StudyState) -> str:
        line, plane = state.frames
        if not any(fits for _, fits in line.sparse.width_search_):
            return "No kernel width fits this tube. The first column has Parzen's, and a wider σ."
        return (
            f"Parzen puts a kernel on all {len(line.rows)} rows. The support-vector density keeps "
            f"{len(line.sparse.support_)} on one column, and {len(plane.sparse.support_)} on two."
        )

    def _draw(self, state: StudyState) -> list[list[Key]]:
        line, plane = state.frames
        if line is not self._drawn:
            self._drawn = line
            self._draw_line(line, state.table)
            self._draw_plane(plane, state.table)
        points, density = density_curve(line.widened(state.widening), line.rows)
        self._parzen_curve.put(points, density)
        hold_peak(self._line, max(float(density.max()), self._peak))
        parzen = plane.widened(state.widening)
        grid = density_grid(parzen, plane.rows, _GRID_POINTS)
        self._parzen.draw_columns(plane.rows, grid, state.table.names)

        sigma = Key("■", GREY, f"± σ = {line.sparse.sigma_:.3f}")
        scores = [signed(model.score(plane.held_out)) for model in (plane.sparse, parzen)]
        vectors = Key("●", DIRECTION, f"{len(line.sparse.support_)} vectors")
        rings = Key("○", DIRECTION, f"{len(plane.sparse.support_)} vectors")
        return [
            [vectors, Key("━", MODEL, "their density"), Key("╌", BASELINE, "Parzen")],
            [Key("━", "", "data"), Key("━", MODEL, "model"), sigma],
            [Key("━", MODEL, "model"), sigma, remark("· it may touch, not cross")],
            [rings, remark(f"· held-out log-likelihood {scores[0]}")],
            [remark(f"h = {parzen.bandwidth_:.2f} · held-out log-likelihood {scores[1]}")],
            [
                Key("●", MODEL, "fits the tube"),
                Key("✕", GREY, "too wide"),
                remark(f"· γ = {line.sparse.bandwidth_:.2f}"),
            ],
        ]

    def _draw_line(self, line: KernelComparison, table: LabTable) -> None:
        sparse = line.sparse
        points, density = density_curve(sparse, line.rows)
        self._curve.put(points, density)
        self._rug.put(line.rows[:, 0])
        self._stems.put(sparse.support_vectors_[:, 0], sparse.weights_)
        self._peak = float(max(density.max(), sparse.weights_.max()))
        tube = sparse.tube()
        curves = np.array([tube.lower, tube.upper, tube.empirical, tube.model])
        self._tube_curves.put(tube.positions, *curves)
        self._gap_curves.put(tube.positions, *(curves - tube.empirical))
        for plot in (self._line, self._tube, self._gap):
            set_span(plot.x_range, float(points[0]), float(points[-1]))
        set_span(self._gap.y_range, -1.4 * sparse.sigma_, 1.4 * sparse.sigma_)
        self._names.put(table.names[:1])

        self._trials.put_rows(
            [
                (trial, width, *(("circle", MODEL) if fits else ("x", GREY)))
                for trial, (width, fits) in enumerate(sparse.width_search_, start=1)
            ]
        )
        self._chosen.put([sparse.bandwidth_])
        set_span(self._widths.x_range, 0.4, len(sparse.width_search_) + 0.6)

    def _draw_plane(self, plane: KernelComparison, table: LabTable) -> None:
        sparse = plane.sparse
        grid = density_grid(sparse, plane.rows, _GRID_POINTS)
        self._sparse.draw_columns(plane.rows, grid, table.names)
        sizes = 4 + 8 * np.sqrt(sparse.weights_ / sparse.weights_.max())
        self._rings.put(*sparse.support_vectors_.T, sizes)
