"""Checks of one proposal of a user's move: its draws, its reverse, its odds and its Jacobian."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from jumpforest.engine.errors import PluginError, Rejection
from jumpforest.engine.forest.checks.densities import density_fault
from jumpforest.engine.forest.plugins.custom import State
from jumpforest.engine.forest.plugins.draws import Draws
from jumpforest.engine.forest.plugins.involution import Involution, MapResult
from jumpforest.engine.forest.plugins.states import describe
from jumpforest.engine.phrases import figure

_TOLERANCES = {"odds": 1e-6, "jacobian": 1e-3}
"""In the log. The Jacobian's is that of finite differences."""
_MOST_DENSITY_TESTS = 6


class ProposalCheck:
    def __init__(self, move: Involution, reverse: Involution) -> None:
        self._move, self._reverse = move, reverse
        self._n_density_tests = 0

    def propose(self, state: State, seed: int) -> MapResult | None:
        """None if the move rejects. It raises a PluginError if the move's code is at fault."""
        first, second = (self._mapped(state, seed) for _ in range(2))
        if (first and first[2:]) != (second and second[2:]):
            problem = (
                "The same state and random numbers gave two results. Take all chance from "
                "`random`, and keep nothing from one call to the next."
            )
            error = PluginError(self._move.name, problem, "draws")
            error.proposal = f"The state was {describe(state, self._move.own.dataset)}."
            raise error
        return first

    def check(self, result: MapResult, rng: np.random.Generator) -> str:
        """Why the reverse move could not undo it, if so. A fault raises a PluginError."""
        move = self._move
        for name, law in result.draws.declared.items():
            self._n_density_tests += 1
            if self._n_density_tests <= _MOST_DENSITY_TESTS and (fault := density_fault(*law, rng)):
                problem = f"“{name}” does not follow its declared density: {fault}"
                raise PluginError(move.name, f"{problem} Does its sampler draw again?", "draws")
        odds, jacobian = (move.declared(f"log_{term}", result) for term in _TOLERANCES)
        try:
            back = move.way_back(result)
        except Rejection as rejection:
            if odds is not None and jacobian is not None and odds + jacobian > -math.inf:
                problem = f"Its ratio must be zero here: {rejection}."
                raise PluginError(move.name, problem, "reverse") from None
            return str(rejection)
        self._check_round_trip(result)
        self._compare("odds", odds, back.log_density - result.draws.log_density)
        self._compare("jacobian", jacobian, move.log_jacobian(result, back))
        return ""

    def _mapped(self, state: State, seed: int) -> MapResult | None:
        draws = Draws(self._move.name, np.random.default_rng(seed))
        try:
            return self._move.mapped(state, draws)
        except Rejection:
            return None
        except PluginError as error:
            error.proposal = self._move.describe(state, draws.values)
            raise

    def _check_round_trip(self, result: MapResult) -> None:
        reverse, dataset = self._reverse, self._move.own.dataset
        try:
            again = reverse.mapped(result.proposed, Draws(reverse.name, None, result.back))
        except Rejection as rejection:
            ending = f"rejects, since {rejection}"
        else:
            if not _are_close(again.proposed, result.state):
                ending = f"leads to {describe(again.proposed, dataset)}"
            elif not _are_close(again.back, result.draws.values):
                ending = f"hands back {describe(again.back, dataset)}, and not the first draws"
            else:
                return
        given = describe(result.back, dataset)
        problem = f"{reverse.name} does not undo it. Given {given}, it {ending}."
        raise PluginError(self._move.name, problem, "reverse")

    def _compare(self, term: str, declared: float | None, true: float) -> None:
        if declared is not None and not abs(declared - true) <= _TOLERANCES[term]:
            source = "the densities of the draws give" if term == "odds" else "differences give"
            factor = math.exp(min(declared - true, 700))
            problem = (
                f"`log_{term}` gives {figure(declared, 4)}, but {source} {figure(true, 4)}. "
                f"The ratio is {figure(factor)} times what it should be."
            )
            raise PluginError(self._move.name, problem, term)


def _are_close(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> bool:
    return first.keys() == second.keys() and all(
        math.isclose(value, second[key], rel_tol=1e-6, abs_tol=1e-9)
        if isinstance(value, float)
        else value == second[key]
        for key, value in first.items()
    )
