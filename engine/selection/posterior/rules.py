"""The rules that some draws held. Trees that differ only by nearby thresholds are one rule."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes, Vocabulary
from jumpforest.engine.forest.features.trees import Tree

_EARLY_WEIGHT = 0.1
"""The small forests of the warm-up count a little, as short lists."""


def rule_shares(
    vocabulary: Vocabulary, draws: Sequence[ChainState], early: Sequence[ChainState] = ()
) -> dict[Tree, float]:
    """How often each was held, the most often first. Each has the median of every threshold."""
    shares: dict[Codes, float] = defaultdict(float)
    variants: dict[Codes, list[Codes]] = {}
    for states, weight in (early, _EARLY_WEIGHT), (draws, 1.0):
        own = defaultdict(list)
        for tree in (tree for state in states for tree in state.trees):
            codes = tree.codes or vocabulary.codes_of(tree)
            own[cells := tuple([code >> OFFSET_BITS for code in codes])].append(codes)
            shares[cells] += weight / len(states)
        variants |= own
    return {
        vocabulary.tree(tuple(map(median_low, zip(*variants[cells], strict=True)))): shares[cells]
        for cells in sorted(shares, key=lambda cells: -shares[cells])
    }
