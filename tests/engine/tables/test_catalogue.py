from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from jumpforest.engine.errors import DataError
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE, load_dataset
from jumpforest.engine.tables.datasets.faces import TEST, load_faces
from jumpforest.engine.tables.datasets.gene_names import gene_names
from jumpforest.engine.tables.datasets.leukemia import FILES, load_leukemia


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("synthetic", (2000, 100), 3),
        ("xor", (1000, 40), 2),
        ("toy", (120, 3), 2),
        ("rules", (2000, 12), 2),
        ("friedman", (1000, 20), 0),
        ("digits", (1797, 288), 10),
        ("breast_cancer", (569, 30), 2),
        ("wine", (178, 13), 3),
    ],
)
def test_a_set_is_loaded_once_and_cannot_be_changed(name, shape, n_classes):
    with ThreadPoolExecutor(2) as tabs:
        data, other = tabs.map(load_dataset, [name, name])
    assert data is other
    assert (data.name, data.X.shape, data.n_classes) == (CATALOGUE[name].title, shape, n_classes)
    assert len(set(data.feature_names)) == shape[1]
    arrays = [data.X, data.y, *(vars(data.edges).values() if data.edges else [])]
    assert not any(array.flags.writeable for array in arrays if array is not None)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(DataError, match=r"'iris'.*synthetic, xor, .*leukemia, faces"):
        load_dataset("iris")


def test_the_edges_of_digits_tell_them_apart():
    data = load_dataset("digits")
    assert cross_val_score(RidgeClassifier(10), data.X, data.y).mean() > 0.9
    assert data.notes[-1].endswith(f"kept: {np.sum(data.X.std(axis=0) == 0)}.")


@pytest.mark.parametrize(
    ("description", "name"),
    [
        ("CST3 Cystatin C (amyloid angiopathy)", "CST3 Cystatin C"),
        ("GB DEF = Made-up kinase mRNA; 3'UTR", "Made-up kinase"),
        ("CD37 CD37 antigen", "CD37 antigen"),
        ("2;3-made-up mutase; long form", "2;3-made-up mutase"),
        ("A" * 30, "A" * 23 + "…"),
        ("", "P1_at"),
    ],
)
def test_a_description_is_cut_to_its_name(description, name):
    assert gene_names([description], ["P1_at"]) == (name,)


def test_leukemia_has_the_papers_genes(data_folder):
    data = load_dataset("leukemia")
    assert data.X.shape == (72, 3859)
    assert dict(zip(data.class_names, np.bincount(data.y), strict=True)) == {"ALL": 47, "AML": 25}
    assert (data.X.min(), data.X.max()) == pytest.approx(np.log10([20, 16_000]))
    assert len(set(data.feature_names)) == 3859
    for gene in ["Zyxin", "CST3 Cystatin C"]:
        assert roc_auc_score(data.y, data.X[:, data.feature_names.index(gene)]) > 0.95


def test_the_original_leukemia_files_give_the_same_set(data_folder, monkeypatch):
    originals = data_folder / "original"
    if not all((originals / file.name).is_file() for file in FILES):
        pytest.skip("the data folder lacks the original leukemia files")
    expected = load_leukemia()
    monkeypatch.setenv("JUMPFOREST_DATA", str(originals))
    data = load_leukemia()
    np.testing.assert_array_equal(data.X, expected.X)
    np.testing.assert_array_equal(data.y, expected.y)
    assert (data.feature_names, data.class_names) == (expected.feature_names, expected.class_names)


def test_faces_have_2048_edges_that_carry_over_to_the_test_split(data_folder):
    train, test = load_dataset("faces"), load_faces(TEST)
    assert (train.X.shape, test.X.shape) == ((6977, 2048), (24044, 2048))
    assert train.X.dtype == np.float32
    assert train.X.mean() == pytest.approx(0.34, abs=0.005)
    assert (train.y.sum(), test.y.sum(), train.class_names[1]) == (2429, 472, "face")
    assert train.feature_names == test.feature_names
    assert len(set(train.feature_names)) == 2048
    assert max(map(len, train.feature_names)) <= 7
    scores = RidgeClassifier(1000).fit(train.X, train.y).decision_function(test.X)
    assert roc_auc_score(test.y, scores) > 0.8
