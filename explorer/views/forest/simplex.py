"""The weights of three trees, as a point in a triangle with a fading tail."""

import numpy as np
from bokeh.models import Image, LayoutDOM, LinearColorMapper, MultiLine, Patch, Scatter, Segment

from jumpforest.engine import Tree
from jumpforest.engine.forest.analysis.ternary import VERTICES, guide_lines
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.runs.record import WINDOW
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.views.any_run.base import View
from jumpforest.explorer.views.forest.trees import EMPTY_FOREST, tree_colour
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import (
    Layer,
    canvas,
    characters,
    frame_size,
    set_span,
    stacked,
    text,
    themed,
)
from jumpforest.explorer.widgets.style import (
    HIGHLIGHT,
    PRODUCT_COLOURS,
    percent,
    wrap,
)

_HEIGHT = float(VERTICES[0, 1])
_LINE_PIXELS = 17
_LETTER_PIXELS = 8.5
_TAIL_SECTIONS = 10
_LABEL_SHARES = 0.84, 0.41, 0.41  # Of the width, for the top corner and the lower two.


class SimplexView(View[Snapshot]):
    key, title = "simplex", "Simplex trajectory"
    in_every_frame = True

    def build(self) -> LayoutDOM:
        self.plot = plot = canvas((-0.07, 1.07), (-0.19, 1.05), name="simplex")
        shades = LinearColorMapper(
            [f"{PRODUCT_COLOURS[0]}{alpha:02x}" for alpha in range(0, 180, 4)], low=0, high=1
        )
        gibbs = Image(x=0, y=0, dw=1, dh=_HEIGHT, color_mapper=shades)
        self._gibbs = Layer(plot, "image", gibbs, name="gibbs density")
        # A mask in the background's colour hides the pixels that cross the slanting sides.
        Layer(plot, "x y", themed(Patch(line_color=None), fill_color="paper")).put(
            [-0.02, 0, 0.5, 1, 1.02, 1.02, -0.02], [0, 0, _HEIGHT, 0, 0, 0.9, 0.9]
        )
        guide = themed(Segment(), line_color="faint")
        Layer(plot, "x0 y0 x1 y1", guide).put(*guide_lines().T)
        outline = themed(Patch(fill_color=None, line_width=1.5), line_color="muted")
        Layer(plot, "x y", outline).put(*VERTICES.T)
        ticks = [
            (0.5 * share - 0.02, _HEIGHT * share, f"{share:.0%}") for share in (0.25, 0.5, 0.75)
        ]
        Layer(plot, "x y text", text("right", "muted", 10)).put_rows(ticks)

        tail = MultiLine(line_alpha="alpha", line_width=1.3, line_join="round")
        self._tail = Layer(plot, "xs ys alpha", themed(tail, line_color="ink"), name="tail")
        mark = Scatter(
            marker="marker", size=8, fill_color="colour", fill_alpha="alpha", line_color=None
        )
        self._jumps = Layer(plot, "x y marker colour alpha", mark, name="jump marks")
        bounce = themed(Scatter(size=10, fill_color=None, line_width=1.2), line_color="ink")
        self._reflections = Layer(plot, "x y", bounce, name="reflections")
        head = themed(Scatter(size=12, line_width=2), fill_color="ink", line_color="paper")
        self._head = Layer(plot, "x y", head, name="head")
        corner = Scatter(size=13, fill_color="colour", line_color="ring", line_width=3)
        self._corners = Layer(plot, "x y colour ring", corner)
        names = text("align", size=12.5, text_baseline="baseline", text_line_height=1.1)
        self._names = Layer(plot, "x y align baseline text", names, name="corners")
        return stacked(plot)

    def draw(self, snapshot: Snapshot) -> None:
        path, truth = snapshot.trajectory, snapshot.exact_law
        self._gibbs.put(
            [] if isinstance(truth, str) else [np.nan_to_num(truth.density).astype(np.float32)]
        )
        n_points = len(path.points)
        # Sections of one opacity each are far cheaper to draw than one segment for each step.
        length = WINDOW // _TAIL_SECTIONS
        ends = n_points - 1 - length * np.arange(_TAIL_SECTIONS)
        sections = path.points[np.maximum(ends[:, None] - np.arange(length + 1), 0)]
        self._tail.put(
            *(sections[..., axis].round(4).tolist() for axis in (0, 1)),
            [round(0.85 * 0.72**age, 3) for age in range(_TAIL_SECTIONS)],
        )
        self._head.put_rows([path.points[-1].tolist()] if snapshot.now.components else [])
        points = path.points.round(4).tolist()
        self._jumps.put_rows(
            [
                (
                    *points[place],
                    move.marker,
                    move.colour,
                    1 - 0.85 * (n_points - 1 - place) / WINDOW,
                )
                for place, move in path.jumps
            ]
        )
        self._reflections.put_rows(path.points[list(path.reflections)].tolist())

        corners = list(zip(VERTICES.tolist(), path.corners, strict=False))
        self._corners.put_rows(
            [
                (*vertex, tree_colour(tree), HIGHLIGHT if tree == snapshot.selected else None)
                for vertex, tree in corners
            ]
        )
        # A rule is longer than a product's name, and gets a second line.
        n_lines = 2 if objective_of(snapshot.settings).has_rules else 1
        labels = [
            self._label(snapshot, tree, weight, share, n_lines if share < 0.5 else 1)
            for tree, weight, share in zip(path.corners, path.weights, _LABEL_SHARES, strict=False)
        ] or [EMPTY_FOREST.replace(", ", ",\n")]
        places = self._fit(labels[1:], n_lines + 1)
        self._names.put_rows(
            [(*place, label) for place, label in zip(places, labels, strict=False)]
        )

    def _fit(self, lower_labels: list[str], n_lines: int) -> list[tuple[float, float, str, str]]:
        """Make the triangle equilateral and as large as its labels allow, and place those."""
        width, height = frame_size(self.plot)
        line = _LINE_PIXELS * self.theme.scale
        side = max(min(width / 1.14, (height - (n_lines + 2) * line - 16) / _HEIGHT), 30)
        across, up = width / side / 2, height / side / 2
        middle = _HEIGHT / 2 - (n_lines - 2) * line / side / 2
        set_span(self.plot.x_range, 0.5 - across, 0.5 + across)
        set_span(self.plot.y_range, middle - up, middle + up)
        longest = max(map(len, "\n".join(lower_labels).split("\n")))
        reach = min(max(_LETTER_PIXELS * self.theme.scale * longest / side, 0.56), across - 0.02)
        return [
            (0.5, _HEIGHT + 8 / side, "center", "bottom"),
            (0.5 - reach, -8 / side, "left", "top"),
            (0.5 + reach, -8 / side, "right", "top"),
        ]

    def _label(
        self, snapshot: Snapshot, tree: Tree, weight: float | None, share: float, n_lines: int
    ) -> str:
        length = characters(self.plot, share, self.theme.scale)
        state = "removed" if weight is None else f"P = {percent(weight)}"
        if tree in snapshot.focus.pinned:
            state += ", pinned"
        return f"{wrap(snapshot.names.brief(tree), length, n_lines)}\n{state}"

    def legend(self, snapshot: Snapshot) -> list[Key]:
        # The many local moves would not fit. The lanes of the jumps have their colours.
        named = (move for move in snapshot.moves if not getattr(move, "is_local", False))
        keys = [Key(move.symbol, move.colour, move.name) for move in named]
        if snapshot.settings.diffusion != "fisher" and "diffusion" not in snapshot.settings.unused:
            keys.append(Key("○", "", "reflection"))
        if not isinstance(snapshot.exact_law, str):
            keys.append(Key("■", PRODUCT_COLOURS[1], "Gibbs law"))
        return keys
