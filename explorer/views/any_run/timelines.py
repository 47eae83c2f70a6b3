"""One quantity of several runs against the step, with a line at the present one."""

from collections.abc import Sequence

import numpy as np
from bokeh.models import Line, VSpan

from jumpforest.engine.runs.timeline import Timeline
from jumpforest.explorer.widgets.drawing import Layer, canvas, keep_in_view, set_span, themed


class Timelines:
    def __init__(self, quantity: str, colours: Sequence[str]) -> None:
        """`quantity` is "k", or one of the records' numbers."""
        self._quantity = quantity
        self.plot = plot = canvas(x_label="step", y_label="")
        plot.min_border_right = 18
        self._lines = [
            Layer(plot, "x y", Line(line_color=colour, line_width=2), name=f"{quantity} {number}")
            for number, colour in enumerate(colours)
        ]
        self._now = Layer(plot, "x", themed(VSpan(line_width=1.5), line_color="ink"))

    def draw(self, timelines: Sequence[Timeline], length: int, step: int) -> None:
        name = self._quantity
        paths = [(own.steps, own.sizes) if name == "k" else own.means(name) for own in timelines]
        for layer, path in zip(self._lines, paths, strict=True):
            layer.put(*path)
        set_span(self.plot.x_range, 0, length)
        if len(values := np.concatenate([own for _, own in paths])):
            keep_in_view(self.plot.y_range, float(values.min()), float(values.max()), 0.02)
        self._now.put([step])
