import shutil

import bayesbay as bb
import h5py
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from eryn.ensemble import EnsembleSampler
from eryn.moves import GaussianMove
from eryn.prior import ProbDistContainer, uniform_dist
from eryn.state import State

from jumpforest.engine import (
    DataError,
    RunRecord,
    diagnose,
    open_run,
    read_record,
    save_record,
)
from jumpforest.engine.storage.foreign import eryn
from jumpforest.explorer.cli.main import main

RNG = np.random.default_rng(0)
CHAINS = [[RNG.random((k, 2)).round(5) for k in RNG.poisson(2, 400)] for _ in range(4)]
for own in CHAINS:
    own[0] = own[-1] = np.array([[0.5, 0.25]])
RECORD = RunRecord.from_draws(CHAINS, ["place", "height"])
LONG = RECORD.components.rename(columns={"step": "draw"})


@pytest.fixture(scope="module")
def eryn_run(tmp_path_factory):
    """A real one, with two branches and three temperatures, stopped before its end."""
    path, rng = tmp_path_factory.mktemp("eryn") / "run.h5", np.random.default_rng(0)
    shapes = {"noise": (1, 1), "pulse": (4, 2)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np, "in1d", np.isin, raising=False)
        sampler = EnsembleSampler(
            4,
            {name: width for name, (_, width) in shapes.items()},
            lambda leaves: 0.0 if leaves[1] is None else -3 * leaves[1][:, 0].sum(),
            {
                name: ProbDistContainer({n: uniform_dist(0, 1) for n in range(width)})
                for name, (_, width) in shapes.items()
            },
            branch_names=list(shapes),
            nbranches=2,
            nleaves_max={"noise": 1, "pulse": 4},
            nleaves_min={"noise": 1, "pulse": 0},
            tempering_kwargs={"ntemps": 3},
            moves=GaussianMove({name: 0.01 * np.eye(w) for name, (_, w) in shapes.items()}),
            rj_moves=True,
            backend=str(path),
        )
        start = State({name: rng.random((3, 4, *shape)) for name, shape in shapes.items()})
        for _ in zip(range(60), sampler.sample(start, iterations=100), strict=False):
            pass
    return path, sampler


@pytest.fixture(scope="module")
def inversion():
    value = bb.prior.UniformPrior("value", vmin=-2, vmax=2, perturb_std=0.5)
    limits = {"n_dimensions_min": 2, "n_dimensions_max": 5}
    cells = bb.discretization.Voronoi1D("cells", 0, 1, 0.1, parameters=[value], **limits)
    x = np.linspace(0, 1, 12)

    def forward(state):
        own = state["cells"]
        return own["value"][np.abs(x[:, None] - own["discretization"]).argmin(axis=1)]

    noise = {"std_min": 0.2, "std_max": 2, "std_perturb_std": 0.2}
    likelihood = bb.likelihood.LogLikelihood(bb.likelihood.Target("y", x.round(), **noise), forward)
    own = bb.BayesianInversion(bb.parameterization.Parameterization(cells), likelihood, n_chains=3)
    own.run(n_iterations=600, save_every=2, verbose=False, parallel_config={"n_jobs": 1})
    return own


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.filterwarnings("ignore:All points input")
def test_an_unfinished_run_of_eryn_gives_what_eryn_itself_reads(eryn_run):
    path, sampler = eryn_run
    with h5py.File(path) as file:
        assert len(file["mcmc/log_like"]) == 100
    record, chains, slots = read_record(path), sampler.get_chain(), sampler.get_inds()
    steps, walker = record.steps.query("chain == 2"), (slice(None), 0, 2)
    assert steps.k.tolist() == slots["pulse"][walker].sum(axis=1).tolist()
    assert steps.log_likelihood.tolist() == sampler.get_log_like()[walker].tolist()
    assert steps["noise: parameter 0"].tolist() == chains["noise"][walker].ravel().tolist()
    leaves = record.components.query("chain == 2")[["parameter 0", "parameter 1"]]
    np.testing.assert_array_equal(leaves, chains["pulse"][walker][slots["pulse"][walker]])
    swaps = sampler.backend.swaps_accepted[0] / 60 / 4
    assert record.info.rates["swaps 0 ↔ 1"] == pytest.approx(swaps)
    assert record.jumps.empty
    assert any("Walkers are not independent" in note for note in diagnose(record).notes)
    assert set(read_record(path, branch="noise").steps.k) == {1}
    with pytest.raises(DataError, match="Choose from “noise”, “pulse”"):
        read_record(path, branch="pulses")


def test_a_long_run_of_eryn_is_thinned_in_blocks_and_without_a_lock(eryn_run, monkeypatch):
    whole = read_record(eryn_run[0]).steps
    monkeypatch.setattr(eryn, "MOST_NUMBERS", 2500)
    monkeypatch.setattr(eryn, "_BLOCK_NUMBERS", 300)
    record = read_record(eryn_run[0])
    stride = int(record.info.notes[1].split()[-3])
    assert stride > 1
    expected = whole[(whole.step - 1) % stride == 0].drop(columns="step")
    np.testing.assert_array_equal(record.steps.drop(columns="step"), expected)


def test_other_or_damaged_hdf5_files_name_the_cause(eryn_run, tmp_path):
    (cut := tmp_path / "cut.h5").write_bytes(eryn_run[0].read_bytes()[:9000])
    with h5py.File(other := tmp_path / "other.h5", "w") as file:
        file["mcmc/chain"] = np.zeros((5, 4, 2))
    with h5py.File(new := shutil.copy(eryn_run[0], tmp_path), "a") as file:
        file["mcmc"].attrs["iteration"] = 0
    for path, cause in (
        (cut, "cut short"),
        (other, "no run of Eryn's"),
        (new, "not stored a step"),
    ):
        with pytest.raises(DataError, match=cause):
            read_record(path)


def test_bayesbays_results_give_its_sites_its_noise_and_its_fit(inversion):
    results, record = inversion.get_results(concatenate_chains=False), read_record(inversion)
    steps = record.steps.query("chain == 1")
    assert steps.k.tolist() == results["cells.n_dimensions"][1]
    assert steps["y.std"].tolist() == results["y.std"][1]
    sites = record.components.query("chain == 1").site
    assert sites.tolist() == np.concatenate(results["cells.discretization"][1]).tolist()
    assert record.chains[1].draw(-1).curve.tolist() == results["y.dpred"][1][-1].tolist()
    assert record.info.observed[1].tolist() == [0] * 6 + [1] * 6
    assert any(name.startswith("y at") for name in diagnose(record).table.quantity)
    late = read_record(results | {"y.dpred": [own[-290:] for own in results["y.dpred"]]})
    assert late.chains[1].draw(-1).curve.tolist() == results["y.dpred"][1][-1].tolist()
    tempered = {key: [own[0][:100], own[1][:2], own[2]] for key, own in results.items()}
    assert "2 chains of 100 to 300 draws" in diagnose(read_record(tempered)).notes[0]
    with pytest.raises(DataError, match="joined end to end"):
        read_record(inversion.get_results())


@pytest.mark.parametrize(
    "write",
    [
        lambda path: LONG.to_csv(path),
        lambda path: LONG.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig", index=False),
        lambda path: LONG.to_parquet(path),
        lambda path: RECORD.components.to_csv(path, index=False),
        lambda path: (
            LONG.assign(draw=10 * LONG.draw + 500, chain="c" + LONG.chain.astype(str))
            .rename(columns={"draw": "Draw"})
            .to_csv(path, index=False)
        ),
        lambda path: LONG.assign(number=LONG.groupby(["chain", "draw"]).cumcount() + 1).to_csv(
            path
        ),
        lambda path: RECORD.steps.merge(RECORD.components, "left").to_csv(path, index=False),
        lambda path: LONG.sort_values("draw", kind="stable").to_csv(path, index=False),
    ],
)
def test_a_long_table_gives_the_same_draws_however_it_was_written(write, tmp_path):
    write(path := tmp_path / "run.csv")
    record = read_record(path)
    pd.testing.assert_frame_equal(record.steps, RECORD.steps)
    pd.testing.assert_frame_equal(record.components, RECORD.components)


def test_a_column_with_one_value_for_each_draw_is_no_parameter(tmp_path):
    steps = RECORD.steps.assign(lnL=RNG.random(1600), noise=RNG.random(1600))
    steps.merge(RECORD.components, "left").to_csv(path := tmp_path / "run.csv", index=False)
    record = read_record(path)
    np.testing.assert_allclose(record.steps[["log_likelihood", "noise"]], steps[["lnL", "noise"]])
    assert record.chains[0].layout.parameters == ("place", "height")


def test_draws_that_were_thinned_unevenly_are_not_taken_for_empty_ones(tmp_path):
    LONG.assign(draw=LONG.draw**2).to_csv(path := tmp_path / "run.csv", index=False)
    assert read_record(path).steps.k.min() == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chain,draw,a,b\n0,1,1,2\n0,2,1,nan\n", "NaN or infinity for “b” on line 3"),
        ("chain,draw,a\n0,1,1\n0,,2\n0,3,1\n", "no number for “draw” on line 3"),
        ("chain,draw,a\n0,1,1\n0,2,2\n0,3,oops\n", "“oops” on line 4"),
        ("age,dose,ill\n61,2,yes\n47,1,no\n", "no column `draw`"),
        ("chain,draw\n0,1\n0,2\n", "no column of numbers"),
        ("%PDF-1.7", "a PDF document"),
    ],
)
def test_a_table_that_is_no_run_names_the_cause(text, cause, tmp_path):
    (path := tmp_path / "run.csv").write_text(text)
    with pytest.raises(DataError, match=cause):
        read_record(path)


def test_any_record_is_saved_whole_and_damage_is_noticed(eryn_run, inversion, tmp_path):
    path = tmp_path / "run.jumpforest"
    for record in (read_record(eryn_run[0]), read_record(inversion)):
        save_record(record, path)
        again = read_record(path)
        assert repr(diagnose(again)) == repr(diagnose(record))
        assert again.info.rates == record.info.rates
    with pytest.raises(DataError, match="the run of another sampler"):
        open_run(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(DataError, match="damaged"):
        read_record(path)


def test_the_commands_exit_with_their_verdicts(tmp_path):
    LONG.to_csv(good := tmp_path / "good.csv", index=False)
    LONG.assign(place=LONG.place + LONG.chain).to_csv(bad := tmp_path / "bad.csv", index=False)
    result = command("diagnose", good, "--warm-up", 0, "--arviz", tmp_path / "out.nc")
    assert (result.exit_code, "\nConverged" in result.stdout) == (0, True)
    assert (tmp_path / "out.nc").read_bytes().startswith(b"\x89HDF")
    result = command("diagnose", good, bad)
    assert (result.exit_code, "have not both converged" in result.stdout) == (1, True), (
        result.output
    )

    code = "import jumpforest.engine as j\n"
    (file := tmp_path / "own.py").write_text(code + "own = j.ChangePointSampler()")
    assert command("check", file, "--trials", 500).exit_code == 0
    assert "give it as --plugin" in command("diagnose", file).stderr
    result = command("diagnose", "--plugin", file, "--steps", 200, "--save", tmp_path / "run")
    assert (result.exit_code, len(read_record(tmp_path / "run").steps)) == (1, 800)
    file.write_text(code + "own = j.ChangePointSampler(mistake='no Jacobian')")
    result = command("check", file, "--trials", 500)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "Failed: jump (invariance).")
