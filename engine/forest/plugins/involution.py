"""Runs a `CustomMove` as an involution: draws u, then a map (x, u) ↦ (x′, u′) that undoes itself.

Green's ratio is then q(u′ | x′)/q(u | x) times the Jacobian of the map.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.errors import PluginError, Rejection, call, call_for_number
from jumpforest.engine.forest.chain.events import AnyMove
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.moves.base import Impossible, Proposal
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.custom import CustomMove, State
from jumpforest.engine.forest.plugins.draws import Draws
from jumpforest.engine.forest.plugins.jacobian import numerical_log_jacobian
from jumpforest.engine.forest.plugins.states import as_change, as_state, describe, simplex_fault


class MapResult(NamedTuple):
    """One application of a move's map."""

    state: State
    draws: Draws
    proposed: State
    back: dict[str, Any]
    """The draws with which the reverse move would undo it."""


class Involution:
    """What the chain asks of a `MoveType`, for a move that is bound to a chain."""

    def __init__(self, own: CustomMove, opposite: CustomMove) -> None:
        self.own, self.opposite = own, opposite
        self.name, self.reverse = own.name, own.reverse
        (self.move,) = own.variants
        self.is_reversible = own.settings.odds_by_move[own.reverse] > 0

    def irreversible(self, move: AnyMove) -> Impossible:
        return Impossible(move, f"{self.opposite.noun} is off, so it could not be undone")

    def propose(
        self, forest: Forest, weights: Floats, rng: np.random.Generator
    ) -> Proposal | Impossible:
        state, draws = as_state(forest, weights), Draws(self.name, rng)
        try:
            result = self.mapped(state, draws)
            return Proposal(self.move, as_change(forest, result.proposed), *self.ratio(result))
        except Rejection as rejection:
            return Impossible(self.move, str(rejection))
        except PluginError as error:
            error.proposal = self.describe(state, draws.values)
            raise

    def describe(self, state: State, draws: Mapping[str, Any]) -> str:
        dataset = self.own.dataset
        drawn = [value for value in draws.values() if isinstance(value, Tree) and value in state]
        state = {tree: state[tree] for tree in drawn} | state  # A long state is cut short.
        return f"From {describe(state, dataset)}, {self.name} drew {describe(draws, dataset)}."

    def mapped(self, state: State, draws: Draws) -> MapResult:
        call(self.name, self.own.draw, dict(state), draws)
        proposed, back = apply(self.own, state, draws.values)
        if fault := simplex_fault(proposed):
            problem = f"The state that `apply` gave is off the simplex: {fault}."
            raise PluginError(self.name, problem, "weights")
        has_rules = objective_of(self.own.settings).has_rules
        if not (all(proposed.values()) if has_rules else proposed):
            raise Rejection("a weight would be zero" if proposed else "the forest would be empty")
        held, adopt = {tree: tree for tree in state}, self.own._prior.adopt
        adopted = {held.get(tree) or adopt(tree): float(w) for tree, w in proposed.items()}
        allowed = {tree: weight for tree, weight in adopted.items() if tree}
        if len(allowed) < len(proposed):
            raise Rejection("the settings or the objective do not allow the tree")
        return MapResult(state, draws, dict(sorted(allowed.items())), back)

    def ratio(self, result: MapResult) -> tuple[float, float]:
        """The log odds and the log Jacobian: those that the move declares, or else our own."""
        odds, jacobian = self.declared("log_odds", result), self.declared("log_jacobian", result)
        if odds is None or jacobian is None:
            back = self.way_back(result)
            odds = back.log_density - result.draws.log_density if odds is None else odds
            jacobian = self.log_jacobian(result, back) if jacobian is None else jacobian
        if odds + jacobian == -math.inf:
            raise Rejection("its ratio is zero")
        return odds, jacobian

    def declared(self, method: str, result: MapResult) -> float | None:
        if not self.own._declares(method):
            return None
        given = dict(result.state), dict(result.draws.values)
        return call_for_number(self.name, getattr(self.own, method), *given, infinity=-math.inf)

    def way_back(self, result: MapResult) -> Draws:
        """The reverse move's draws, with their density. It rejects if that is zero."""
        back = Draws(self.reverse, None, result.back)
        try:
            call(self.reverse, self.opposite.draw, dict(result.proposed), back)
        except Rejection as rejection:
            raise Rejection(f"{self.reverse} could not undo it, since {rejection}") from None
        if spare := sorted(result.back.keys() - back.values.keys()):
            problem = f"`apply` gave “{spare[0]}” to {self.reverse}, which makes no such draw."
            raise PluginError(self.name, problem, "reverse")
        return back

    def log_jacobian(self, result: MapResult, back: Draws) -> float:
        state, draws, proposed, _ = result

        def coordinates(state: State, values: Mapping[str, Any], reals: list[str]) -> Floats:
            # A lone weight is 1 whatever happens. It stands for the total, as it does for none.
            return np.array([*(state.values() or [1.0]), *(values[name] for name in reals)])

        def mapping(point: Floats) -> Floats | None:
            weights, reals = np.split(point, [len(state) or 1])
            total = float(weights.sum())
            moved = dict(zip(state, (weights / total).tolist(), strict=False))
            values = draws.values | dict(zip(draws.reals, reals.tolist(), strict=True))
            try:
                end, end_back = apply(self.own, moved, values)
            except (Rejection, PluginError):  # The step left the map's domain.
                return None
            if end.keys() != proposed.keys() or end_back.keys() != back.values.keys():
                return None
            image = coordinates({tree: end[tree] for tree in proposed}, end_back, back.reals)
            image[: len(proposed) or 1] *= total
            return image if np.isfinite(image).all() else None

        point = coordinates(state, draws.values, draws.reals)
        image = coordinates(proposed, back.values, back.reals)
        if len(point) != len(image):
            problem = (
                f"`apply` takes {len(point) - 1} real numbers (free weights and real draws) to "
                f"{len(image) - 1}, so no map can undo it. The smaller side needs another draw."
            )
            raise PluginError(self.name, problem, "jacobian")
        return numerical_log_jacobian(mapping, point, image, (len(state) or 1, len(proposed) or 1))


def apply(move: CustomMove, state: State, draws: Mapping[str, Any]) -> tuple[State, dict[str, Any]]:
    result: Any = call(move.name, move.apply, dict(state), dict(draws))
    is_pair = isinstance(result, tuple) and len(result) == 2
    if not (is_pair and all(isinstance(part, Mapping) for part in result)):
        problem = "`apply` must return two dicts: the new state, and the reverse move's draws."
        raise PluginError(move.name, problem)
    return dict(result[0]), dict(result[1])
