"""The recent jumps, in a lane for each move, with the rates of acceptance."""

from collections.abc import Sequence

import numpy as np
from bokeh.core.properties import field
from bokeh.events import Tap
from bokeh.models import Dodge, FixedTicker, HStrip, LayoutDOM, LinearColorMapper, Scatter, Segment

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, UNRESOLVED, MoveInfo, Rows
from jumpforest.engine.runs.record import WINDOW
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.views.any_run.base import ChangeMarks, View
from jumpforest.explorer.widgets.cards import Key
from jumpforest.explorer.widgets.drawing import Layer, canvas, frame_size, set_span, stacked, text
from jumpforest.explorer.widgets.style import (
    GREY,
    HIGHLIGHT,
)

_NAME_PIXELS, _LETTER_PIXELS, _RATE_PIXELS = 60, 5.6, 76
_MOST_LANES = 14
_WINDOWS, _EVENT_PIXELS = (WINDOW, 60, 30, 15, 6, 3, 1), 3.5
"""The lanes hold the most steps that leave each event of the busiest lane so much room."""
_APART = 0.2
"""In a shared lane, a move lies so far above the middle, and its reverse below."""
_CLICK_PIXELS = 8


class JumpsView(View[RunSnapshot]):
    key, title = "jumps", "Jump events"
    needs = frozenset({"jumps", "moves"})
    in_every_frame = True

    def build(self) -> LayoutDOM:
        self._snapshot: RunSnapshot | None = None
        self._plot = plot = canvas(x_label="steps ago", name="jumps")
        plot.below[0].ticker = FixedTicker()
        self._n_steps, self._font = 0, ""
        self._layout: object = None
        self._events: tuple[Floats, Floats, Rows]
        plot.on_event(Tap, self._tapped)

        strip = HStrip(y0="top", y1="bottom", fill_color="colour", fill_alpha=0.1, line_color=None)
        names = text(size=None, x_offset=3)
        self._lanes = Layer(plot, "top bottom colour x y text font", strip, names, name="lanes")

        top, bottom = (field("lane", Dodge(value=offset)) for offset in (-0.18, 0.18))
        self._colours = LinearColorMapper([GREY], low=-0.5, high=0.5)
        by_move = field("move", self._colours)
        tick = Segment(x0="x", x1="x", y0=top, y1=bottom, line_color=by_move, line_alpha=0.75)
        self._rejected = Layer(plot, "x lane move", tick, name="rejected")
        mark = Scatter(
            y="lane",
            marker="marker",
            size="size",
            fill_color="colour",
            line_color="ring",
            line_width=2,
        )
        self._accepted = Layer(plot, "x lane marker colour size ring", mark, name="accepted")
        self._rates = Layer(
            plot, "x y text font", text("right", size=None, x_offset=-3), name="rates"
        )
        self._waiting = Layer(plot, "x y text", text("left", "muted", 11, x_offset=3))
        self._changes = ChangeMarks(plot, "jump changes")
        return stacked(plot)

    def draw(self, snapshot: RunSnapshot) -> None:
        self._snapshot = snapshot
        record, now = snapshot.record, snapshot.record.last
        moves, counts = record.layout.moves, record.counts(snapshot.settled_at)
        groups = lane_groups(snapshot.lanes)
        lane_of = {move: lane for lane, (_, own) in enumerate(groups) for move in own}
        lanes = np.array([lane_of.get(move, len(groups)) for move in moves])
        taken, made = (np.bincount(lanes, counts[row], len(groups)) for row in (ACCEPTED, PROPOSED))
        n_steps = self._window(snapshot, lanes, len(groups))
        if (layout := (moves, groups, n_steps, frame_size(self._plot), self.theme)) != self._layout:
            labels = {own[0]: label for label, own in groups}
            self._layout, self._font = layout, self._draw_lanes(labels, n_steps)
            self._heights = np.array(heights_of(moves, snapshot.lanes))
            self._colours.update(palette=[m.colour for m in moves], high=len(moves) - 0.5)
        font = self._font

        recent = record.jumps_in(now - n_steps, now)
        xs, ys = places_of(recent) - now, self._heights[recent["move"]]
        self._events = xs, ys, recent
        is_shown, is_accepted = np.isfinite(ys), recent["accepted"]
        refused = is_shown & ~is_accepted
        self._rejected.put(xs[refused], ys[refused], recent["move"][refused])
        chosen, rows = self._chosen(snapshot, now - n_steps), []
        for place in np.flatnonzero(is_shown & is_accepted).tolist():
            step, number, move = recent[["step", "number", "move"]][place].item()
            look = (14, HIGHLIGHT) if (step, number) in chosen else (8, None)
            rows.append((xs[place], ys[place], moves[move].marker, moves[move].colour, *look))
        if jump := snapshot.inspected:
            place = np.flatnonzero((recent["step"] == now) & (recent["number"] == jump.number))[0]
            if is_shown[place]:
                rows.append((xs[place], ys[place], "circle", None, 18, HIGHLIGHT))
        self._accepted.put_rows(rows)

        right = self._plot.x_range.end
        rates = [(right, n, _rate(int(taken[n]), int(made[n])), font) for n in range(len(groups))]
        self._rates.put_rows([(right, -1, "accepted", font), *rates])
        why = "" if len(recent) else snapshot.why_no_jumps
        self._waiting.put([self._plot.x_range.start], [-1], [why])
        self._changes.draw(snapshot, origin=now)

    def _window(self, snapshot: RunSnapshot, lanes: Ints, n_lanes: int) -> int:
        """It is chosen anew only as the run doubles, or the lanes would flicker between two."""
        record, start = snapshot.record, snapshot.settled_at
        n_counted = 2 ** max(int(record.last - start).bit_length() - 1, 0)
        counts = record.counts(start) - record.counts(min(start + n_counted, record.last))
        a_step = np.bincount(lanes, counts[PROPOSED], n_lanes)[:n_lanes].max() / n_counted
        room = max(frame_size(self._plot)[0] - _NAME_PIXELS - _RATE_PIXELS, 40) / _EVENT_PIXELS
        return next((n for n in _WINDOWS if n * a_step <= room), _WINDOWS[-1])

    def _chosen(self, snapshot: RunSnapshot, after: int) -> set[tuple[int, int]]:
        """The accepted jumps that add or remove the selected component."""
        if snapshot.selected is None:
            return set()
        return {jump[:2] for jump in snapshot.record.accepted_with(snapshot.selected, after)}

    def _draw_lanes(self, labels: dict[MoveInfo, str], n_steps: int) -> str:
        """Lay the lanes out between their names and their rates, and give the size of type."""
        plot, (width, height) = self._plot, frame_size(self._plot)
        if n_steps != self._n_steps:
            self._n_steps, ticks = n_steps, list(range(-n_steps, 1, n_steps // 3 or 1))
            plot.below[0].ticker.ticks = ticks
            overrides = {tick: str(-tick) for tick in ticks}
            plot.below[0].update(bounds=(-n_steps, 0), major_label_overrides=overrides)
        font = self.theme.type_size(11, height / (len(labels) + 1.1))
        names = max(_NAME_PIXELS, _LETTER_PIXELS * max(map(len, labels.values())))
        left, right = (side * float(font[:-2]) / 11 for side in (names, _RATE_PIXELS))
        self._pixel = n_steps / max(width - left - right, 40)
        set_span(plot.x_range, -n_steps - left * self._pixel, right * self._pixel)
        set_span(plot.y_range, len(labels) - 0.45, -1.55)

        lanes, colours = np.arange(len(labels)), [move.colour for move in labels]
        starts, fonts = [plot.x_range.start] * len(lanes), [font] * len(lanes)
        self._lanes.put(lanes - 0.44, lanes + 0.44, colours, starts, lanes, labels.values(), fonts)
        return font

    def legend(self, snapshot: RunSnapshot) -> list[Key]:
        keys = [Key("◆", "", "accepted"), Key("|", "", "rejected")]
        if snapshot.record.jumps["n_losses"].any():  # Some ratios are estimates.
            totals = snapshot.record.counts(snapshot.settled_at).sum(axis=1)
            share = totals[UNRESOLVED] / max(totals[ACCEPTED], 1)
            keys.append(Key("", "", f"{share:.0%} of accepted unresolved"))
        return keys

    def _tapped(self, event: Tap) -> None:
        if self._snapshot is None or event.x is None or event.y is None:
            return
        xs, ys, jumps = self._events
        lane = frame_size(self._plot)[1] / (self._plot.y_range.start - self._plot.y_range.end)
        # A lane is wide to click on, and its two halves are still told apart.
        gaps = np.hypot((xs - event.x) / self._pixel, (ys - event.y) * min(lane, 12))
        gaps[~(np.abs(ys - event.y) <= 0.5 + _APART)] = np.inf
        if len(gaps) and gaps.min() <= _CLICK_PIXELS:
            key = jumps[["step", "number"]][gaps.argmin()].item()
            self.actions.inspect_jump(next(j for j in self._snapshot.proposals if j[:2] == key))


def places_of(jumps: Rows) -> Floats:
    """Along the axis of steps. Those of one step share the way from the step before."""
    steps = jumps["step"]
    counts = np.searchsorted(steps, steps, side="right") - np.searchsorted(steps, steps)
    return np.asarray(steps - 1 + (jumps["number"] + 1) / counts)


def heights_of(moves: Sequence[MoveInfo], lanes: Sequence[MoveInfo]) -> list[float]:
    groups = lane_groups(lanes)
    return [_height(move, groups) for move in moves]


def _height(move: MoveInfo, groups: Sequence[tuple[str, list[MoveInfo]]]) -> float:
    """NaN for a move that has no lane."""
    for lane, (_, own) in enumerate(groups):
        if move in own:
            is_shared = own[0].name != own[-1].name
            return lane + is_shared * (-_APART if move.name == own[0].name else _APART)
    return np.nan


def lane_groups(moves: Sequence[MoveInfo]) -> list[tuple[str, list[MoveInfo]]]:
    """Each lane's label and moves. With too many lanes, a move shares one with its reverse."""
    if len(moves) <= _MOST_LANES:
        return [(move.label, [move]) for move in moves]
    pairs: dict[frozenset[str], list[MoveInfo]] = {}
    for move in moves:
        pairs.setdefault(frozenset((move.name, move.reverse)), []).append(move)
    return [(_shared_label(pair), pair) for pair in pairs.values()]


def _shared_label(pair: Sequence[MoveInfo]) -> str:
    """Such as "blind birth/death"."""
    first = pair[0].label.split()
    last = next(move for move in pair if move.name == pair[-1].name).label.split()
    if len(first) != len(last):
        return f"{' '.join(first)}/{' '.join(last)}"
    return " ".join(a if a == b else f"{a}/{b}" for a, b in zip(first, last, strict=True))


def _rate(accepted: int, proposed: int) -> str:
    if proposed == 0:
        return "–"
    count = f"{proposed / 1000:.0f}k" if proposed >= 10_000 else str(proposed)
    return f"{accepted / proposed:.0%} of {count}"
