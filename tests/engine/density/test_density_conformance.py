import doctest
import inspect

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from jumpforest.engine import density

ESTIMATORS = [getattr(density, name) for name in density.__all__]


@pytest.mark.filterwarnings("ignore:Columns")
@parametrize_with_checks([make() for make in ESTIMATORS])
def test_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("make", ESTIMATORS)
def test_the_docstring_example_runs(make):
    (example,) = doctest.DocTestFinder(recurse=False).find(make, module=inspect.getmodule(make))
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0 == result.failed
