"""The heaviest trees' weights as stacked bands over the run, and the loss beneath."""

import numpy as np
from bokeh.models import LayoutDOM, NumeralTickFormatter, Patches

from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.phrases import counted
from jumpforest.engine.runs.timeline import Timeline
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.views.any_run.base import ChangeMarks, View, run_lines
from jumpforest.explorer.views.forest.trees import tree_colour
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    keep_in_view,
    round_up,
    set_span,
    stacked,
    text,
)
from jumpforest.explorer.widgets.style import (
    GREY,
    HIGHLIGHT,
    PRODUCT_COLOURS,
    SINGLE_COLOURS,
    shorten_apart,
)

_FILLED, _FILLED_BY_RULES = 0.72, 0.42  # The rest of the width is kept for names.
_LINE_PIXELS = 12.5


class WeightsView(View[Snapshot]):
    key, title = "weights", "Weights and error"

    def build(self) -> LayoutDOM:
        self._top = top = canvas(y_label="weight", share=1.55, name="weights")
        self._bottom = bottom = canvas(x_label="step", y_label="loss", name="loss")
        top.left[0].formatter = NumeralTickFormatter(format="0%")
        bottom.left[0].ticker.desired_num_ticks = 2
        bottom.min_border_right = 20
        top.x_range, top.min_border_right = bottom.x_range, bottom.min_border_right

        band = Patches(fill_color="colour", fill_alpha="alpha", line_color=None)
        self._bands = Layer(top, "xs ys colour alpha", band, name="bands")
        self._names = Layer(top, "x y text", text(x_offset=5), name="band names")
        self._ghost, self._losses = run_lines(bottom, "loss", "losses")
        self._last_loss = Layer(bottom, "x y text", text(x_offset=5))
        self._changes = ChangeMarks(top, "weight changes"), ChangeMarks(bottom, named=False)
        return stacked(top, bottom)

    def draw(self, snapshot: Snapshot) -> None:
        now = snapshot.now.number
        filled = _FILLED_BY_RULES if objective_of(snapshot.settings).has_rules else _FILLED
        end = round_up(max(snapshot.extent, 10) / filled)
        set_span(self._bottom.x_range, 0, end)

        steps, levels = snapshot.stacked_weights
        outline = np.append(steps, steps[::-1])
        bands = np.hstack([levels[:-1], levels[1:, ::-1]])
        colours = [
            HIGHLIGHT if tree == snapshot.selected else tree_colour(tree, rank)
            for rank, tree in enumerate(snapshot.standings.bands)
        ]
        alphas = [1.0] * len(colours) + [0.3]
        self._bands.put(np.tile(outline, (len(bands), 1)), bands, [*colours, GREY], alphas)

        length = characters(self._top, 1 - now / end, self.theme.scale) - 1
        shorts = shorten_apart(
            [snapshot.names.brief(tree) for tree in snapshot.standings.bands], length
        )
        names = {
            band: shorts[band]
            for band, tree in enumerate(snapshot.standings.bands)
            if snapshot.now.weight_of(tree) is not None
        }
        if n_others := len(snapshot.now.components) - len(names):
            names[len(snapshot.standings.bands)] = counted(n_others, "other")
        edges = levels[:, -1].tolist()
        gap = _LINE_PIXELS * self.theme.scale / frame_size(self._top)[1]
        thickest = sorted(sorted(names, key=lambda b: edges[b] - edges[b + 1])[: int(1 / gap)])
        heights = _spread([(edges[band] + edges[band + 1]) / 2 for band in thickest], gap)
        rows = [(now, y, names[band]) for band, y in zip(thickest, heights, strict=True)]
        self._names.put_rows(rows or [(now, 0.5, "no tree yet")])

        own = snapshot.losses
        ghost = (
            Timeline(snapshot.ghost).means("loss") if snapshot.ghost else (own[0][:0], own[1][:0])
        )
        self._losses.put(*own)
        self._ghost.put(*ghost)
        losses = np.append(own[1], ghost[1])
        if len(losses):
            keep_in_view(self._bottom.y_range, float(losses.min()), float(losses.max()), 0.02)
        low, high = self._bottom.y_range.start, self._bottom.y_range.end
        edge = 0.6 * _LINE_PIXELS * self.theme.scale * (high - low) / frame_size(self._bottom)[1]
        is_scored = snapshot.settings.use_data
        self._last_loss.put_rows(
            [
                (
                    now,
                    min(max(loss, low + edge), high - edge),
                    f"{loss:.3f}" if is_scored else "data off",
                )
                for loss in own[1][-1:].tolist() or [low] * (not is_scored)
            ]
        )
        for marks in self._changes:
            marks.draw(snapshot)

    def legend(self, snapshot: Snapshot) -> list[Key]:
        loss = "Brier loss" if snapshot.settings.score == "brier" else "error rate"
        if not objective_of(snapshot.settings).uses_loss:
            loss = f"{snapshot.dataset.target.variation} unexplained"
        return [
            Key("■", PRODUCT_COLOURS[0], "products"),
            Key("■", SINGLE_COLOURS[0], "singles"),
            Key("■", GREY, "others"),
            Key("─", "", loss),
        ]


def _spread(heights: list[float], gap: float) -> list[float]:
    """Move rising labels apart as little as keeps them legible and inside the plot."""
    floor = gap / 2
    for place, height in enumerate(heights):
        heights[place] = max(height, floor)
        floor = heights[place] + gap
    ceiling = 1 - gap / 2
    for place in reversed(range(len(heights))):
        heights[place] = min(heights[place], ceiling)
        ceiling = heights[place] - gap
    return heights
