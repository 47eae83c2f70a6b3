"""The draws of a fit, from which its probabilities, predictions and features are read."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from jumpforest.engine.chain.chain import ChainState
from jumpforest.engine.chain.progress import ChainProgress
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.data.phrases import counted
from jumpforest.engine.features.leaves import Feature
from jumpforest.engine.features.rules import named
from jumpforest.engine.features.trees import Tree
from jumpforest.engine.posterior.effects import with_effects
from jumpforest.engine.posterior.mean import PosteriorMean
from jumpforest.engine.posterior.short_list import best_trees, fillers, simplest
from jumpforest.engine.screening.screen import Screen

InputSet = tuple[str, ...]
"""Names of input columns, in the order of the table. A category's indicators count as one."""

_MOST_CANDIDATES = 600
_DISAGREEMENT = 0.8
"""Chains disagree on a set when their probabilities for it differ by more than this."""


class Posterior:
    """Each chain's draws after its burn-in. Every chain counts alike."""

    def __init__(self, dataset: Dataset, chains: Sequence[ChainProgress]) -> None:
        self.dataset, self._chains = dataset, chains
        self.by_chain = [_kept(chain) for chain in chains if chain.state]
        """In order and evenly spaced, as an estimate of the Monte Carlo error needs them."""
        self.draws = [
            (state, 1 / (len(states) * len(self.by_chain)))
            for states in self.by_chain
            for state in states
        ]
        """All of them, with their shares."""
        self.trees: dict[Tree, float] = defaultdict(float)
        self._weights: dict[InputSet, float] = defaultdict(float)
        self._sets: dict[Tree, InputSet] = {}
        for state, share in self.draws:
            for tree, weight in zip(state.trees, state.weights.tolist(), strict=True):
                self.trees[tree] += share
                self._weights[self.set_of(tree)] += share * weight

    def set_of(self, tree: Tree) -> InputSet:
        if tree not in self._sets:
            self._sets[tree] = tuple(self.dataset.inputs[column].column for column in tree.columns)
        return self._sets[tree]

    @cached_property
    def _sets_by_chain(self) -> dict[InputSet, np.ndarray]:
        shares: dict[InputSet, np.ndarray] = defaultdict(lambda: np.zeros(len(self.by_chain)))
        for number, states in enumerate(self.by_chain):
            counts = Counter(
                held for state in states for held in set(map(self.set_of, state.trees))
            )
            for held, count in counts.items():
                shares[held][number] = count / len(states)
        return dict(shares)

    @cached_property
    def sets(self) -> dict[InputSet, float]:
        """The probability that some tree has exactly these input columns, likeliest first."""
        means = {held: float(shares.mean()) for held, shares in self._sets_by_chain.items()}
        return dict(sorted(means.items(), key=lambda item: (-item[1], len(item[0]), item[0])))

    @cached_property
    def columns(self) -> dict[str, float]:
        """The probability that an input column is in some tree."""
        shares: dict[str, float] = defaultdict(float)
        for state, share in self.draws:
            for name in {name for tree in state.trees for name in self.set_of(tree)}:
                shares[name] = min(shares[name] + share, 1.0)
        return dict(shares)

    def disagreement(self) -> str:
        """A sentence, if one chain is nearly sure of a set that another hardly holds."""
        disputed = [held for held in self.sets if np.ptp(self._sets_by_chain[held]) > _DISAGREEMENT]
        if not disputed:
            return ""
        return (
            f"The chains disagree about {counted(len(disputed), 'set')} of columns, such as "
            f"({', '.join(disputed[0])}), so the probabilities are rough."
        )

    @cached_property
    def mean(self) -> PosteriorMean:
        """What predicts new rows."""
        visited = {tree: self.feature(tree) for tree in self.trees}
        return PosteriorMean.of(self.dataset, self.draws, visited)

    def short_list(
        self, count: int | None, screen: Screen, deadline: float = math.inf
    ) -> tuple[Feature, ...]:
        """`count` features or, without a count, those that are more likely than not.

        The best comes first, and each has its effect. If the chains visited too few trees,
        `screen` fills the list.
        """
        dataset, visits = self.dataset, self._visits()
        pool = self.likely_trees() if count is None else [*visits][: max(_MOST_CANDIDATES, count)]
        count = count or len(pool)
        trees = best_trees(self.mean, dataset, {t: visits[t] for t in pool}, count, deadline)
        features = [self.feature(tree) for tree in trees]
        if len(trees) < count:
            unvisited = fillers(dataset, screen, trees, count - len(trees))
            features += [replace(self.feature(tree), is_filler=True) for tree in unvisited]
        return named(with_effects([simplest(f, dataset) for f in features], dataset), dataset)

    def _visits(self) -> dict[Tree, float]:
        """Most visited first. The small forests of the warm-up count a little, as short lists."""
        visits: Counter[Tree] = Counter(self.trees)
        for chain in self._chains:
            for state in chain.draws:
                share = 0.1 / (len(self._chains) * len(chain.draws))
                visits.update(dict.fromkeys(state.trees, share))
        return dict(visits.most_common())

    def likely_trees(self) -> list[Tree]:
        """For each set that is more likely than not, its most visited tree.

        A set that mostly holds several trees at once, such as x > 1 and x > 5, gives as many.
        """
        found: list[Tree] = []
        for held in (held for held, probability in self.sets.items() if probability > 0.5 + 1e-9):
            own = [([t for t in s.trees if self.set_of(t) == held], p) for s, p in self.draws]
            together, chosen = own, list[Tree]()
            while sum(share for trees, share in own if len(trees) > len(chosen)) > 0.5 + 1e-9:
                votes: Counter[Tree] = Counter()
                for trees, share in together:
                    votes.update({tree: share for tree in trees if tree not in chosen})
                if not votes:
                    break
                chosen.append(votes.most_common(1)[0][0])
                together = [(trees, share) for trees, share in together if chosen[-1] in trees]
            found += chosen
        return found

    def feature(self, tree: Tree) -> Feature:
        """A tree, as yet unnamed, with what the chains saw of its input columns."""
        held = self.set_of(tree)
        shares = self._sets_by_chain.get(held, np.zeros(1))
        probability, agreement = float(shares.mean()), float(np.mean(shares >= 0.5))
        weight = self._weights.get(held, 0.0)
        return Feature("", tree.leaves, weight, probability, agreement, probability=probability)


def _kept(chain: ChainProgress) -> list[ChainState]:
    """A chain that was stopped early gives the second half of what it has."""
    assert chain.state
    burn_in = chain.burn_in if chain.is_finished else min(chain.burn_in, chain.n_steps // 2)
    return [state for state in chain.draws if state.n_steps > burn_in] or [chain.state]
