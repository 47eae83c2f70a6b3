"""How the chain writes its record: a tree is a component with an identity and a weight."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from jumpforest.engine.forest.chain.events import (
    AnyMove,
    ChainState,
    DecidedBy,
    Jump,
    NamedMove,
    Step,
    Terms,
)
from jumpforest.engine.forest.features.rules import tree_name
from jumpforest.engine.forest.features.toy import N_COLUMNS, N_FORESTS, forest_number
from jumpforest.engine.forest.features.trees import Forest
from jumpforest.engine.forest.moves import type_of
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import MoveKind, Plugins
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.layout import Layout, MoveInfo
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.runs.recorder import Recorder
from jumpforest.engine.tables.dataset import Dataset

FOREST_TIMES = "_forest_times"
"""On a table of three columns: the time that the chain has spent in each of the toy's forests."""

_NUMBERS: list[Any] = [
    ("time", "f8"),
    ("step_size", "f8"),
    ("n_trees", "i8"),
    ("loss", "f8"),
    ("n_proposed", "i8"),
    ("n_accepted", "i8"),
    ("_shortened", "?"),
    ("_reflected", "?"),
    ("_loss_spread", "f8"),
    ("_travel", "f8"),
]
_LATENT = "scale", "noise", "group_variance"
"""What a fit needs of a state beside its coefficients. The rest may be as large as the table."""
_MOST_STATES, _MOST_NUMBERS_IN_STATES = 640, 200_000


def layout_of(dataset: Dataset, settings: Settings, plugins: Plugins) -> Layout:
    """Under the evidence a tree's parameters are its coefficients, for standardised values."""
    numbers, parameters = list(_NUMBERS), list[str]()
    if objective_of(settings).has_posterior:
        n_responses = dataset.target.fitted_responses().shape[1]
        numbers += [("_intercept", "f8", (n_responses,)), *((f"_{n}", "f8") for n in _LATENT)]
        parameters = [f"coefficient_{number}" for number in range(n_responses)]
    elif dataset.X.shape[1] == N_COLUMNS:
        numbers.append((FOREST_TIMES, "f8", (N_FORESTS,)))
    return Layout(
        np.dtype(numbers),
        tuple(parameters),
        move_infos(plugins.move_types(settings.objective)),
        (*Terms._fields, *(energy.name for energy in plugins.energies)),
        **tree_layout(dataset),
    )


def tree_layout(dataset: Dataset) -> dict[str, Any]:
    """The part of a `Layout` that no saved run holds."""
    return {
        "noun": "tree",
        "label": partial(tree_name, dataset=dataset),
        "size_name": "|F|",
        "bookkeeping": tuple(name for name, _ in _NUMBERS if name != "loss"),
    }


def move_infos(kinds: Sequence[MoveKind]) -> tuple[MoveInfo, ...]:
    return tuple(_info(kind, label) for kind in kinds for label in kind.variants.values())


def _info(kind: MoveKind, label: str) -> MoveInfo:
    return MoveInfo(kind.name, label, kind.reverse, kind.noun, kind.colour, kind.marker)


def info_of(move: AnyMove) -> MoveInfo:
    if kind := getattr(move, "kind", None):
        return _info(kind, kind.variants[move])
    return _papers_info(move)


@lru_cache
def _papers_info(move: AnyMove) -> MoveInfo:
    return _info(type_of(move), type_of(move).variants[move])


def proposal_of(jump: Jump, step: int = 0, number: int = 0) -> RecordedJump:
    terms = tuple(jump.named_terms.values()) if jump.energies else jump.terms
    return RecordedJump(
        step,
        number,
        info_of(jump.move),
        jump.accepted,
        jump.removed,
        jump.added,
        terms,
        jump.log_uniform,
        jump.basis.name.lower(),
        jump.obstacle,
        jump.error_spread,
        jump.n_losses,
    )


def jump_of(proposal: RecordedJump, layout: Layout) -> Jump:
    """A recorded proposal with its terms, but with no forest and no weights."""
    n_usual, none = len(Terms._fields), np.zeros(0)
    terms = Terms(*proposal.terms[:n_usual])
    return Jump(
        NamedMove(proposal.move.name),
        proposal.accepted,
        DecidedBy[proposal.basis.upper()],
        Forest(()),
        none,
        none,
        proposal.removed,
        proposal.added,
        terms._replace(size=terms.size + sum(proposal.terms[n_usual:])),
        proposal.log_uniform,
        proposal.error_spread,
        proposal.n_losses,
        proposal.obstacle,
        energies=tuple(zip(layout.terms[n_usual:], proposal.terms[n_usual:], strict=True)),
    )


def draw_of(state: ChainState, n_responses: int) -> Draw:
    """Its numbers are those that a state has. Any other is 0."""
    latent, shape = state.latent, (n_responses, 1 + len(state.trees))
    coefficients = latent.get("coefficients", np.zeros(shape)) + latent.get("shifts", 0)
    numbers = defaultdict[str, Any](int, {f"_{name}": latent.get(name, 0.0) for name in _LATENT})
    numbers.update(time=state.time, n_trees=len(state.trees), loss=np.nan)
    numbers["_intercept"] = coefficients[:, 0]
    numbers["_noise"] *= latent.get("unevenness", 1.0)  # So that it is the mean over the rows.
    return Draw(state.n_steps, state.trees, state.weights, coefficients[:, 1:].T, numbers)


def first_record(
    dataset: Dataset, settings: Settings, plugins: Plugins, state: ChainState
) -> ChainRecord:
    """A record that begins at `state`."""
    layout = layout_of(dataset, settings, plugins)
    recorder = Recorder(ChainRecord.empty(layout))
    recorder.add(draw_of(state, len(layout.parameters)))
    return replace(recorder.record, states={state.n_steps: state})


def record_step(recorder: Recorder, step: Step, state: ChainState) -> None:
    """`state` is the one that the step left."""
    before, diffusion = recorder.record, step.diffusion
    draw = draw_of(state, len(before.layout.parameters))
    numbers = draw.numbers | {  # type: ignore[operator]
        "step_size": step.step_size,
        "loss": step.loss,
        "n_proposed": len(step.jumps),
        "n_accepted": sum(jump.accepted for jump in step.jumps),
        "_shortened": step.shortened,
        "_reflected": diffusion.reflection is not None,
        "_loss_spread": diffusion.losses.std(),
        "_travel": np.abs(diffusion.end - diffusion.start).sum() / 2,
    }
    if FOREST_TIMES in (before.layout.numbers.names or ()):
        numbers[FOREST_TIMES] = times = before.steps["numbers"][FOREST_TIMES][-1].copy()
        times[forest_number(state.trees)] += step.step_size
    proposals = [proposal_of(jump, step.number, place) for place, jump in enumerate(step.jumps)]
    recorder.add(replace(draw, numbers=numbers), proposals)
    n_numbers = 1 + len(state.weights) + len(state.latent.get("intercepts", ()))
    recorder.keep_state(state, min(_MOST_STATES, 1 + _MOST_NUMBERS_IN_STATES // n_numbers))
