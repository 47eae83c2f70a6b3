import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from jumpforest.engine import Forest, Move, Settings, Tree
from jumpforest.engine.forest.features.table import FeatureTable
from jumpforest.engine.forest.moves import move_types, type_of
from jumpforest.engine.forest.moves.base import Impossible
from jumpforest.engine.forest.moves.rebirth_suppression import InformedRebirth, PaperRebirth
from jumpforest.engine.forest.screening.screen import Screen
from jumpforest.engine.forest.subsets.objective import SubsetsObjective
from jumpforest.engine.forest.subsets.prior import GrammarPrior

A, B, C, D = (Tree.leaf(column) for column in range(4))
SETTINGS = Settings(branching=0.4, max_leaves=3, rebirth="grammar")
TABLE = FeatureTable(np.eye(4), np.arange(4) % 2)
GRAMMAR = GrammarPrior(SETTINGS, TABLE)
POOL = [A, B, C, D, A.join(B), C.join(D), A.join(B).join(C)]
REVERSE = {Move.SUPPRESSION: Move.REBIRTH} | {Move(bud): Move(bud + 4) for bud in range(4)}
REVERSE |= {second: first for first, second in REVERSE.items()}


def moves(**changes):
    objective = SubsetsObjective(replace(SETTINGS, **changes), Screen(TABLE), loss=None)
    return {kind.name: kind(objective) for kind in move_types("subsets")}


def any_proposal(kinds, forest, weights, rng):
    return kinds[rng.choice(list(kinds))].propose(forest, weights, rng)


def applied(forest, proposal):
    removed, added, weights = proposal.change
    return forest.with_trees(added).without(removed), np.delete(weights, list(removed))


def test_children_are_unordered_but_nesting_is_remembered():
    assert A.join(B) == B.join(A)
    assert A.join(B).join(C) != A.join(B.join(C))
    assert A.join(B).join(C).columns == A.join(B.join(C)).columns == (0, 1, 2)


def test_children_share_a_leaf_only_when_allowed():
    roomy = replace(SETTINGS, max_leaves=4)
    assert GrammarPrior(roomy, TABLE).join(A.join(B), A.join(C)) is None
    shared = GrammarPrior(replace(roomy, shared_leaves=True), TABLE).join(A.join(B), A.join(C))
    assert (shared.columns, shared.size) == ((0, 1, 2), 4)


@pytest.mark.parametrize("shortlists", [[], [{A: 3.0, B: 1.0}, {C.join(D): 1.0}]])
def test_rebirth_draws_with_the_probability_that_it_reports(shortlists):
    law, forest, rng = InformedRebirth(GRAMMAR, shortlists), Forest([A]), np.random.default_rng(0)
    counts = Counter(law.draw(forest, rng) for _ in range(60_000))
    n_refused = counts.pop(None)
    assert len(counts) == 4 + 6 + 12
    expected = [60_000 * math.exp(law.log_probability(tree, forest)) for tree in counts]
    test = chisquare([*counts.values(), n_refused], [*expected, 60_000 - sum(expected)])
    assert test.pvalue > 1e-4


def test_the_papers_rebirth_covers_the_absent_columns_only():
    law, forest, rng = PaperRebirth(4), Forest([A, B.join(C)]), np.random.default_rng(0)
    assert {law.draw(forest, rng) for _ in range(100)} == {B, C, D}
    assert law.log_probability(B, forest) == pytest.approx(math.log(1 / 3))
    assert law.log_probability(A, forest) == pytest.approx(math.log(1 / 4))
    assert law.log_probability(B.join(C), forest) == -math.inf
    assert law.draw(Forest([A, B, C, D]), rng) is None


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(POOL), min_size=2, unique=True), st.integers(0, 2**32))
def test_every_move_is_undone_by_its_reverse(trees, seed):
    rng = np.random.default_rng(seed)
    kinds = moves()
    forest, weights = Forest(trees), rng.dirichlet(np.full(len(trees), 20.0))
    while isinstance(forward := any_proposal(kinds, forest, weights, rng), Impossible):
        pass
    middle, middle_weights = applied(forest, forward)
    assert middle_weights.sum() == pytest.approx(1)

    kind = REVERSE[forward.move]
    draw = kinds[type_of(kind).name].propose
    for _ in range(100_000):
        backward = draw(middle, middle_weights, rng)
        if not isinstance(backward, Impossible):
            end, end_weights = applied(middle, backward)
            if set(end.trees) == set(trees):
                break
    assert set(end.trees) == set(trees)
    assert backward.move == kind
    assert backward.log_jacobian == pytest.approx(-forward.log_jacobian)
    if kind not in (Move.BUD, Move.CUT, Move.CUT_BOTH, Move.REBIRTH):  # These draw new weights.
        np.testing.assert_allclose(end_weights[[end.positions[tree] for tree in trees]], weights)
        assert backward.log_odds == pytest.approx(-forward.log_odds)


@pytest.mark.parametrize("nested_draws", [False, True])
def test_a_plain_bud_splits_the_weight_by_the_law_of_its_jacobian(nested_draws):
    propose = moves(nested_draws=nested_draws)["bud"].propose
    rng, weights = np.random.default_rng(0), np.array([0.5, 0.5])
    buds = [propose(Forest([A, B]), weights, rng) for _ in range(20_000)]
    buds = [bud for bud in buds if bud.move == Move.BUD and not isinstance(bud, Impossible)]
    # J is the cut's density (1 here) over the bud's, so weighting by J flattens the triangle.
    weighted = np.array([math.exp(bud.log_jacobian) * bud.change.weights[-1] for bud in buds])
    assert weighted.mean() == pytest.approx(1 / 6, abs=4 * weighted.std() / math.sqrt(len(buds)))


def test_moves_from_a_vertex_are_refused_not_divided_by_zero():
    kinds = moves()
    forest, rng = Forest([A, B, A.join(B), C.join(D)]), np.random.default_rng(0)
    for _ in range(300):
        proposal = any_proposal(kinds, forest, np.array([0.0, 0.0, 0.0, 1.0]), rng)
        if not isinstance(proposal, Impossible):
            assert math.isfinite(proposal.log_odds + proposal.log_jacobian)
            assert proposal.change.weights.sum() == pytest.approx(1)
