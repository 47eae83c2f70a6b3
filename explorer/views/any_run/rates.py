"""The shares of proposals that were accepted, of a run that keeps no more of its jumps."""

import numpy as np
from bokeh.models import HBar, LayoutDOM, NumeralTickFormatter

from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot
from jumpforest.explorer.views.any_run.base import View
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, frame_size, set_span, stacked, text
from jumpforest.explorer.widgets.style import PRODUCT_COLOURS, percent, shorten


class RatesView(View[SamplerSnapshot]):
    key, title = "rates", "Acceptance"
    needs = frozenset({"rates"})

    def build(self) -> LayoutDOM:
        self._plot = plot = canvas(x_label="share accepted", name="acceptance")
        plot.below[0].ticker.min_interval = 0
        plot.below[0].formatter = NumeralTickFormatter(format="0%")
        plot.min_border_left = plot.min_border_right = 18
        bar = HBar(height=0.8, fill_color=PRODUCT_COLOURS[1], fill_alpha=0.6, line_color=None)
        self._bars = Layer(plot, "y right", bar, name="acceptance bars")
        self._names = Layer(plot, "x y text font", text(size=None, x_offset=5), name="rate names")
        return stacked(plot)

    def draw(self, snapshot: SamplerSnapshot) -> None:
        rates, plot = snapshot.info.rates, self._plot
        set_span(plot.y_range, max(len(rates), 4) - 0.5, -0.5)
        set_span(plot.x_range, 0, max(1, *rates.values()))
        self._bars.put(np.arange(len(rates)), np.array(list(rates.values())))
        font = self.theme.type_size(12, frame_size(plot)[1] / len(rates))
        words = (f"{shorten(name, 50)}: {percent(rate)}" for name, rate in rates.items())
        self._names.put_rows([(0, row, own, font) for row, own in enumerate(words)])

    def legend(self, snapshot: SamplerSnapshot) -> list[Key]:
        return [Key("", "", "over the whole run; the file keeps no single jumps")]
