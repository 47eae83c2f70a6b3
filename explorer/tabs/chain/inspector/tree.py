"""The life of the selected tree: its birth, its weight over time, and its values by class."""

import numpy as np
from bokeh.models import Line, MultiLine, NumeralTickFormatter, VBar

from jumpforest.engine import Tree
from jumpforest.engine.forest.analysis.explain import ValuesByClass
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage, paragraphs, plot_pane
from jumpforest.explorer.tabs.chain.inspector.sentences import action
from jumpforest.explorer.views.any_run.base import ChangeMarks
from jumpforest.explorer.widgets.drawing import Layer, canvas, round_up, set_span, text
from jumpforest.explorer.widgets.style import HIGHLIGHT, class_colour, shorten


class TreePage(InspectorPage):
    def __init__(self) -> None:
        self._summary = paragraphs("life")
        self._life = life = canvas(x_label="step", y_label="weight")
        self._classes = classes = canvas(
            x_label="the feature's value", y_label="share of each group's rows"
        )
        classes.left[0].formatter = NumeralTickFormatter(format="0%")
        life.min_border_right = 16
        self.plots = life, classes
        self.parts = (self._summary, plot_pane(life, 1, 160), plot_pane(classes, 1.2, 190))
        line = Line(x="step", y="weight", line_color=HIGHLIGHT, line_width=2.5)
        self._weights = Layer(life, "step weight", line, name="life weights")
        self._changes = ChangeMarks(life)
        bar = VBar(top="share", width="width", fill_color="colour", line_color=None)
        self._bars = Layer(classes, "x share width colour", bar, name="class bars")
        curve = MultiLine(line_color="colour", line_width=2)
        self._curves = Layer(classes, "xs ys colour", curve, name="class curves")
        self._keys = Layer(classes, "x y text colour", text(role=None, text_font_style="bold"))

    def has_subject(self, snapshot: Snapshot) -> bool:
        return snapshot.selected is not None

    def draw(self, snapshot: Snapshot) -> None:
        tree = snapshot.selected
        if tree is None or snapshot.values is None:
            return
        self._summary.lines = [
            ["heading", snapshot.name(tree)],
            ["verdict", _history(tree, snapshot)],
        ]
        steps, (weights,) = snapshot.timeline.weights((tree,))
        self._weights.put(steps, weights)
        set_span(self._life.x_range, 0, round_up(max(snapshot.now.number, 10)))
        set_span(self._life.y_range, 0, round_up(1.1 * weights.max(initial=0.01)))
        self._changes.draw(snapshot)
        self._draw_values(snapshot.values, snapshot.names.strata)

    def _draw_values(self, values: ValuesByClass, class_names: tuple[str, ...]) -> None:
        n_classes = len(values.shares)
        colours = [class_colour(label) for label in range(n_classes)]
        width = 0.8 * values.width / n_classes
        self._bars.put_rows(
            [
                (centre + width * (label - (n_classes - 1) / 2), share, width, colours[label])
                for label, shares in enumerate(values.shares.tolist() if values.is_discrete else [])
                for centre, share in zip(values.centres.tolist(), shares, strict=True)
            ]
        )
        curves = np.tile(values.centres, (n_classes, 1)), values.shares, colours
        self._curves.put(*(([], [], []) if values.is_discrete else curves))
        left, right = values.centres[0] - values.width / 2, values.centres[-1] + values.width / 2
        top = round_up(1.25 * values.shares.max())
        set_span(self._classes.x_range, float(left), float(right))
        set_span(self._classes.y_range, 0, top)
        across = min(n_classes, 5)
        self._keys.put_rows(
            [
                (
                    left + (right - left) * (0.02 + n % 5 / across),
                    top * (0.96 - 0.07 * (n // 5)),
                    shorten(name, 50 // across),
                    colours[n],
                )
                for n, name in enumerate(class_names[:n_classes][:10])
            ]
        )


def _history(tree: Tree, snapshot: Snapshot) -> str:
    weight, name = snapshot.now.weight_of(tree), snapshot.name
    last = next(snapshot.record.accepted_with(tree), None)
    if weight is None:
        if last is None:
            return "It is not in the forest at this step."
        return f"It left at step {last.step:,}, by a {last.move.noun}, to {action(last, name)}."
    origin = "In the forest from the start"
    if last:
        origin = f"Born at step {last.step:,} by a {last.move.noun}, to {action(last, name)}"
    elif known := snapshot.record.jumps_after:
        origin = f"In the forest since step {known:,} or earlier"
    return f"{origin}. It now holds {weight:.1%} of the weight."
