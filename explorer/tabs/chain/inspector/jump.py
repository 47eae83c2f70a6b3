"""One jump: the trees and weights before and after, and every term of its ratio."""

import time

from bokeh.models import HBar, Scatter, Segment

from jumpforest.engine import Jump, Settings, Step
from jumpforest.engine.forest.analysis.explain import weight_shifts
from jumpforest.engine.forest.chain.events import DecidedBy
from jumpforest.engine.forest.chain.recording import jump_of
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.runs.events import RecordedJump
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
    basis_of_decision,
    decision,
    wording,
)
from jumpforest.explorer.views.any_run.terms import TermBars
from jumpforest.explorer.views.forest.trees import TreeShape, tree_colour
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    set_span,
    text,
)
from jumpforest.explorer.widgets.glossary import TERMS
from jumpforest.explorer.widgets.style import GREY, shorten

_MOTION_SECONDS = 3.0
_BAR_LEFT, _BAR_LENGTH = 0.54, 0.2
_DEFINED = "Reference measure", "Delayed test"
"""The terms that no textbook has by these names."""


class JumpPage(InspectorPage):
    def __init__(self, recalled: Recalled) -> None:
        self._recalled = recalled
        self._summary = paragraphs("verdict", lambda _: self.start(slowly=True))
        self._basis, self._motion = paragraphs("basis"), JumpMotion()
        self._terms = paragraphs("terms")
        self.offers_motion = True
        self.start(slowly=False)
        self._trees = trees = canvas((0, 1), (4, 0))
        self._bars = TermBars()
        sums = self._bars.plot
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
            self._terms,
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

    def start(self, *, slowly: bool) -> None:
        """Show the next jump at once, or let it unfold before its decision."""
        self._is_slow, self._progress = slowly, 0.0 if slowly else 1.0
        self._began: float | None = None
        self._shown: Jump | None = None

    def is_animating(self) -> bool:
        return self._progress < 1

    def has_subject(self, snapshot: Snapshot) -> bool:
        return snapshot.inspected is not None

    def draw(self, snapshot: Snapshot) -> None:
        if proposal := snapshot.inspected:
            step, _ = self._recalled() or (None, None)
            self.show_of(proposal, step, snapshot)

    def show_of(self, proposal: RecordedJump, step: Step | None, snapshot: Snapshot) -> None:
        """Without the full step, the record gives all but the weights."""
        is_whole = step is not None and step.number == proposal.step
        jump = step.jumps[proposal.number] if step and is_whole else None
        n_jumps = snapshot.now.numbers["n_proposed"]
        place = f"Step {proposal.step:,}, jump {proposal.number + 1} of {n_jumps}"
        self.show(
            jump or jump_of(proposal, snapshot.record.layout),
            f"{place}: {proposal.move.label}",
            snapshot.names,
            snapshot.recipe.settings_after(proposal.step - 1),
        )

    def show(self, jump: Jump, heading: str, names: Names, settings: Settings) -> None:
        is_possible, now = jump.basis != DecidedBy.IMPOSSIBLE, time.monotonic()
        if jump is not self._shown:
            self._shown, self._began = jump, now
        has_weights = is_possible and len(jump.after) > 0
        is_slow = self._is_slow and has_weights
        self._progress = min((now - (self._began or now)) / _MOTION_SECONDS, 1) if is_slow else 1
        is_decided = self._progress == 1
        line = ["verdict", f"The proposal is to {action(jump, names.tree)}…"]
        if is_decided:
            line = ["verdict", decision(jump, names.tree, settings)]
            if has_weights and self.offers_motion:
                line += ["Watch it slowly.", "watch"]
        self._summary.lines = [["heading", heading], line]
        kind = "warning" if jump.basis == DecidedBy.UNRESOLVED else "note"
        self._basis.lines = [[kind, basis_of_decision(jump, settings)]] if is_decided else []
        self._still.visible, self._moving.visible = has_weights and not is_slow, is_slow
        self._trees.visible, self._bars.plot.visible = has_weights, is_possible and is_decided
        if is_slow:
            self._motion.draw(jump, names, self.theme, self._progress)
        elif has_weights:
            self._draw_trees(jump, names)
        labels = [wording(name, settings).label for name in jump.named_terms]
        used = [
            label for label, term in zip(labels, jump.named_terms.values(), strict=True) if term
        ]
        defined = (own for own in _DEFINED if own.lower() in used and is_possible and is_decided)
        self._terms.lines = [["help", f"{term}. {TERMS[term]}"] for term in defined]
        if is_possible and is_decided:
            self._bars.draw(
                dict(zip(labels, jump.named_terms.values(), strict=True)),
                jump.log_uniform,
                jump.error_spread,
                is_bounded=jump.basis == DecidedBy.BOUND,
            )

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
                label += f" {when}" if row == 0 else ""
                bars.append((_BAR_LEFT + _BAR_LENGTH * (weight or 0), row + y, colour, label))
        self._branches.put_rows(branches)
        self._roots.put_rows(roots)
        self._leaves.put_rows(leaves)
        self._weights.put_rows(bars)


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
                # Whether it was accepted is beside the point, and would blame another term.
                jump, heading, names, *_ = self.example
                doing = ["plain", f"The proposal is to {action(jump, names.tree)}."]
                self._summary.lines = [["heading", heading], ["verdict error", fault], doing]
                self._basis.lines = []
