"""Signs that a chain is not working, each with the setting that would mend it."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from jumpforest.engine.forest.analysis.history.steps import StepSummary
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.phrases import figure

_LEAST_STEPS = 100
_STILL = 0.02
_WILD = 0.25
_WARM = 0.005
_POOR = 0.7
_SAME_TEMPERATURE = 0.02


class ChainWarning(NamedTuple):
    fault: str
    text: str


def find_warnings(
    settings: Settings,
    recent: Sequence[StepSummary],
    dataset: Dataset,
    plugins: Plugins = NO_PLUGINS,
) -> Iterator[ChainWarning]:
    """`recent` are the last steps that were taken with these settings."""
    for move, reverse in settings.blocked_moves(plugins.moves):
        text = f"No {move} can be accepted while its reverse is off. Raise the odds of a {reverse}."
        yield ChainWarning("irreversible", text)
    if not settings.use_data:
        yield ChainWarning("no data", "The data is off: the chain samples its prior.")
    elif objective_of(settings).has_posterior:
        yield from _evidence_faults(settings, recent)
    elif len(recent) >= _LEAST_STEPS:
        yield from _faults(settings, recent, dataset)
    if recent and (now := recent[-1]).shortened:
        text = (
            f"Steps are shortened to α = {now.step_size:.2g}, or the noise would flatten the "
            f"weights of {len(now.trees):,} trees. A lower σ allows longer steps."
        )
        yield ChainWarning("shortened", text)


def _faults(
    settings: Settings, recent: Sequence[StepSummary], dataset: Dataset
) -> Iterator[ChainWarning]:
    first, now = recent[0], recent[-1]
    if fmean(len(moment.trees) == 1 for moment in recent) > 0.9:
        # One tree that classifies well is an answer, and not a fault.
        if fmean(moment.loss for moment in recent) > _POOR * _chance_loss(settings, dataset):
            knob = "Leave the paper's energy (5)" if settings.energy == "paper" else "Raise κ"
            yield ChainWarning("collapsed", f"The forest has collapsed to one poor tree. {knob}.")
        return

    has_jumped = any(moment.accepted for moment in recent[1:])
    if not has_jumped and np.abs(now.weights - first.weights).sum() / 2 < _STILL:
        knob = "Lower γ, or raise α or σ" if settings.step_decay else "Raise α or σ"
        text = f"The chain is frozen: nothing has moved in {len(recent)} steps. {knob}."
        yield ChainWarning("frozen", text)

    travel = fmean(moment.travel for moment in recent)
    if travel > _WILD and fmean(moment.reflected for moment in recent) > 0.5:
        text = f"Each step moves {travel:.0%} of the weight, which bounces between faces. Lower α."
        yield ChainWarning("bouncing", text)

    spread = fmean(moment.loss_spread for moment in recent)
    # Subsets also agree when all the trees are good. The gain over guessing tells the two apart.
    gain = _chance_loss(settings, dataset) - fmean(moment.loss for moment in recent)
    is_hot = settings.temperature > max(1.5 * spread, 0.5 * gain, _WARM)
    if is_hot and settings.diffusion != "printed":
        text = (
            f"The chain is all noise: T = {figure(settings.temperature, 2)} is more than the "
            f"losses of subsets differ ({figure(spread, 2)}). Lower σ."
        )
        yield ChainWarning("noise", text)


def _evidence_faults(settings: Settings, recent: Sequence[StepSummary]) -> Iterator[ChainWarning]:
    """A forest that stays the same is no fault here: the posterior may be sure of it."""
    if abs(settings.temperature - 1) > _SAME_TEMPERATURE:
        text = (
            f"At T = {figure(settings.temperature, 2)} the chain samples no posterior, so "
            "occupations are not probabilities. Set σ to 1.41."
        )
        yield ChainWarning("tempered", text)
    if not settings.has_jumps and recent and not recent[-1].trees:
        yield ChainWarning("empty", "The forest is empty, and only a jump can add a tree. Raise λ.")


def _chance_loss(settings: Settings, dataset: Dataset) -> float:
    shares = np.bincount(dataset.y) / len(dataset.y)
    return float((1 - shares @ shares) / 2 if settings.score == "brier" else 1 - shares.max())
