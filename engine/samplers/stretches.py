"""Takes many steps of a sampler at once, with little cost beside the sampler's own.

They follow the path that single steps would, but leave only the counts of their proposals.
"""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.errors import PluginError
from jumpforest.engine.runs.draws import first_unusable
from jumpforest.engine.runs.layout import ACCEPTED, PROPOSED, Catalogue, MoveInfo
from jumpforest.engine.runs.ragged import Ragged, component_bytes
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.samplers.decisions import reported
from jumpforest.engine.samplers.harness import Harness, no_state
from jumpforest.engine.samplers.recipe import SamplerRecipe

_LOOKS = {1: ("#2E9450", "triangle"), -1: ("#CC3311", "inverted_triangle")}
_OTHER_COLOURS = "#4477AA", "#B8860B", "#7B4FC9", "#17A2A2", "#A0522D"


class SamplerState(NamedTuple):
    """All that a chain needs to go on. It is copied before it is used."""

    state: Any
    rng: Any
    generators: list[Any]
    """The states of the sampler's own."""


class Stretch(NamedTuple):
    draws: Ragged
    numbers: Floats
    curves: dict[int, Floats]
    decisions: list[Any]
    """Each move, and then whether it was accepted."""
    ends: Ints
    """How many entries `decisions` had after each step."""
    state: SamplerState | None
    fault: PluginError | None


def advance(
    recipe: SamplerRecipe, number: int, start: SamplerState, steps: range, grid: Floats, stride: int
) -> Stretch:
    harness = recipe.harness
    assert harness
    rng, values = np.random.default_rng(), recipe.values_after(steps[0] - 1)
    rng.bit_generator.state, end = start.rng, None
    components, measure, width = (
        harness.sampler.components,
        harness.numbers,
        len(harness.parameters),
    )
    draws: list[bytes] = []
    numbers: list[float] = []
    ends: list[int] = []
    curves, fault, has_curves = {}, None, bool(len(grid))
    with reported(whole=False) as decisions:
        try:
            with harness.applied(values, [recipe.seed, number, steps[0]], start.generators):
                state = deepcopy(start.state)
                data, kernels = harness.data(values), list(harness.sampler.kernels.items())
                for step in steps:
                    for name, kernel in kernels:
                        if (state := kernel(state, data, rng)) is None:
                            raise no_state(name)
                    content = component_bytes(components(state), width)
                    if has_curves and not step % stride:
                        curves[step] = curve_of(harness, state, grid)
                    numbers += measure(state, data).values()
                    draws.append(content)
                    ends.append(len(decisions))
                end = SamplerState(state, rng.bit_generator.state, harness.generator_states())
        except PluginError as error:
            fault, error.step = error, steps[0] + len(draws)
    ragged = Ragged.of_bytes(draws, width)
    table = np.reshape(numbers, (len(draws), len(numbers) // max(len(draws), 1)))
    n_sound = len(draws)
    if where := first_unusable(ragged, harness.parameters):
        n_sound, fault = where[0], PluginError(harness.name, f"A component has {where[1]}.")
        ragged, fault.step = ragged.take(np.arange(n_sound)), steps[n_sound]
        end = None
    return Stretch(ragged, table[:n_sound], curves, decisions, np.array(ends[:n_sound]), end, fault)


class StretchRecorder:
    """Gathers the stretches that follow a record's last step. Its counts start from there."""

    def __init__(self, before: ChainRecord, stride: int) -> None:
        self._layout, self._stride, self._start = before.layout, stride, before.last
        self.state: SamplerState | None = before.states[before.last]
        self._first_state, last = self.state, before.draw(-1)
        self._draws = [Ragged(np.array([len(last.parameters)]), last.parameters)]
        self._numbers = [np.array([list(last.numbers.values())])]
        self._curves = {} if last.curve is None else {last.number: last.curve}
        self._moves = Catalogue(move.label for move in before.layout.moves)
        self._n_steps = 0
        self._decisions: list[Ints] = []
        """Rows of a step, a move, and whether it was accepted."""

    def add(self, stretch: Stretch) -> None:
        self.state = stretch.state
        if not (n_steps := len(stretch.ends)):
            return
        entries = stretch.decisions[: stretch.ends[-1]]
        steps = self._n_steps + 1 + np.arange(n_steps)
        moves = np.fromiter(map(self._moves.__getitem__, entries[::2]), np.int64)
        owners = steps.repeat(np.diff(stretch.ends, prepend=0) // 2)
        self._decisions.append(np.array([owners, moves, np.array(entries[1::2], bool)]))
        self._n_steps += n_steps
        self._draws.append(stretch.draws)
        self._numbers.append(stretch.numbers)
        last = self._start + self._n_steps
        self._curves |= {at: curve for at, curve in stretch.curves.items() if at <= last}

    def last_step(self) -> ChainRecord:
        """A record of that alone, for a driver to go on from."""
        known, step = self._layout.moves, self._start + self._n_steps
        new = (move_info(name, place) for name, place in self._moves.items() if place >= len(known))
        layout, draws = replace(self._layout, moves=(*known, *new)), self._draws[-1]
        numbers = dict(zip(layout.numbers.names or (), self._numbers[-1][-1], strict=True))
        last = draws.take(np.array([len(draws.sizes) - 1]))
        record = ChainRecord.of_draws(layout, last, numbers, first=step)
        return replace(record, states={step: self.state} if self.state else {})

    def record(self, tail: ChainRecord) -> ChainRecord:
        """All of it, given what followed `last_step`."""
        layout, rows = tail.layout, np.arange(1, len(tail.steps))
        columns = zip(layout.numbers.names or (), np.vstack(self._numbers).T, strict=True)
        numbers = {name: np.append(own, tail.steps["numbers"][name][1:]) for name, own in columns}
        draws = Ragged.joined([*self._draws, tail.parameters_in(rows)])
        record = ChainRecord.of_draws(layout, draws, numbers, first=self._start)
        counts, n_moves = record.steps["counts"], len(layout.moves)
        if self._moves and self._decisions:
            steps, places, accepted = np.hstack(self._decisions)
            cells = steps * n_moves + places
            for row, own in ((PROPOSED, cells), (ACCEPTED, cells[accepted > 0])):
                each = np.bincount(own, minlength=len(counts) * n_moves).reshape(-1, n_moves)
                counts[:, row] = each.cumsum(axis=0)
        counts[self._n_steps :] += tail.steps["counts"]
        curves = self._curves | {at: own for at, own in tail.curves if not at % self._stride}
        curves |= dict(zip([tail.last], tail.curves["values"][-1:], strict=False))
        return replace(
            record.with_curves([*curves], [*curves.values()]),
            jumps=tail.jumps,
            texts=tail.texts,
            jumps_after=self._start + self._n_steps,
            states={self._start: self._first_state, **tail.states},
        )


def move_info(name: str, place: int, direction: int = 0) -> MoveInfo:
    look = _LOOKS.get(direction, (_OTHER_COLOURS[place % len(_OTHER_COLOURS)], "circle"))
    return MoveInfo(name, name, name, name, *look)


def curve_of(harness: Harness, state: Any, grid: Floats) -> Floats:
    curve = np.array(harness.sampler.curve(state, grid.copy()), np.float64)
    if curve.shape not in ((), grid.shape):
        raise ValueError(f"`curve` gave the shape {curve.shape} for {len(grid)} places")
    return np.broadcast_to(curve, grid.shape)
