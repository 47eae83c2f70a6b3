"""Under each likelihood, the chain samples the posterior that quadrature gives.

A forest here is empty or holds one of three binary columns. The densities are SciPy's, and nothing
is approximated as the engine does it.
"""

import runpy
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from jumpforest.engine import Chain, Dataset, Settings
from jumpforest.engine.tables.cleaning.likelihoods import with_likelihood

X = np.array(list(product([0.0, 1.0], repeat=3)) * 6)
SIGNS, GROUPS, KAPPA = 2 * X - 1, np.arange(len(X)) // 4, 0.33
EXPOSURE = np.linspace(0.5, 2, len(X))
EXAMPLE = Path(__file__).parents[4] / "examples" / "waiting_times.py"
Waiting = runpy.run_path(str(EXAMPLE))["WaitingTime"]


def tweedie(y, mean, dispersion):
    """As a sum over the number of exponential amounts."""
    spread = dispersion * y.mean() ** 0.5
    rate, size = 2 * mean**0.5 / spread, spread * mean**0.5 / 2
    counts = np.arange(1, 25).reshape(-1, 1, 1, 1)
    terms = stats.poisson.logpmf(counts, rate) + stats.gamma.logpdf(y + (y == 0), counts, 0, size)
    return np.where(y == 0, -rate, logsumexp(terms, axis=0))


DENSITIES = {
    "poisson": lambda y, mean, _: stats.poisson.logpmf(y, mean),
    "negative_binomial": lambda y, mean, d: stats.nbinom.logpmf(y, 1 / d, 1 / (1 + d * mean)),
    "gamma": lambda y, mean, d: stats.gamma.logpdf(y, 1 / d, scale=mean * d),
    "tweedie": tweedie,
    "waiting": lambda y, mean, _: stats.expon.logpdf(y, scale=mean),
}


def target_of(name, rng):
    mean = np.exp(1 + 0.25 * SIGNS[:, 0])
    if name in ("poisson", "negative_binomial"):
        factors = rng.gamma(2, 0.5, len(X)) if name != "poisson" else EXPOSURE / 2
        return rng.poisson(mean * factors).astype(float)
    return (
        rng.standard_gamma(rng.poisson(1.5, len(X)) if name == "tweedie" else np.full(len(X), 1.5))
        * mean
    )


def posterior(log_evidences, log_variances):
    """From evidences of shape (4, n_variances), which include the variances' prior."""
    forests = np.log([1 - KAPPA, *[KAPPA / 3] * 3])[:, None]
    joint = softmax(log_evidences + forests)
    return np.append(joint.sum(axis=1), joint.sum(axis=0) @ log_variances)


def laplace_posterior(rows_density, centre, log_variances, log_prior, typical_scale=0.1):
    """`rows_density` is the log likelihood of scores (n_intercepts, n_slopes, n_rows)."""
    intercepts, slopes = np.linspace(-1.5, 1.5, 25), np.linspace(-1.2, 1.2, 25)
    slope_prior = stats.t.logpdf(slopes, 4, scale=(typical_scale / 2) ** 0.5) + np.log(0.1)
    table = np.empty((4, len(log_variances)))
    for (row, signs), (place, value) in product(
        enumerate([0 * X[:, 0], *SIGNS.T]), enumerate(log_variances)
    ):
        own, prior = (slopes, slope_prior) if row else (np.zeros(1), 0)
        scores = centre + intercepts[:, None, None] + own[:, None] * signs
        table[row, place] = logsumexp(rows_density(scores, np.exp(value)) + prior)
    return posterior(table + log_prior, log_variances)


def normal_posterior(y, log_ratios, log_prior, weights=1.0, same_group=GROUPS[:, None] == GROUPS):
    y, scales = (y - np.median(y)) / y.std(), 0.1 / stats.gamma.ppf(np.linspace(0.01, 0.99, 50), 2)
    weights = np.ones(len(y)) * weights
    table = np.empty((4, len(log_ratios)))
    for (row, signs), (place, value) in product(
        enumerate([0 * y, *SIGNS.T]), enumerate(log_ratios)
    ):
        covariances = np.diag(1 / weights) + 100 + np.exp(value) * same_group
        covariances = covariances + scales[:, None, None] * np.outer(signs, signs)
        squares = np.linalg.solve(covariances, y[:, None])[..., 0] @ y
        heights = -np.linalg.slogdet(covariances)[1] / 2 - round(weights.sum()) / 2 * np.log(
            squares
        )
        table[row, place] = logsumexp(heights)
    return posterior(table + log_prior, log_ratios)


def departure(dataset, expected, variance="", n_steps=700, **changed):
    """The largest gap from `expected`, in units of what chance and Laplace's method allow."""
    small = {"max_leaves": 1, "most_trees": 1, "expected_trees": KAPPA, "jump_rate": 4.0}
    plain = {"heavy_tails": False, "uneven_noise": False}
    settings = Settings(objective="evidence", warm_up_steps=0, **small | plain | changed)
    chain, seen = Chain(dataset, settings, seed=0), []
    chain.reports_local_jumps = False
    for _ in range(n_steps):
        held = [tree.columns[0] + 1 for tree in chain.step().forest.trees] or [0]
        seen.append([*np.eye(4)[held[0]], np.log(chain.state.latent.get(variance, 1.0))])
    batches = np.reshape(seen, (20, -1, 5)).mean(axis=1)
    allowed = 4 * batches.std(axis=0, ddof=1) / 20**0.5 + 0.02
    return (np.abs(batches.mean(axis=0) - expected) / allowed).max()


def table_of(y, **parts):
    return Dataset("small", X, y, ("a", "b", "c"), parts.pop("class_names", ()), **parts)


@pytest.mark.parametrize("name", DENSITIES)
def test_the_chain_has_the_law_of_each_likelihood(name):
    y = target_of(name, np.random.default_rng(2))
    exposure = EXPOSURE if name == "poisson" else None
    dataset = with_likelihood(table_of(y), Waiting if name == "waiting" else name, exposure)
    grid = np.linspace(-4, 1.5, 23) if name == "negative_binomial" else np.linspace(-1.5, 1.2, 12)
    grid = grid if dataset.target.has_dispersion else np.zeros(1)

    def density(scores, dispersion):
        means = np.exp(scores) * (1 if exposure is None else exposure)
        return DENSITIES[name](y, means, dispersion).sum(axis=-1)

    expected = laplace_posterior(density, np.log(y.mean()), grid, stats.norm.logpdf(grid, 0, 3))
    assert 0.1 < expected[1] < 0.95
    assert departure(dataset, expected, "dispersion") < 1


def test_the_law_of_another_likelihood_is_told_apart():
    y = target_of("negative_binomial", np.random.default_rng(2))
    expected = laplace_posterior(
        lambda scores, _: stats.poisson.logpmf(y, np.exp(scores)).sum(axis=-1),
        np.log(y.mean()),
        np.zeros(1),
        0,
    )
    assert departure(with_likelihood(table_of(y), "negative_binomial"), expected, n_steps=300) > 1


def test_a_log_normal_target_with_weights_has_the_law_of_its_logarithm():
    y, weights = target_of("gamma", np.random.default_rng(2)), np.linspace(0.5, 3, len(X))
    dataset = with_likelihood(table_of(y, weights=weights), "lognormal")
    worth = dataset.error_model.target.weights
    assert worth.sum() == pytest.approx(weights.sum() ** 2 / np.square(weights).sum(), rel=0.15)
    expected = normal_posterior(np.log(y), np.array([-30.0]), 0, worth)
    assert departure(dataset, np.append(expected[:4], 0)) < 1


LOG_RATIOS = np.linspace(-9, 4, 20)
HALF_CAUCHY = stats.halfcauchy.logpdf(np.exp(LOG_RATIOS / 2)) + LOG_RATIOS / 2


def test_random_intercepts_have_their_law_for_a_number():
    rng = np.random.default_rng(4)
    y = (
        0.3 * SIGNS[:, 0]
        + 0.25 * SIGNS[:, 1]
        + rng.normal(size=12)[GROUPS]
        + rng.normal(size=len(X))
    )
    expected = normal_posterior(y, LOG_RATIOS, HALF_CAUCHY)
    assert departure(table_of(y, groups=GROUPS), expected, "group_variance") < 1


def test_random_intercepts_have_their_law_for_counts():
    rng = np.random.default_rng(4)
    scores = 1.5 + 0.2 * SIGNS[:, 0] + 0.1 * SIGNS[:, 1] + 0.5 * rng.normal(size=12)[GROUPS]
    y, (nodes, masses) = (
        rng.poisson(np.exp(scores)).astype(float),
        np.polynomial.hermite_e.hermegauss(25),
    )

    def density(scores, variance):
        shifted = scores + variance**0.5 * nodes[:, None, None, None]
        by_group = (y * shifted - np.exp(shifted)).reshape(*shifted.shape[:3], 12, 4).sum(axis=-1)
        return logsumexp(by_group + np.log(masses)[:, None, None, None], axis=0).sum(axis=-1)

    grid = np.linspace(-4, 1, 11)
    prior = stats.halfcauchy.logpdf(np.exp(grid / 2)) + grid / 2
    expected = laplace_posterior(density, np.log(y.mean()), grid, prior)
    dataset = with_likelihood(table_of(y, groups=GROUPS), "poisson")
    assert departure(dataset, expected, "group_variance", n_steps=500) < 1


def test_the_level_of_a_series_has_its_law():
    rng, steps = np.random.default_rng(1), np.arange(len(X))
    y = 0.15 * SIGNS[:, 2] + 0.6 * rng.normal(size=len(X)).cumsum() + 0.5 * rng.normal(size=len(X))
    likeness, grid = (1 - 1 / len(X)) ** np.abs(steps[:, None] - steps), np.linspace(-3, 14, 35)
    prior = stats.halfcauchy.logpdf(np.exp(grid / 2)) + grid / 2
    dataset = table_of(y, times=steps * 1.0)
    assert (
        departure(dataset, normal_posterior(y, grid, prior, 1.0, likeness), "group_variance", 2000)
        < 1
    )
    assert (
        departure(dataset, normal_posterior(y, grid, prior, 1.0, np.eye(len(X))), "group_variance")
        > 1
    )


def noise_posterior(y, draw_precisions, rng, count=30_000):
    """The posterior of the forests, by weighting draws of the rows' precisions from their prior."""
    y, precisions = (y - np.median(y)) / y.std(), draw_precisions(count)
    heights = []
    for signs in 0 * y, *SIGNS.T:
        design, scales = np.array([np.ones(len(y)), signs]), 0.1 / rng.gamma(2, size=count)
        A = np.einsum("in,dn,jn->dij", design, precisions, design)
        A[:, 0, 0], A[:, 1, 1] = A[:, 0, 0] + 0.01, A[:, 1, 1] + 1 / scales
        b = precisions * y @ design.T
        left = precisions @ y**2 - (b * np.linalg.solve(A, b[..., None])[..., 0]).sum(axis=1)
        occam = np.linalg.slogdet(A)[1] + np.log(scales) - np.log(precisions).sum(axis=1)
        heights.append([logsumexp(-occam / 2 - len(y) / 2 * np.log(left))])
    return posterior(np.array(heights), np.zeros(1))


def test_outliers_have_their_law():
    rng = np.random.default_rng(0)
    y = 0.4 * SIGNS[:, 0] + rng.uniform(-1.7, 1.7, len(X))
    y[np.argmin(SIGNS[:, 0])] += 7

    def precisions(count):
        degrees = rng.choice([1e9, 30, 15, 8, 4], (count, 1), p=[0.6, 0.1, 0.1, 0.1, 0.1])
        drawn = rng.gamma(degrees / 2, 2 / degrees, (count, len(y)))
        wild = np.flatnonzero(rng.random(count) < 1 / 11)
        drawn[wild, rng.integers(len(y), size=len(wild))] = rng.chisquare(1, len(wild)) / 100
        return drawn

    expected = noise_posterior(y, precisions, rng, 200_000)
    assert departure(table_of(y), expected, n_steps=2000, heavy_tails=True, least_rows=2) < 1
    assert departure(table_of(y), expected, n_steps=2000) > 1


def test_uneven_noise_has_its_law():
    rng = np.random.default_rng(3)
    y = 0.3 * SIGNS[:, 0] + rng.normal(size=len(X)) * np.where(X[:, 1], 2.5, 0.4)

    def precisions(count):
        drawn = np.ones((count, len(y)))
        for _ in range(6):
            sides = X.T[rng.integers(3, size=count)].astype(int)
            factors = np.take_along_axis(rng.exponential(size=(count, 2)), sides, axis=1)
            drawn *= np.where(rng.random((count, 1)) < 0.2, factors, 1.0)
        return drawn

    expected = noise_posterior(y, precisions, rng)
    assert departure(table_of(y), expected, n_steps=2000, uneven_noise=True) < 1
    assert departure(table_of(y), expected, n_steps=2000) > 1
