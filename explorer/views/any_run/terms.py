"""The terms of one log acceptance ratio, added up against the uniform draw."""

import math
from collections.abc import Mapping
from itertools import accumulate

from bokeh.models import HBar, Segment, VSpan

from jumpforest.engine.phrases import figure
from jumpforest.explorer.widgets.drawing import Layer, canvas, set_span, text, themed
from jumpforest.explorer.widgets.style import GREY

_FOR, _AGAINST = "#5AA9C9", "#D9905A"


class TermBars:
    def __init__(self) -> None:
        self.plot = sums = canvas((0, 1), (8.7, -0.6), x_label="log acceptance ratio, term by term")
        sums.below[0].ticker.min_interval = 0
        sums.below[0].formatter.format = "0,0.[000]"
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

    def draw(
        self,
        named: Mapping[str, float],
        draw: float,
        spread: float = 0.0,
        *,
        is_bounded: bool = False,
    ) -> None:
        """`draw` is log u. The first term has the error `spread`, or was not needed at all."""
        terms = {label: term for label, term in named.items() if label}
        totals = [0.0, *accumulate(terms.values())]
        set_span(self.plot.y_range, len(terms) + 1.7, -0.6)
        rows = [
            (y, totals[y], totals[y + 1], _FOR if term >= 0 else _AGAINST, term)
            for y, term in enumerate(terms.values())
        ]
        self._terms.put_rows([*rows, (len(rows), 0, totals[-1], GREY, totals[-1])])
        error = totals[1]
        self._whisker.put_rows([(error - spread, error + spread)] if spread else [])
        self._uniform.put([draw])

        reach = [*totals, draw, error - spread, error + spread]
        low, width = min(reach), max(reach) - min(reach) or 1.0
        start, end = low - 1.1 * width, low + 1.5 * width
        set_span(self.plot.x_range, start, end)
        self.plot.below[0].bounds = (low - 0.05 * width, low + 1.05 * width)
        names = [*terms, "sum", f"log u (u = {figure(math.exp(draw), 2)})"]
        values = [figure(value, sign="+") for value in (*terms.values(), totals[-1], draw)]
        if is_bounded:
            values[0] = "not needed"
        self._names.put([start] * len(names), range(len(names)), names)
        self._values.put([end] * len(names), range(len(names)), values)
