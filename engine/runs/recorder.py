"""Lengthens a record. What it has handed out never changes, so another thread may read that."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, UNRESOLVED, Catalogue, Layout
from jumpforest.engine.runs.record import ChainRecord, stride_for
from jumpforest.engine.runs.thinning import size_in_bytes, thinned

_TABLES = "steps", "components", "jumps", "involved", "sizes", "curves"
_CLOSEST_STATES = 64


class _GrowingArray:
    def __init__(self, rows: NDArray[Any]) -> None:
        self._room, self.length = rows, len(rows)

    @property
    def rows(self) -> NDArray[Any]:
        return self._room[: self.length]

    def more(self, count: int) -> NDArray[Any]:
        """New rows at the end, to be filled in."""
        if self.length + count > len(self._room):
            room = np.zeros(2 * (self.length + count), self._room.dtype)
            room[: self.length] = self.rows
            self._room = room
        self.length += count
        return self._room[self.length - count : self.length]


class Recorder:
    """Goes on from `record`, and thins it whenever it passes `most_bytes`."""

    def __init__(self, record: ChainRecord, most_bytes: float = math.inf) -> None:
        self._most_bytes = self._thin_at = most_bytes
        self._begin(record)

    def _begin(self, record: ChainRecord) -> None:
        self._moves = {move.label: place for place, move in enumerate(record.layout.moves)}
        self._counts = np.zeros(record.layout.step_row["counts"].shape, np.int64)
        if len(record.steps):
            self._counts += record.steps["counts"][-1]
        own = (Catalogue(each.objects) for each in (record.identities, record.texts))
        self._take(replace(record, identities=next(own), texts=next(own)))

    def _take(self, record: ChainRecord) -> None:
        self._base = record
        self._tables = {name: _GrowingArray(getattr(record, name)) for name in _TABLES}
        self._record: ChainRecord | None = record
        self._numbered: tuple[tuple[Any, ...], list[int]] = (), []

    @property
    def record(self) -> ChainRecord:
        if self._record is None:
            tables: dict[str, Any] = {name: table.rows for name, table in self._tables.items()}
            self._record = replace(self._base, **tables)
        return self._record

    def count(self, k: int, proposals: Sequence[RecordedJump] = ()) -> None:
        """A step that gets no row. The last step must get one."""
        self._tables["sizes"].more(1)[0] = k
        for proposal in proposals:
            move = self._moves[proposal.move.label]
            self._counts[PROPOSED, move] += 1
            if proposal.accepted:
                self._counts[ACCEPTED, move] += 1
                self._counts[UNRESOLVED, move] += proposal.basis == "unresolved"

    def add(self, draw: Draw, proposals: Sequence[RecordedJump] = (), k: int | None = None) -> None:
        """The next step. `k` is for a draw that leaves some of its components out."""
        tables, layout, k = self._tables, self._base.layout, len(draw.weights) if k is None else k
        if not tables["sizes"].length:
            self._base = replace(self._base, jumps_after=draw.number)
        self.count(k, proposals)
        if draw.components is not self._numbered[0]:
            numbers = list(map(self._base.identities.__getitem__, draw.components))
            self._numbered = draw.components, numbers
        rows = tables["components"].more(len(draw.weights))
        rows["identity"] = self._numbered[1] or -1
        rows["weight"], rows["parameters"] = draw.weights, draw.parameters
        values = tuple([draw.numbers[name] for name in layout.numbers.names or ()])
        end = tables["components"].length
        tables["steps"].more(1)[0] = draw.number, k, end, self._counts, values
        if draw.curve is not None:
            tables["curves"].more(1)[0] = draw.number, draw.curve
        if proposals and layout.terms:
            self._add_jumps(proposals)
        self._thin()

    def extend(self, more: ChainRecord) -> None:
        """The steps of a record that begins at our last, and has no identities and no proposals."""
        if more.layout.moves != self._base.layout.moves:
            self.relay(more.layout)
        steps, tables, n_shared = more.steps[1:].copy(), self._tables, more.steps["end"][0]
        steps["end"] += tables["components"].length - n_shared
        steps["counts"] += self._counts
        self._counts = steps["counts"][-1].copy()
        curves = more.curves[more.curves["step"] > more.start]
        new = {"steps": steps, "components": more.components[n_shared:], "curves": curves}
        for name, rows in (new | {"sizes": more.sizes[1:]}).items():
            tables[name].more(len(rows))[:] = rows
        self._base = replace(self._base, jumps_after=more.last)
        self._thin()

    def _thin(self) -> None:
        self._record = None
        if self._thin_at < math.inf and size_in_bytes(self.record) > self._thin_at:
            self._take(thinned(self.record, self._most_bytes / 2))
            self._thin_at = max(self._most_bytes, 2 * size_in_bytes(self.record))

    def relay(self, layout: Layout) -> None:
        """Go on with more moves or terms."""
        self._begin(relaid(self.record, layout))

    def mark_change(self) -> None:
        """The steps from here on follow another law, so their counts will be asked for apart."""
        changes = tuple(sorted({*self._base.changes, self.record.last}))
        self._base, self._record = replace(self._base, changes=changes), None

    def keep_state(self, state: Any, most: int) -> None:
        """That of the last step. Of earlier ones, about `most` evenly spaced states stay."""
        record = self.record
        stride = max(stride_for(record.last - record.start, most), _CLOSEST_STATES)
        states = dict(record.states)
        for step in list(states)[0 if len(states) > most else -1 :]:
            if step % stride and step != record.start and step not in record.changes:
                del states[step]
        states[record.last] = state
        self._base = self._record = replace(record, states=states)

    def _add_jumps(self, proposals: Sequence[RecordedJump]) -> None:
        identities, texts, rows = self._base.identities, self._base.texts, []
        involved, first = list[int](), self._tables["involved"].length
        n_terms = len(self._base.layout.terms)
        for each in proposals:
            involved += map(identities.__getitem__, each.removed + each.added)
            decision = each.accepted, texts[each.basis], texts[each.obstacle]
            place = each.step, each.number, self._moves[each.move.label]
            terms = (*each.terms, *(0.0,) * (n_terms - len(each.terms)))
            ratio = terms, each.log_uniform, each.error_spread, each.n_losses
            rows.append((*place, *decision, first + len(involved), len(each.added), *ratio))
        self._tables["jumps"].more(len(rows))[:] = rows
        self._tables["involved"].more(len(involved))[:] = involved


def relaid(record: ChainRecord, layout: Layout) -> ChainRecord:
    """The record of a run that goes on with other columns, such as a move that has been added."""
    old, places = record.layout, {move.label: move for move in record.layout.moves}
    moves = tuple((places | {move.label: move for move in layout.moves}).values())
    layout = replace(layout, moves=moves)
    steps = np.zeros(len(record.steps), layout.step_row)
    for name in ("step", "k", "end"):
        steps[name] = record.steps[name]
    steps["counts"][..., : len(old.moves)] = record.steps["counts"]
    for name in {*(old.numbers.names or ())} & {*(layout.numbers.names or ())}:
        steps["numbers"][name] = record.steps["numbers"][name]
    if layout.terms[: len(old.terms)] != old.terms:
        return replace(record, layout=layout, steps=steps)
    jumps = np.zeros(len(record.jumps), layout.jump_row)
    for name in set(layout.jump_row.names or ()) - {"terms"}:
        jumps[name] = record.jumps[name]
    jumps["terms"][:, : len(old.terms)] = record.jumps["terms"]
    return replace(record, layout=layout, steps=steps, jumps=jumps)
