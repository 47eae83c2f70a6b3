"""The probabilities of trees, and of the sets of input columns that they are made of."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from jumpforest.engine.chain.chain import ChainState
from jumpforest.engine.chain.progress import ChainProgress
from jumpforest.engine.data.dataset import Dataset
from jumpforest.engine.data.phrases import counted
from jumpforest.engine.features.leaves import Feature
from jumpforest.engine.features.trees import Tree

InputSet = tuple[str, ...]
"""Names of input columns, in the order of the table. A category's indicators count as one."""

_DISAGREEMENT = 0.8
"""Chains disagree on a set when their probabilities for it differ by more than this."""


class Posterior:
    """Each chain's draws after its burn-in. Every chain counts alike."""

    def __init__(self, dataset: Dataset, chains: Sequence[ChainProgress]) -> None:
        self.dataset = dataset
        self.by_chain = [_kept(chain) for chain in chains if chain.state]
        self.draws = [
            (state, 1 / (len(states) * len(self.by_chain)))
            for states in self.by_chain
            for state in states
        ]
        """With their shares."""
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
