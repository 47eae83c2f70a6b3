"""The rules that some draws held. Trees that differ only by nearby thresholds are one rule."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from statistics import median_low

from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes, Vocabulary
from jumpforest.engine.forest.features.trees import Tree

_EARLY_WEIGHT = 0.1
"""The small forests of the warm-up count a little, as short lists."""


class Rules:
    """Each is the tree that has the median of every threshold."""

    def __init__(
        self, vocabulary: Vocabulary, draws: Sequence[ChainState], early: Sequence[ChainState] = ()
    ) -> None:
        def codes_in(states: Sequence[ChainState]) -> list[list[Codes]]:
            return [[t.codes or vocabulary.codes_of(t) for t in state.trees] for state in states]

        forests, early_forests = codes_in(draws), codes_in(early)
        shares: dict[Codes, float] = defaultdict(float)
        variants: dict[Codes, list[Codes]] = {}
        for some, weight in (early_forests, _EARLY_WEIGHT), (forests, 1.0):
            own = defaultdict(list)
            for codes in (codes for forest in some for codes in forest):
                own[cells := _cells(codes)].append(codes)
                shares[cells] += weight / len(some)
            variants |= own
        trees = {
            cells: vocabulary.tree(tuple(map(median_low, zip(*own, strict=True))))
            for cells, own in variants.items()
        }
        order = sorted(shares, key=lambda cells: -shares[cells])
        self.visits: dict[Tree, float] = {trees[cells]: shares[cells] for cells in order}
        """How often each was held, the most often first."""
        self._forests = [[trees[c] for c in dict.fromkeys(map(_cells, f))] for f in forests]

    def usual(self, held: Hashable, set_of: Callable[[Tree], Hashable]) -> list[Tree]:
        """The most visited rule on a set of columns.

        A set that mostly holds several at once, such as x > 1 and x > 5, gives as many.
        """
        own = [[tree for tree in forest if set_of(tree) == held] for forest in self._forests]
        together, chosen = own, list[Tree]()
        for _ in range(max(median_low(map(len, own)), 1)):
            votes = Counter(tree for trees in together for tree in trees if tree not in chosen)
            if votes:
                chosen.append(votes.most_common(1)[0][0])
                together = [trees for trees in together if chosen[-1] in trees]
        return chosen


def _cells(codes: Codes) -> Codes:
    return tuple([code >> OFFSET_BITS for code in codes])
