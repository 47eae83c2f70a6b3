"""One diffusion step in slow motion: subsets, losses, drift, noise and reflection."""

import math
import time
from collections.abc import Callable

import numpy as np
from bokeh.models import Arrow, HBar, NormalHead, Patch, Rect, Scatter, Segment, VSpan

from jumpforest.engine import Step, Tree
from jumpforest.engine.forest.analysis.explain import step_path, weights_in_stages
from jumpforest.engine.forest.analysis.ternary import VERTICES
from jumpforest.engine.forest.moves import type_of
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.chain.inspector.base import (
    InspectorPage,
    Recalled,
    paragraphs,
    plot_pane,
)
from jumpforest.explorer.tabs.chain.inspector.sentences import step_captions
from jumpforest.explorer.views.forest.trees import tree_colour
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    set_span,
    text,
    themed,
)
from jumpforest.explorer.widgets.form import FLUSH, Field, Form
from jumpforest.explorer.widgets.style import GREY, percent, shorten

_PHASE_SECONDS = 1.6
_MOST_TREES, _MOST_JUMPS = 8, 4
_CORNER_COLOURS = ("#7462D6", "#BD9A48", "#3FA7A0")
_ARROW_COLOURS = {"drift": "#7462D6", "noise": GREY, "reflection": "#E69F00"}
_COMPASS_LABELS = np.array([[0, 0.97], [-0.88, -0.68], [0.88, -0.68]])
_MEAN_LOSS_X, _LONGEST_BAR = 0.83, 0.15


class StepPage(InspectorPage):
    def __init__(self, recalled: Recalled, watch_jump: Callable[[int, int], None] | None) -> None:
        self._recalled, self._watch_jump = recalled, watch_jump
        self._step: Step | None = None
        self._next_phase_at = math.inf
        self._summary = paragraphs("phase", self._follow)
        self.chooser = Form(self._chosen, stylesheets=[FLUSH])
        self._phase = self._shown = 0
        self._table = table = canvas((0, 1), (16, -1.5))
        self._plane = plane = canvas()
        self._bars = bars = canvas()
        self.plots = table, bars, plane
        self._panes = plot_pane(table, 1, 190), plot_pane(bars, 1.1, 210), plot_pane(plane, 1, 190)
        self.parts = self.chooser, self._summary, *self._panes

        part = HBar(left="left", height=0.26, fill_color="colour", line_color=None)
        self._weights = Layer(bars, "y left right colour", part, name="step weights")
        self._labels = Layer(bars, "y text font", text(x=0, size=None), name="step trees")

        cell = Rect(width="width", height=0.8, fill_color="colour", line_color=None)
        self._cells = Layer(table, "x y width colour", cell, name="subsets")
        bar = HBar(left=_MEAN_LOSS_X, right="x", height=0.7, fill_color=GREY, line_color=None)
        self._losses = Layer(table, "x y loss", bar, name="subset losses")
        self._mean = Layer(
            table, "x y text", text("center"), themed(VSpan(line_alpha=0.3), line_color="muted")
        )
        self._keys = Layer(table, "x y text colour", text(role=None, text_font_style="bold"))

        face = themed(Patch(fill_color=GREY, fill_alpha=0.08, line_width=1.5), line_color="muted")
        Layer(plane, "x y", face).put(*VERTICES.T)
        compass = Segment(line_color="colour", line_dash="dotted", line_width=1.5)
        self._compass = Layer(
            plane,
            "x0 y0 x1 y1 x y colour text",
            compass,
            text("center", None, text_font_style="bold"),
        )
        self._start = Layer(
            plane, "x y", themed(Scatter(size=9, line_color=None), fill_color="ink")
        )
        self._arrows = Layer(
            plane,
            "x0 y0 x1 y1 x y text colour",
            text("left", None, 12, text_font_style="bold"),
            name="arrows",
        )
        head = NormalHead(size=9, fill_color="colour", line_color=None)
        arrow = Arrow(
            source=self._arrows.source,
            x_start="x0",
            y_start="y0",
            x_end="x1",
            y_end="y1",
            end=head,
            line_color="colour",
            line_width=2.5,
        )
        plane.add_layout(arrow)

    def has_subject(self, snapshot: Snapshot) -> bool:
        recalled = self._recalled()
        return recalled is not None and recalled[0].number == snapshot.now.number

    def is_animating(self) -> bool:
        return time.monotonic() >= self._next_phase_at or self._shown != self._phase

    def _chosen(self, _: str, phase: int) -> None:
        self._phase, self._shown, self._next_phase_at = phase, -1, math.inf

    def draw(self, snapshot: Snapshot) -> None:
        if not (recalled := self._recalled()):
            return
        step = recalled[0]
        settings = snapshot.recipe.settings_after(step.number - 1)
        captions = step_captions(step, settings, snapshot.name)
        if step is not self._step or time.monotonic() >= self._next_phase_at:
            self._phase, self._step = self._phase + 1 if step is self._step else 0, step
            wait = _PHASE_SECONDS if self._phase < len(captions) - 1 else math.inf
            self._next_phase_at = time.monotonic() + wait
        self._shown = self._phase
        self.show(step, snapshot, self._phase)

    def _follow(self, link: str) -> None:
        if self._step and self._watch_jump:
            self._watch_jump(self._step.number, int(link))

    def show(self, step: Step, snapshot: Snapshot, phase: int) -> None:
        """A phase of −1 is the last."""
        captions = step_captions(
            step, snapshot.recipe.settings_after(step.number - 1), snapshot.name
        )
        phase %= len(captions)
        options = [(name, number) for number, name in enumerate(captions)]
        self.chooser.show({"": [Field("phase", "choice", "Part of the step", phase, options)]})
        heading = f"Step {step.number:,}, with α = {step.step_size:.3g}"
        lines = [["heading", heading], ["verdict", [*captions.values()][phase]]]
        links = _jump_links(step) if self._watch_jump else []
        if links:
            lines.append(["plain", "Then watch a jump:", *links])
        self._summary.lines = lines
        corners, points = step_path(step.diffusion, snapshot.trajectory.corners)
        names = [shorten(snapshot.names.brief(tree), 20) for tree in corners]
        so_far = [name.lower() for name in captions][: phase + 1]
        has_subsets = bool(step.diffusion.subsets.size)
        self._panes[0].visible, self._panes[1].visible = has_subsets, not has_subsets
        self._panes[2].visible = len(corners) > 1 and "Drift" in captions
        if has_subsets:
            self._draw_subsets(step, corners, names, with_losses="losses" in so_far)
        else:
            self._draw_weights(step, snapshot, so_far)
        self._draw_arrows(points, names, so_far)

    def _draw_weights(self, step: Step, snapshot: Snapshot, phases: list[str]) -> None:
        stages = weights_in_stages(step, _MOST_TREES)
        widest = max((max(weights) for weights in stages.values()), default=1)
        set_span(self._bars.x_range, 0, 1.2 * widest)
        set_span(self._bars.y_range, max(len(stages), 4) - 0.5, -0.65)
        font = self.theme.type_size(11, frame_size(self._bars)[1] / max(len(stages), 4) / 1.9)
        length = characters(self._bars, 0.8, self.theme.scale)
        bars: list[tuple[float, float, float, str]] = []
        labels = []
        for row, (tree, (start, drifted, end, last)) in enumerate(stages.items()):
            parts = {
                "weights": (row + 0.22, 0, start, f"{tree_colour(tree)}70"),
                "drift": (row + 0.14, start, drifted, _ARROW_COLOURS["drift"]),
                "noise": (row + 0.3, drifted, end, _ARROW_COLOURS["noise"]),
            }
            if "jumps" in phases:
                bars.append((row + 0.22, 0, last, tree_colour(tree)))
            else:
                bars += [bar for name, bar in parts.items() if name in phases]
            weight = last if "jumps" in phases else end if "test" in phases else start
            if weight or start:
                share = percent(weight) if weight else "removed"
                labels.append(
                    (row - 0.25, f"{shorten(snapshot.name(tree), length)}: {share}", font)
                )
        self._weights.put_rows(bars)
        self._labels.put_rows(labels or [(1, "no tree", font)])

    def _draw_subsets(
        self, step: Step, corners: tuple[Tree, ...], names: list[str], *, with_losses: bool
    ) -> None:
        diffusion = step.diffusion
        n_subsets, subset_size = diffusion.subsets.shape
        set_span(self._table.y_range, max(n_subsets, 8) - 0.4, -0.13 * max(n_subsets, 8))
        colours = {
            diffusion.forest.positions[t]: c for t, c in zip(corners, _CORNER_COLOURS, strict=False)
        }
        width, top = 0.64 / subset_size, -0.085 * max(n_subsets, 8)
        rows, slots = np.indices(diffusion.subsets.shape).reshape(2, -1)
        fills = [colours.get(tree, f"{GREY}40") for tree in diffusion.subsets.ravel().tolist()]
        self._cells.put((slots + 0.5) * width, rows, [0.88 * width] * len(fills), fills)
        self._keys.put_rows(
            [(0.22 * n, top, shorten(name, 11), _CORNER_COLOURS[n]) for n, name in enumerate(names)]
        )
        gaps = diffusion.losses - step.loss
        ends = _MEAN_LOSS_X + _LONGEST_BAR * gaps / (np.abs(gaps).max() or 1)
        self._losses.put(
            *((ends, np.arange(n_subsets), diffusion.losses) if with_losses else ([], [], []))
        )
        self._mean.put_rows([(_MEAN_LOSS_X, top, f"better  {step.loss:.3f}  worse")] * with_losses)

    def _draw_arrows(self, points: np.ndarray, names: list[str], phases: list[str]) -> None:
        """The triangle is zoomed until the step fills the plot."""
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        reach = max(float(np.ptp(points, axis=0).max()), 1e-9)
        set_span(self._plane.x_range, centre[0] - 1.7 * reach, centre[0] + 1.7 * reach)
        set_span(self._plane.y_range, centre[1] - 0.85 * reach, centre[1] + 1.1 * reach)
        bearings = reach * (VERTICES - VERTICES.mean(axis=0))[: len(names)]
        starts, ends = ((centre + far * bearings).T for far in (1.1, 1.45))
        labels = (centre + reach * _COMPASS_LABELS[: len(names)]).T
        more = [f"more {name}" for name in names]
        self._compass.put(*starts, *ends, *labels, _CORNER_COLOURS[: len(names)], more)
        self._start.put_rows([points[0].tolist()])
        left, top = centre + reach * np.array([-1.65, 0.75])
        self._arrows.put_rows(
            [
                (*points[n], *points[n + 1], left, top - 0.2 * n * reach, f"→ {name}", colour)
                for n, (name, colour) in enumerate(_ARROW_COLOURS.items())
                if name in phases
            ]
        )


def _jump_links(step: Step) -> list[str]:
    """The step's first jumps that could be made, with the accepted ones before the others."""
    numbers = [number for number, jump in enumerate(step.jumps) if not jump.obstacle]
    chosen = sorted(sorted(numbers, key=lambda n: not step.jumps[n].accepted)[:_MOST_JUMPS])
    return [part for n in chosen for part in (type_of(step.jumps[n].move).noun, str(n))]
