"""All the plug-ins of one run."""

import copy
import inspect
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

from jumpforest.engine.forest.chain.events import Terms
from jumpforest.engine.forest.moves import move_types
from jumpforest.engine.forest.moves.base import MoveType
from jumpforest.engine.forest.objectives.kinds import OBJECTIVES
from jumpforest.engine.forest.plugins.custom import (
    CustomEnergy,
    CustomLoss,
    CustomMove,
    Plugin,
)
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.base import Loss
from jumpforest.engine.registry import MOVES
from jumpforest.engine.runs.frames import AFTER_TERMS, BEFORE_TERMS
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.tables.targets.base import KINDS
from jumpforest.engine.user_code import default_name

_COLOURS = ("#A0522D", "#17A2A2", "#7B4FC9", "#B8860B", "#E0457B", "#5C7F1E")
_NAME = re.compile(r"[a-z][a-z0-9_]*")
_TAKEN = {*Terms._fields, *BEFORE_TERMS, *AFTER_TERMS}

MoveKind = type[MoveType] | CustomMove


@dataclass(frozen=True)
class Plugins:
    """The plug-ins of one run, made and checked by `of`. It is false if there are none."""

    moves: tuple[CustomMove, ...] = ()
    energies: tuple[CustomEnergy, ...] = ()
    loss: CustomLoss | Loss | None = None
    likelihoods: tuple[CustomLikelihood, ...] = ()
    """On offer to data sets. A chain takes its likelihood from its data set, and not from here."""
    samplers: tuple[Harness, ...] = ()
    """On offer to the app. They are no part of our own chain."""

    @staticmethod
    def of(
        moves: Any = (), energies: Any = (), loss: Any = None, likelihoods: Any = ()
    ) -> "Plugins":
        """Each is a class or an instance, and `moves` and `energies` may be lists of them."""
        colours = cycle(_COLOURS)
        kinds = [_move(move, next(colours)) for move in _listed(moves)]
        terms = [_instance(energy, CustomEnergy) for energy in _listed(energies)]
        if inspect.isclass(loss) or isinstance(loss, Plugin):
            loss = _instance(loss, CustomLoss)
        elif not (loss is None or callable(loss)):
            raise TypeError(f"A loss is a CustomLoss, a classifier or a function, not {loss!r}.")
        _check_names("move", [kind.name for kind in kinds], MOVES)
        _check_names("energy", [term.name for term in terms], _TAKEN)
        reverses = {kind.name: kind.reverse for kind in kinds}
        for name, reverse in reverses.items():
            if reverse not in reverses:
                raise ValueError(f"The move “{name}” needs its reverse, “{reverse}”, among moves.")
            if reverses[reverse] != name:
                raise ValueError(f'“{reverse}” undoes “{name}”, so it needs reverse = "{name}".')
        laws = tuple(_instance(law, CustomLikelihood) for law in _listed(likelihoods))
        _check_names("likelihood", [law.name for law in laws], (*KINDS, "auto", "normal"))
        return Plugins(tuple(sorted(kinds, key=lambda kind: kind.name)), tuple(terms), loss, laws)

    def __bool__(self) -> bool:
        return bool(self.moves or self.energies or self.loss is not None)

    @property
    def loss_name(self) -> str:
        loss = self.loss
        return str(getattr(loss, "name", getattr(loss, "__name__", type(loss).__name__)))

    @property
    def names(self) -> tuple[str, ...]:
        """Such as "move swap": what a saved run records in place of the code."""
        names = [f"move {move.name}" for move in self.moves]
        names += [f"energy {energy.name}" for energy in self.energies]
        return (*names, f"loss {self.loss_name}") if self.loss else tuple(names)

    def only(self, names: Iterable[str]) -> "Plugins":
        """Those that are among `names`."""
        names = set(names)
        return Plugins(
            tuple(move for move in self.moves if f"move {move.name}" in names),
            tuple(energy for energy in self.energies if f"energy {energy.name}" in names),
            self.loss if f"loss {self.loss_name}" in names else None,
        )

    def under(self, objective: str) -> "Plugins":
        """Those that can run under an objective."""
        moves = tuple(move for move in self.moves if objective in move.objectives)
        return replace(
            self, moves=moves, loss=self.loss if OBJECTIVES[objective].uses_loss else None
        )

    def move_types(self, objective: str) -> list[MoveKind]:
        """The objective's own moves and then these, in the order of `Settings.odds_by_move`."""
        return [*move_types(objective), *self.under(objective).moves]

    def completed(self, settings: Settings) -> Settings:
        """`settings`, with odds for each of these moves."""
        given, own = dict(settings.odds), {move.name: move for move in self.moves}
        if unknown := sorted(given.keys() - own.keys() - MOVES.keys()):
            raise ValueError(
                f"The settings give odds to “{unknown[0]}”, but there is no such move."
            )
        for name, move in own.items():
            if settings.objective not in move.objectives:
                raise ValueError(f'The move “{name}” does not serve "{settings.objective}".')
            given.setdefault(name, move.odds)
        return settings if len(given) == len(settings.odds) else replace(settings, odds=given)

    def fitted(self, settings: Settings) -> Settings:
        """As `completed`, but odds for moves that are absent or cannot run here are dropped."""
        active = self.under(settings.objective)
        known = {move.name for move in active.moves} | MOVES.keys()
        odds = {name: odds for name, odds in dict(settings.odds).items() if name in known}
        is_same = len(odds) == len(settings.odds)
        return active.completed(settings if is_same else replace(settings, odds=odds))


NO_PLUGINS = Plugins()


def _listed(given: Any) -> list[Any]:
    if isinstance(given, Iterable):
        return list(given)
    return [] if given is None else [given]


def _instance(given: Any, base: type) -> Any:
    if not issubclass(given if inspect.isclass(given) else type(given), base):
        raise TypeError(f"Expected a subclass of {base.__name__} or an instance, not {given!r}.")
    instance = given() if inspect.isclass(given) else copy.copy(given)
    if not hasattr(instance, "name"):
        object.__setattr__(instance, "name", default_name(instance))
    return instance


def _move(given: Any, colour: str) -> CustomMove:
    move: CustomMove = _instance(given, CustomMove)
    defaults = {"reverse": move.name, "noun": move.name.replace("_", " "), "colour": colour}
    vars(move).update({name: getattr(move, name) or value for name, value in defaults.items()})
    return move


def _check_names(kind: str, names: list[str], taken: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise ValueError(f"Name the {kind} {name!r} with lower-case letters, digits and _.")
        if count > 1 or name in taken:
            raise ValueError(f"The name “{name}” is taken. Give the {kind} another.")
