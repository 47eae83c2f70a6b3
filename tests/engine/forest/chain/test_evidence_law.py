"""The evidence's informed moves, diffusion and noise against its posterior."""

import math

import numpy as np
import pytest
from rule_posterior import dataset_of, departures, problem, settings_with

from jumpforest.engine import Chain
from jumpforest.engine.forest.evidence import diffusion, objective
from jumpforest.engine.forest.evidence.models import noise
from jumpforest.engine.forest.evidence.rules import vocabulary
from jumpforest.engine.forest.moves import informed, merge_split


def mostly(*moves):
    """Rare births and deaths let the chain reach every forest, and are too few to hide a fault."""
    odds = dict.fromkeys(("regrow", "merge", "split", "bud", "cut"), 0.0)
    odds |= {"birth": 0.05, "death": 0.07} | dict.fromkeys(moves, 1.0)
    return {f"p_{name}": value for name, value in odds.items()} | {"local_ratio": 0.0}


DIFFUSING = mostly() | {"step_size": 3.0, "jump_rate": 0.3, "n_steps": 15_000}


@pytest.mark.parametrize("target", ["numeric", "two classes", "three classes"])
@pytest.mark.parametrize("columns", ["binary", "real"])
def test_the_default_chain_samples_the_posterior(columns, target):
    assert (
        departures(
            f"{columns}, {target}",
            n_steps=1000,
            jump_rate=25.0,
            p_bud=0.1,
            p_cut=0.1,
            local_ratio=5.0,
        )
        == []
    )


def test_informed_moves_alone_sample_the_posterior_on_real_columns():
    assert departures("real, numeric", n_steps=1000, local_ratio=0.0) == []


def test_heavy_tails_keep_the_law_and_not_without_students_constant(monkeypatch):
    run = {"n_steps": 3000, "heavy_tails": True, "jump_rate": 5.0, "local_ratio": 20.0}
    run |= {"p_bud": 0.1, "p_cut": 0.1}  # At the default odds, no cut may be accepted.
    assert departures("real, an outlier", **run) == []
    monkeypatch.setattr(noise, "_log_constant", np.zeros_like)
    assert departures("real, an outlier", **run)


@pytest.mark.parametrize("values", [{"warm_up_steps": 10**6}, {"sigma": 2.0}])
def test_tails_are_not_drawn_while_the_evidence_is_tempered(values):
    table, y = problem("real, an outlier")

    def degrees(**more):
        chain = Chain(dataset_of(table.X, y), settings_with(heavy_tails=True, **more), seed=0)
        return {chain.step() and chain.state.latent["degrees"] for _ in range(60)}

    assert degrees(**values) == {0} != degrees()


def test_the_quadratic_test_leaves_the_law_as_it_is_even_without_slack(monkeypatch):
    monkeypatch.setattr(objective, "_SLACK", 0.0)
    assert departures("binary, two classes", n_steps=1000, local_ratio=0.0) == []


@pytest.mark.parametrize("target", ["numeric", "two classes"])
def test_proposals_that_see_half_of_a_tall_table_leave_the_law_as_it_is(target, monkeypatch):
    monkeypatch.setattr(vocabulary, "MOST_SCORED_ROWS", 12)
    assert departures(f"binary, {target}", n_steps=600) == []


def test_births_and_deaths_keep_the_law_and_not_without_their_jacobian(monkeypatch):
    assert departures(n_steps=2000, **mostly()) == []
    right = informed.InformedMove._birth_ratio
    monkeypatch.setattr(informed.InformedMove, "_birth_ratio", lambda *given: (right(*given)[0], 0))
    assert "trees" in departures(n_steps=1000, **mostly())


@pytest.mark.slow
def test_regrowth_keeps_the_law_and_not_without_the_odds_of_its_base(monkeypatch):
    assert departures(**mostly("regrow")) == []
    monkeypatch.setattr(informed, "base_odds", lambda tree, base: 1.0)
    assert departures(**mostly("regrow"))


@pytest.mark.slow
def test_merges_and_splits_keep_the_law_and_not_with_a_factor_of_two(monkeypatch):
    assert departures(n_steps=2500, **mostly("merge", "split")) == []
    right = merge_split.Split.edit

    def doubled(*given):
        draft = right(*given)
        return draft._replace(log_odds=draft.log_odds + math.log(2))

    monkeypatch.setattr(merge_split.Split, "edit", doubled)
    assert "trees" in departures(**mostly("merge", "split"))


@pytest.mark.slow
def test_buds_and_cuts_keep_the_law_and_not_without_their_jacobian():
    assert departures(**mostly("bud", "cut")) == []
    assert departures(n_steps=8000, jacobian=False, **mostly("bud", "cut"))


@pytest.mark.slow
def test_long_diffusion_steps_keep_the_law_and_not_without_their_test(monkeypatch):
    assert departures(**DIFFUSING) == []
    monkeypatch.setattr(diffusion, "log_proposal_ratio", lambda *given: math.inf)
    assert departures(**DIFFUSING)
