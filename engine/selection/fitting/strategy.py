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
from jumpforest.engine.selection.fitting.options import FitOptions
from jumpforest.engine.selection.posterior.draws import Posterior


@dataclass(frozen=True)
class Strategy(ABC):
    """One objective's way through a fit. The methods are in the order in which they are called."""

    objective: ClassVar[ObjectiveKind]
    options: FitOptions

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

    def burn_in(self, settings: Settings, n_steps: int) -> int:
        return n_steps // 2

    @abstractmethod
    def prepare(self, screen: Screen, settings: Settings) -> None:
        """Work out once what all the chains will ask of the screen."""

    def more_steps(self, problem: Problem, chains: Sequence[ChainProgress]) -> int:
        """Done, or lengthen? The steps to add to each chain once all have finished a block.

        The answer must follow from the chains and the options, and never from the clock or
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
