"""A chain in progress, as plain data that can be advanced a slice at a time."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from jumpforest.engine.forest.chain.chain import ChainState
from jumpforest.engine.forest.chain.events import Step
from jumpforest.engine.forest.chain.occupation import OccupationStats
from jumpforest.engine.forest.chain.recipe import Recipe, RecipeChain
from jumpforest.engine.forest.objectives.kinds import objective_of

_MOST_DRAWS = 400


class StepLog(Protocol):
    """Whatever else is to be kept of a chain's steps."""

    def continued(self) -> Self:
        """A copy, to which the steps of the slice that now begins are added."""

    def add(self, step: Step) -> None: ...


@dataclass(frozen=True, eq=False)
class ChainProgress:
    """What a chain is to do, and how far it has come."""

    recipe: Recipe
    length: int
    burn_in: int
    """The occupation starts afresh after this many steps. Until then it covers them all."""
    state: ChainState | None = None
    occupation: OccupationStats = field(default_factory=OccupationStats)
    draws: tuple[ChainState, ...] = ()
    """If the objective has a posterior, the state at evenly spaced steps of the whole run."""
    added_steps: int = 0
    """The part of `length` that came after the first block."""
    log: StepLog | None = None

    @property
    def n_steps(self) -> int:
        return self.state.n_steps if self.state else 0

    @property
    def is_finished(self) -> bool:
        return self.n_steps >= self.length

    @property
    def first_length(self) -> int:
        return self.length - self.added_steps

    @property
    def spacing(self) -> int:
        """The steps between draws: a power of 2, so that a longer run keeps some of the same."""
        return 1 << ((self.length - 1) // _MOST_DRAWS).bit_length()

    def lengthened(self, n_steps: int) -> "ChainProgress":
        """With more steps to go, and the same burn-in."""
        longer = replace(self, length=self.length + n_steps, added_steps=self.added_steps + n_steps)
        draws = tuple(draw for draw in self.draws if draw.n_steps % longer.spacing == 0)
        return replace(longer, draws=draws)


def advance(
    chain: RecipeChain,
    progress: ChainProgress,
    *,
    n_steps: float = math.inf,
    seconds: float = math.inf,
) -> ChainProgress:
    """The progress after up to `n_steps` more steps, or about `seconds`, but at least one step.

    `chain` comes from `progress.recipe.start`, and must be new if no step has been made.
    How a run is sliced makes no difference to it, and `progress` itself is left
    as it was, so an interrupted slice spoils nothing.
    """
    if progress.is_finished:
        return progress
    deadline = time.monotonic() + seconds
    last_step = min(progress.length, progress.n_steps + n_steps)
    keeps_draws = objective_of(progress.recipe.settings).has_posterior
    if progress.state:
        chain.state = progress.state
    occupation, draws = progress.occupation.copy(), list(progress.draws)
    log = progress.log.continued() if progress.log else None
    chain.reports_local_jumps = log is not None
    while True:
        chain.interrupt()
        if chain.n_steps == progress.burn_in:
            occupation = OccupationStats()
        occupation.add(step := chain.step())
        if log:
            log.add(step)
        if keeps_draws and chain.n_steps % progress.spacing == 0:
            draws.append(chain.state)
        if chain.n_steps >= last_step or time.monotonic() >= deadline:
            return replace(
                progress, state=chain.state, occupation=occupation, draws=tuple(draws), log=log
            )
