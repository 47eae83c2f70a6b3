"""Projection pursuit on the heaviest features: two directions, their marginals and loadings."""

import math
from typing import cast

import numpy as np
from bokeh.models import (
    FixedTicker,
    HBar,
    HSpan,
    LayoutDOM,
    Line,
    LogScale,
    MultiLine,
    Plot,
    Row,
    Segment,
    VArea,
)

from jumpforest.engine import Tree
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.history.watcher import N_PURSUED
from jumpforest.explorer.views.any_run.base import View
from jumpforest.explorer.views.forest.trees import tree_colour
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    round_up,
    set_span,
    stacked,
    text,
    themed,
)
from jumpforest.explorer.widgets.style import (
    GREY,
    HIGHLIGHT,
    class_colour,
    shorten,
    shorten_apart,
)

_GROUP = N_PURSUED + 1.3
_MOST_KEYS, _NAMES_SHARE = 10, 0.59


class MarginalsView(View[Snapshot]):
    key, title = "marginals", "Projection-pursuit marginals"

    def build(self) -> LayoutDOM:
        self._classes = classes = canvas((-4, 4), x_label="", y_label="density", share=1.4)
        self._density = density = canvas((-4, 4), y_label="density", share=1.05)
        ratio = canvas((-4, 4), (1 / 9, 9), x_label="projection θ·x", y_label="ratio", share=1.2)
        ratio.y_scale = LogScale()
        ratio.left[0].update(ticker=FixedTicker(ticks=[0.25, 4]), major_label_overrides={0.25: "¼"})
        density.min_border_right = ratio.min_border_right
        self._bars = bars = canvas(
            (-1.05, 1.05), (2 * _GROUP - 0.7, -0.5), x_label="loading", share=1.3
        )
        bars.below[0].update(ticker=FixedTicker(ticks=[-1, 1]), bounds=(-1, 1))
        curves = stacked(classes, density, ratio)
        curves.styles = {"flex": "2 1 0", "min-width": "0", "min-height": "0"}

        lines = MultiLine(line_color="colour", line_width=2)
        self._class_curves = Layer(classes, "xs ys colour", lines, name="class marginals")
        self._class_title = Layer(classes, "x y text", text(text_baseline="top", x_offset=4))
        for plot in (classes, density):
            plot.left[0].ticker.desired_num_ticks = 2
        self._curves = Layer(
            density,
            "x data model",
            VArea(y1=0, y2="data", fill_color=GREY, fill_alpha=0.45),
            themed(Line(y="model", line_dash="dashed", line_width=1.5), line_color="ink"),
            name="density marginals",
        )
        self._density_title = Layer(density, "x y text", text(text_baseline="top", x_offset=4))
        Layer(ratio, "y", themed(HSpan(), line_color="faint")).put([1])
        line = themed(Line(y="ratio", line_width=1.5), line_color="ink")
        self._ratio = Layer(ratio, "x ratio", line, name="ratio")

        zero = themed(Segment(x0=0, x1=0, y0="top", y1="bottom"), line_color="faint")
        Layer(bars, "top bottom", zero).put(
            [0.5, _GROUP + 0.5], [N_PURSUED + 0.5, _GROUP + N_PURSUED + 0.5]
        )
        self._headings = Layer(bars, "y text font", text("right", "muted", None, x=1))
        bar = HBar(
            right="loading", height=0.8, fill_color="colour", fill_alpha=0.55, line_color=None
        )
        self._loadings = Layer(
            bars, "x y loading colour text font", bar, text("right", size=None), name="loadings"
        )
        return Row(children=[curves, bars], sizing_mode="stretch_both")

    def draw(self, snapshot: Snapshot) -> None:
        classes, density = snapshot.marginals.classes, snapshot.marginals.density
        shown = slice(None if snapshot.marginals.keys else 0)  # Nothing, for an empty forest.
        grid, densities = density.grid[shown], classes.class_densities[shown]
        colours = [class_colour(label) for label in range(len(densities))]
        self._class_curves.put(np.tile(grid, (len(densities), 1)), densities, colours)
        self._curves.put(grid, density.data_marginal[shown], density.model_marginal[shown])
        self._ratio.put(grid, density.ratio[shown].clip(1 / 8.5, 8.5))
        groups = snapshot.dataset.target.strata_noun
        has_room = characters(self._classes, 1, self.theme.scale) >= len("PPDE step: W 0.00")
        heading = (f"{groups.capitalize()}: " if has_room else "") + f"LR {classes.index:z.2f}"
        _fit_heading(self._classes, self._class_title, densities.max(initial=0), heading)
        heading = ("PPDE step: " if has_room else "") + f"W {density.index:z.2f}"
        _fit_heading(self._density, self._density_title, density.data_marginal.max(), heading)

        font = self.theme.type_size(10.5, frame_size(self._bars)[1] / (2 * _GROUP))
        length = characters(self._bars, _NAMES_SHARE, float(font[:-2]) / 11)
        trees, selected = cast(tuple[Tree, ...], snapshot.marginals.keys), snapshot.selected
        chosen = selected and (selected.columns, selected.leaves)
        rows, names = [], shorten_apart([snapshot.names.brief(tree) for tree in trees], length)
        wholes = [snapshot.names.brief(tree) for tree in trees]
        # Names that do not fit beside the bars are written across them.
        is_across = names != wholes
        if is_across:
            names = shorten_apart(wholes, characters(self._bars, 1.1, float(font[:-2]) / 11))
        end = 1.05 if is_across else -1.08
        longest = 0 if is_across else max(map(len, names), default=0) + 1
        share = _NAMES_SHARE * min(longest / length, 1) + 0.03
        set_span(self._bars.x_range, 1.05 - 2.13 / (1 - math.ceil(8 * share) / 8), 1.05)
        for top, loadings in ((1, classes.loadings), (_GROUP + 1, density.loadings)):
            for place, tree in enumerate(trees):
                colour = HIGHLIGHT if (tree.columns, tree.leaves) == chosen else tree_colour(tree)
                loading = round(float(loadings[place]), 3)
                rows.append((end, top + place, loading, colour, names[place], font))
        self._loadings.put_rows(rows)
        headings = [(0, f"θ for {groups}"), (_GROUP, "θ for PPDE")]
        headings += [] if trees else [(y + N_PURSUED / 2, "no tree yet") for y in (0, _GROUP)]
        self._headings.put_rows([(*heading, font) for heading in headings])

    def legend(self, snapshot: Snapshot) -> list[Key]:
        names = snapshot.names.strata[:_MOST_KEYS]
        keys = [
            Key("━", class_colour(label), shorten(name, 14)) for label, name in enumerate(names)
        ]
        return [*keys, Key("■", GREY, "data"), Key("╌", "", "model")]


def _fit_heading(plot: Plot, layer: Layer, peak: float, heading: str) -> None:
    """Keep room for a heading above the curves, and above the Gaussian's own peak."""
    peak = max(float(peak), 0.4)
    if not 1.25 * peak <= plot.y_range.end <= 2.2 * peak:
        set_span(plot.y_range, 0, round_up(1.4 * peak))
    layer.put([-4], [plot.y_range.end], [heading])
