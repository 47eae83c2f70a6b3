from dataclasses import replace

import numpy as np
import pytest
from density.true_densities import BANANA, CLUSTERS, SOURCES, XOR, two_normals
from scipy import stats
from sklearn.mixture import GaussianMixture

from jumpforest.engine import ParzenDensity, ProjectionPursuitDensity, SupportVectorDensity
from jumpforest.engine.density.elliptical import EllipticalMixture
from jumpforest.engine.density.lattice import NODES
from jumpforest.engine.density.pursuit.particles import anneal, normalise
from jumpforest.engine.density.pursuit.ridges import Ridges
from jumpforest.engine.density.steps import finish

AXIS = np.linspace(-16, 16, 321)
POINTS = np.stack(np.meshgrid(AXIS, AXIS), axis=-1).reshape(-1, 2)
CELL = (AXIS[1] - AXIS[0]) ** 2


def assert_draws_follow(draws, points, masses):
    """The share of draws in each of several half-planes, within 4.5 standard errors."""
    for normal in ([1, 0.13], [0.13, 1], [1, 0.87], [0.87, -1]):
        for cut in np.quantile(draws @ normal, [0.1, 0.5, 0.9]):
            share = (draws @ normal < cut).mean()
            error = np.sqrt(share * (1 - share) / len(draws))
            assert masses[points @ normal < cut].sum() == pytest.approx(share, abs=4.5 * error)


@pytest.mark.parametrize("example", [BANANA, CLUSTERS.resized(2), XOR.resized(2), two_normals(2)])
def test_examples_draw_from_their_stated_density(example):
    masses = np.exp(example.score_samples(POINTS)) * CELL
    assert masses.sum() == pytest.approx(1, abs=1e-3)
    assert_draws_follow(example.draw(3000, 0), POINTS, masses)


def test_the_sources_have_the_entropy_of_their_laws():
    grid = np.linspace(-5, 5, 2001)
    bimodal = (stats.norm.pdf(grid, -1, 0.4) + stats.norm.pdf(grid, 1, 0.4)) / 2
    entropy = -np.trapezoid(bimodal * np.log(bimodal), grid)
    entropy += stats.laplace.entropy() + stats.gamma.entropy(3) + np.log(4)
    scores = SOURCES.score_samples(SOURCES.draw(40_000, 0))
    assert -scores.mean() == pytest.approx(2 * entropy, abs=4 * stats.sem(scores))


@pytest.mark.parametrize(
    "model",
    [
        ParzenDensity(),
        ParzenDensity(widths="neighbours"),
        ProjectionPursuitDensity(),
        ProjectionPursuitDensity("gaussian"),
        ProjectionPursuitDensity("student", optimiser="newton"),
        ProjectionPursuitDensity("gaussian", marginals="window"),
        SupportVectorDensity(),
        SupportVectorDensity("joint", widths="neighbours"),
    ],
    ids=repr,
)
def test_integrates_to_one_in_the_datas_units_and_samples_itself(model):
    scale, shift = np.array([1000, 0.02]), np.array([5, -3])
    X, test = (BANANA.draw(n, seed) * scale + shift for n, seed in ((500, 0), (2000, 1)))
    model.set_params(random_state=0).fit(X)
    masses = np.exp(model.score_samples(POINTS * scale + shift)) * CELL * scale.prod()
    assert masses.sum() == pytest.approx(1, abs=0.02)
    assert_draws_follow((model.sample(3000) - shift) / scale, POINTS, masses)
    normal = stats.multivariate_normal(cov=np.cov((X / scale).T), mean=(X / scale).mean(axis=0))
    assert model.score(test) + np.log(scale.prod()) > normal.logpdf(test / scale).mean()


def test_parzen_by_rule_is_scipys_kernel_estimate():
    X = CLUSTERS.resized(3).draw(300, 0)
    model = ParzenDensity("rule", shape="covariance").fit(X)
    # SciPy's covariance divides by n − 1.
    factor = stats.gaussian_kde(X.T, "silverman").factor * np.sqrt(299 / 300)
    assert model.score_samples(X + 0.1) == pytest.approx(
        stats.gaussian_kde(X.T, factor).logpdf(X.T + 0.1)
    )


def test_leave_one_out_finds_the_best_bandwidth():
    X = two_normals(1).draw(300, 0)
    gaps = (X - X.T)[~np.eye(300, dtype=bool)].reshape(300, 299) / X.std()
    widths = np.geomspace(0.05, 0.6, 120)
    scores = [np.log(stats.norm.pdf(gaps, scale=width).mean(axis=1)).mean() for width in widths]
    assert ParzenDensity().fit(X).bandwidth_ == pytest.approx(widths[np.argmax(scores)], rel=0.05)


@pytest.mark.parametrize(("correlation", "best"), [(0.95, "covariance"), (0.0, "diagonal")])
def test_the_kernels_shape_follows_the_clusters(correlation, best):
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 500)
    X += (best == "diagonal") * 12 * rng.integers(2, size=(500, 1))
    assert ParzenDensity().fit(X).score(X) == pytest.approx(
        ParzenDensity(shape=best).fit(X).score(X)
    )


@pytest.mark.parametrize("dof", [4.0, np.inf])
def test_particles_and_both_normalisers_agree_with_quadrature(dof):
    factors = np.array([[[1, 0], [0.5, 0.6]], [[0.5, 0], [0, 1]]])
    start = EllipticalMixture(np.array([0.3, 0.7]), np.array([[-1, 0], [1, 0.5]]), factors, dof)
    first = stats.multivariate_t([-1, 0], factors[0] @ factors[0].T, df=min(dof, 1e7))
    second = stats.multivariate_t([1, 0.5], factors[1] @ factors[1].T, df=min(dof, 1e7))
    density = 0.3 * first.pdf(POINTS) + 0.7 * second.pdf(POINTS)
    assert np.exp(start.log_density(POINTS)) == pytest.approx(density, abs=1e-6)
    ridges = Ridges.none(2)
    for direction in ([1.0, 0], [0.6, 0.8], [0, 1.0]):
        ridges = ridges.times(Ridges.through(np.array(direction), 1.3 + np.sin(2 * NODES)))
    masses = density * np.exp(ridges.log_product(POINTS)) * CELL
    rng = np.random.default_rng(0)
    model = finish(normalise(start, ridges, rng))
    truth = np.log(masses.sum())
    assert model.log_normaliser == pytest.approx(truth, abs=4 * model.normaliser_error)
    runs = [anneal(start, ridges, 2000, rng)[1] for _ in range(20)]
    assert np.mean(runs) == pytest.approx(truth, abs=4 * stats.sem(runs))
    assert_draws_follow(model.draw(3000, rng), POINTS, masses / masses.sum())


def test_the_normaliser_holds_where_importance_weights_are_uneven():
    ratio, ridges = np.exp(1.5 * np.cos(3 * NODES)), Ridges.none(12)
    for axis in np.eye(12):
        ridges = ridges.times(Ridges.through(axis, ratio))
    truth = 12 * np.log(np.trapezoid(ratio * stats.norm.pdf(NODES), NODES))
    model = finish(normalise(EllipticalMixture.standard(12), ridges, np.random.default_rng(0)))
    assert model.log_normaliser == pytest.approx(truth, abs=min(4 * model.normaliser_error, 0.3))


@pytest.mark.parametrize(("example", "gap"), [(CLUSTERS, 0.1), (SOURCES, 0.3)])
def test_pursuit_comes_close_to_the_truth(example, gap):
    example = replace(example, rotation_seed=5)
    model = ProjectionPursuitDensity(random_state=0).fit(example.draw(2000, 0))
    test = example.draw(10_000, 1)
    assert 0 < example.score_samples(test).mean() - model.score(test) < gap
    assert (np.diff(model.held_out_scores_) > 0).all()


def test_the_first_direction_lies_in_the_clusters_plane():
    model = ProjectionPursuitDensity("gaussian", max_terms=1, random_state=0)
    (direction,) = model.fit(CLUSTERS.draw(2000, 0)).directions_
    assert np.linalg.norm(CLUSTERS.rotation[:2] @ direction) > 0.98 * np.linalg.norm(direction)


@pytest.mark.parametrize("n_features", [1, 3, 10])
def test_gaussian_data_gets_no_term(n_features):
    X = np.random.default_rng(0).standard_normal((2000, n_features))
    assert ProjectionPursuitDensity(random_state=0).fit(X).n_terms_ == 0


def test_pursuit_beats_a_mixture_on_olive_oil(data_folder):
    X = np.random.default_rng(0).permutation(np.load(data_folder / "olive_oil.npz")["X"])
    X = X + np.random.default_rng(1).uniform(-0.005, 0.005, X.shape)
    mixtures = [GaussianMixture(size, random_state=0).fit(X[:400]) for size in range(1, 8)]
    peer = min(mixtures, key=lambda mixture: mixture.bic(X[:400]))
    model = ProjectionPursuitDensity(random_state=0).fit(X[:400])
    assert model.score(X[400:]) > peer.score(X[400:])
