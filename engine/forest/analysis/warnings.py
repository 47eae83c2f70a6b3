"""Signs that a chain is not working, each with the setting that would mend it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jumpforest.engine.arrays import Ints
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.phrases import figure
from jumpforest.engine.runs.record import WINDOW, ChainRecord
from jumpforest.engine.tables.dataset import Dataset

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
    record: ChainRecord,
    since: int,
    dataset: Dataset,
    plugins: Plugins = NO_PLUGINS,
) -> Iterator[ChainWarning]:
    """The record's steps after `since` were taken with these settings."""
    rows = np.flatnonzero(record.kept > max(since, record.start, record.last - WINDOW))
    for move, reverse in settings.blocked_moves(plugins.moves):
        text = f"No {move} can be accepted while its reverse is off. Raise the odds of a {reverse}."
        yield ChainWarning("irreversible", text)
    if not settings.use_data:
        yield ChainWarning("no data", "The data is off: the chain samples its prior.")
    elif objective_of(settings).has_posterior:
        yield from _evidence_faults(settings, is_empty=len(rows) > 0 == record.sizes[-1])
    elif len(rows) >= _LEAST_STEPS:
        yield from _faults(settings, record, rows, dataset)
    now = record.steps["numbers"][-1]
    if len(rows) and now["_shortened"]:
        text = (
            f"Steps are shortened to α = {now['step_size']:.2g}, or the noise would flatten the "
            f"weights of {now['n_trees']:,} trees. A lower σ allows longer steps."
        )
        yield ChainWarning("shortened", text)


def _faults(
    settings: Settings, record: ChainRecord, rows: Ints, dataset: Dataset
) -> Iterator[ChainWarning]:
    recent = record.steps["numbers"][rows]
    loss = recent["loss"].mean()
    if np.mean(recent["n_trees"] == 1) > 0.9:
        # One tree that classifies well is an answer, and not a fault.
        if loss > _POOR * _chance_loss(settings, dataset):
            knob = "Leave the paper's energy (5)" if settings.energy == "paper" else "Raise κ"
            yield ChainWarning("collapsed", f"The forest has collapsed to one poor tree. {knob}.")
        return

    first, now = record.draw(rows[0]), record.draw(rows[-1])
    has_jumped = recent["n_accepted"][1:].any() or first.components != now.components
    if not has_jumped and np.abs(now.weights - first.weights).sum() / 2 < _STILL:
        knob = "Lower γ, or raise α or σ" if settings.step_decay else "Raise α or σ"
        text = f"The chain is frozen: nothing has moved in {len(recent)} steps. {knob}."
        yield ChainWarning("frozen", text)

    travel = recent["_travel"].mean()
    if travel > _WILD and recent["_reflected"].mean() > 0.5:
        text = f"Each step moves {travel:.0%} of the weight, which bounces between faces. Lower α."
        yield ChainWarning("bouncing", text)

    spread = float(recent["_loss_spread"].mean())
    # Subsets also agree when all the trees are good. The gain over guessing tells the two apart.
    gain = _chance_loss(settings, dataset) - loss
    is_hot = settings.temperature > max(1.5 * spread, 0.5 * gain, _WARM)
    if is_hot and settings.diffusion != "printed":
        text = (
            f"The chain is all noise: T = {figure(settings.temperature, 2)} is more than the "
            f"losses of subsets differ ({figure(spread, 2)}). Lower σ."
        )
        yield ChainWarning("noise", text)


def _evidence_faults(settings: Settings, *, is_empty: bool) -> Iterator[ChainWarning]:
    """A forest that stays the same is no fault here: the posterior may be sure of it."""
    if abs(settings.temperature - 1) > _SAME_TEMPERATURE:
        text = (
            f"At T = {figure(settings.temperature, 2)} the chain samples no posterior, so "
            "occupations are not probabilities. Set σ to 1.41."
        )
        yield ChainWarning("tempered", text)
    if not settings.has_jumps and is_empty:
        yield ChainWarning("empty", "The forest is empty, and only a jump can add a tree. Raise λ.")


def _chance_loss(settings: Settings, dataset: Dataset) -> float:
    shares = np.bincount(dataset.y) / len(dataset.y)
    return float((1 - shares @ shares) / 2 if settings.score == "brier" else 1 - shares.max())
