"""p(k) as bars with their errors and figures, beside the prior and anyone else's figures."""

import numpy as np
from bokeh.models import Line, NumeralTickFormatter, Scatter, Segment, VBar

from jumpforest.engine.arrays import Floats
from jumpforest.engine.runs.sizes import SizeLaw
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    frame_size,
    round_up,
    set_span,
    text,
    themed,
)
from jumpforest.explorer.widgets.style import ALARM, CHAIN_STYLES, PRODUCT_COLOURS, chain_colour

_FIGURE_PIXELS, _LEAST_SHOWN, _LEAST_SIZES = 21, 0.002, 5
_BARS, _THEIRS = PRODUCT_COLOURS[1], "#1FA187"


class SizeBars:
    def __init__(self, name: str = "size") -> None:
        self.plot = plot = canvas(x_label="k", y_label="p(k)", name=f"{name} law")
        plot.left[0].formatter = NumeralTickFormatter(format="0.[00]")
        plot.below[0].ticker.desired_num_ticks, plot.min_border_right = 8, 16
        bar = VBar(width=0.8, fill_color=_BARS, line_color=None)
        self._bars = Layer(plot, "x top", bar, name=f"{name} visits")
        whisker = themed(Segment(x0="x", x1="x", line_width=1.5), line_color="ink")
        self._errors = Layer(plot, "x y0 y1", whisker, name=f"{name} errors")
        prior = (
            Line(line_color=ALARM, line_width=2),
            Scatter(size=4, fill_color=ALARM, line_color=None),
        )
        self._prior = Layer(plot, "x y", *prior, name=f"{name} prior")
        mark = themed(Scatter(marker="diamond", size=12, fill_color=_THEIRS), line_color="paper")
        self._theirs = Layer(plot, "x y", mark, name=f"{name} published")
        label = text("center", size=10.5, text_baseline="bottom", y_offset=-3)
        self._figures = Layer(plot, "x y text", label, name=f"{name} figures")
        self.keys: list[Key] = []

    def add_chains(self, law: SizeLaw) -> None:
        """A dot for each of the first chains' own shares."""
        rows, sizes = law.by_chain[: len(CHAIN_STYLES)], np.flatnonzero(law.probability)
        for number, offset in enumerate(np.linspace(-0.3, 0.1, len(rows))):
            dot = Scatter(size=4, fill_color=chain_colour(number), line_color=None)
            Layer(self.plot, "x y", dot).put(sizes + offset, rows[number, sizes])
        set_span(self.plot.y_range, 0, max(self.plot.y_range.end, 1.05 * rows.max()))

    def draw(
        self, law: SizeLaw, name: str, prior: Floats, theirs: Floats, whose: str = "published"
    ) -> None:
        plot, sizes = self.plot, np.flatnonzero(law.probability)
        shares, errors = law.probability[sizes], law.error[sizes]
        tops = np.minimum(shares + 2 * errors, 1)
        self._bars.put(sizes, shares)
        self._errors.put(sizes, (shares - 2 * errors).clip(0), tops)
        possible, known = np.flatnonzero(prior), np.flatnonzero(np.isfinite(theirs))
        self._prior.put(possible, prior[possible])
        self._theirs.put(known + 0.27, theirs[known])

        # The range follows the draws, since a prior may be far wider.
        held = [*sizes[shares >= _LEAST_SHOWN], *known] or [*np.flatnonzero(prior >= 0.02)] or [0]
        first = max(min(held) - 2, possible[0] if len(possible) else 0)
        last = min(
            max(max(held) + 1, first + _LEAST_SIZES), possible[-1] if len(possible) else np.inf
        )
        first, last = min(first, *held), max(last, *held)
        if not first - 3 <= plot.x_range.start < first or not last < plot.x_range.end <= last + 4:
            set_span(plot.x_range, first - 0.6, last + 0.6)
        highest = max(
            np.minimum(tops, 1.5 * shares).max(initial=0.02),
            prior.max(initial=0),
            theirs[known].max(initial=0),
        )
        if not 1.15 * highest <= plot.y_range.end <= 2 * highest:
            set_span(plot.y_range, 0, round_up(1.2 * highest))
        plot.below[0].axis_label, plot.left[0].axis_label = name, f"p({name})"

        room = frame_size(plot)[0] / (plot.x_range.end - plot.x_range.start)
        is_named = (shares >= 0.005) & (room >= _FIGURE_PIXELS)
        is_named |= shares == shares.max(initial=0)
        words = [f"{share:.2f}".removeprefix("0") for share in shares[is_named]]
        self._figures.put(sizes[is_named], tops[is_named].clip(0, 0.88 * plot.y_range.end), words)
        self.keys = [Key("■", _BARS, "visits ± 2 errors" if len(sizes) else "warming up")]
        self.keys += [Key("─", ALARM, "prior")] if len(possible) else []
        self.keys += [Key("◆", _THEIRS, whose)] if len(known) else []
