"""The recent jumps, in a lane for each move, with the rates of acceptance."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from bokeh.core.properties import field
from bokeh.events import Tap
from bokeh.models import Dodge, FixedTicker, HStrip, LayoutDOM, LinearColorMapper, Scatter, Segment

from jumpforest.engine.forest.analysis.history.steps import StepSummary
from jumpforest.engine.forest.chain.events import AnyMove
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import MoveKind
from jumpforest.explorer.session.history.run import WINDOW
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.views.base import ChangeMarks, View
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


class JumpsView(View):
    key, title = "jumps", "Jump events"
    in_every_frame = True

    def build(self) -> LayoutDOM:
        self._snapshot: Snapshot | None = None
        self._plot = plot = canvas(x_label="steps ago", name="jumps")
        plot.below[0].ticker = FixedTicker()
        self._n_steps, self._font = 0, ""
        self._layout: object = None
        self._rejected_lanes: dict[StepSummary, list[int]] = {}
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

    def draw(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        now, settings = snapshot.now.number, snapshot.settings
        is_busy = settings.jump_rate * settings.step_size > _BUSY_RATE
        groups = lane_groups(snapshot.moves)
        labels = {moves[0]: label for label, moves in groups}
        self._lane_of = lanes = {m: lane for lane, (_, moves) in enumerate(groups) for m in moves}
        n_steps = _BUSY_STEPS if is_busy else WINDOW
        if (layout := (labels, n_steps, frame_size(self._plot), self.theme)) != self._layout:
            self._layout, self._font = layout, self._draw_lanes(labels, n_steps)
        font = self._font

        moments = snapshot.window[-self._n_steps :]
        self._draw_rejected(moments, now)
        accepted = {
            (mark.step - now, mark.move): snapshot.selected in (*mark.added, *mark.removed)
            for moment in moments
            for mark in moment.accepted
        }
        markers = {
            move: (kind.marker, kind.colour) for kind in snapshot.moves for move in kind.variants
        }
        self._accepted.put_rows(
            [
                (x, lanes[move], *markers[move], *((14, HIGHLIGHT) if chosen else (9, None)))
                for (x, move), chosen in accepted.items()
            ]
        )
        tally, right = snapshot.summary.tally, self._plot.x_range.end
        taken, made = (
            np.bincount([*lanes.values()], tally.by_move(lanes, accepted_only=only)).astype(int)
            for only in (True, False)
        )
        counts = zip(taken.tolist(), made.tolist(), strict=True)
        rates = [(right, lane, _rate(*pair), font) for lane, pair in enumerate(counts)]
        self._rates.put_rows([(right, -1, "accepted", font), *rates])
        why = "" if any(moment.marks for moment in moments) else _why_empty(snapshot)
        self._waiting.put([self._plot.x_range.start], [-1], [why])
        self._changes.draw(snapshot, origin=now)

    def _draw_rejected(self, moments: Sequence[StepSummary], now: int) -> None:
        """Most steps were in the last frame too, so their lanes are kept."""
        known = self._rejected_lanes
        self._rejected_lanes = lanes = {
            moment: known[moment]
            if moment in known
            else sorted({self._lane_of[mark.move] for mark in moment.marks if not mark.accepted})
            for moment in moments
        }
        ages = np.repeat([moment.number - now for moment in lanes], [*map(len, lanes.values())])
        self._rejected.put(ages, np.fromiter(chain.from_iterable(lanes.values()), np.int64))

    def _draw_lanes(self, labels: dict[AnyMove, str], n_steps: int) -> str:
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

        lanes, colours = np.arange(len(labels)), [type_of(move).colour for move in labels]
        starts, fonts = [plot.x_range.start] * len(lanes), [font] * len(lanes)
        self._lanes.put(lanes - 0.44, lanes + 0.44, colours, starts, lanes, labels.values(), fonts)
        if self._colours.palette != colours:
            self._colours.update(palette=colours, high=len(lanes) - 0.5)
        return font

    def legend(self, snapshot: Snapshot) -> list[Key]:
        keys = [Key("◆", "", "accepted"), Key("|", "", "rejected")]
        if objective_of(snapshot.settings).uses_loss:  # Only a loss is estimated.
            share = snapshot.summary.tally.unresolved_share_of_accepted
            keys.append(Key("", "", f"{share:.0%} of accepted unresolved"))
        return keys

    def _tapped(self, event: Tap) -> None:
        if self._snapshot is None or event.x is None or event.y is None:
            return
        step = self._snapshot.now.number + event.x
        # An accepted jump is drawn wider, so it wins a click that lands on it.
        gaps = {
            mark: abs(mark.step - step) / self._pixel - 3 * mark.accepted
            for mark in self._snapshot.marks
            if self._lane_of[mark.move] == round(event.y)
        }
        if gaps and min(gaps.values()) <= _CLICK_PIXELS:
            self.actions.inspect_jump(min(gaps, key=gaps.__getitem__))


def lane_groups(moves: Sequence[MoveKind]) -> list[tuple[str, list[AnyMove]]]:
    """Each lane's label and moves. With too many lanes, a move shares one with its reverse."""
    if sum(len(kind.variants) for kind in moves) <= _MOST_LANES:
        return [(label, [move]) for kind in moves for move, label in kind.variants.items()]
    pairs: dict[frozenset[str], list[MoveKind]] = {}
    for kind in moves:
        pairs.setdefault(frozenset((kind.name, kind.reverse)), []).append(kind)
    return [
        (_shared_label(pair), [move for kind in pair for move in kind.variants])
        for pair in pairs.values()
    ]


def _shared_label(pair: Sequence[MoveKind]) -> str:
    """Such as "blind birth/death"."""
    first, last = (next(iter(kind.variants.values())).split() for kind in (pair[0], pair[-1]))
    if len(first) != len(last):
        return f"{' '.join(first)}/{' '.join(last)}"
    return " ".join(a if a == b else f"{a}/{b}" for a, b in zip(first, last, strict=True))


def _rate(accepted: int, proposed: int) -> str:
    if proposed == 0:
        return "–"
    count = f"{proposed / 1000:.0f}k" if proposed >= 10_000 else str(proposed)
    return f"{accepted / proposed:.0%} of {count}"


def _why_empty(snapshot: Snapshot) -> str:
    settings = snapshot.settings
    if not settings.has_jumps:
        return "Jumps are off: only the weights move"
    if snapshot.now.number < settings.first_jump_step:
        return f"Jumps start at step {settings.first_jump_step}"
    return "No jump yet"
