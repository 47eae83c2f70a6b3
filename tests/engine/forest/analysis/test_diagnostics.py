from dataclasses import replace

import arviz_stats
import numpy as np
import pytest
import xarray

from jumpforest.engine import Chain, Settings, diagnose, load_dataset, sweep
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.diagnostics.diagnosis import ChainDiagnosis
from jumpforest.engine.forest.diagnostics.ensemble import Ensemble
from jumpforest.engine.runs.quantities import Quantity

WARM = Settings(
    sigma=0.2,
    subset_size=2,
    subsets_per_step=4,
    first_jump_step=0,
    max_leaves=2,
    expected_trees=3.0,
)


def examine(name, settings, n_steps):
    ensemble = Ensemble(load_dataset(name), Recipe(5, settings), n_chains=4, n_steps=n_steps)
    while not ensemble.is_finished:
        ensemble.advance()
    return ChainDiagnosis(ensemble)


@pytest.fixture(scope="module")
def healthy():
    return examine("toy", WARM, 2000)


def test_chains_that_mix_agree_and_draw_no_warning(healthy):
    assert healthy.table.query("quantity == 'loss'").ess.item() > 100
    assert healthy.agreement > 0.8
    assert healthy.quantities[0].rhat < 1.1
    assert healthy.feature_names[0] == "X1·X2"
    assert np.nanmin(healthy.acceptance) >= 0
    assert 0.3 < healthy.occupations[:, 0].min() <= healthy.occupations.max() <= 1 + 1e-9


def test_each_chain_is_the_one_that_its_seed_gives(healthy):
    chain = Chain(load_dataset("toy"), WARM, seed=6)
    sizes = [len(chain.step().forest) for _ in range(200)]
    assert healthy.quantities[1].values[1, :100].tolist() == sizes[1::2]


def test_greedy_chains_disagree_and_the_verdict_names_the_worst_quantity_and_the_knob():
    greedy = replace(WARM, sigma=0.0, loss="ridge", subset_size=8, jump_rate=10.0, max_leaves=4)
    diagnosis = diagnose(load_dataset("digits"), greedy, n_steps=60)
    assert not diagnosis.converged
    assert diagnosis.worst.rhat == diagnosis.table.rhat.max()
    assert f"the worst quantity is {diagnosis.worst.name}," in diagnosis.verdict
    assert "Run longer, or raise σ" in diagnosis.verdict


def test_few_effective_draws_are_not_called_converged_and_many_are():
    hot = replace(WARM, sigma=0.6, jump_rate=30.0)
    short, long = (diagnose(load_dataset("toy"), hot, n_chains=2, n_steps=n) for n in (60, 2000))
    assert (short.converged, long.converged) == (False, True)
    assert short.table.ess.min() < 100 < long.table.ess.min()


def test_the_unresolved_share_is_of_the_accepted_jumps():
    noisy, data = Settings(first_jump_step=0, max_pairs=6, sigma=0.01), load_dataset("xor")
    accepted = Chain(data, noisy, seed=0).run(80).jumps.query("accepted and step > 40")
    share = diagnose(data, noisy, n_chains=2, n_steps=80).unresolved[0]
    assert share == pytest.approx((accepted.basis == "unresolved").mean())
    assert share > 0


@pytest.mark.slow
def test_a_sweep_gives_each_points_diagnosis_with_any_number_of_workers():
    toy, grid = load_dataset("toy"), {"jump_rate": [1.0, 30.0], "sigma": [0.3]}
    table = sweep(toy, WARM, grid, n_chains=2, n_steps=300, n_jobs=2)
    alone = diagnose(toy, replace(WARM, jump_rate=30.0, sigma=0.3), n_chains=2, n_steps=300)
    assert table.rhat[1] == alone.table.rhat.max()
    assert table.ess[1] > table.ess[0]
    with pytest.raises(ValueError, match="cannot vary 'sigmas'"):
        sweep(toy, WARM, {"sigmas": [1]})


def test_a_stuck_quantity_is_flagged_and_not_given_a_full_ess():
    apart = Quantity("stuck", np.repeat([[3.0], [4.0]], 200, axis=1))
    assert apart.is_stuck
    assert np.isnan(apart.ess)
    assert apart.rhat == np.inf
    assert (apart.autocorrelations() == 1).all()
    assert apart.rank_shares()[0].tolist() == [0.2] * 5 + [0] * 5


def test_independent_draws_have_flat_ranks_and_a_full_ess():
    quantity = Quantity("noise", np.random.default_rng(0).integers(3, size=(4, 4000)).astype(float))
    assert quantity.ess == pytest.approx(8000, rel=0.15)
    np.testing.assert_allclose(quantity.rank_shares(), 0.1, atol=0.03)
    assert np.abs(quantity.autocorrelations()[:, 1:]).max() < 0.12


def test_arviz_reads_the_export_and_finds_the_same_figures(healthy, tmp_path):
    (tmp_path / "chains.nc").write_bytes(healthy.to_netcdf())
    assert healthy.to_arviz().posterior.attrs["data"] == "Toy"
    with xarray.open_datatree(tmp_path / "chains.nc", engine="h5netcdf") as tree:
        assert dict(tree.posterior.sizes) == {"chain": 4, "draw": 500, "feature": 6}
        assert float(arviz_stats.rhat(tree)["loss"]) == pytest.approx(healthy.quantities[0].rhat)
        ess = arviz_stats.ess(tree)["weight"].sel(feature="X1·X2")
        assert float(ess) == pytest.approx(healthy.quantities[2].ess)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_itself_summarises_the_file_and_the_conversion(healthy, tmp_path):
    import arviz

    (tmp_path / "chains.nc").write_bytes(healthy.to_netcdf())
    for draws in arviz.from_netcdf(str(tmp_path / "chains.nc")), healthy.to_arviz():
        ess = arviz.ess(draws.posterior["loss"].to_dataset())["loss"]
        assert float(ess) == pytest.approx(healthy.quantities[0].ess, rel=0.01)
