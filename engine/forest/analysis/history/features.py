"""What a run did with one feature, whether or not it ever held it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from jumpforest.engine.forest.analysis.explain import causes
from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.chain.events import DecidedBy, Jump, Step
from jumpforest.engine.forest.chain.occupation import LeafSet
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.moves.birth_death import Birth
from jumpforest.engine.forest.moves.rebirth_suppression import Rebirth


class FeatureEvent(NamedTuple):
    step: int
    number: int
    """Of the jump within its step."""
    kind: Literal["entered", "left", "refused"]
    cause: str
    """The term that counted most against a refused proposal."""
    log_ratio: float


@dataclass
class FeatureHistory:
    feature: TypedFeature
    first_trees: tuple[Tree, ...]
    events: list[FeatureEvent] = field(default_factory=list)
    n_steps: int = 0
    n_steps_held: int = 0

    def add(self, step: Step) -> None:
        self.n_steps += 1
        self.n_steps_held += self.is_among(step.forest.trees)
        for number, jump in enumerate(step.jumps):
            is_added, is_removed = self.is_among(jump.added), self.is_among(jump.removed)
            if is_added == is_removed or (is_removed and not jump.accepted):
                continue
            others = tuple(tree for tree in jump.forest.trees if tree not in jump.removed)
            if self.is_among(others):  # It is held in another form, before and after.
                continue
            kind = "left" if is_removed else "entered" if jump.accepted else "refused"
            terms = causes(jump)
            cause = "" if jump.accepted else min(terms, key=terms.__getitem__)
            self.events.append(FeatureEvent(step.number, number, kind, cause, sum(jump.terms)))  # type: ignore[arg-type]

    def is_among(self, trees: tuple[Tree, ...]) -> bool:
        return any(map(self.feature.matches, trees))

    def of_kind(self, *kinds: str) -> list[FeatureEvent]:
        return [event for event in self.events if event.kind in kinds]

    @property
    def refusals(self) -> list[tuple[str, int]]:
        """How many proposals each term did most to refuse, commonest first."""
        return Counter(event.cause for event in self.of_kind("refused")).most_common()


def trial_jump(chain: Chain, columns: LeafSet) -> Jump:
    """The jump that would follow if the chain now drew this feature. The chain is then spent."""
    kernel, rng = chain._kernel, np.random.default_rng(0)
    move = next(move for move in kernel.moves if isinstance(move, Birth | Rebirth))
    state = chain.forest, chain.weights
    kernel.objective.begin_step(*state, chain.n_steps, rng)
    if not chain.settings.odds_by_move[move.name]:
        obstacle = f"{move.noun} is off"
        return Jump(
            move.move, False, DecidedBy.IMPOSSIBLE, *state, chain.weights, obstacle=obstacle
        )
    return kernel.judge(move, move.propose_product(columns, *state), *state, rng)
