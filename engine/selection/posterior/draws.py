"""The draws of a fit, from which its probabilities, predictions and features are read."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.evidence.rules.prior import RulePrior
from jumpforest.engine.forest.evidence.rules.vocabulary import vocabulary_of
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.phrases import counted
from jumpforest.engine.selection.posterior.calibration import calibrated
from jumpforest.engine.selection.posterior.copies import near_copies
from jumpforest.engine.selection.posterior.ensemble import DrawnFunctions
from jumpforest.engine.selection.posterior.estimates import Estimate
from jumpforest.engine.selection.posterior.frequencies import Frequencies, drift
from jumpforest.engine.tables.dataset import Dataset

InputSet = tuple[str, ...]
"""Names of input columns, in the order of the table. A category's indicators count as one."""

ROUGH_ERROR = 0.085
"""With a larger Monte Carlo error, another seed can move a probability by 0.3."""

_ENSEMBLE_DRAWS = 200
_FOLLOWED = "number of trees", "noise", "noise", "noise"
_DRIFT_SHARE = 0.25
"""Of a quantity's posterior standard deviation."""


class Posterior:
    """Each chain's draws after its burn-in. Every chain counts alike."""

    def __init__(self, dataset: Dataset, chains: Sequence[ChainProgress]) -> None:
        self.dataset, self.chains = dataset, [chain for chain in chains if chain.state]
        self.settings = chains[0].recipe.settings
        self.target = dataset.error_model.target
        warm = [c for c in self.chains if c.n_steps > self.settings.warm_up_steps]
        self.is_warm = bool(warm)
        """False if every chain was stopped in its warm-up, so that none sampled the posterior."""
        self.by_chain = [_kept(chain) for chain in warm or self.chains]
        """In order and evenly spaced, as an estimate of the Monte Carlo error needs them."""
        earlier = [_earlier(chain) for chain in warm or self.chains]
        self._n_early = min(map(len, earlier))
        self._states = [
            early[len(early) - self._n_early :] + kept
            for early, kept in zip(earlier, self.by_chain, strict=True)
        ]
        """With some draws from before those that are kept, which show any drift."""
        self._sets: dict[tuple[int, ...], InputSet] = {}

    def set_of(self, tree: Tree) -> InputSet:
        if (held := self._sets.get(columns := tree.columns)) is None:
            held = self._sets[columns] = self._in_order(
                self.dataset.inputs[c].column for c in columns
            )
        return held

    def item_of(self, tree: Tree) -> InputSet:
        """A tree's columns, with the first of a group of near copies in place of any of them."""
        return self._merged(self.set_of(tree))

    def _merged(self, held: InputSet) -> InputSet:
        if self._leaders.keys().isdisjoint(held):
            return held
        return self._in_order(self._leaders.get(name, name) for name in held)

    def _in_order(self, names: Iterable[str]) -> InputSet:
        return tuple(sorted(set(names), key=self._places.__getitem__))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, (name, _) in reversed([*enumerate(self.dataset.inputs)])}

    @cached_property
    def copies(self) -> dict[InputSet, Estimate]:
        """Each group of near copies, with the probability that one of them is in some tree."""
        held = [[set().union(*sets) for sets in chain] for chain in self._held_sets]
        groups = near_copies(
            self.dataset,
            self.columns.probabilities,
            [own for chain in held for own in chain[self._n_early :]],
        )
        present = [[[g for g in groups if not own.isdisjoint(g)] for own in c] for c in held]
        return Frequencies(present, self._n_early).estimates

    @cached_property
    def _leaders(self) -> dict[str, str]:
        return {name: group[0] for group in self.copies for name in group[1:]}

    @cached_property
    def items(self) -> Frequencies[InputSet]:
        """As `sets`, but with any one of some near copies in place of the first."""
        if not self.copies:
            return self.sets
        return Frequencies(
            [[set(map(self._merged, own)) for own in c] for c in self._held_sets], self._n_early
        )

    @cached_property
    def sets(self) -> Frequencies[InputSet]:
        """How often some tree has exactly these input columns."""
        return Frequencies(self._held_sets, self._n_early)

    @cached_property
    def columns(self) -> Frequencies[str]:
        """How often each input column is in some tree."""
        return Frequencies(
            [[set().union(*sets) for sets in chain] for chain in self._held_sets], self._n_early
        )

    @cached_property
    def _held_sets(self) -> list[list[set[InputSet]]]:
        return [[set(map(self.set_of, s.trees)) for s in states] for states in self._states]

    @cached_property
    def drifting(self) -> list[str]:
        """Which of the forest's size and the noise were clearly otherwise in the earlier draws."""
        if not self._n_early:
            return []
        paths = [np.array(list(map(_followed, states))) for states in self._states]
        early, late = (
            np.array([path[part].mean(axis=0) for path in paths])
            for part in (slice(self._n_early), slice(self._n_early, None))
        )
        spreads = np.vstack([path[self._n_early :] for path in paths]).std(axis=0)
        is_drifting = drift(early, late) > _DRIFT_SHARE * spreads + 1e-9
        return list(dict.fromkeys(compress(_FOLLOWED, is_drifting)))

    @cached_property
    def interactions(self) -> dict[InputSet, float]:
        """The probabilities of the `sets`, likeliest first."""
        entries = self.sets.probabilities.items()
        return dict(sorted(entries, key=lambda entry: (-entry[1], len(entry[0]), entry[0])))

    @property
    def column_prior(self) -> float:
        """The probability that a column is in some tree, before any data is seen."""
        vocabulary = vocabulary_of(self.dataset, self.settings)
        return RulePrior(self.settings, vocabulary).sizes.column_probability

    def doubt(self) -> str:
        """Sentences on what cannot be trusted, and what can. Empty if the chains converged."""
        if not self.is_warm:
            return (
                "The chains were stopped in their warm-up, before they sampled the posterior. "
                "True features may be missing, and no probability can be trusted."
            )
        estimates = self.items.estimates
        sets = [held for held in estimates if self.items.errors[held] > ROUGH_ERROR]
        if self.drifting:
            return (
                f"The {self.drifting[0]} was still drifting when the chains stopped, so they had "
                "not reached the posterior. Their probabilities are rougher than their errors say."
            )
        if not sets:
            return ""
        worst = max(sets, key=self.items.errors.__getitem__)
        columns = [name for name, error in self.columns.errors.items() if error > ROUGH_ERROR]
        firm = "Those of the other sets, and of "
        firm += f"all but {counted(len(columns), 'column')}" if columns else "every column"
        return (
            f"The chains disagree about {counted(len(sets), 'set')} of columns, such as "
            f"({', '.join(worst)}) at {estimates[worst]}, so those probabilities are rough. "
            f"{firm}, have errors below {ROUGH_ERROR}. Predictions vary far less than either."
        )

    @cached_property
    def draws(self) -> list[ChainState]:
        """A sample of the draws to predict with: evenly spaced, and as many from each chain."""
        count = min(math.ceil(_ENSEMBLE_DRAWS / len(self.by_chain)), *map(len, self.by_chain))
        return [
            states[place]
            for states in self.by_chain
            for place in np.linspace(len(states) - 1, 0, count).round().astype(int)[::-1]
        ]

    @cached_property
    def ensemble(self) -> DrawnFunctions:
        """The `draws` as functions, which predict new rows."""
        return calibrated(self.dataset, self.settings, self.draws)

    @property
    def forests(self) -> DrawnFunctions:
        """The `ensemble` without the level of a series, which no feature is to imitate."""
        if self.dataset.error_model.periods is None:
            return self.ensemble
        return calibrated(self.dataset, self.settings, self.draws, with_level=False)

    def feature(self, tree: Tree) -> Feature:
        """A tree, as yet unnamed, with what the chains saw of its input columns."""
        held, sets = self.item_of(tree), self.items
        probability, error = sets.probabilities.get(held, 0.0), sets.errors.get(held, 0.0)
        visits = self._weights[held], probability, sets.agreement.get(held, 0.0)
        return Feature("", tree.leaves, *visits, probability=probability, error=error)

    @cached_property
    def _weights(self) -> dict[InputSet, float]:
        weights: dict[InputSet, float] = defaultdict(float)
        for state in self.draws:
            for tree, weight in zip(state.trees, state.weights.tolist(), strict=True):
                weights[self.item_of(tree)] += weight / len(self.draws)
        return weights


def _kept(chain: ChainProgress) -> list[ChainState]:
    """The draws of a chain's second half, or its last state if it was stopped before that."""
    assert chain.state
    first = max(chain.burn_in, chain.n_steps // 2)
    return [state for state in chain.draws if state.n_steps > first] or [chain.state]


def _earlier(chain: ChainProgress) -> list[ChainState]:
    """The draws of its second quarter, as far as they come after the warm-up and its sequel."""
    first = max(chain.n_steps // 4, chain.recipe.settings.warm_up_steps + 1)
    return [
        s
        for s in chain.draws
        if first < s.n_steps <= max(chain.burn_in, chain.n_steps // 2) < chain.n_steps
    ]


def _followed(state: ChainState) -> tuple[float, ...]:
    """The quantities of `_FOLLOWED`: the size, the noise's variance and tails, and the groups'."""
    latent = state.latent
    variance = latent.get("noise", 1.0) * latent.get("unevenness", 1.0)
    variance *= latent.get("dispersion", 1.0)
    tails = 1 / (latent.get("degrees") or math.inf)
    return len(state.trees), math.log(variance), tails, math.log(latent.get("group_variance", 1.0))
