import numpy as np
import pytest
from density.true_densities import two_normals
from scipy.optimize import linprog, minimize

from jumpforest.engine import ParzenDensity, SupportVectorDensity
from jumpforest.engine.density.kernels.constraints import continuous_distribution, joint_constraints
from jumpforest.engine.density.kernels.programme import least_residual, smoothest_within
from jumpforest.engine.density.kernels.support_vector import MAX_ROWS, kernel_gram
from jumpforest.engine.density.steps import finish


def test_the_continuous_distribution_function_has_ramps_and_survives_ties():
    rows = np.array([[0.0], [1], [1], [4]])
    points = np.array([[-0.5], [0], [0.25], [0.5], [1], [2], [4], [5.5]])
    assert 4 * continuous_distribution(rows, points) == pytest.approx(
        [0, 0.5, 0.75, 1, 2, 3, 3.5, 4]
    )


def test_working_sets_reach_the_optimum_of_the_whole_programmes():
    rows = two_normals(2).draw(70, 0)
    widths = np.random.default_rng(0).uniform(0.3, 0.6, 70)
    constraints, gram = joint_constraints(rows, True), kernel_gram(rows, widths)
    design, target = constraints.design(rows, widths), constraints.target
    sides, bounds = np.vstack([design, -design]), np.append(target, -target)
    last = np.eye(71)[-1]
    linear = linprog(last, np.column_stack([sides, -np.ones(140)]), bounds, [1 - last], [1])
    feasible = finish(least_residual(design, target))
    assert feasible.residual == pytest.approx(linear.fun, rel=1e-3)
    for enough in (0.9 * linear.fun, 1.1 * linear.fun):
        early = finish(least_residual(design, target, enough))
        assert (early.residual <= enough) == (linear.fun <= enough)

    sigma = 1.5 * linear.fun
    quadratic = minimize(
        lambda weights: (weights @ gram @ weights, 2 * gram @ weights),
        feasible.weights,
        jac=True,
        bounds=[(0, 1)] * 70,
        constraints=[
            {"type": "ineq", "fun": lambda weights: sigma + bounds - sides @ weights},
            {"type": "eq", "fun": lambda weights: weights.sum() - 1},
        ],
        tol=1e-10,
    )
    solution = finish(smoothest_within(design, target, gram, sigma, feasible))
    assert solution.weights @ gram @ solution.weights == pytest.approx(quadratic.fun, rel=1e-3)
    assert solution.residual < sigma + 1e-5


def test_the_search_ends_at_the_largest_admissible_width():
    X = two_normals(1).draw(200, 0)
    model = SupportVectorDensity().fit(X)
    assert model.sigma_ == pytest.approx(0.6 / np.sqrt(200))
    assert model.support_vectors_ == pytest.approx(X[model.support_])
    with pytest.raises(ValueError, match="larger sigma or a smaller bandwidth"):
        SupportVectorDensity(bandwidth=1.05 * model.bandwidth_, sigma=model.sigma_).fit(X)


@pytest.mark.parametrize(
    ("n_features", "constraints", "continuous"),
    [(1, "joint", True), (1, "joint", False), (2, "joint", True), (3, "projected", True)],
)
def test_the_distribution_function_stays_in_its_tube(n_features, constraints, continuous):
    model = SupportVectorDensity(constraints, continuous=continuous, random_state=0)
    model.fit(two_normals(n_features).draw(120, 0))
    for tube in map(model.tube, range(model.n_tubes_)):
        assert (np.diff(tube.positions) >= 0).all()
        assert ((tube.lower - 1e-4 <= tube.model) & (tube.model <= tube.upper + 1e-4)).all()


def test_beats_parzen_in_six_dimensions_with_a_third_of_the_rows():
    example = two_normals(6)
    X, draws = example.draw(200, 0), example.draw(5000, 1)
    sparse, parzen = SupportVectorDensity(random_state=0).fit(X), ParzenDensity().fit(X)

    def overlap(model):
        return np.exp(model.score_samples(draws) - example.score_samples(draws)).clip(0, 1).mean()

    assert overlap(sparse) > overlap(parzen)
    assert len(sparse.support_) <= 200 / 3


def test_refuses_a_large_table_at_its_first_step():
    with pytest.raises(ValueError, match="random subset"):
        next(SupportVectorDensity().iter_fit(np.zeros((MAX_ROWS + 1, 2))))
