"""Verdicts on tables whose rows are not independent, or whose error hides a class."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from jumpforest.engine import DataError, Dataset, select_features
from jumpforest.engine.forest.features.groups import independent_part, row_weights
from jumpforest.engine.selection.evaluation.cross_validation import make_folds
from jumpforest.engine.storage.saved import read_run, result_file
from jumpforest.engine.tables.targets import measures

QUICK = {"top": 2, "folds": 4, "chains": 1, "steps": 20}
PATIENTS = np.repeat(np.arange(40), 8)


@pytest.fixture
def rng(pytestconfig):
    return np.random.default_rng(pytestconfig.getoption("seed"))


def dataset_of(X, y, groups=None):
    names = tuple(f"x{i}" for i in range(X.shape[1]))
    if y.dtype.kind == "f":
        return Dataset("made", X, y, names, (), groups=groups)
    return Dataset("made", X, y.astype(int), names, ("no", "yes"), groups=groups)


def visits(rng):
    """Eight near-identical rows for each patient."""
    return rng.normal(size=(40, 10))[PATIENTS] + 0.05 * rng.normal(size=(320, 10))


@pytest.mark.parametrize("objective", ["subsets", "evidence"])
def test_labels_drawn_for_each_patient_do_not_beat_chance(objective, rng):
    data = dataset_of(visits(rng), rng.permutation(40)[PATIENTS] % 2, PATIENTS)
    result = select_features(data, objective=objective, **QUICK)
    assert result.verdict()[0].startswith("Nothing beats chance")
    # 40 patients give a standard error of 8 points, where 320 rows would give 3.
    assert result.errors.selected[-1] > 0.25
    assert result.errors.standard_errors[-1] > 0.05
    assert read_run(result_file(result)).result.verdict() == result.verdict()


@pytest.mark.parametrize("objective", ["subsets", "evidence"])
def test_a_real_effect_is_found_among_patients(objective, rng):
    X = visits(rng)
    y = PATIENTS % 2
    X[:, 3] += 4 * y
    result = select_features(dataset_of(X, y, PATIENTS), objective=objective, **QUICK)
    assert (result.beats_chance, result.ranking.features[0].factors[0].column) == (True, 3)


def test_folds_keep_groups_whole_and_spread_a_rare_class(rng):
    y = (PATIENTS < 4) & (np.arange(320) % 8 == 7)
    folds = make_folds(dataset_of(visits(rng), y, PATIENTS), 4, seed=0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(320))
    assert [y[fold.test].sum() for fold in folds] == [1] * 4
    assert not any(set(PATIENTS[fold.train]) & set(PATIENTS[fold.test]) for fold in folds)


def test_a_class_in_one_group_cannot_be_cross_validated(rng):
    with pytest.raises(DataError, match="two groups each"):
        select_features(dataset_of(visits(rng), PATIENTS == 0, PATIENTS))


@pytest.mark.parametrize("y", [PATIENTS % 2, np.sin(PATIENTS)], ids=["classes", "numbers"])
def test_a_patient_counts_once_and_unrelated_rows_count_in_full(y, rng):
    alike, unrelated = visits(rng), np.tile(rng.normal(size=(8, 10)), (40, 1))
    assert row_weights(dataset_of(alike, y, PATIENTS)).sum() == pytest.approx(40, abs=1)
    assert sorted(independent_part(dataset_of(alike, y, PATIENTS)).y) == sorted(y[::8])
    assert row_weights(dataset_of(unrelated, y, PATIENTS)).sum() == 320


def test_a_rare_class_is_judged_by_the_auc(rng):
    X, y = rng.normal(size=(2000, 4)), np.arange(2000) % 33 == 0
    X[y, 1] += 1.5
    result = select_features(dataset_of(X, y), **QUICK)
    assert result.errors.selected.min() > 0.8 * result.errors.guessing
    assert result.beats_chance
    # The best possible are Φ(1.5/√2) = 0.86 and Φ(−0.75) = 0.23.
    assert result.auc.selected == pytest.approx(0.86, abs=0.1)
    assert result.balanced_errors.selected[-1] == pytest.approx(0.23, abs=0.1)
    assert f"AUC is {result.auc.selected:.3f}" in result.verdict()[1]


def test_the_auc_and_the_balanced_error_are_scikit_learns(rng):
    y = rng.choice(3, 300, p=[0.8, 0.15, 0.05])
    shares = rng.integers(1, 5, (300, 3)) + 2.0 * np.eye(3)[y]
    shares /= shares.sum(axis=1, keepdims=True)
    assert measures.auc(shares, y) == pytest.approx(roc_auc_score(y, shares, multi_class="ovr"))
    accuracy = balanced_accuracy_score(y, (shares / np.bincount(y)).argmax(axis=1))
    assert measures.balanced_errors(shares, y, None).mean() == pytest.approx(1 - accuracy)


def test_the_tests_against_chance_hold_their_level_on_grouped_noise(rng):
    found, naive = [], []
    for _ in range(400):
        y, scores = rng.permutation(40)[PATIENTS] < 10, rng.random(40)[PATIENTS]
        shares = np.column_stack([1 - scores, scores])
        by_rank = measures.rank_correlation_p(scores, rng.random(40)[PATIENTS], PATIENTS)
        found.append([measures.auc_p(shares, y.astype(int), PATIENTS), by_rank])
        naive.append(measures.auc_p(shares, y.astype(int)))
    # Three standard errors of a share of 0.1 in 400 tables are 0.045.
    assert np.mean(np.array(found) < 0.1, axis=0) == pytest.approx([0.1, 0.1], abs=0.045)
    assert np.mean(np.array(naive) < 0.1) > 0.2
