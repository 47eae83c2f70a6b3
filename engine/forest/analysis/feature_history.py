"""What a run did with one feature, whether or not it ever held it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jumpforest.engine.forest.analysis.explain import causes
from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.chain.events import Jump
from jumpforest.engine.forest.chain.jumps import refusal
from jumpforest.engine.forest.chain.occupation import LeafSet
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.moves.base import Impossible
from jumpforest.engine.forest.moves.birth_death import Birth
from jumpforest.engine.forest.moves.rebirth_suppression import Rebirth
from jumpforest.engine.runs.ratios import main_terms
from jumpforest.engine.runs.record import ChainRecord


class FeatureEvent(NamedTuple):
    step: int
    number: int
    """Of the jump within its step."""
    kind: str
    """One of "entered", "left" or "refused"."""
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

    def __post_init__(self) -> None:
        self._held = set(filter(self.feature.matches, self.first_trees))

    def add(self, record: ChainRecord) -> None:
        """Take in the last step of a record."""
        for jump in record.proposals(record.last - 1):
            added, removed = (
                set(filter(self.feature.matches, t)) for t in (jump.added, jump.removed)
            )
            is_held_anyway = bool(self._held - removed)
            if jump.accepted:
                self._held = self._held - removed | added
            if bool(added) == bool(removed) or is_held_anyway or (removed and not jump.accepted):
                continue
            kind = "left" if removed else "entered" if jump.accepted else "refused"
            terms = causes(dict(zip(record.layout.terms, jump.terms, strict=True)))
            cause = "" if jump.accepted else main_terms(terms)[1]
            self.events.append(FeatureEvent(jump.step, jump.number, kind, cause, sum(jump.terms)))
        self._held = set(filter(self.feature.matches, record.draw(-1).components))
        if record.jumps_after < record.last:
            self.n_steps += 1
            self.n_steps_held += bool(self._held)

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
        return refusal(Impossible(move.move, f"{move.noun} is off"), *state)
    return kernel.judge(move, move.propose_product(columns, *state), *state, rng)
