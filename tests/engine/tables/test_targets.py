"""What every kind of target must satisfy, and that a new kind needs no other edit."""

from dataclasses import replace

import numpy as np
import pytest

from jumpforest.engine import DataError, Dataset
from jumpforest.engine.storage.records import read_dataset, write_dataset
from jumpforest.engine.tables.targets.base import KINDS
from jumpforest.engine.tables.targets.numeric import Numbers

X = np.random.default_rng(0).normal(size=(90, 2))
EXAMPLES = {
    "numbers": Dataset("", X, 5 + 3 * X[:, 0], ("a", "b"), ()),
    "two classes": Dataset("", X, np.digitize(X[:, 0], [0.5]), ("a", "b"), ("p", "q")),
    "three classes": Dataset("", X, np.digitize(X[:, 0], [0, 1]), ("a", "b"), ("p", "q", "r")),
}
COUNTS = Dataset("", X, np.ceil(np.exp(1 + X[:, 0] / 2)), ("a", "b"), ())
for kind in ("poisson", "negative_binomial", "gamma", "lognormal", "tweedie"):
    EXAMPLES[kind] = replace(COUNTS, target_kind=kind)
each_target = pytest.mark.parametrize(
    "target", [dataset.target for dataset in EXAMPLES.values()], ids=list(EXAMPLES)
)


def test_every_kind_has_an_example_here():
    assert {dataset.target.kind for dataset in EXAMPLES.values()} == set(KINDS) - {"custom"}


@each_target
def test_the_slopes_and_curvatures_are_those_of_the_loss(target):
    responses = target.responses()
    scores, step = np.random.default_rng(1).normal(size=responses.shape), 1e-4
    losses, residuals, curvatures = target.loss_terms(responses, scores)
    above, below = (target.loss_terms(responses, scores + s)[0] for s in (step, -step))
    np.testing.assert_allclose(residuals, (below - above) / (2 * step), atol=1e-6)
    np.testing.assert_allclose(curvatures, (above + below - 2 * losses) / step**2, atol=1e-4)
    assert target.is_quadratic == (np.ptp(curvatures) == 0)


@each_target
def test_with_no_feature_the_forecast_is_the_mean_or_the_shares_of_the_classes(target):
    scores = np.zeros((len(target.y), len(target.response_names)))
    forecasts = target.forecasts(scores + target.intercepts(scores))
    expected = np.bincount(target.y) / len(target.y) if target.class_names else target.y.mean()
    np.testing.assert_allclose(forecasts[0], expected)


@each_target
@pytest.mark.parametrize("is_linear", [True, False])
def test_each_baseline_beats_guessing(target, is_linear):
    def error(X):
        model = target.baseline(target.y[:60], is_linear).fit(X[:60], target.y[:60])
        predictions = target.predictions(target.baseline_forecasts(model, X[60:]))
        return target.row_errors(predictions, target.y[60:]).mean()

    assert error(X) < error(np.zeros_like(X)) / 2


@each_target
def test_each_stratum_and_each_response_has_a_name(target):
    assert len(target.stratum_names()) == len(np.unique(target.strata()))
    assert len(target.response_names) == len(target.responses())


@pytest.mark.parametrize(
    ("example", "kind", "message"),
    [
        ("numbers", "colours", "target_kind must be one of"),
        ("numbers", "classes", "need class names"),
        ("two classes", "numbers", "has no class names"),
    ],
)
def test_a_kind_that_does_not_suit_the_values_is_refused(example, kind, message):
    with pytest.raises(DataError, match=message):
        replace(EXAMPLES[example], target_kind=kind)


def test_a_new_kind_is_found_by_its_name_and_is_saved(monkeypatch):
    monkeypatch.setitem(KINDS, "amounts", None)  # So that it is removed afterwards.

    class Amounts(Numbers):
        kind = "amounts"

    dataset = replace(EXAMPLES["numbers"], target_kind="amounts")
    assert type(read_dataset(write_dataset(dataset)).target) is Amounts


@pytest.mark.parametrize("kind", ["poisson", "negative_binomial", "gamma", "tweedie"])
def test_draws_have_the_mean_of_their_score_and_the_dispersion_of_their_law(kind):
    law, scores = replace(EXAMPLES[kind].target, dispersion=0.5), np.full(20_000, 1.2)
    y = law.draw(scores, np.random.default_rng(0))
    assert y.mean() == pytest.approx(np.exp(1.2), rel=0.03)
    likeliest = replace(law, y=y).with_likeliest_dispersion(scores)
    assert likeliest.dispersion == pytest.approx(0.5, rel=0.1)
