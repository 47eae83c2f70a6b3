"""What a step of the chain reports, and the state that it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.objectives.base import DecidedBy as DecidedBy
from jumpforest.engine.forest.objectives.base import Diffusion as Diffusion


class Move(IntEnum):
    """The ten moves of the paper's Definition 4.2.

    A bud joins two trees, and removes the children named. A cut parts a tree, and creates the
    children named. A suppression removes a tree, and a rebirth adds one.

    Examples
    --------
    >>> Move(8).name
    'SUPPRESSION'
    """

    BUD = 0
    BUD_LEFT = 1
    BUD_RIGHT = 2
    BUD_BOTH = 3
    CUT = 4
    CUT_LEFT = 5
    CUT_RIGHT = 6
    CUT_BOTH = 7
    SUPPRESSION = 8
    REBIRTH = 9


@dataclass(frozen=True)
class NamedMove:
    """What a jump reports in place of a `Move`, when its move is not one of the paper's."""

    name: str
    kind: Any = field(default=None, compare=False, repr=False)
    """The class or the plug-in that makes it."""


AnyMove = Move | NamedMove


class Terms(NamedTuple):
    """The parts of the log acceptance ratio of (7), which is their sum.

    At σ = 0 only the energies count, and they are given undivided by the temperature.
    """

    error: float = 0.0
    """−ΔE_err/T."""
    noise_penalty: float = 0.0
    size: float = 0.0
    """The prior's cost of the trees, and any energies of the user's. See `Jump.named_terms`."""
    information: float = 0.0
    odds: float = 0.0
    """The log probability of choosing the reverse move, less that of this one."""
    jacobian: float = 0.0
    reference: float = 0.0


_NO_TERMS = Terms()


@dataclass(frozen=True, slots=True, eq=False)
class Jump:
    """One proposal and its decision.

    Parameters
    ----------
    move : Move or NamedMove
        Either has a `name`.
    accepted : bool
        Whether the `terms` add up to more than `log_uniform`.
    basis : DecidedBy
        What the decision rests on.
    forest : Forest
        The forest that the move was proposed from.
    before, after : ndarray
        The weights over `forest`, and those proposed over `forest` and then the added trees.
    removed, added : tuple of Tree
        The trees that the move would take out of the forest, and put in.
    terms : Terms
        The named parts of the log acceptance ratio.
    log_uniform : float
        The log of the uniform number that was drawn for the test.
    error_spread : float
        The standard error of `terms.error`.
    n_losses : int
        How many classifiers were trained for the decision.
    obstacle : str
        Why an impossible move is so.
    parents : tuple of Tree
        The two trees that a bud joins, or that a cut gives.
    energies : tuple of (str, float)
        What each of the user's energies adds to `terms.size`.

    Examples
    --------
    >>> from jumpforest.engine import Chain, Settings, load_dataset
    >>> chain = Chain(load_dataset("toy"), Settings(first_jump_step=0, jump_rate=50.0), seed=0)
    >>> all(jump.accepted == (sum(jump.terms) > jump.log_uniform) for jump in chain.step().jumps)
    True
    """

    move: AnyMove
    accepted: bool
    basis: DecidedBy
    forest: Forest
    before: Floats
    after: Floats
    removed: tuple[Tree, ...] = ()
    added: tuple[Tree, ...] = ()
    terms: Terms = _NO_TERMS
    log_uniform: float = 0.0
    error_spread: float = 0.0
    n_losses: int = 0
    obstacle: str = ""
    parents: tuple[Tree, ...] = ()
    energies: tuple[tuple[str, float], ...] = ()

    @property
    def named_terms(self) -> dict[str, float]:
        """The `terms` by name, with each of the user's energies taken out of `size`."""
        size = self.terms.size - sum(term for _, term in self.energies)
        return self.terms._asdict() | {"size": size} | dict(self.energies)


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """A diffusion step, the jumps that fell within it, and the state that they left.

    Parameters
    ----------
    number : int
        Counted from 1.
    time, step_size : float
        The sum of the steps' lengths α so far, and this step's.
    shortened : bool
        Whether the step was cut below α_n, so that the noise would not flatten the weights.
    diffusion : Diffusion
        The subsets, their losses, and the drift, noise and reflection of the weights.
    jumps : tuple of Jump
        The proposals in order, accepted or not.
    forest : Forest
        The trees after the step.
    weights : ndarray of shape (len(forest),)
        Their weights, which sum to 1.
    seconds : dict
        The processor's time in the diffusion, in each move, and in the local jumps together.

    Examples
    --------
    >>> from jumpforest.engine import Chain, load_dataset
    >>> step = Chain(load_dataset("toy"), seed=0).step()
    >>> step.number, step.weights.shape, step.jumps
    (1, (3,), ())
    """

    number: int
    time: float
    step_size: float
    shortened: bool
    diffusion: Diffusion
    jumps: tuple[Jump, ...]
    forest: Forest
    weights: Floats
    seconds: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)

    @property
    def loss(self) -> float:
        """The mean of g over this step's subsets: an estimate of E_err."""
        return float(self.diffusion.losses.sum()) / len(self.diffusion.losses)


@dataclass(frozen=True, eq=False)
class ChainState:
    """All that the future of a chain depends on, beside its data and settings."""

    trees: tuple[Tree, ...]
    weights: Floats
    n_steps: int
    time: float
    generator: Mapping[str, Any]
    latent: dict[str, Any] = field(default_factory=dict)
    """Under the evidence: the coefficients, their scale, and the law of the noise."""
