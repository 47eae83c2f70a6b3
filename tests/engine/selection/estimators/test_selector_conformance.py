"""The estimators among scikit-learn's tools, and the kinds of input that they take."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from jumpforest.engine import JumpDiffusionClassifier, JumpDiffusionRegressor, JumpDiffusionSelector
from jumpforest.engine.forest.chain import occupation
from jumpforest.engine.forest.features import leaves
from jumpforest.engine.selection.estimators import inputs
from jumpforest.engine.tables.datasets.generated import make_xor

QUICK = {"n_steps": 40, "n_chains": 1}
XOR = make_xor(n_rows=400, n_features=8)
RELATIVE_WEIGHTS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "Weights are relative, and not repeats."
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [
        JumpDiffusionSelector(objective="evidence", n_steps=6, n_chains=1),
        JumpDiffusionSelector(objective="subsets", n_steps=6, n_chains=1),
        JumpDiffusionSelector(objective="evidence", task="regression", n_steps=6, n_chains=1),
        JumpDiffusionClassifier(objective="evidence", n_steps=12, n_chains=1),
        JumpDiffusionClassifier(objective="subsets", n_estimators=5, n_steps=12, n_chains=1),
        JumpDiffusionRegressor(n_steps=12, n_chains=1),
    ],
    expected_failed_checks=lambda _: RELATIVE_WEIGHTS,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks(
    [JumpDiffusionSelector(n_steps=6, n_chains=1), JumpDiffusionClassifier(n_steps=12, n_chains=1)],
    expected_failed_checks=lambda _: RELATIVE_WEIGHTS,
)
def test_scikit_learns_checks_with_a_trial_of_the_objectives(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [occupation, leaves])
def test_the_docstring_examples_run(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > 0 == failed


def test_a_grid_search_finds_that_xor_needs_products():
    pipeline = make_pipeline(JumpDiffusionSelector(2, **QUICK), LogisticRegression())
    grid = {"jumpdiffusionselector__compose": [False, True]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(XOR.X, XOR.y)
    without, with_products = search.cv_results_["mean_test_score"]
    assert without < 0.7 < 0.93 < with_products


def make_frame(n_rows=600):
    rng = np.random.default_rng()
    frame = pd.DataFrame(
        {
            "age": rng.normal(50, 10, n_rows),
            "colour": rng.choice(["red", "green", "blue", "grey"], n_rows),
            "size": pd.Categorical(rng.choice(["small", "large", None], n_rows)),
            "smoker": rng.random(n_rows) < 0.5,
        },
        index=np.arange(n_rows) + 100,
    )
    return frame, np.where((frame["colour"] == "red") & ~frame["smoker"], "ill", "well")


def test_categories_become_readable_indicators_in_a_data_frame():
    frame, y = make_frame()
    fitted = JumpDiffusionSelector(2, **QUICK).set_output(transform="pandas").fit(frame, y)
    selected = fitted.transform(frame)
    assert fitted.features_[0] == (1, 3)
    assert selected.columns[0] == "[colour=red]·[not smoker]"
    assert selected.index.equals(frame.index)
    assert (selected.iloc[:, 0] == (y == "ill")).all()
    assert "size is missing" in fitted.dataset_.feature_names
    assert not fitted.transform(frame.assign(colour="pink")).iloc[:, 0].any()
    with pytest.raises(ValueError, match="feature names should match"):
        fitted.transform(frame.rename(columns={"age": "years"}))


def test_the_classifier_takes_an_array_of_text_and_string_labels():
    frame, y = make_frame()
    X = frame[["colour", "smoker"]].astype(str).to_numpy(dtype=str)
    fitted = pickle.loads(pickle.dumps(JumpDiffusionClassifier(10, **QUICK).fit(X, y)))
    assert (fitted.predict(X) == y).all()


def test_sparse_input_gives_the_result_of_dense_input():
    X = np.where(np.abs(XOR.X) > 0.5, XOR.X, 0)
    dense, packed = (
        JumpDiffusionSelector(3, random_state=1, **QUICK).fit_transform(table, XOR.y)
        for table in (X, sparse.csr_array(X))
    )
    np.testing.assert_array_equal(dense, packed)


def test_a_large_sparse_matrix_keeps_only_its_best_columns(monkeypatch):
    monkeypatch.setattr(inputs, "MOST_DENSE_CELLS", 300 * 20)
    X = np.random.default_rng().random((300, 500)) < 0.1
    fitted = JumpDiffusionSelector(1, **QUICK).fit(sparse.csr_array(X), X[:, 412])
    assert fitted.dataset_.X.shape == (300, 20)
    assert fitted.features_ == [(412,)]
    assert fitted.get_feature_names_out().tolist() == ["x412"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_features_to_select": 0}, "n_features_to_select must be None or a positive whole"),
        ({"n_features_to_select": 0.5}, "n_features_to_select must be"),
        ({"n_features_to_select": 9, "compose": False}, "Cannot select 9 features from 8"),
        ({"n_features_to_select": 5000, **QUICK}, "Cannot select 5000 features"),
        ({"estimator": "forest"}, "estimator must be a classifier or one of"),
        ({"estimator": LinearRegression()}, "estimator must be a classifier"),
        ({"estimator": LogisticRegression}, "estimator must be a classifier"),
        ({"n_chains": 0}, "n_chains must be None or a positive whole number"),
        ({"max_time": -1}, "max_time must be"),
        ({"compose": "no"}, "compose must be True or False"),
        ({"ranking": "best"}, "ranking must be one of"),
        ({"information_weight": -1}, "information_weight must be a number"),
        ({"settings": {"heat": 1}}, r"settings names \['heat'\]"),
        ({"settings": {"sigma": -1}}, "sigma must be a number"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        JumpDiffusionSelector(**parameters).fit(XOR.X, XOR.y)


def test_bad_tables_are_explained():
    frame, y = make_frame(50)
    fit = JumpDiffusionSelector(1).fit
    with pytest.raises(ValueError, match=r"No feature column is left.* constant: “age”"):
        fit(frame[["age"]].assign(age=pd.Timestamp("2020-01-01")), y)
    with pytest.raises(ValueError, match="one class"):
        fit(frame, ["ill"] * 50)
    with pytest.raises(ValueError, match="continuous"):
        JumpDiffusionClassifier().fit(frame, frame["age"])


@pytest.mark.parametrize("estimator", ["auto", "hamming", "euclidean", "cart"])
def test_constant_columns_and_a_class_of_one_row_are_no_obstacle(estimator):
    y = np.array([0, 1] * 15 + [2])
    X = np.column_stack([np.ones(31), y == 1, np.zeros(31)])
    fitted = JumpDiffusionSelector(estimator=estimator, compose=False, n_steps=5).fit(X, y)
    assert fitted.features_[0] == (1,)
