"""What `settings` do to the choice of objective, and to the length of a fit."""

import pytest

from jumpforest.engine import JumpDiffusionSelector, Settings, load_dataset, select_features
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.selection.fitting import objective_choice
from jumpforest.engine.selection.fitting.request import Request

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TOY, XOR = load_dataset("toy"), load_dataset("xor")


def planned(dataset, **overrides):
    problem = Problem.of(dataset)
    strategy = objective_choice.choose_strategy(problem, Request(top=None, overrides=overrides))
    return strategy.plan(strategy.encode(problem))


@pytest.mark.parametrize("winner", ["subsets", "evidence"])
@pytest.mark.parametrize(
    "given", [{"max_leaves": 3}, {"sigma": 0.5}, {"jump_rate": 7.0}, {"expected_trees": 2.0}]
)
def test_a_shared_setting_leaves_the_choice_to_the_trial_and_holds(given, winner, monkeypatch):
    monkeypatch.setattr(objective_choice, "subsets_lead", lambda *_: winner == "subsets")
    settings, _ = planned(TOY, **given)
    assert settings.objective == winner
    assert given.items() <= settings.as_dict().items()


@pytest.mark.parametrize(
    ("given", "objective"), [({"subset_size": 2}, "subsets"), ({"hinges": False}, "evidence")]
)
def test_a_setting_of_one_objective_chooses_it_without_a_trial(given, objective, monkeypatch):
    monkeypatch.delattr(objective_choice, "subsets_lead")
    assert planned(TOY, max_leaves=2, **given)[0].objective == objective


def test_the_trial_judges_the_evidence_under_the_given_settings():
    settings, _ = planned(XOR, max_leaves=3)
    assert (settings.objective, settings.is_posterior) == ("evidence", True)
    # No sum of single columns tells an exclusive or, but nearest neighbours do.
    assert planned(XOR, max_leaves=1)[0].objective == "subsets"
    assert planned(TOY, jump_rate=0)[0].objective == "subsets"


def test_a_fit_at_another_temperature_says_that_it_has_no_probabilities():
    selector = JumpDiffusionSelector(settings={"sigma": 1.0}, n_steps=20, n_chains=2)
    with pytest.warns(UserWarning, match="did not sample the posterior"):
        selector.fit(TOY.X, TOY.y)
    assert "visits" in selector.summary()


@pytest.mark.parametrize("objective", ["subsets", "evidence"])
def test_jumps_begin_before_the_half_that_is_kept(objective):
    _, n_steps = planned(TOY, objective=objective, first_jump_step=200)
    assert n_steps // 2 > 200


def test_a_selection_outlasts_the_warm_up_of_its_settings():
    settings = Settings(objective="evidence", warm_up_steps=30, jump_rate=2.0)
    result = select_features(TOY, top=1, folds=2, chains=1, settings=settings)
    assert result.ranking.chains[0].burn_in > 30
