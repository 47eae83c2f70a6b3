"""A few values of each plug-in. A saved run keeps them, to tell later whether the code has changed.

They show what the code computes, so its layout and comments do not count. They are finite, and
part of the file's format: a change here makes the plug-in of every saved run look edited.
"""

import copy
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.features.trees import Forest, Tree, leaf_table
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.custom import (
    CustomEnergy,
    CustomLoss,
    CustomMove,
    Plugin,
    State,
)
from jumpforest.engine.forest.plugins.draws import Draws
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood
from jumpforest.engine.forest.plugins.probes import ProbePrior
from jumpforest.engine.forest.plugins.states import as_state
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.forest.subsets.losses.base import Loss
from jumpforest.engine.tables.dataset import Dataset

_Plugin = TypeVar("_Plugin", bound=Plugin)
_Option = TypeVar("_Option")
Values = Sequence[float] | Mapping[str, Sequence[float]]

_SCORES = -6.0, -2.0, -0.5, 0.3, 1.0, 2.5, 6.0
_N_TARGETS, _N_CHECKSUMS = 4, 8
_MOST_ROUNDS, _LEAVES_IN_ALL_ROUNDS = 12, 1000
_N_BATCHES, _BATCH_ROWS = 6, 120
_INFINITY, _NO_NUMBER = 1e300, 2e300
"""JSON has neither."""


def likelihood_values(likelihood: CustomLikelihood, dataset: Dataset) -> list[float]:
    """Its mean at each of some scores, and its log density of a few of the table's targets."""
    own, targets = _private_copy(likelihood), np.unique(dataset.y).astype(np.float64)
    targets = targets[np.arange(_N_TARGETS) * (len(targets) - 1) // (_N_TARGETS - 1)]

    def log_ratios(target: float) -> Floats:
        """Between neighbouring scores, since terms without the score may be left out."""
        return np.diff(own.log_density(np.full(len(_SCORES), target), np.array(_SCORES)))

    parts = [_tried(lambda: own.mean(np.array(_SCORES)))]
    parts += [_tried(partial(log_ratios, target)) for target in targets]
    return _finite(np.concatenate(parts))


def plugin_values(
    plugins: Plugins, dataset: Dataset, settings: Settings, state: ChainState
) -> dict[str, list[float]]:
    """Those of each move, energy and loss, by its name in `plugins.names`.

    Values can be compared only if they are of the same table, settings and state.
    """
    prior = ProbePrior(dataset, objective_of(settings).has_rules)
    present = as_state(Forest(state.trees), state.weights)

    def bound(plugin: _Plugin) -> _Plugin:
        return _private_copy(plugin)._prepared(dataset=dataset, settings=settings, _prior=prior)

    def values_of(plugin: CustomMove | CustomEnergy | CustomLoss | Loss) -> Floats:
        if isinstance(plugin, CustomMove):
            return _move_values(bound(plugin), prior)
        if isinstance(plugin, CustomEnergy):
            return _energy_values(bound(plugin), prior, present)
        if isinstance(plugin, CustomLoss):
            return _loss_values(bound(plugin))
        return _function_values(plugin, prior)

    every = [*plugins.moves, *plugins.energies, *filter(None, [plugins.loss])]
    return {
        name: _finite(_tried(partial(values_of, plugin)))
        for name, plugin in zip(plugins.names, every, strict=True)
    }


def same_values(first: Values, second: Values) -> bool:
    """Whether two lists of values, or two dicts of them, differ by no more than rounding."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(
            same_values(first[n], second[n]) for n in first
        )
    # Wide enough for single precision, which rounds differently on each processor.
    a, b = np.array(first), np.array(second)
    return a.shape == b.shape and bool(np.allclose(a, b, rtol=1e-5, atol=1e-6))


def _energy_values(energy: CustomEnergy, prior: ProbePrior, present: State) -> Floats:
    def at(states: Iterable[State]) -> Floats:
        return np.concatenate([_tried(partial(energy.value, state)) for state in states])

    # Each column alone too, since a price may be on one that no other state holds.
    columns = ({prior.whole_column(column): 1.0} for column in range(energy.dataset.X.shape[1]))
    forests = at([dict(present), *prior.states()])
    return np.concatenate([[energy.tempered], forests, _checksums(at(columns))])


def _move_values(move: CustomMove, prior: ProbePrior) -> Floats:
    def proposal(state: State, seed: int) -> list[float]:
        draws = _SortedDraws(move.name, np.random.default_rng(seed))
        move.draw(dict(state), draws)
        proposed, back = move.apply(dict(state), dict(draws.values))
        declared = [
            getattr(move, method)(dict(state), dict(draws.values))
            for method in ("log_odds", "log_jacobian")
            if move._declares(method)
        ]
        return [draws.log_density, _as_number(proposed), _as_number(back), *declared]

    # A proposal may go through every leaf, so a wide table gets fewer.
    n_rounds = min(1 + _LEAVES_IN_ALL_ROUNDS // len(prior.all_leaves), _MOST_ROUNDS)
    trials = enumerate(n_rounds * prior.states())
    return _checksums(np.concatenate([_tried(partial(proposal, s, seed)) for seed, s in trials]))


def _loss_values(loss: CustomLoss) -> Floats:
    """On classes that overlap. A table's own rows may tie, and rounding would then decide."""

    def score(n_features: int) -> float:
        rng, labels = np.random.default_rng(n_features), np.arange(_BATCH_ROWS) % n_classes
        values = 4 * rng.random((_BATCH_ROWS, n_features)) - 2
        values += rng.random((n_classes, n_features))[labels]
        return loss.score(values, labels, rng)

    n_classes = loss.dataset.n_classes
    return np.concatenate([_tried(partial(score, 1 + n)) for n in range(_N_BATCHES)])


def _function_values(loss: Loss, prior: ProbePrior) -> Floats:
    trees = [tree for state in prior.states() for tree in state]
    subsets = np.arange(2 * _N_BATCHES).reshape(1, _N_BATCHES, 2) % len(trees)
    return loss(leaf_table(trees), subsets, np.random.default_rng(0))


class _SortedDraws(Draws):
    """Options may come from a set, whose order differs between processes."""

    def choice(
        self, name: str, options: Iterable[_Option], weights: Iterable[float] | None = None
    ) -> _Option:
        listed = list(options)
        odds = [1.0] * len(listed) if weights is None else weights
        pairs = sorted(zip(listed, odds, strict=True), key=lambda pair: _as_number(pair[0]))
        return super().choice(name, [option for option, _ in pairs], [own for _, own in pairs])


def _as_number(value: Any) -> float:
    """The same in every process, and continuous in any weights. An unknown object counts as 0."""
    if isinstance(value, Tree):
        leaves = [
            (int(leaf.column), float(leaf.centre), leaf.shape.rule) for leaf in sorted(value.leaves)
        ]
        children = [] if leaves else sorted(map(_as_number, value.children))
        return _as_number(repr(leaves or children or int(value.columns[0])))
    if isinstance(value, str):
        return 1 + zlib.crc32(value.encode()) / 2**32
    if isinstance(value, Real | np.bool_):
        return float(value)
    if isinstance(value, Mapping):
        return sum(_as_number(key) * _as_number(each) for key, each in value.items())
    if isinstance(value, set | frozenset):
        return sum(sorted(map(_as_number, value)))
    if isinstance(value, list | tuple | np.ndarray):
        return sum(place**0.5 * _as_number(each) for place, each in enumerate(value, 1))
    return 0.0


def _checksums(values: Floats) -> Floats:
    """A few sums that depend on every value and its place. The last is of those not finite."""
    places, is_finite = np.arange(len(values)), np.isfinite(values)
    factors = 1 + np.random.default_rng(0).random(len(values))
    sums = np.bincount(places % _N_CHECKSUMS, np.where(is_finite, values, 0) * factors)
    codes = np.nan_to_num(np.where(is_finite, 0, values), nan=1, posinf=2, neginf=3)
    return np.append(sums, codes @ factors)


def _tried(compute: Callable[[], Any]) -> Floats:
    """Its numbers, or one NaN if the user's code fails or rejects."""
    try:
        with np.errstate(all="ignore"):
            return np.array(compute(), dtype=np.float64).ravel()
    except Exception:
        return np.array([np.nan])


def _finite(values: Floats) -> list[float]:
    finite = np.nan_to_num(values, nan=_NO_NUMBER, posinf=_INFINITY, neginf=-_INFINITY)
    return [float(value) for value in finite]


def _private_copy(plugin: _Plugin) -> _Plugin:
    """A chain's copy shares the lists and dicts of the user's object, which trials could fill."""
    own = copy.copy(plugin)
    for name, value in vars(plugin).items():
        with suppress(Exception):  # A lock or a module cannot be copied, and stays shared.
            vars(own)[name] = copy.deepcopy(value)
    return own
