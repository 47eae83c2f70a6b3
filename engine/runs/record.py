"""All that is known of one chain's past, as arrays. Every view and diagnostic reads this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.layout import Catalogue, Layout, Rows
from jumpforest.engine.runs.ragged import Ragged, ragged_places

WINDOW = 150
"""The last steps, which are always kept whole."""


@dataclass(frozen=True, eq=False)
class ChainRecord:
    """It never changes. A long one has rows for only some of its steps."""

    layout: Layout
    steps: Rows
    components: Rows
    jumps: Rows
    involved: Ints
    """The identities that the jumps remove and add."""
    sizes: Ints
    """k after every step from `start` on."""
    identities: Catalogue = field(default_factory=Catalogue)
    texts: Catalogue = field(default_factory=Catalogue)
    jumps_after: int = 0
    """Every proposal after this step is in `jumps`."""
    changes: tuple[int, ...] = ()
    """The steps after which the chain's law changed."""
    states: Mapping[int, Any] = field(default_factory=dict)
    """By step, what the sampler needs to go on from there."""
    curves: Rows = field(default_factory=lambda: np.zeros(0, [("step", "i8")]))
    """What some steps predict, for a sampler whose components do not tell."""

    @staticmethod
    def empty(layout: Layout) -> "ChainRecord":
        tables = (np.zeros(0, r) for r in (layout.step_row, layout.component_row, layout.jump_row))
        steps, components, jumps = tables
        none = np.zeros(0, np.int32)
        curves = np.zeros(0, layout.curve_row)
        return ChainRecord(layout, steps, components, jumps, none, none, curves=curves)

    @staticmethod
    def of_draws(
        layout: Layout, draws: Ragged, numbers: Mapping[str, Any], first: int = 1
    ) -> "ChainRecord":
        """Of consecutive steps, whose components have no identity."""
        steps = np.zeros(len(draws.sizes), layout.step_row)
        steps["step"] = first + np.arange(len(steps))
        steps["k"], steps["end"] = draws.sizes, draws.sizes.cumsum()
        for name, values in numbers.items():
            steps["numbers"][name] = values
        components = np.zeros(len(draws.values), layout.component_row)
        components["identity"], components["weight"] = -1, np.nan
        components["parameters"] = draws.values
        return replace(
            ChainRecord.empty(layout),
            steps=steps,
            components=components,
            sizes=draws.sizes.astype(np.int32),
            jumps_after=first + len(steps) - 1,
        )

    def with_curves(self, steps: Any, values: Any) -> "ChainRecord":
        curves = np.zeros(len(steps), self.layout.curve_row)
        curves["step"], curves["values"] = steps, np.reshape(values, curves["values"].shape)
        return replace(self, curves=curves)

    @property
    def kept(self) -> Ints:
        """The steps that have a row."""
        return self.steps["step"]

    @property
    def last(self) -> int:
        return int(self.kept[-1])

    @property
    def start(self) -> int:
        """The first step whose components are known. Earlier rows have only k and numbers."""
        return self.last - len(self.sizes) + 1

    @property
    def tables(self) -> frozenset[str]:
        """Those that a view can count on."""
        present = {"steps", "components"}
        if self.layout.moves:
            present.add("moves")
        if self.layout.terms:
            present.add("jumps")
        return frozenset(present)

    def row_by(self, step: int) -> int:
        """The last row that is not after `step`, or else the first."""
        return max(int(np.searchsorted(self.kept, step, side="right")) - 1, 0)

    def is_whole(self, first: int, last: int) -> bool:
        """Whether it has every step from `first` to `last`, and the proposals between them."""
        row = self.row_by(first)
        has_rows = self.kept[row] == first and self.row_by(last) - row == last - first
        return bool(has_rows and first >= max(self.start, self.jumps_after))

    def until(self, step: int) -> "ChainRecord":
        """The record as far as the last kept step that is not after `step`."""
        steps = self.steps[: self.row_by(step) + 1]
        if (last := int(steps["step"][-1])) == self.last:
            return self
        return replace(
            self,
            steps=steps,
            components=self.components[: steps["end"][-1]],
            jumps=(jumps := self.jumps_in(0, last)),
            involved=self.involved[: jumps["end"].max(initial=0)],
            sizes=self.sizes[: last - self.start + 1],
            jumps_after=min(self.jumps_after, last),
            changes=tuple(change for change in self.changes if change < last),
            curves=self.curves[: np.searchsorted(self.curves["step"], last, side="right")],
            states={at: state for at, state in self.states.items() if at <= last},
        )

    def draw(self, row: int) -> Draw:
        row %= len(self.steps)
        step, ends = self.steps[row], self.steps["end"]
        own, known = self.components[ends[row - 1] if row else 0 : ends[row]], self.identities
        identities = (
            tuple(map(known.objects.__getitem__, own["identity"].tolist())) if known else ()
        )
        numbers = dict(zip(self.layout.numbers.names or (), step["numbers"].item(), strict=True))
        number, curve = int(step["step"]), None
        if len(self.curves):
            place = int(np.searchsorted(self.curves["step"], number, side="right")) - 1
            curve = self.curves["values"][max(place, 0)]
        return Draw(number, identities, own["weight"], own["parameters"], numbers, curve)

    def parameters_in(self, rows: Ints) -> Ragged:
        places, owners = ragged_places(self.steps["end"], rows)
        sizes = np.bincount(owners, minlength=len(rows))
        return Ragged(sizes, self.components["parameters"][places])

    def evenly(self, after: int, most: int) -> Ints:
        """The rows of up to `most` evenly spaced steps after a given one."""
        after = max(after, self.start - 1)
        rows = np.flatnonzero(self.kept > after)
        stride = stride_for(self.last - after, most)
        while len(rows := rows[self.kept[rows] % stride == 0]):
            if len(rows) == self.last // stride - after // stride:
                break
            stride *= 2
        return rows

    def weights_of(self, identities: tuple[Any, ...], first: int) -> Floats:
        """From row `first` on: shape (n_identities, n_rows), with NaN where one is absent."""
        ends = self.steps["end"]
        start = ends[first - 1] if first else 0
        own = self.components[start:]
        slots = np.zeros(len(self.identities) + 1, np.uint8)
        for slot, identity in enumerate(identities, start=1):
            slots[self.identities.get(identity, -1)] = slot
        held = slots.take(own["identity"])
        found = np.flatnonzero(held.astype(bool))
        n_found = np.diff(np.searchsorted(found, ends[first:] - start), prepend=0)
        weights = np.full((len(identities), len(n_found)), np.nan)
        weights[held[found] - 1, np.arange(len(n_found)).repeat(n_found)] = own["weight"][found]
        return weights

    def jumps_in(self, after: int, last: int) -> Rows:
        first, end = np.searchsorted(self.jumps["step"], [after, last], side="right")
        return self.jumps[first:end]

    def proposal(self, place: int) -> RecordedJump:
        step, number, move, accepted, basis, obstacle, end, n_added, terms, *rest = self.jumps[
            place
        ].item()
        first = self.jumps["end"][place - 1] if place else 0
        involved = tuple(self.identities.objects[n] for n in self.involved[first:end].tolist())
        n_removed, texts = len(involved) - n_added, self.texts.objects
        log_uniform, error_spread, n_losses = rest
        return RecordedJump(
            step,
            number,
            self.layout.moves[move],
            accepted,
            involved[:n_removed],
            involved[n_removed:],
            tuple(terms.tolist()),
            log_uniform,
            texts[basis],
            texts[obstacle],
            error_spread,
            n_losses,
        )

    def proposals(self, after: int, *, accepted_only: bool = False) -> list[RecordedJump]:
        """Those after a step."""
        first = int(np.searchsorted(self.jumps["step"], after, side="right"))
        places = np.arange(first, len(self.jumps))
        if accepted_only:
            places = places[self.jumps["accepted"][first:]]
        return [self.proposal(place) for place in places.tolist()]

    def accepted_with(self, identity: Any, after: int = 0) -> Iterator[RecordedJump]:
        """The accepted jumps since a step that add or remove a component, newest first."""
        first = int(np.searchsorted(self.jumps["step"], after, side="right"))
        start = self.jumps["end"][first - 1] if first else 0
        places = start + np.flatnonzero(self.involved[start:] == self.identities.get(identity, -1))
        jumps = first + np.searchsorted(self.jumps["end"][first:], places, side="right")
        return map(self.proposal, jumps[self.jumps["accepted"][jumps]][::-1].tolist())

    def counts(self, after: int) -> Ints:
        """Of each move, over every step after a kept one. The rows are as in `layout.COUNTS`."""
        return np.asarray(self.steps["counts"][-1] - self.steps["counts"][self.row_by(after)])

    def sizes_in(self, first: int, last: int, most: int) -> tuple[Ints, Ints]:
        """Up to about `most` steps from `first` to `last`, and k after each."""
        first, last = max(first, self.start), min(last, self.last)
        steps = np.arange(first, last + 1, max(1, (last - first) // most))
        return steps, self.sizes[steps - self.start]

    def sizes_after(self, step: int) -> Ints:
        """k in all the steps after a given one."""
        return self.sizes[max(step + 1 - self.start, 0) :]


def stride_for(n_steps: int, most: int) -> int:
    """The spacing that leaves at most so many steps: a power of 2, so that it only ever thins."""
    return 1 << (max(n_steps - 1, 0) // most).bit_length()
