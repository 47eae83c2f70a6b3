"""The few visited trees that best reproduce the posterior mean."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np

from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.evidence.rules.variables import NEGATED
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary, vocabulary_of
from jumpforest.engine.forest.features.leaves import PLAIN, Feature, Leaf
from jumpforest.engine.forest.features.rules import named
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.selection.posterior.draws import InputSet, Posterior
from jumpforest.engine.selection.posterior.products import Products
from jumpforest.engine.selection.posterior.rules import Rules
from jumpforest.engine.selection.short_list.effects import with_effects
from jumpforest.engine.selection.short_list.forward import Offer, select_with_swaps
from jumpforest.engine.selection.short_list.imitation import Imitation
from jumpforest.engine.tables.dataset import Dataset

_MOST_CANDIDATES, _MOST_VARIANTS = 600, 30
_COPY_ODDS = 1e-3
_PLAIN_ODDS = 0.02
"""A plain column competes as a rule would that this share of the draws held."""


def short_list(
    posterior: Posterior,
    count: int | None,
    screen: Screen,
    deadline: float = math.inf,
    small_forests: Sequence[ChainState] = (),
) -> tuple[Feature, ...]:
    """`count` features or, without a count, those that are more likely than not.

    The best comes first, and each has its effect. The rules of `small_forests` compete with the
    posterior's, and so do the plain columns that score best in `screen`.
    """
    dataset, vocabulary = posterior.dataset, vocabulary_of(posterior.dataset, posterior.settings)
    early = [s for c in posterior.chains for s in c.draws if s.n_steps <= c.burn_in]
    rules = Rules(vocabulary, posterior.draws, early)
    imitation = Imitation(posterior.ensemble, dataset, posterior.target)
    if count is None:
        return named(_likely_features(posterior, rules, imitation, deadline), dataset)
    visited = dict(islice(rules.visits.items(), max(_MOST_CANDIDATES, count)))
    visited |= islice(Rules(vocabulary, small_forests).visits.items(), _MOST_CANDIDATES)
    plain = fillers(dataset, vocabulary, screen, [], min(count, dataset.X.shape[1]))
    odds = candidate_odds(visited, plain)
    likelier = defaultdict(float, posterior.columns.probabilities).__getitem__
    spare = {name for group in posterior.copies for name in sorted(group, key=likelier)[:-1]}
    odds |= {t: odds[t] * _COPY_ODDS for t in odds if not spare.isdisjoint(posterior.set_of(t))}
    trees = best_trees(imitation, odds, count, deadline)
    trees += fillers(dataset, vocabulary, screen, trees, count - len(trees))
    held = {tree.columns for tree in (*rules.visits, *visited)}
    features = (replace(posterior.feature(t), is_filler=t.columns not in held) for t in trees)
    return named(with_effects([simplest(f, dataset) for f in features], imitation), dataset)


def _likely_features(
    posterior: Posterior, rules: Rules, imitation: Imitation, deadline: float
) -> list[Feature]:
    """A rule for each likely set of columns, and any more on it whose effects are clear."""
    usual, pool = list[list[Tree]](), dict[Tree, float]()
    for held, (probability, _) in posterior.items.estimates.items():
        if probability > 0.5 + 1e-9:
            own = rules.usual(held, posterior.item_of)
            exact = posterior.set_of(own[0])  # Of near copies, one serves all the rules.
            usual.append(own := [tree for tree in own if posterior.set_of(tree) == exact])
            pool |= {tree: rules.visits[tree] for tree in own}
            if len(own) > 1:  # Each may come from another of several equivalent forests.
                others = (t for t in rules.visits if posterior.set_of(t) == exact)
                pool |= {tree: rules.visits[tree] for tree in islice(others, _MOST_VARIANTS)}
    trees = best_trees(imitation, pool, sum(map(len, usual)), deadline)
    listed = set(map(posterior.item_of, trees))
    trees += [own[0] for own in usual if posterior.item_of(own[0]) not in listed]
    while True:
        plain = [simplest(posterior.feature(tree), posterior.dataset) for tree in trees]
        features, items = with_effects(plain, imitation), list(map(posterior.item_of, trees))
        unclear = [
            place
            for place, feature in enumerate(features)
            if not feature.has_clear_effect
            and (items[place] in items[:place] or _is_product_of_copies(items[place], posterior))
        ]
        if not unclear:
            return features
        trees = [t for p, t in enumerate(trees) if p not in unclear[len(unclear) // 2 :]]


def _is_product_of_copies(held: InputSet, posterior: Posterior) -> bool:
    """Whether it is a product with a near copy, which inflates its prior odds."""
    return len(held) > 1 and any(group[0] in held for group in posterior.copies)


def candidate_odds(visits: Mapping[Tree, float], plain: Sequence[Tree]) -> dict[Tree, float]:
    """Each tree's prior in the greedy pass. A rare rule is penalised for each further leaf."""
    odds = {t: share * min(share / _PLAIN_ODDS, 1) ** (t.size - 1) for t, share in visits.items()}
    return odds | {tree: max(odds.get(tree, 0.0), _PLAIN_ODDS) for tree in plain}


def best_trees(
    imitation: Imitation, visits: Mapping[Tree, float], count: int, deadline: float
) -> list[Tree]:
    """Up to `count` of the trees in `visits`, best first. Their shares there serve as a prior."""
    X, responses = imitation.X, imitation.responses
    pool = list(visits)
    products, means, spreads = Products.of([tree.leaves for tree in pool]).on_training_rows(X)
    centred = products.values(X) - means[:, np.newaxis]
    values = (centred / np.where(spreads > 0, spreads, np.inf)[:, np.newaxis]).astype(np.float32)
    offer = Offer(pool, values, np.log(list(visits.values())))
    return select_with_swaps(responses, offer, count, deadline)


def simplest(feature: Feature, dataset: Dataset) -> Feature:
    """A single leaf of a column of two values, replaced by the column itself.

    So a category's levels are all set against those that are not listed.
    """
    column = feature.factors[0].column
    if len(feature.factors) > 1 or len(levels := dataset.levels(column)) != 2:
        return feature
    return replace(feature, factors=(Leaf(column, levels[0], levels[1] - levels[0], PLAIN),))


def fillers(
    dataset: Dataset, vocabulary: Vocabulary, screen: Screen, taken: list[Tree], count: int
) -> list[Tree]:
    """Single leaves to fill a list that is longer than all that the chains visited.

    Each unused column comes first, best first, and then the columns' other leaves in turn.
    """
    if count <= 0:
        return []
    by_column: dict[int, list[int]] = defaultdict(list)
    for leaf, code in vocabulary.typical_codes.items():
        # A negation adds nothing to the leaf that it negates.
        if not by_column[leaf.column] or leaf.shape.rule not in NEGATED:
            by_column[leaf.column].append(code)
    order = screen.best_columns(screen.table.n_columns).tolist()
    used = {tree.columns for tree in taken}
    codes = [by_column[c][0] for c in order if by_column[c] and (c,) not in used]
    others = (by_column[c][1:] for c in order if len(dataset.levels(c)) != 2)
    if len(codes) < count:
        codes += [code for row in zip_longest(*others) for code in row if code is not None]
    trees = (vocabulary.tree((code,)) for code in codes)
    return list(islice((tree for tree in trees if tree not in taken), count))
