import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from jumpforest.engine.forest.features.table import FeatureTable

LABELS = np.array([0, 1, 0, 1])


@pytest.mark.parametrize(
    ("column", "coded"),
    [
        ([0, 1, 1, 0], [0, 1, 1, 0]),
        ([3, 7, 7, 3], [0, 1, 1, 0]),
        ([-1, 1, 1, -1], [-1, 1, 1, -1]),
        ([-1, 0, 1, 0], [-1, 0, 1, 0]),
        ([0, 1, 2, 1], [-1, 0, 1, 0]),
        ([5, 5, 5, 5], [0, 0, 0, 0]),
        ([1e9, 1e9 + 2, 1e9 + 4, 1e9 + 6], np.array([-3, -1, 1, 3]) / np.sqrt(5)),
    ],
)
def test_columns_are_coded_by_kind(column, coded):
    table = FeatureTable(np.array(column, dtype=float)[:, None], LABELS)
    np.testing.assert_allclose(table.columns[0], coded, atol=1e-6)


def test_mutual_information_of_discrete_products():
    rng = np.random.default_rng(0)
    X = rng.integers(-1, 2, (500, 3)).astype(float)
    table = FeatureTable(X, rng.integers(2, size=500))
    expected = mutual_info_score(*np.array([X[:, 0] * X[:, 1], X[:, 1]], dtype=int))
    assert table.mutual_information((0, 1), (1,)) == pytest.approx(expected)


def test_a_real_column_shares_its_quartiles_with_a_monotone_copy():
    values = np.random.default_rng(0).normal(size=400)
    table = FeatureTable(np.column_stack([values, np.exp(values)]), np.arange(400) % 2)
    assert table.mutual_information((0,), (1,)) == pytest.approx(np.log(4))


def test_the_engine_imports_without_the_user_interface():
    program = (
        "import importlib, pkgutil, sys\n"
        "sys.modules.update(dict.fromkeys(['panel', 'bokeh', 'holoviews']))\n"
        "import jumpforest.engine as package\n"
        "for module in pkgutil.walk_packages(package.__path__, 'jumpforest.engine.'):\n"
        "    print(importlib.import_module(module.name).__name__)"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "jumpforest.engine.runs.record" in imported
