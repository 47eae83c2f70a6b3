"""The exact law of the forests beside the chain's visits, and the distance between them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh.models import FixedTicker, HBar, Line, LogScale, Scatter, Segment, VSpan

from jumpforest.engine.forest.analysis.balance import Balance
from jumpforest.engine.forest.features.toy import forest_trees
from jumpforest.engine.phrases import figure
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.chain.controls import knob_field
from jumpforest.explorer.tabs.chain.inspector.base import InspectorPage, paragraphs, plot_pane
from jumpforest.explorer.views.knobs import KNOBS
from jumpforest.explorer.widgets.drawing import Layer, canvas, round_up, set_span, text, themed
from jumpforest.explorer.widgets.form import FLUSH, Form
from jumpforest.explorer.widgets.style import ALARM, GREY, PRODUCT_COLOURS

_N_SHOWN = 10
_WIDEST_RATIO = 6


class LawPage(InspectorPage):
    def __init__(
        self, change: Callable[[dict[str, Any]], None], ask_for_balances: Callable[[], None]
    ) -> None:
        self._ask_for_balances = ask_for_balances
        self._summary = paragraphs("law")
        self.switch = Form(lambda name, on: change({name: on}), stylesheets=[FLUSH])
        self._forests = forests = canvas(
            (0, 1),
            (_N_SHOWN - 0.4, -0.6),
            x_label="share of the time: bars are visits, ticks the law",
        )
        forests.below[0].ticker.min_interval = 0
        forests.below[0].formatter.format = "0%"
        self._gap = gap = canvas(
            (10, 1000), (0.008, 1), x_label="steps since the last change", y_label="distance"
        )
        gap.update(x_scale=LogScale(), y_scale=LogScale(), min_border_right=24)
        gap.below[0].ticker = FixedTicker(ticks=[10**power for power in range(1, 8)])
        gap.left[0].ticker = FixedTicker(ticks=[0.01, 0.03, 0.1, 0.3, 1])
        self._pairs = pairs = canvas(
            (_WIDEST_RATIO**-2.1, 1.15 * _WIDEST_RATIO), x_label="accepted moves for each reverse"
        )
        pairs.x_scale = LogScale()
        pairs.below[0].update(
            ticker=FixedTicker(ticks=[0.25, 0.5, 1, 2, 4]),
            major_label_overrides={0.25: "¼", 0.5: "½"},
            bounds=(1 / _WIDEST_RATIO, _WIDEST_RATIO),
        )
        self.plots = pairs, forests, gap
        self._balance, self._distance = paragraphs("balance"), paragraphs("distance")
        self.parts = (
            *(self._summary, self.switch, self._balance, plot_pane(pairs, 1, 115)),
            *(self._distance, plot_pane(forests, 1.7, 180), plot_pane(gap, 1, 105)),
        )

        Layer(pairs, "x", themed(VSpan(line_dash="dashed"), line_color="muted")).put([1])
        self._ratios = Layer(
            pairs,
            "y ratio low high colour text",
            Segment(x0="low", x1="high", y0="y", y1="y", line_color="colour", line_width=2),
            Scatter(x="ratio", size=9, fill_color="colour", line_color=None),
            text("right", x=1 / _WIDEST_RATIO, x_offset=-6),
            name="balances",
        )
        bar = HBar(right="visits", height=0.7, fill_color=PRODUCT_COLOURS[1], line_color=None)
        tick = themed(
            Segment(x0="law", x1="law", y0="top", y1="bottom", line_width=2.5), line_color="ink"
        )
        names = text("right", x=0, x_offset=-5, size=10.5)
        self._bars = Layer(
            forests, "y top bottom visits law text", bar, tick, names, name="forest law"
        )
        line = themed(Line(x="steps", y="distance", line_width=2), line_color="ink")
        dashed = Line(x="steps", y="distance", line_width=2, line_color=GREY, line_dash="dashed")
        self._earlier = Layer(gap, "steps distance", dashed, name="earlier law distance")
        self._distances = Layer(gap, "steps distance", line, name="law distance")

    def draw(self, snapshot: Snapshot) -> None:
        truth, heading = snapshot.exact_law, ["heading", "The exact law of the forests"]
        self.switch.show({"": [knob_field(KNOBS["jacobian"], snapshot)]})
        for plot in self.plots:
            plot.visible = not isinstance(truth, str)
        if isinstance(truth, str):
            self._summary.lines = [heading, ["note", truth]]
            self._balance.lines = self._distance.lines = []
            return
        self._summary.lines = [heading]
        self._draw_balances(snapshot.balances)
        gap = (
            f"Total variation between the visits and the law: {truth.distances[-1]:.3f}"
            if len(truth.steps)
            else "Play, and the visits will be counted."
        )
        steps_before, before = truth.earlier
        if len(before):
            gap += f" (dashed: before the change, {before[-1]:.3f})"
        self._distance.lines = [["verdict", gap]]

        shown = [n for n in np.argsort(-truth.law)[:_N_SHOWN].tolist() if truth.law[n] > 0]
        names = [", ".join(map(snapshot.name, forest_trees(number))) for number in shown]
        rows = np.arange(len(shown))
        self._bars.put(rows, rows - 0.45, rows + 0.45, truth.visits[shown], truth.law[shown], names)
        end = round_up(1.6 * truth.law.max())
        set_span(self._forests.x_range, -0.95 * end, end)
        self._forests.below[0].bounds = (0, min(end, 1))
        self._distances.put(truth.steps, truth.distances.clip(0.008))
        self._earlier.put(steps_before, before.clip(0.008))
        longest = int(np.append(truth.steps, steps_before).max(initial=0))
        set_span(self._gap.x_range, 10, 10.0 ** max(3, len(str(longest))))

    def _draw_balances(self, balances: list[Balance] | None) -> None:
        if balances is None:
            self._ask_for_balances()
            return
        self._pairs.visible = bool(balances)
        self._balance.lines = [_balance_verdict(balances)] if balances else []
        rows = []
        for row, pair in enumerate(balances):
            spread = pair.ratio * np.exp([0, -2 * pair.error, 2 * pair.error])
            places = spread.clip(1 / _WIDEST_RATIO, _WIDEST_RATIO).tolist()
            colour = ALARM if pair.is_broken else PRODUCT_COLOURS[0]
            rows.append((row, *places, colour, f"{pair.move} / {pair.reverse}"))
        self._ratios.put_rows(rows)
        set_span(self._pairs.y_range, len(rows) - 0.4, -0.6)


def _balance_verdict(balances: list[Balance]) -> list[str]:
    broken = [pair for pair in balances if pair.is_broken]
    if not broken:
        return ["verdict", "Balanced: from the law, each move is accepted as often as its reverse."]
    worst = max(broken, key=lambda pair: abs(np.log(pair.ratio)))
    return [
        "error",
        f"Detailed balance is broken: from the law, “{worst.move}” is accepted "
        f"{figure(worst.ratio, 2)} times as often as “{worst.reverse}”. The other moves can hide "
        "this from the visits.",
    ]
