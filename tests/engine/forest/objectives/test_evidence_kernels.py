"""Each compiled kernel of the evidence beside plain NumPy, SciPy or scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from jumpforest.engine import Chain, Dataset, Settings, load_dataset
from jumpforest.engine.forest.evidence import diffusion
from jumpforest.engine.forest.evidence.design import CONSTANT, Design
from jumpforest.engine.forest.evidence.models import linear, modes, noise
from jumpforest.engine.forest.evidence.models.base import NO_SLOTS
from jumpforest.engine.forest.evidence.rules import scoring
from jumpforest.engine.forest.evidence.rules.leaf_table import OFFSET_BITS
from jumpforest.engine.forest.evidence.rules.vocabulary import vocabulary_of

RNG = np.random.default_rng(0)
VALUES = np.vstack([np.ones(4500), RNG.standard_normal((9, 4500))]).astype(np.float32)


def mixed_table(y_of=lambda X: X[:, 0] * X[:, 2]):
    rng = np.random.default_rng(1)
    real, whole = rng.standard_normal((700, 2)), rng.integers([2, 3, 7], size=(700, 3))
    X = np.column_stack([real[:, 0], np.exp(2 * real[:, 1]), whole])
    return Dataset("mixed", X, y_of(X) + rng.standard_normal(700), tuple("abcde"), ())


@pytest.mark.parametrize("size", [1, 2, 4, 7, 10])
def test_moments_predictions_and_solves_match_numpy(size):
    slots = np.array([0, *RNG.permutation(9)[: size - 1] + 1])
    rows, design = RNG.random((1, 2, 4500)), VALUES[slots].astype(float)
    gram, sums = (design * rows[0, 1]) @ design.T, design @ rows[0, 0]
    assert linear.all_moments(VALUES, slots, rows)[0] == pytest.approx(np.vstack([gram, sums]))

    root, solved, fitted = np.zeros((size, size)), sums.copy(), np.empty(4500)
    A = gram + np.eye(size)
    assert linear.factorise(gram, np.ones(size), root) == pytest.approx(np.linalg.slogdet(A)[1] / 2)
    assert linear.solve(root, solved) == pytest.approx(sums @ np.linalg.solve(A, sums))
    assert solved == pytest.approx(np.linalg.solve(A, sums))
    linear.predict(VALUES, slots, solved, fitted)
    assert fitted == pytest.approx(solved @ design)
    squares = linear.expected_squares(root[None], solved[None], 2.0)
    assert squares == pytest.approx(solved**2 / 2 + np.linalg.inv(A).diagonal())


def test_the_logistic_mode_matches_scikit_learn():
    y = VALUES[1] - 2 * VALUES[2] + RNG.logistic(size=4500) > 1
    signs, start = np.where(y, 1, -1).astype(np.float32)[None], np.zeros((1, 4))
    roots = 30 * np.eye(4)[None]
    mode, _ = modes.find_mode(VALUES, np.arange(4), signs, 0, 2, np.full(3, 0.05), roots, start)
    peer = LogisticRegression(C=0.05, tol=1e-8).fit(VALUES[1:4].T, y)
    assert mode[0] == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=0.005)


def test_the_kernels_give_each_leaf_the_values_that_a_fitted_feature_gives():
    data = mixed_table()
    vocabulary = vocabulary_of(data, Settings(objective="evidence", least_rows=1))
    design = Design(vocabulary)
    cells = enumerate(vocabulary.cell_sizes[:-1])
    for code in [cell << OFFSET_BITS | own for cell, size in cells for own in {0, size - 1}]:
        leaf = vocabulary.leaf(code)
        slot = design.slot(vocabulary.tree((code,)))
        if slot == CONSTANT:  # A hinge can be nothing but a rounding error.
            assert np.ptp(leaf.values(data.X)) < 1e-3 * np.ptp(data.X[:, leaf.column])
            continue
        expected = stats.zscore(leaf.values(data.X)[vocabulary.order])
        assert design.values[slot] == pytest.approx(expected, abs=1e-3), leaf


def test_packed_sums_are_near_the_true_sums():
    holds = RNG.random((5, 4500)) < 0.4
    masks = np.ascontiguousarray(np.transpose([scoring.pack(row.view(np.uint8)) for row in holds]))
    slopes, curvatures = VALUES[1] + 0.5, np.abs(VALUES[2])
    expected = np.array([slopes, curvatures]) @ holds.T
    assert scoring._mask_sums(masks, slopes, curvatures) == pytest.approx(expected, rel=0.03)


def test_leaves_are_drawn_with_the_probabilities_that_enter_the_ratio():
    chain = Chain(mixed_table(), Settings(objective="evidence", jump_rate=0.0), seed=0)
    chain.step()
    objective, n_leaves = chain._objective, len(chain._objective.vocabulary.log_odds)
    uniforms = (np.arange(2000) + 0.5) / 2000
    drawn = [objective.draw_cell(objective.fit, (0,), uniform, -1)[0] for uniform in uniforms]
    declared = [objective.draw_cell(objective.fit, (0,), np.nan, n)[2] for n in range(n_leaves)]
    assert np.bincount(drawn, minlength=n_leaves) / 2000 == pytest.approx(declared, abs=1 / 1000)


@pytest.mark.parametrize("name", ["friedman", "rules"])
def test_the_gradient_matches_differences_of_the_energy(name):
    chain = Chain(load_dataset(name), Settings(objective="evidence", warm_up_steps=0), seed=0)
    for _ in range(10):
        chain.step()
    fit, model, values = (
        chain._objective.fit,
        chain._objective.model,
        chain._objective.design.values,
    )
    for place, slope in enumerate(model.gradient(fit)):
        nudge = np.exp(1e-4 * (np.arange(len(fit.weights)) == place))
        up, down = (
            fit.changed(values, NO_SLOTS, fit.weights * nudge**s, fit.scale) for s in (1, -1)
        )
        difference = (model.log_evidence(down) - model.log_evidence(up)) / 2e-4
        assert slope == pytest.approx(difference, abs=1e-3, rel=1e-3)


def test_the_diffusions_proposal_ratio_is_that_of_its_two_densities():
    start, drifted, end, drifted_back = RNG.dirichlet(np.full(4, 5), 4)
    counts = RNG.multinomial(30, drifted)

    def log_density(origin, target):
        return stats.multinomial.logpmf(counts, 30, origin) + stats.dirichlet.logpdf(
            target, counts + 1
        )

    expected = log_density(drifted_back, start) - log_density(drifted, end)
    ratio = diffusion.log_proposal_ratio(counts, start, drifted, end, drifted_back)
    assert ratio == pytest.approx(expected)


@pytest.mark.parametrize("degrees", noise.DEGREES)
def test_the_noises_density_matches_scipy(degrees):
    law, errors = stats.t(degrees) if degrees else stats.norm, RNG.standard_normal(20)
    degrees, expected = degrees or 1e8, law.logpdf(errors / 2).sum() + 20 * np.log(np.pi**0.5 / 2)
    density = noise._log_density(errors**2, np.ones(20), 0.0, 20.0, float(degrees), np.log(4))
    assert density + 20 * noise._log_constant(degrees) == pytest.approx(expected, abs=1e-4)


def test_no_rule_sets_a_few_rows_apart():
    X = np.random.default_rng(0).normal(size=(200, 2))
    vocabulary = vocabulary_of(
        Dataset("", X, X[:, 0], ("a", "b"), ()), Settings(objective="evidence")
    )
    thresholds, rising = vocabulary.thresholds[0].values, np.sort(X[:, 0])
    assert rising[4] <= thresholds[0] < rising[5] < rising[-6] <= thresholds[-1] < rising[-5]
    design = Design(vocabulary)
    steps = [
        [
            code
            for leaf, code in vocabulary.typical_codes.items()
            if (leaf.column, leaf.shape.rule) == (column, "above")
        ]
        for column in (0, 1)
    ]
    for codes in zip(*steps, strict=True):
        n_rows = np.prod([vocabulary.leaf(code).values(X) for code in codes], axis=0).sum()
        assert (design.slot(vocabulary.tree(codes)) == CONSTANT) == (n_rows < 5)


@pytest.mark.parametrize("name", ["friedman", "rules", "wine"])
def test_a_new_chain_given_the_state_repeats_the_run(name):
    first, second = (
        Chain(load_dataset(name), Settings(objective="evidence"), seed=s) for s in (0, 1)
    )
    for _ in range(60):
        first.step()
    second.state = first.state
    for _ in range(30):
        one, other = first.step(), second.step()
        assert one.forest.trees == other.forest.trees
        assert np.array_equal(one.weights, other.weights)
