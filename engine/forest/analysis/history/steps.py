"""Light records of steps: what is kept of a step once the next has been taken."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.chain.events import AnyMove, DecidedBy, Step
from jumpforest.engine.forest.features.trees import Tree

_HEAVIEST = 16


class JumpSummary(NamedTuple):
    """A jump, without its weights. `step` and `number` find the full record again."""

    step: int
    number: int
    move: AnyMove
    accepted: bool
    basis: DecidedBy
    removed: tuple[Tree, ...]
    added: tuple[Tree, ...]


class StepSummary:
    """The state after a step, or at the start when there is no `step`."""

    def __init__(self, trees: tuple[Tree, ...], weights: Floats, step: Step | None = None) -> None:
        self.trees, self.weights = trees, weights
        self.number = step.number if step else 0
        self.loss = step.loss if step else np.nan
        self.step_size = step.step_size if step else 0.0
        self.shortened = bool(step and step.shortened)
        self.reflected = bool(step and step.diffusion.reflection is not None)
        self.loss_spread = float(step.diffusion.losses.std()) if step else 0.0
        moved = step.diffusion.end - step.diffusion.start if step else np.zeros(1)
        self.travel = float(np.abs(moved).sum()) / 2
        self.marks = tuple(
            JumpSummary(self.number, number, j.move, j.accepted, j.basis, j.removed, j.added)
            for number, j in enumerate(step.jumps if step else ())
        )
        self.accepted = tuple(mark for mark in self.marks if mark.accepted)
        positions = _heaviest(weights)
        self.heaviest = {trees[position]: float(weights[position]) for position in positions}
        self._known: dict[Tree, float | None] = dict(self.heaviest)

    @property
    def heaviest_tree(self) -> Tree | None:
        return max(self.heaviest, key=self.heaviest.__getitem__, default=None)

    def weight_of(self, tree: Tree) -> float | None:
        """The weight of a tree, or None if it is not in the forest."""
        try:
            return self._known[tree]
        except KeyError:
            weight = float(self.weights[self.trees.index(tree)]) if tree in self.trees else None
            return self._known.setdefault(tree, weight)


def _heaviest(weights: Floats) -> Iterable[int]:
    if len(weights) <= _HEAVIEST:
        return range(len(weights))
    return sorted(np.argpartition(-weights, _HEAVIEST)[:_HEAVIEST].tolist())


@dataclass
class Tally:
    """Verdicts, counted by move, acceptance and basis."""

    counts: Counter[tuple[AnyMove, bool, DecidedBy]] = field(default_factory=Counter)

    def add(self, move: AnyMove, accepted: bool, basis: DecidedBy) -> None:
        self.counts[move, accepted, basis] += 1

    def by_move(self, moves: Iterable[AnyMove], *, accepted_only: bool = False) -> Ints:
        """The number of proposals of each of `moves`."""
        totals: Counter[AnyMove] = Counter()
        for (move, accepted, _), count in self.counts.items():
            totals[move] += count * (accepted or not accepted_only)
        return np.array([totals[move] for move in moves])

    @property
    def unresolved_share_of_accepted(self) -> float:
        """The share of the jumps that changed the chain, and may have done so by mistake."""
        accepted = [(basis, n) for (_, is_taken, basis), n in self.counts.items() if is_taken]
        unresolved = sum(n for basis, n in accepted if basis == DecidedBy.UNRESOLVED)
        return unresolved / max(1, sum(n for _, n in accepted))
