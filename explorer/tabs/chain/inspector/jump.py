"""One jump: the trees and weights before and after, and every term of its ratio."""

import math
import time
from itertools import accumulate

from bokeh.models import HBar, Scatter, Segment, VSpan

from jumpforest.engine import Jump, Settings, Step
from jumpforest.engine.forest.analysis.explain import weight_shifts
from jumpforest.engine.forest.chain.events import DecidedBy
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.tables.phrases import figure
from jumpforest.explorer.session.history.names import Names
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.chain.inspector.base import (
    InspectorPage,
    Recalled,
    paragraphs,
    plot_pane,
)
from jumpforest.explorer.tabs.chain.inspector.motion import JumpMotion
from jumpforest.explorer.tabs.chain.inspector.sentences import (
    action,
    basis_of_verdict,
    verdict,
    wording,
)
from jumpforest.explorer.views.trees import TreeShape
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    set_span,
    text,
    themed,
)
from jumpforest.explorer.widgets.style import GREY, shorten, tree_colour

_FOR, _AGAINST = "#5AA9C9", "#D9905A"
_MOTION_SECONDS = 3.0
_BAR_LEFT, _BAR_LENGTH = 0.54, 0.2


class JumpPage(InspectorPage):
    def __init__(self, recalled: Recalled) -> None:
        self._recalled = recalled
        self._summary = paragraphs("verdict", lambda _: self.start(slowly=True))
        self._basis, self._motion = paragraphs("basis"), JumpMotion()
        self.offers_motion = True
        self.start(slowly=False)
        self._trees = trees = canvas((0, 1), (4, 0))
        self._sums = sums = canvas(
            (0, 1), (8.7, -0.6), x_label="log acceptance ratio, term by term"
        )
        sums.below[0].ticker.min_interval = 0
        sums.below[0].formatter.format = "0,0.[000]"
        self.plots = trees, sums, self._motion.plot
        self._still, self._moving = (
            plot_pane(trees, 1.2, 170),
            plot_pane(self._motion.plot, 1.2, 190),
        )
        self.parts = (
            self._summary,
            self._still,
            self._moving,
            self._basis,
            plot_pane(sums, 1.5, 215),
        )

        self._branches = Layer(
            trees, "x0 y0 x1 y1 colour", Segment(line_color="colour", line_width=2)
        )
        node = Scatter(size=9, fill_color="colour", line_color=None)
        self._roots = Layer(trees, "x y colour", node)
        self._leaves = Layer(
            trees, "x y text font", text(x_offset=5, size=None), name="jump leaves"
        )
        bar = HBar(left=_BAR_LEFT, right="x", height=0.3, fill_color="colour", line_color=None)
        self._weights = Layer(trees, "x y colour text", bar, text(x_offset=4), name="jump weights")

        term = HBar(
            left="start", right="end", height=0.62, fill_color="colour", line_color="colour"
        )
        self._terms = Layer(sums, "y start end colour value", term, name="terms")
        self._names = Layer(sums, "x y text", text())
        self._values = Layer(sums, "x y text", text("right"))
        whisker = themed(Segment(x0="low", x1="high", y0=0, y1=0, line_width=2), line_color="ink")
        self._whisker = Layer(sums, "low high", whisker)
        line = themed(VSpan(line_dash="dashed", line_width=1.5), line_color="ink")
        self._uniform = Layer(sums, "x", line, name="uniform draw")

    def start(self, *, slowly: bool) -> None:
        """Show the next jump at once, or let it unfold before its verdict."""
        self._is_slow, self._progress = slowly, 0.0 if slowly else 1.0
        self._began: float | None = None
        self._shown: Jump | None = None

    def is_animating(self) -> bool:
        return self._progress < 1

    def has_subject(self, snapshot: Snapshot) -> bool:
        step, number = self._recalled() or (None, None)
        return step is not None and number is not None and step.number <= snapshot.furthest

    def draw(self, snapshot: Snapshot) -> None:
        step, number = self._recalled() or (None, None)
        if step is None or number is None:
            return
        self.show_of(step, number, snapshot.names, snapshot.recipe.settings_after(step.number - 1))

    def show_of(self, step: Step, number: int, names: Names, settings: Settings) -> None:
        jump = step.jumps[number]
        move = type_of(jump.move).variants[jump.move]
        heading = f"Step {step.number:,}, jump {number + 1} of {len(step.jumps)}: {move}"
        self.show(jump, heading, names, settings)

    def show(self, jump: Jump, heading: str, names: Names, settings: Settings) -> None:
        is_possible, now = jump.basis != DecidedBy.IMPOSSIBLE, time.monotonic()
        if jump is not self._shown:
            self._shown, self._began = jump, now
        is_slow = self._is_slow and is_possible
        self._progress = min((now - (self._began or now)) / _MOTION_SECONDS, 1) if is_slow else 1
        is_decided = self._progress == 1
        line = ["verdict", f"The proposal is to {action(jump, names.tree)}…"]
        if is_decided:
            line = ["verdict", verdict(jump, names.tree, settings)]
            line += ["Watch it slowly.", "watch"] * (is_possible and self.offers_motion)
        self._summary.lines = [["heading", heading], line]
        kind = "warning" if jump.basis == DecidedBy.UNRESOLVED else "note"
        self._basis.lines = [[kind, basis_of_verdict(jump, settings)]] * is_decided
        self._still.visible, self._moving.visible = not is_slow, is_slow
        self._trees.visible, self._sums.visible = is_possible, is_possible and is_decided
        if is_slow:
            self._motion.draw(jump, names, self.theme, self._progress)
        elif is_possible:
            self._draw_trees(jump, names)
        if is_possible and is_decided:
            self._draw_terms(jump, settings)

    def _draw_trees(self, jump: Jump, names: Names) -> None:
        shifts, others = weight_shifts(jump)
        branches, roots, leaves, bars = [], [], [], []
        n_rows = max(len(shifts) + 1, 3)
        set_span(self._trees.y_range, n_rows, 0)
        pixels = frame_size(self._trees)[1] / n_rows
        for row, shift in enumerate(shifts):
            tree, colour = shift.tree, tree_colour(shift.tree)
            shape = TreeShape.of(tree, names, 0.03, 0.12, row + 0.5, pixels)
            branches += [(*branch, colour) for branch in shape.branches]
            roots.append((*shape.root, colour))
            font = self.theme.type_size(11.5, shape.line_pixels)
            length = characters(self._trees, _BAR_LEFT - 0.14, float(font[:-2]) / 11.5)
            leaves += [(x, y, shorten(name, length), font) for x, y, name in shape.leaves]
        leaves.append((0, len(shifts) + 0.5, "all other trees", self.theme.type_size(11.5)))
        pairs = [*((shift.before, shift.after) for shift in shifts), others]
        for row, (before, after) in enumerate(pairs):
            for y, weight, colour, when in (
                (0.3, before, GREY, "before"),
                (0.7, after, type_of(jump.move).colour, "after"),
            ):
                label = "absent" if weight is None else f"{weight:.3f}"
                label += f" {when}" * (row == 0)
                bars.append((_BAR_LEFT + _BAR_LENGTH * (weight or 0), row + y, colour, label))
        self._branches.put_rows(branches)
        self._roots.put_rows(roots)
        self._leaves.put_rows(leaves)
        self._weights.put_rows(bars)

    def _draw_terms(self, jump: Jump, settings: Settings) -> None:
        labels = {name: wording(name, settings).label for name in jump.named_terms}
        terms = {labels[name]: term for name, term in jump.named_terms.items() if labels[name]}
        totals, draw = [0.0, *accumulate(terms.values())], jump.log_uniform
        set_span(self._sums.y_range, len(terms) + 1.7, -0.6)
        rows = [
            (y, totals[y], totals[y + 1], _FOR if term >= 0 else _AGAINST, term)
            for y, term in enumerate(terms.values())
        ]
        self._terms.put_rows([*rows, (len(rows), 0, totals[-1], GREY, totals[-1])])
        error, spread = jump.terms.error, jump.error_spread
        self._whisker.put_rows([(error - spread, error + spread)] if spread else [])
        self._uniform.put([draw])

        reach = [*totals, draw, error - spread, error + spread]
        low, width = min(reach), max(reach) - min(reach) or 1.0
        start, end = low - 1.1 * width, low + 1.5 * width
        set_span(self._sums.x_range, start, end)
        self._sums.below[0].bounds = (low - 0.05 * width, low + 1.05 * width)
        names = [*terms, "sum", f"log u (u = {figure(math.exp(draw), 2)})"]
        values = [figure(value, sign="+") for value in (*terms.values(), totals[-1], draw)]
        if jump.basis == DecidedBy.BOUND:
            values[0] = "not needed"
        self._names.put([start] * len(names), range(len(names)), names)
        self._values.put([end] * len(names), range(len(names)), values)


class ExamplePage(JumpPage):
    """A jump that is no part of the run: a counterexample, or a trial."""

    def __init__(self) -> None:
        super().__init__(lambda: None)
        self.example: tuple[Jump, str, Names, Settings, str] | None = None

    def has_subject(self, snapshot: Snapshot) -> bool:
        return True

    def draw(self, snapshot: Snapshot) -> None:
        if self.example:
            self.show(*self.example[:4])
            if fault := self.example[4]:
                self._basis.lines = [["error", fault]]
