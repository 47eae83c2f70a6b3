"""The recent jumps, in a lane for each move, with the rates of acceptance."""

from collections.abc import Sequence

import numpy as np
from bokeh.core.properties import field
from bokeh.events import Tap
from bokeh.models import Dodge, FixedTicker, HStrip, LayoutDOM, LinearColorMapper, Scatter, Segment

from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, UNRESOLVED, MoveInfo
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
_BUSY_RATE, _BUSY_STEPS = 10, 30
"""With more jumps a step than this, the lanes hold so many steps, or they would be solid."""
_CLICK_PIXELS = 6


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
        plot.on_event(Tap, self._tapped)

        strip = HStrip(y0="top", y1="bottom", fill_color="colour", fill_alpha=0.1, line_color=None)
        names = text(size=None, x_offset=3)
        self._lanes = Layer(plot, "top bottom colour x y text font", strip, names, name="lanes")

        self._colours = LinearColorMapper([GREY], low=-0.5, high=0.5)
        by_lane = field("lane", self._colours)
        top, bottom = (field("lane", Dodge(value=offset)) for offset in (-0.22, 0.22))
        tick = Segment(x0="x", x1="x", y0=top, y1=bottom, line_color=by_lane, line_alpha=0.6)
        self._rejected = Layer(plot, "x lane", tick, name="rejected")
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
        n_steps = _BUSY_STEPS if snapshot.jumps_a_step > _BUSY_RATE else WINDOW
        moves = record.layout.moves
        if (layout := (moves, n_steps, frame_size(self._plot), self.theme)) != self._layout:
            groups = lane_groups(moves)
            self._lane_of = {move: lane for lane, (_, own) in enumerate(groups) for move in own}
            labels = {own[0]: label for label, own in groups}
            self._layout, self._font = layout, self._draw_lanes(labels, n_steps)
        lanes, font = np.array([self._lane_of[move] for move in moves]), self._font

        recent = record.jumps_in(now - n_steps, now)
        ages, is_accepted = now - recent["step"], recent["accepted"]
        cells = np.unique((ages * len(moves) + lanes[recent["move"]])[~is_accepted])
        self._rejected.put(-(cells // len(moves)), cells % len(moves))
        cells = np.unique((ages * len(moves) + recent["move"])[is_accepted])
        chosen = self._chosen(snapshot, now - n_steps)
        rows = []
        for age, place in (divmod(cell, len(moves)) for cell in cells.tolist()):
            move = moves[place]
            look = (14, HIGHLIGHT) if (now - age, move) in chosen else (9, None)
            rows.append((-age, self._lane_of[move], move.marker, move.colour, *look))
        self._accepted.put_rows(rows)

        counts, right = record.counts(snapshot.settled_at), self._plot.x_range.end
        taken, made = (np.bincount(lanes, counts[row]).astype(int) for row in (ACCEPTED, PROPOSED))
        pairs = zip(taken.tolist(), made.tolist(), strict=True)
        rates = [(right, lane, _rate(*pair), font) for lane, pair in enumerate(pairs)]
        self._rates.put_rows([(right, -1, "accepted", font), *rates])
        why = "" if len(recent) else snapshot.why_no_jumps
        self._waiting.put([self._plot.x_range.start], [-1], [why])
        self._changes.draw(snapshot, origin=now)

    def _chosen(self, snapshot: RunSnapshot, after: int) -> set[tuple[int, MoveInfo]]:
        """The accepted jumps that add or remove the selected component."""
        if snapshot.selected is None:
            return set()
        jumps = snapshot.record.accepted_with(snapshot.selected, after)
        return {(jump.step, jump.move) for jump in jumps}

    def _draw_lanes(self, labels: dict[MoveInfo, str], n_steps: int) -> str:
        """Lay the lanes out between their names and their rates, and give the size of type."""
        plot, (width, height) = self._plot, frame_size(self._plot)
        if n_steps != self._n_steps:
            self._n_steps, ticks = n_steps, list(range(-n_steps, 1, n_steps // 3))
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
        if self._colours.palette != colours:
            self._colours.update(palette=colours, high=len(lanes) - 0.5)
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
        step = self._snapshot.now.number + event.x
        # An accepted jump is drawn wider, so it wins a click that lands on it.
        gaps = {
            mark: abs(mark.step - step) / self._pixel - 3 * mark.accepted
            for mark in self._snapshot.proposals
            if self._lane_of[mark.move] == round(event.y)
        }
        if gaps and min(gaps.values()) <= _CLICK_PIXELS:
            self.actions.inspect_jump(min(gaps, key=gaps.__getitem__))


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
