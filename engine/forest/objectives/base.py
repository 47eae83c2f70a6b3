"""What a chain asks of its objective and its prior, and what they report.

The chain samples log μ(F, P) = −E(F, P)/T + log prior(F), on the simplex of each forest F.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.settings import Settings


class DecidedBy(Enum):
    """What a jump's decision rests on."""

    IMPOSSIBLE = "the move cannot be made, or cannot be undone"
    BOUND = "no value of ΔE_err could change the decision"
    EXACT = "ΔE_err was summed over all subsets"
    ESTIMATE = "ΔE_err was estimated well enough"
    UNRESOLVED = "ΔE_err was still uncertain at the cap on pairs"
    SCREENED = "it failed the quadratic test that comes before the exact one"


@dataclass(frozen=True, slots=True, eq=False)
class Diffusion:
    """One step on the simplex of `forest`: end = start + drift + noise + reflection."""

    forest: Forest
    start: Floats
    subsets: Ints
    """Positions in the forest, shape (n_subsets, k)."""
    losses: Floats
    """Of each subset. The evidence has no subsets, and one loss: the share left unexplained."""
    drift: Floats
    noise: Floats
    reflection: Floats | None
    """dz_n, or None when the step stayed inside the simplex."""
    end: Floats
    accepted: bool = True
    """Under the evidence or a user's energy a step must pass a Metropolis test, or else stay."""


class EnergyTerm(NamedTuple):
    """−ΔE/T of a proposal, and how it was found."""

    basis: DecidedBy
    value: float = 0.0
    spread: float = 0.0
    penalty: float = 0.0
    n_losses: int = 0
    obstacle: str = ""


class Change(NamedTuple):
    """From one state to another."""

    removed: tuple[int, ...]
    """Positions in the forest."""
    added: tuple[Tree, ...]
    weights: Floats
    """Over the forest and then the added trees; zero on those removed."""


class Prior(ABC):
    """The part of log μ(F, P) that does not depend on P, and the trees that it allows."""

    @abstractmethod
    def change(
        self, trees: Sequence[Tree], removed: Sequence[Tree], added: Sequence[Tree]
    ) -> tuple[float, float, float]:
        """The size, information and reference terms of a jump from a forest of `trees`."""

    @abstractmethod
    def join(self, first: Tree, second: Tree) -> Tree | None:
        """The product of two trees, or None if it is not allowed."""

    @property
    @abstractmethod
    def all_leaves(self) -> tuple[Tree, ...]:
        """Every tree of one leaf. Of a run of fine thresholds, one stands for all."""

    @abstractmethod
    def adopt(self, tree: Tree) -> Tree | None:
        """A tree that was built elsewhere, as the chain holds it, or None if it is not allowed."""

    def halves(self, tree: Tree) -> Sequence[tuple[Tree, ...]]:
        """Each sorted pair of trees that joins to give `tree`."""
        return [tree.children]

    def thresholds(self, leaf: Tree) -> list[float]:
        """The thresholds to which a leaf could move."""
        return []


class Objective(ABC):
    """An energy, with the diffusion that keeps its law. It is made anew when settings change."""

    prior: Prior

    def __init__(self, settings: Settings, screen: Screen) -> None:
        self.settings, self.screen = settings, screen
        self.latent: dict[str, Any] = {}
        """What the chain's state holds beside F and P. It is replaced, and never changed."""

    def restore(self, trees: tuple[Tree, ...], latent: dict[str, Any]) -> tuple[Tree, ...]:
        """Take up a state, and return its trees as this objective holds them."""
        self.latent = latent
        return trees

    def within_prior(self, forest: Forest, weights: Floats) -> tuple[Forest, Floats]:
        """The state without any tree that new settings forbid, and that no move could remove."""
        return forest, weights

    def begin_step(  # noqa: B027
        self, forest: Forest, weights: Floats, n_steps: int, rng: np.random.Generator
    ) -> None: ...

    def accept(self) -> None:  # noqa: B027
        """The chain has taken the change that `energy_term` was last asked about."""

    def undo_diffusion(self) -> None:  # noqa: B027
        """The chain has rejected the step that `diffuse` last gave."""

    def end_step(self, rng: np.random.Generator) -> None: ...  # noqa: B027

    @abstractmethod
    def first_trees(self) -> list[Tree]:
        """The forest that a chain starts from, with equal weights."""

    def longest_step(self, n_trees: int) -> float:
        return np.inf

    @abstractmethod
    def diffuse(
        self, forest: Forest, weights: Floats, step_size: float, rng: np.random.Generator
    ) -> Diffusion:
        """Move the weights by one step."""

    @abstractmethod
    def energy_term(
        self,
        forest: Forest,
        weights: Floats,
        change: Change,
        margin: float,
        log_uniform: float,
        rng: np.random.Generator,
    ) -> EnergyTerm:
        """−ΔE/T, well enough to tell whether it is above −`margin`.

        The margin is the sum of the other terms, less `log_uniform`.
        """
