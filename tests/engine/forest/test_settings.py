import pickle
from dataclasses import asdict, replace

import pytest

from jumpforest.engine import Settings

TUNED = Settings(sigma=0.07, jump_rate=8.0, max_leaves=2).with_diffusion("euclidean")


def test_each_objective_brings_its_defaults():
    paper, evidence = Settings(), Settings(objective="evidence")
    assert (paper.sigma, paper.jump_rate, paper.first_jump_step) == (0.045, 5, 300)
    assert (evidence.is_posterior, evidence.jump_rate, evidence.first_jump_step) == (True, 50, 0)
    assert Settings(objective="evidence", sigma=0.045).sigma == 0.045


@pytest.mark.parametrize(
    "copy",
    [
        lambda s: s,
        replace,
        lambda s: pickle.loads(pickle.dumps(s)),
        lambda s: Settings(**asdict(s)),
    ],
)
def test_replacing_the_objective_brings_its_defaults_and_keeps_the_rest(copy):
    assert (copy(TUNED), hash(copy(TUNED))) == (TUNED, hash(TUNED))
    evidence = replace(copy(TUNED), objective="evidence")
    assert evidence == Settings(objective="evidence", max_leaves=2)
    assert replace(evidence, objective="subsets") == Settings(max_leaves=2)


def test_a_value_that_is_given_holds():
    assert replace(TUNED, objective="evidence", sigma=3.0).sigma == 3
    assert TUNED.updated({"objective": "evidence", "sigma": 0.07}).sigma == 0.07
    assert replace(Settings(objective="evidence", sigma=3.0), max_leaves=1).sigma == 3
    assert replace(TUNED, objective="subsets") == TUNED


@pytest.mark.parametrize(
    "given", [{"objective": "best"}, {"loss": "magic"}, {"diffusion": 1}, {"hinges": "no"}]
)
def test_a_bad_choice_is_named(given):
    with pytest.raises(ValueError, match=f"{next(iter(given))} must be one of"):
        Settings(**given)
