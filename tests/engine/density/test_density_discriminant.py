import numpy as np
import pytest
from density.true_densities import CLUSTERS, XOR
from scipy import stats
from scipy.linalg import subspace_angles
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from jumpforest.engine import (
    DensityClassifier,
    ParzenDensity,
    ProjectionPursuitDensity,
    ProjectionPursuitDiscriminant,
    SupportVectorDensity,
)
from jumpforest.engine.density.discriminant.indices import GaussianRatioIndex, remove_feature
from jumpforest.engine.density.optimise.optimisers import maximum_from


def degrees(first, second):
    return np.degrees(subspace_angles(np.atleast_2d(first).T, np.atleast_2d(second).T).max())


@pytest.mark.parametrize("deflation", ["orthogonal", "removal"])
@pytest.mark.parametrize(("n_rows", "n_features", "limit"), [(2000, 20, 5), (400, 50, 15)])
def test_finds_the_plane_of_xor_in_the_inputs_coordinates(n_rows, n_features, limit, deflation):
    example, scale = XOR.resized(n_features), np.geomspace(0.01, 100, n_features)
    (X, y), (X_test, y_test) = example.draw_labelled(n_rows, 0), example.draw_labelled(2000, 1)
    model = ProjectionPursuitDiscriminant(deflation=deflation, random_state=0).fit(X * scale + 7, y)
    assert degrees(model.components_ * scale, example.rotation[:2]) < limit
    assert model.score(X_test * scale + 7, y_test) > 0.95


def test_the_parametric_index_is_lda():
    X, y = CLUSTERS.draw_labelled(600, 0)
    X = X * np.arange(1, 11)
    lda = LinearDiscriminantAnalysis().fit(X, y).scalings_.T
    model = ProjectionPursuitDiscriminant(index="gaussian", random_state=0).fit(X, y)
    for ours, beside, theirs in zip(model.components_, model.lda_components_, lda, strict=True):
        assert max(degrees(ours, theirs), degrees(beside, theirs)) < 1e-3
    from_afar = maximum_from(GaussianRatioIndex(X, y), np.ones(10), 200, tolerance=1e-8)
    assert degrees(from_afar.point, lda[0]) < 0.01


def test_orthogonal_directions_give_white_projections():
    X, y = load_wine(return_X_y=True)
    projected = ProjectionPursuitDiscriminant(3, random_state=0).fit_transform(X, y)
    assert projected.T @ projected / len(X) == pytest.approx(np.eye(3), abs=0.02)


def test_feature_removal_changes_one_direction_only():
    rows, labels = CLUSTERS.draw_labelled(900, 0)
    removed = remove_feature(rows, labels, CLUSTERS.rotation[0])
    assert removed @ CLUSTERS.rotation[1:].T == pytest.approx(rows @ CLUSTERS.rotation[1:].T)
    for label in range(3):
        before, after = (each[labels == label] @ CLUSTERS.rotation[0] for each in (rows, removed))
        assert stats.kstest(after, "norm").statistic < 1 / len(after)
        assert np.array_equal(before.argsort(), after.argsort())


@pytest.mark.parametrize("deflation", ["orthogonal", "removal"])
def test_class_densities_integrate_to_one(deflation):
    model = ProjectionPursuitDiscriminant(deflation=deflation, random_state=0)
    model.fit(*CLUSTERS.resized(2).draw_labelled(600, 0))
    axis = np.linspace(-6, 6, 241)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    masses = [np.exp(law.log_density(points)).sum() * 0.05**2 for law in model.class_models_]
    assert masses == pytest.approx([1, 1, 1], abs=0.03)


def test_joint_refinement_helps_on_pendigits(data_folder):
    archive = np.load(data_folder / "pendigits.npz")
    X, y = archive["X"], archive["y"]

    def accuracy(refine):
        reducer = ProjectionPursuitDiscriminant(4, refine=refine, random_state=0)
        pipeline = make_pipeline(reducer, KNeighborsClassifier(15)).fit(X[:3000], y[:3000])
        return pipeline.score(X[3000:], y[3000:])

    assert accuracy(True) > max(accuracy(False), 0.94)


@pytest.mark.parametrize(
    "density",
    [ParzenDensity(), ProjectionPursuitDensity(), SupportVectorDensity(), GaussianMixture(2)],
    ids=repr,
)
def test_classifies_xor_over_any_density(density):
    example, names = XOR.resized(3), np.array(["same", "opposite"])
    (X, y), (X_test, y_test) = example.draw_labelled(400, 0), example.draw_labelled(2000, 1)
    model = DensityClassifier(density, random_state=0).fit(X, names[y])
    assert model.score(X_test, names[y_test]) > 0.95
