"""What a fit asks of an objective: how to plan its chains, and how to summarise them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.objectives.kinds import ObjectiveKind
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.posterior.draws import Posterior

_STEPS_PER_WAIT = 3
"""So that a wait for jumps, or a warm-up, ends well within the half that is left out."""


@dataclass(frozen=True)
class Strategy(ABC):
    """The parts of a fit that depend on its objective."""

    objective: ClassVar[ObjectiveKind]
    request: Request

    @property
    def needs_folds(self) -> bool:
        """Whether the number of features is to be chosen by cross-validation."""
        return False

    def encode(self, problem: Problem) -> Problem:
        """The table as this objective's chains take it."""
        return problem

    def default_chains(self, problem: Problem) -> int:
        return 2

    @abstractmethod
    def plan(self, problem: Problem) -> tuple[Settings, int]:
        """The settings of each chain, and the length of its first block of steps."""

    def enough_steps(self, n_steps: int) -> int:
        """`n_steps`, or more if fixed settings would leave the chain too few after its wait."""
        fixed = self.request.fixed
        own = Settings(
            objective=self.objective.name,
            first_jump_step=fixed.get("first_jump_step") or 0,
            warm_up_steps=fixed.get("warm_up_steps", 0),
        )
        return max(n_steps, _STEPS_PER_WAIT * own.steps_before_sampling)

    @abstractmethod
    def prepare(self, screen: Screen, settings: Settings) -> None:
        """Compute the scores that the chains will need, so that no worker repeats them."""

    def more_steps(self, problem: Problem, chains: Sequence[ChainProgress]) -> int:
        """The steps to add to each chain once all have finished a block, or 0 to end the fit.

        The answer must follow from the chains and the request, and never from the clock or
        `n_jobs`. A resumed fit may ask again about the same chains.
        """
        return 0

    @abstractmethod
    def summarise(
        self,
        problem: Problem,
        chains: Sequence[ChainProgress],
        count: int | None,
        seed: int,
        deadline: float,
    ) -> tuple[tuple[Feature, ...], Posterior | None]:
        """`count` features, best first, and the posterior that they were read from, if any."""
