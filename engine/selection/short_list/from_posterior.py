"""The few visited trees that best reproduce the posterior mean."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from statistics import median_low

import numpy as np

from jumpforest.engine.forest.evidence.rules.variables import NEGATED
from jumpforest.engine.forest.evidence.rules.vocabulary import Vocabulary, vocabulary_of
from jumpforest.engine.forest.features.leaves import PLAIN, Feature, Leaf
from jumpforest.engine.forest.features.rules import named
from jumpforest.engine.forest.features.trees import Tree
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.selection.posterior.draws import InputSet, Posterior
from jumpforest.engine.selection.posterior.products import Products
from jumpforest.engine.selection.posterior.rules import rule_shares
from jumpforest.engine.selection.short_list.effects import with_effects
from jumpforest.engine.selection.short_list.forward import Offer, rank_backward, select_forward
from jumpforest.engine.selection.short_list.imitation import Imitation
from jumpforest.engine.tables.dataset import Dataset

_MOST_CANDIDATES = 600
_MUCH_UNEXPLAINED = 0.25
_COPY_ODDS = 1e-3
_PLAIN_ODDS = 0.02
"""A plain column competes as a rule would that this share of the draws held."""
_SPARE, _MOST_PRUNED = 10, 50
"""The forward pass goes so much further, unless the list is long, and the rest are dropped."""
_TRIALS = 3
"""The score test's best few are fitted, since it misjudges features that nearly separate."""


def short_list(
    posterior: Posterior,
    count: int | None,
    screen: Screen,
    deadline: float = math.inf,
    small_forests: Iterable[Posterior] = (),
) -> tuple[Feature, ...]:
    """`count` features or, without a count, those that are more likely than not, best first.

    `small_forests` are chains that hold at most `count` trees. They are run if the probable
    features leave much unexplained, as when a sum of many columns does what a few rules could.
    """
    dataset, imitation = (
        posterior.dataset,
        Imitation(posterior.forests, posterior.dataset, posterior.target),
    )
    trees, unexplained = _stepwise(posterior, count, screen, imitation, deadline)
    if count and unexplained > _MUCH_UNEXPLAINED:
        lists = [(trees, unexplained / 2)]  # Improbable rules have to do far better.
        lists += [_stepwise(own, count, screen, imitation, deadline) for own in small_forests]
        trees = min(lists, key=lambda pair: pair[1])[0]
    held = {tree.columns for chain in posterior.chains for s in chain.draws for tree in s.trees}
    features = (replace(posterior.feature(t), is_filler=t.columns not in held) for t in trees)
    return named(with_effects([_simplest(f, dataset) for f in features], imitation), dataset)


def _stepwise(
    posterior: Posterior, count: int | None, screen: Screen, imitation: Imitation, deadline: float
) -> tuple[list[Tree], float]:
    """The trees, and the share of the fit's deviance that they leave.

    A tree's gain counts as far as its columns are probable.
    """
    dataset, vocabulary = posterior.dataset, vocabulary_of(posterior.dataset, posterior.settings)
    early = [s for c in posterior.chains for s in c.draws if s.n_steps <= c.burn_in]
    shares, room = rule_shares(vocabulary, posterior.draws, early), _usual_counts(posterior)
    if count:
        most = count + min(count + 2, _SPARE) if count <= _MOST_PRUNED else count
        shares = dict(islice(shares.items(), max(_MOST_CANDIDATES, count)))
        for tree in _single_leaves(dataset, vocabulary, screen, count):
            shares[tree] = max(shares.get(tree, 0.0), _PLAIN_ODDS)
    else:
        most = room.total()
        shares = {tree: share for tree, share in shares.items() if posterior.item_of(tree) in room}
    offer, responses = _offer(posterior, shares, imitation), imitation.responses
    items = list(map(posterior.item_of, offer.keys))

    def offer_for(_: object, chosen: list[Tree], __: int) -> Offer[Tree]:
        if count:
            return offer
        left = room - Counter(map(posterior.item_of, chosen))
        has_room = [item in left for item in items]
        return replace(offer, log_priors=np.where(has_room, offer.log_priors, -np.inf))

    n_trials = 1 if responses.kind.is_quadratic else _TRIALS
    trees, fit = select_forward(responses, offer_for, most, n_trials=n_trials, deadline=deadline)
    places = list(map(offer.keys.index, trees))
    if len(places) <= _MOST_PRUNED + _SPARE and time.monotonic() < deadline:
        merits = dict(rank_backward(responses, offer, places, fit))
        places = []
        for place, merit in merits.items():
            # A second rule on the same columns has to earn its place.
            if count or merit > 1 or all(items[place] != items[own] for own in places):
                places.append(place)
    places = places[:count]
    return [offer.keys[place] for place in places], imitation.unexplained(offer.values[places])


def _usual_counts(posterior: Posterior) -> Counter[InputSet]:
    """For each set that is more likely than not, one more than its usual number of trees."""
    counts = [Counter(map(posterior.item_of, state.trees)) for state in posterior.draws]
    likely = (held for held, share in posterior.items.probabilities.items() if share > 0.5 + 1e-9)
    return Counter({held: 1 + max(median_low(own[held] for own in counts), 1) for held in likely})


def _offer(posterior: Posterior, shares: Mapping[Tree, float], imitation: Imitation) -> Offer[Tree]:
    trees, X = list(shares), imitation.X
    products, means, spreads = Products.of([tree.leaves for tree in trees]).on_training_rows(X)
    centred = products.values(X) - means[:, np.newaxis]
    values = (centred / np.where(spreads > 0, spreads, np.inf)[:, np.newaxis]).astype(np.float32)
    # Of some near copies, the likeliest stands for all.
    likelier = defaultdict(float, posterior.columns.probabilities).__getitem__
    spare = {name for group in posterior.copies for name in sorted(group, key=likelier)[:-1]}
    odds = [
        shares[t] * (_COPY_ODDS if spare.intersection(posterior.set_of(t)) else 1) for t in trees
    ]
    chances = np.array(
        [posterior.items.probabilities.get(posterior.item_of(t), 0.0) for t in trees]
    )
    return Offer(trees, values, np.log(odds), chances.clip(_PLAIN_ODDS))


def _simplest(feature: Feature, dataset: Dataset) -> Feature:
    """A single leaf of a column of two values, replaced by the column itself.

    So a category's levels are all set against those that are not listed.
    """
    column = feature.factors[0].column
    if len(feature.factors) > 1 or len(levels := dataset.levels(column)) != 2:
        return feature
    return replace(feature, factors=(Leaf(column, levels[0], levels[1] - levels[0], PLAIN),))


def _single_leaves(
    dataset: Dataset, vocabulary: Vocabulary, screen: Screen, count: int
) -> list[Tree]:
    """The columns that score best and, if those are too few, their other leaves in turn."""
    by_column: dict[int, list[int]] = defaultdict(list)
    for leaf, code in vocabulary.typical_codes.items():
        # Neither a negation nor a second leaf of two values adds anything to the first.
        is_new = leaf.shape.rule not in NEGATED and len(dataset.levels(leaf.column)) != 2
        if is_new or not by_column[leaf.column]:
            by_column[leaf.column].append(code)
    order = screen.best_columns(screen.table.n_columns).tolist()
    in_turn = chain(*zip_longest(*(by_column[column] for column in order)))
    return [vocabulary.tree((c,)) for c in islice((c for c in in_turn if c is not None), count)]
