import numpy as np
import pytest

from jumpforest.engine.density.tracker import MAX_TURN, MarginalTracker

KEYS = list("abcdefgh")


def xor_table(n_rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((n_rows, 8))
    signs = rng.choice([-1, 1], (n_rows, 2))
    values[:, :2] = signs + 0.3 * values[:, :2]
    return values, (signs[:, 0] == signs[:, 1]).astype(int)


def settle(tracker, keys, values, n_calls=60):
    return [tracker.follow(keys, values, 0.25) for _ in range(n_calls)][-1]


@pytest.mark.parametrize("n_rows", [2000, 9000])
def test_finds_the_diagonal_of_xor_and_a_bimodal_axis(n_rows):
    values, labels = xor_table(n_rows)
    found = settle(MarginalTracker(labels, 2, 0), KEYS, values)
    assert np.abs(found.classes.loadings[:2]) == pytest.approx([0.707, 0.707], abs=0.05)
    assert np.abs(found.density.loadings[:2]).max() > 0.99
    assert 0.4 < found.classes.index < np.log(2)
    for curve in (
        *found.classes.class_densities,
        found.density.data_marginal,
        found.density.model_marginal,
    ):
        assert np.trapezoid(curve, found.density.grid) == pytest.approx(1, abs=0.01)


def test_turns_smoothly_while_features_enter_leave_and_swap():
    values, labels = xor_table()
    tracker, rng, previous = MarginalTracker(labels, 2, 0), np.random.default_rng(1), None
    for _ in range(60):
        chosen = rng.permutation(8)[:6]
        found = tracker.follow(chosen.tolist(), values[:, chosen], 0.3)
        loadings = np.zeros((2, 8))
        loadings[:, chosen] = found.classes.loadings, found.density.loadings
        assert np.linalg.norm(loadings, axis=1) == pytest.approx(1)
        if previous is not None:
            surviving = np.linalg.norm(previous[:, chosen], axis=1)
            assert ((loadings * previous).sum(axis=1) >= surviving * np.cos(MAX_TURN) - 1e-9).all()
        previous = loadings


def test_leaves_a_poor_optimum_when_a_better_feature_enters():
    values, labels = xor_table()
    tracker = MarginalTracker(labels, 2, 0)
    values[:, 2] += 0.6 * labels
    assert abs(settle(tracker, KEYS[2:], values[:, 2:]).classes.loadings[0]) > 0.9
    assert np.linalg.norm(settle(tracker, KEYS, values).classes.loadings[:2]) > 0.95


def test_a_returning_feature_has_its_old_jitter():
    values, labels = xor_table()
    binary = (values > 0).astype(np.int8)
    tracker = MarginalTracker(labels, 2, 0)
    first = tracker.follow(["a"], binary[:, :1], 0.05)
    tracker.follow(["b"], binary[:, 1:2], 0.05)
    again = tracker.follow(["a"], binary[:, :1], 0.05)
    same_sign = int(first.density.loadings[0] * again.density.loadings[0])
    assert again.density.data_marginal[::same_sign] == pytest.approx(first.density.data_marginal)
    assert first.density.data_marginal.max() < 0.5


def test_constant_and_collinear_features_get_no_loading():
    values, labels = xor_table()
    a, b = (values[:, :2] > 0).T.astype(float)
    table = np.column_stack([a, np.full(len(a), 0.1), b, 1 - a, a + b])
    found = settle(MarginalTracker(labels, 2, 0), KEYS[:5], table, 5)
    assert not found.classes.loadings[[1, 3, 4]].any()
    assert np.linalg.norm(found.classes.loadings) == pytest.approx(1)


@pytest.mark.parametrize("n_features", [0, 3])
def test_without_variation_there_is_nothing_to_see(n_features):
    tracker = MarginalTracker(np.arange(72) % 2, 2, 0)
    found = tracker.follow(KEYS[:n_features], np.ones((72, n_features)), 0.3)
    assert not found.classes.loadings.any()
    assert found.density.ratio == pytest.approx(1)
    assert found.classes.index == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("bandwidth", [0.03, 1.5])
def test_small_tables_with_a_lone_row_and_an_absent_class(bandwidth):
    labels = np.append(np.arange(71) % 8, 8)
    values = np.random.default_rng(0).integers(-1, 2, (72, 8))
    found = MarginalTracker(labels, 10, 0).follow(KEYS, values, bandwidth)
    areas = np.trapezoid(found.classes.class_densities, found.density.grid)
    assert areas[:8] == pytest.approx(1, abs=0.1)
    assert 0 == areas[9] < areas[8] < 1.1
    assert np.isfinite(found.density.ratio).all()


def test_resmoothing_keeps_the_directions():
    values, labels = xor_table()
    tracker = MarginalTracker(labels, 2, 0)
    sharp = settle(tracker, KEYS, values, 20)
    blurred = sharp.resmooth(1.0)
    assert np.array_equal(sharp.classes.loadings, blurred.classes.loadings)
    assert blurred.classes.index < sharp.classes.index
    assert np.array_equal(blurred.resmooth(0.25).density.ratio, sharp.density.ratio)


def test_refuses_bad_input():
    with pytest.raises(ValueError, match="label from 0 to 1"):
        MarginalTracker(np.array([0, 2]), 2, 0)
    tracker = MarginalTracker(np.array([0, 1]), 2, 0)
    with pytest.raises(ValueError, match="shape"):
        tracker.follow(["a"], np.ones((3, 1)), 0.3)
    with pytest.raises(ValueError, match="not finite"):
        tracker.follow(["a"], np.array([[1], [np.nan]]), 0.3)
    with pytest.raises(ValueError, match="bandwidth"):
        tracker.follow(["a"], np.eye(2, 1), 0.3).resmooth(0)
