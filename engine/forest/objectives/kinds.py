"""What each objective says of itself, for code that holds its name and no running chain."""

from dataclasses import dataclass

from jumpforest.engine.forest.settings import Settings


@dataclass(frozen=True, kw_only=True)
class ObjectiveKind:
    name: str
    """As `Settings.objective` has it."""
    noun: str
    """Its name within a sentence."""
    label: str
    """Its name in a menu."""
    energy: str
    noise: str
    """What σ does."""
    mixing_knobs: str
    """What may be raised when its chains mix slowly."""

    uses_loss: bool
    """Whether its energy is a classifier's loss. It then needs classes, and is only estimated."""
    has_posterior: bool
    """Whether its draws give probabilities and effects, so that a fit keeps them."""
    has_rules: bool
    """Whether its trees have shaped leaves, and its forest may be empty. If not, they are plain
    products of columns, and there is always one."""


SUBSETS = ObjectiveKind(
    name="subsets",
    noun="the paper's objective",
    label="Subsets (paper)",
    energy="E is the mean loss on random subsets of trees",
    noise="dP = −∇E dt + σ dW, at temperature T = σ²/2",
    mixing_knobs="σ or the jump rate",
    uses_loss=True,
    has_posterior=False,
    has_rules=False,
)
EVIDENCE = ObjectiveKind(
    name="evidence",
    noun="the evidence",
    label="Evidence",
    energy="E is −log p(y | F, P), from all the trees at once",
    noise="At σ = √2, T = 1 and the law is the posterior",
    mixing_knobs="the jump rate",  # Another σ would not give the posterior.
    uses_loss=False,
    has_posterior=True,
    has_rules=True,
)
OBJECTIVES = {kind.name: kind for kind in (SUBSETS, EVIDENCE)}


def objective_of(settings: Settings) -> ObjectiveKind:
    return OBJECTIVES[settings.objective]
