"""What a move is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import AnyMove, NamedMove
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.objectives.base import Change, Objective
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.registry import MOVES


class Proposal(NamedTuple):
    """A change that one move can undo. Its ratio R of (7) is odds × Jacobian."""

    move: AnyMove
    change: Change
    log_odds: float
    """The log probability of undoing it, less that of proposing it. The chain adds the odds of
    choosing the two kinds of move."""
    log_jacobian: float
    """On Lebesgue measure, with the densities of any real numbers that were drawn."""
    parents: tuple[Tree, ...] = ()


class Impossible(NamedTuple):
    """A proposal that cannot be made. It counts as a rejection: a redraw would change R."""

    move: AnyMove
    obstacle: str


class MoveType(ABC):
    """One direction of a reversible pair. A subclass that has a `name` joins every new chain."""

    name: ClassVar[str]
    """Its odds are the setting `p_<name>`."""
    reverse: ClassVar[str]
    """The name of the move that undoes it, which may be its own."""
    odds: ClassVar[Mapping[str, float]]
    """Its default odds under each objective that it serves."""
    formula: ClassVar[str] = ""
    colour: ClassVar[str] = "#8D939C"
    marker: ClassVar[str] = "circle"
    symbol: ClassVar[str] = "●"
    """The marker, as a character."""
    order: ClassVar[float] = np.inf
    is_local: ClassVar[bool] = False
    """Whether a sweep makes it, after the step's other jumps. Its odds are among the local ones."""
    noun: ClassVar[str]
    """For sentences. By default, the name."""
    variants: ClassVar[Mapping[AnyMove, str]]
    """What its jumps report as their `move`, with labels. By default it has one variant."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            cls.noun = vars(cls).get("noun", cls.name)
            label = cls.noun if cls.is_local else cls.name
            cls.variants = vars(cls).get("variants", {NamedMove(cls.name.upper(), cls): label})
            MOVES[cls.name] = cls

    def __init__(self, objective: Objective) -> None:
        self.objective, self.settings, self.prior = objective, objective.settings, objective.prior
        self.move = next(iter(self.variants))
        self.is_reversible = self.settings.odds_by_move[self.reverse] > 0

    @classmethod
    def obstacle(cls, settings: Settings) -> str:
        """Why these settings leave the move nothing to do; empty if they do not."""
        return ""

    @abstractmethod
    def propose(
        self, forest: Forest, weights: Floats, rng: np.random.Generator
    ) -> Proposal | Impossible:
        """Draw a change of the state, using no other source of chance than `rng`."""

    def irreversible(self, move: AnyMove) -> Impossible:
        return Impossible(move, f"{MOVES[self.reverse].noun} is off, so it could not be undone")
