"""The law of the base on which a birth builds. It sets the chain's speed, and not its law."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, combinations, product

import numpy as np

from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.vocabulary import Codes, Vocabulary
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.screening.screen import Screen

_EMPTY, _FROM_A_TREE, _ONE_LEAF, _TWO_LEAVES, _SCREENED = 0.25, 0.4, 0.15, 0.1, 0.1
_MOST_SCREENED_SETS = 20


def base_of(tree: Tree, rng: np.random.Generator) -> tuple[Codes, int | None]:
    """Half the time the tree itself, and otherwise the tree less a uniform leaf, with that leaf."""
    place = int(2 * tree.size * rng.random())
    if place >= tree.size:
        return tree.codes, None
    return tree.codes[:place] + tree.codes[place + 1 :], tree.codes[place]


def base_odds(tree: Tree, base: Codes) -> float:
    """The probability that `base_of` gives a base that it can give."""
    return 0.5 if len(base) == tree.size else 0.5 / tree.size


class BaseProposal:
    """Empty, from a tree, one or two leaves from the prior, or part of a screened interaction."""

    def __init__(self, vocabulary: Vocabulary, screen: Screen | None) -> None:
        self._vocabulary = vocabulary
        self._cell_odds = [math.exp(odds) / vocabulary.n_variables for odds in vocabulary.log_odds]
        self._cell_totals = list(accumulate(self._cell_odds))
        self._screened = _screened_bases(vocabulary, screen) if screen else {}
        self._screened_bases = list(self._screened)
        self._screened_totals = list(accumulate(self._screened.values()))

    def draw(self, trees: Sequence[Tree], rng: np.random.Generator) -> Codes | None:
        """None if the base is not allowed. Drawing again would change the law."""
        choice = rng.random()
        if (choice := choice - _EMPTY) < 0 or not self._cell_odds:
            return ()
        if (choice := choice - _FROM_A_TREE) < 0:
            return base_of(trees[int(len(trees) * rng.random())], rng)[0] if trees else None
        if (choice := choice - _SCREENED) < 0:
            if not self._screened:
                return None
            return self._screened_bases[_pick(self._screened_totals, rng)]
        if choice < _ONE_LEAF:
            return (self._draw_leaf(rng),)
        base = tuple(sorted((self._draw_leaf(rng), self._draw_leaf(rng))))
        return base if self._vocabulary.can_multiply(base) else None

    def probability(self, base: Codes, trees: Sequence[Tree]) -> float:
        size, total = len(base), 0.0
        for tree in [tree for tree in trees if base[0] in tree.codes] if base else trees:
            if size <= tree.size <= size + 1 and set(base).issubset(tree.codes):
                total += base_odds(tree, base) * _FROM_A_TREE / len(trees)
        if size == 0:
            return total + _EMPTY
        total += _SCREENED * self._screened.get(base, 0.0)
        if size == 1:
            total += _ONE_LEAF * self._leaf_odds(base[0])
        elif size == 2:
            total += _TWO_LEAVES * 2 * self._leaf_odds(base[0]) * self._leaf_odds(base[1])
        return total

    def _draw_leaf(self, rng: np.random.Generator) -> int:
        return self._vocabulary.draw_within(_pick(self._cell_totals, rng), rng)

    def _leaf_odds(self, code: int) -> float:
        cell = code >> OFFSET_BITS
        return self._cell_odds[cell] / self._vocabulary.cell_sizes[cell]


def _pick(totals: list[float], rng: np.random.Generator) -> int:
    return bisect_right(totals, totals[-1] * rng.random(), hi=len(totals) - 1)


def _screened_bases(vocabulary: Vocabulary, screen: Screen) -> dict[Codes, float]:
    """All but one column of each pair or triple that stands clear of noise, in its likely forms."""
    found = screen.interacting_pairs, screen.interacting_triples
    sets = [columns for some in found for columns in some.clear[:_MOST_SCREENED_SETS].tolist()]
    wanted = {column for columns in sets for column in columns}
    contrasts: dict[int, list[int]] = {column: [] for column in wanted}
    levels: dict[int, list[int]] = {column: [] for column in wanted}
    for leaf, code in vocabulary.typical_codes.items():
        rule, is_discrete = leaf.shape.rule, vocabulary.family[code >> OFFSET_BITS] != 0
        if leaf.column in wanted and rule in ("clipped", "plain", "sign", "bend"):
            contrasts[leaf.column].append(code)
        if leaf.column in wanted and rule == ("is" if is_discrete else "clipped"):
            levels[leaf.column].append(code)

    odds: Counter[Codes] = Counter()
    for columns in sets:
        for kept, forms in product(combinations(columns, len(columns) - 1), (contrasts, levels)):
            bases = [tuple(sorted(codes)) for codes in product(*(forms[c] for c in kept))]
            odds.update({base: 1 / len(bases) for base in bases if vocabulary.can_multiply(base)})
    total = sum(odds.values())
    return {base: share / total for base, share in odds.items()}
