"""A chain in progress, as plain data that can be advanced a slice at a time."""

import math
import time
from dataclasses import dataclass, field, replace

from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.chain.occupation import OccupationStats
from jumpforest.engine.forest.chain.recipe import Recipe, RecipeChain
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.runs.record import stride_for

_MOST_DRAWS = 400


@dataclass(frozen=True, eq=False)
class ChainProgress:
    """What a chain is to do, and how far it has come."""

    recipe: Recipe
    length: int
    burn_in: int
    """`occupation` starts afresh after this many steps. Until then it covers them all."""
    state: ChainState | None = None
    occupation: OccupationStats = field(default_factory=OccupationStats)
    draws: tuple[ChainState, ...] = ()
    """If the objective has a posterior, the state at evenly spaced steps of the whole run."""
    added_steps: int = 0
    """The part of `length` that came after the first block."""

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
        """The steps between draws."""
        return stride_for(self.length, _MOST_DRAWS)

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
    chain.reports_local_jumps = False
    while True:
        chain.interrupt()
        if chain.n_steps == progress.burn_in:
            occupation = OccupationStats()
        occupation.add(chain.step())
        if keeps_draws and chain.n_steps % progress.spacing == 0:
            draws.append(chain.state)
        if chain.n_steps >= last_step or time.monotonic() >= deadline:
            return replace(progress, state=chain.state, occupation=occupation, draws=tuple(draws))
