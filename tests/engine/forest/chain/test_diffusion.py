import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import chisquare

from jumpforest.engine.forest.subsets.coupling import (
    coupling,
    draw_differing_pairs,
    draw_positions,
    probability_of_differing,
)
from jumpforest.engine.forest.subsets.diffusion import natural_gradient, project_on_simplex
from jumpforest.engine.forest.subsets.objective import all_subsets


@pytest.mark.parametrize("seed", range(5))
def test_projection_is_the_nearest_point_of_the_simplex(seed):
    point = np.random.default_rng(seed).normal(0.2, 0.5, 6)
    nearest = minimize(
        lambda p: ((p - point) ** 2).sum(),
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-14,
    )
    np.testing.assert_allclose(project_on_simplex(point), nearest.x, atol=1e-6)


def test_projection_of_a_far_point_is_a_vertex():
    assert project_on_simplex(np.array([1e30, -1e30, 0.0])).tolist() == [1, 0, 0]


def test_gradient_estimate_is_unbiased():
    rng, weights = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    table = rng.random((3, 3))
    gradient = (table + table.T) @ weights
    batches = draw_positions(weights, rng.random((20_000, 4, 2)))
    estimates = np.array([natural_gradient(s, table[s[:, 0], s[:, 1]], 3) for s in batches])
    gaps = estimates.mean(axis=0) - weights * (gradient - weights @ gradient)
    assert (abs(gaps) < 4 * estimates.std(axis=0) / np.sqrt(len(batches))).all()


def test_coupled_pairs_follow_the_maximal_coupling_given_that_they_differ():
    before, after = np.array([0.5, 0.3, 0.2, 0.0]), np.array([0.45, 0.3, 0.05, 0.2])
    parts, distance = coupling(before, after)
    assert distance == pytest.approx(0.2)
    pairs = draw_differing_pairs(parts, distance, np.random.default_rng(0).random((50_000, 3, 2)))
    assert (pairs[:, 0] != pairs[:, 1]).any(axis=1).all()

    subsets, differing = all_subsets(4, 3), probability_of_differing(distance, 3)
    for side, law in enumerate((before, after)):
        same = np.minimum(before, after)[subsets].prod(axis=1)
        expected = 50_000 * (law[subsets].prod(axis=1) - same) / differing
        counts = np.bincount(pairs[:, side] @ [16, 4, 1], minlength=64)
        assert counts[expected == 0].sum() == 0
        assert chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-4


def test_disjoint_laws_differ_in_every_slot():
    parts, distance = coupling(np.array([1.0, 0.0]), np.array([0.0, 1.0]))
    pairs = draw_differing_pairs(parts, distance, np.random.default_rng(0).random((5, 3, 2)))
    assert (pairs[:, 0] == 0).all()
    assert (pairs[:, 1] == 1).all()
