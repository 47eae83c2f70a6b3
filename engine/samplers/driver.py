"""Steps one chain of a user's sampler, with every decision and a state to go back to."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import PluginError
from jumpforest.engine.runs.draws import number_row
from jumpforest.engine.runs.driver import Driver
from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.info import MOST_CURVES
from jumpforest.engine.runs.layout import Layout
from jumpforest.engine.runs.ragged import component_bytes
from jumpforest.engine.runs.record import ChainRecord, stride_for
from jumpforest.engine.runs.recorder import Recorder
from jumpforest.engine.runs.thinning import LARGEST_RECORD
from jumpforest.engine.samplers.decisions import Decision, reported
from jumpforest.engine.samplers.harness import Values, no_state
from jumpforest.engine.samplers.recipe import SamplerRecipe
from jumpforest.engine.samplers.stretches import (
    SamplerState,
    StretchRecorder,
    advance,
    curve_of,
    move_info,
)

_MOST_STATES = 128


class SamplerDriver(Driver[list[Decision]]):
    """With no record, it starts from a draw of the prior."""

    def __init__(
        self,
        recipe: SamplerRecipe,
        number: int,
        grid: Floats,
        record: ChainRecord | None = None,
        most_bytes: float = LARGEST_RECORD,
    ) -> None:
        assert recipe.harness
        self.recipe, self._number, self._grid = recipe, number, grid
        self._harness, self._rng = recipe.harness, np.random.default_rng([recipe.seed, number])
        self._generators: list[Any] = []
        self._directions: dict[str, int] = {}
        super().__init__(record or self._first_record(), most_bytes=most_bytes)

    def follow(self, recipe: SamplerRecipe) -> None:
        """Go on under a recipe that differs at most from the last step on."""
        self.recipe = recipe
        if self.record.last in recipe.differences:
            self._recorder.mark_change()

    def hurry(self, last: int) -> None:
        """Go on to step `last` quickly. The knobs must not change on the way."""
        before, stride = self.record, stride_for(last, MOST_CURVES)
        steps, own = range(before.last + 1, last + 1), StretchRecorder(before, stride)
        start = before.states[before.last]
        stretch = advance(self.recipe, self._number, start, steps, self._grid, stride)
        if stretch.fault:  # Single steps reach it too, and keep the state before it.
            while self.record.last < last:
                self.lengthen()
            return
        own.add(stretch)
        self._recorder.extend(own.record(own.last_step()))
        self._recorder.keep_state(stretch.state, _MOST_STATES)
        self._follows = None
        self.follow(self.recipe)

    def restore(self, state: SamplerState) -> None:
        self._state, self._generators = deepcopy(state.state), state.generators
        self._rng.bit_generator.state = state.rng

    def step(self, recorder: Recorder) -> list[Decision]:
        number = recorder.record.last + 1
        values = self.recipe.values_after(number - 1)
        try:
            with self._applied(values, number), reported(whole=True) as decisions:
                data = self._harness.data(values)
                for name, kernel in self._harness.sampler.kernels.items():
                    self._state = kernel(self._state, data, self._rng)
                    if self._state is None:
                        raise no_state(name)
                draw, state = self._draw(self._state, data, number), self._copy()
                layout = self._layout_for(recorder.record.layout, decisions)
                if draw.numbers.keys() != {*(layout.numbers.names or ())}:
                    raise ValueError("`track` must give the same names for every state")
        except PluginError as error:
            error.step = number
            raise
        if layout is not recorder.record.layout:
            recorder.relay(layout)
        recorder.add(draw, _proposals(decisions, number, recorder.record.layout))
        if number in self.recipe.differences:
            recorder.mark_change()
        recorder.keep_state(state, _MOST_STATES)
        return decisions

    def sides(self, decision: Decision, step: int) -> tuple[Draw, Draw]:
        """The state before a possible proposal, and the one that it proposed."""
        with self._applied(self.recipe.values_after(step - 1), step):
            return self._draw(decision.state, None, step), self._draw(decision.proposed, None, step)

    def _applied(self, values: Values, step: int) -> Any:
        return self._harness.applied(
            values, [self.recipe.seed, self._number, step], self._generators
        )

    def _copy(self) -> SamplerState:
        self._generators = self._harness.generator_states()
        return SamplerState(deepcopy(self._state), self._rng.bit_generator.state, self._generators)

    def _first_record(self) -> ChainRecord:
        harness, values = self._harness, self.recipe.values_after(0)
        with self._applied(values, 0):
            self._state = harness.sampler.draw_prior(self._rng)
            draw, state = self._draw(self._state, harness.data(values), 0), self._copy()
        layout = Layout(number_row(draw.numbers), harness.parameters, n_points=len(self._grid))
        recorder = Recorder(ChainRecord.empty(layout))
        recorder.add(draw)
        return replace(recorder.record, states={0: state})

    def _draw(self, state: Any, data: Any, number: int) -> Draw:
        harness = self._harness
        content = component_bytes(harness.sampler.components(state), len(harness.parameters))
        values = harness.ragged([content]).values
        numbers = {name: float(value) for name, value in harness.numbers(state, data).items()}
        curve = curve_of(harness, state, self._grid) if len(self._grid) else None
        return Draw(number, (), np.full(len(values), np.nan), values, numbers, curve)

    def _layout_for(self, layout: Layout, decisions: Sequence[Decision]) -> Layout:
        """With any move or term that is new. A move's mark shows whether it adds or removes."""
        moves, size = {move.label: move for move in layout.moves}, self._harness.sampler.components
        terms = dict.fromkeys(layout.terms)
        for each in decisions:
            if each.move not in self._directions and each.proposed is not None:
                gain = len(size(each.proposed)) - len(size(each.state))
                self._directions[each.move] = int(np.sign(gain))
            if each.move in self._directions or each.move not in moves:
                place = [*moves, each.move].index(each.move)
                moves[each.move] = move_info(each.move, place, self._directions.get(each.move, 0))
            terms |= dict.fromkeys(each.terms)
        if (tuple(moves.values()), tuple(terms)) == (layout.moves, layout.terms):
            return layout
        return replace(layout, moves=tuple(moves.values()), terms=tuple(terms))


def _proposals(decisions: Sequence[Decision], step: int, layout: Layout) -> list[RecordedJump]:
    moves = {move.label: move for move in layout.moves}
    return [
        RecordedJump(
            step,
            number,
            moves[each.move],
            each.accepted,
            terms=tuple(each.terms.get(name, 0.0) for name in layout.terms),
            log_uniform=each.log_uniform,
            basis="impossible" if each.proposed is None else "exact",
        )
        for number, each in enumerate(decisions)
    ]
