"""The tables, projections and compared fits that the density lab draws."""

import numpy as np
import pytest
from density.true_densities import BY_NAME, CLUSTERS
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from jumpforest.engine import DataError, Dataset, ParzenDensity, Tree, load_dataset
from jumpforest.engine.density.display import projections
from jumpforest.engine.density.display.comparison import compare_kernel_fits
from jumpforest.engine.density.examples import EXAMPLES, in_two_dimensions
from jumpforest.engine.density.pursuit.frames import PursuitFrame
from jumpforest.engine.density.steps import finish
from jumpforest.engine.forest.features.leaves import Leaf, Shape
from jumpforest.engine.forest.features.trees import RuleTree
from jumpforest.explorer.tabs.lab import datasets
from jumpforest.explorer.tabs.lab.recorded_fits import record_discriminant, record_pursuit


def table(X):
    names = tuple(f"c{number}" for number in range(X.shape[1]))
    return Dataset("table", X, np.arange(len(X)) % 2, names, ("even", "odd"))


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def test_a_wide_table_keeps_the_columns_that_part_the_classes():
    X = normal(50, 300)
    X[::2, [17, 250]] += 3
    trimmed = datasets.from_dataset(table(X), seed=0)
    assert trimmed.X.shape == (50, 10)
    assert {"c17", "c250"} <= set(trimmed.names)
    assert "Of 300 columns" in trimmed.notes[0]


def test_outliers_and_redundant_columns_are_left_out_and_named():
    X = normal(200, 4)
    X[:, 0], X[:, 2], X[7] = 5, -X[:, 1], 1e9
    trimmed = datasets.from_dataset(table(X), seed=0)
    assert trimmed.names == ("c1", "c3")
    assert trimmed.labels.tolist() == [row % 2 for row in range(200) if row != 7]
    assert trimmed.notes == (
        "Left out: 1 row far from the others.",
        "Left out: 2 redundant columns.",
    )
    with pytest.raises(DataError, match="needs two columns"):
        datasets.from_dataset(table(X[:, :3]), seed=0)


def test_a_numeric_target_gives_four_ranges_as_classes():
    data = load_dataset("friedman")
    trimmed = datasets.from_dataset(data, seed=0)
    assert np.bincount(trimmed.labels).tolist() == [250] * len(trimmed.class_names)
    assert (np.diff(trimmed.labels[data.y.argsort()]) >= 0).all()


def test_a_forest_gives_the_products_of_its_leaves():
    X = np.sign(normal(100, 6))
    trees = [Tree.join(Tree.leaf(1), Tree.leaf(5)), Tree.leaf(3)]
    trimmed = datasets.from_forest(table(X), trees, seed=0)
    assert trimmed.names == ("c1·c5", "c3")
    assert np.array_equal(np.sign(trimmed.X), np.column_stack([X[:, 1] * X[:, 5], X[:, 3]]))


def test_rules_on_one_column_give_their_own_values():
    X = normal(100, 2)
    trees = [RuleTree.of([Leaf(0, cut, 1.0, Shape("above"))]) for cut in (-0.5, 0.5)]
    trimmed = datasets.from_forest(table(X), trees, seed=0)
    assert trimmed.names == ("c0 > -0.5", "c0 > 0.5")
    assert np.array_equal(trimmed.X > 0, X[:, [0]] > [-0.5, 0.5])


@pytest.mark.parametrize("trees", [[], [Tree.leaf(0)]])
def test_a_forest_that_is_too_small_says_to_play_on(trees):
    with pytest.raises(DataError, match=f"the forest has {len(trees)}. Play the chain"):
        datasets.from_forest(table(normal(100, 2)), trees, seed=0)


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_each_example_has_classes_and_a_density_in_two_dimensions(example):
    flat = in_two_dimensions(example)
    assert len(datasets.from_example(flat, seed=0).class_names) > 1
    axis = np.linspace(-15, 15, 601)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    law = BY_NAME[flat.name].resized(flat.n_features)
    assert np.exp(law.score_samples(grid)).sum() * 0.05**2 == pytest.approx(1, abs=0.01)


def test_the_model_in_a_plane_comes_to_lie_under_the_rows():
    steps = record_pursuit(CLUSTERS.draw(2000, 0), "gaussian", "bfgs", 1, seed=0)
    frames = [step for step in steps if isinstance(step, PursuitFrame)]

    def log_likelihood(frame):
        points, grid = projections.in_plane(frame.scene, *frames[-1].terms[:2])
        x, y = np.searchsorted(grid.x, points).T
        return np.log(grid.density[y, x] + 1e-4).mean()

    assert log_likelihood(frames[-1]) > log_likelihood(frames[0]) + 0.5


def test_the_lab_s_lda_is_scikit_learn_s():
    trimmed = datasets.from_dataset(load_dataset("wine"), seed=0)
    X, labels = trimmed.X, trimmed.labels
    scene = list(record_discriminant(trimmed, "removal", "bfgs", 1, seed=0))[-1][0].scene
    ours = scene.project(projections.lda_loadings(scene))
    theirs = LinearDiscriminantAnalysis().fit_transform(X, labels)
    assert np.abs(np.corrcoef(ours.T, theirs.T).diagonal(2)) == pytest.approx(1, abs=1e-3)


def test_widening_parzen_equals_a_refit_and_leaves_the_fit_alone():
    comparison = finish(compare_kernel_fits(normal(100, 1), seed=0))
    before = comparison.parzen.score(comparison.held_out)
    refit = ParzenDensity(3 * comparison.parzen.bandwidth_).fit(comparison.rows)
    assert comparison.widened(3).score(comparison.held_out) == pytest.approx(
        refit.score(comparison.held_out)
    )
    assert comparison.parzen.score(comparison.held_out) == before
    assert not np.isin(comparison.held_out, comparison.rows).any()


def test_a_tube_that_nothing_fits_is_widened():
    sparse = finish(compare_kernel_fits(normal(100, 1), seed=0, tube=1e-4)).sparse
    assert {fits for _, fits in sparse.width_search_} == {False}
    tube = sparse.tube()
    assert np.abs(tube.model - tube.empirical).max() <= sparse.sigma_ + 1e-6
