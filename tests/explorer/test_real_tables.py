"""Counts, money, repeats and time, from a file to a result and on to new rows."""

import io
import runpy
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from waiting import finish

from jumpforest.engine import DataError, check_chain, read_dataset, select_features
from jumpforest.engine.selection.evaluation.cross_validation import Fold
from jumpforest.engine.selection.results.summary import better_baseline
from jumpforest.engine.storage.saved import read_run
from jumpforest.engine.tables.targets.held_out import HeldOut
from jumpforest.explorer.app.upload import listing
from jumpforest.explorer.app.upload.reader import Reader
from jumpforest.explorer.cli.main import main
from jumpforest.explorer.tabs.results.plots import effect_keys
from jumpforest.explorer.tabs.results.tables import importance_rows

PLUGIN = str(Path(__file__).parents[2] / "examples" / "waiting_times.py")
WaitingTime = runpy.run_path(PLUGIN)["WaitingTime"]
QUICK = "--top", "2", "--folds", "2", "--chains", "2", "--steps", "20"
DEAR_A = """
from jumpforest.engine import CustomEnergy

class DearA(CustomEnergy):
    def value(self, state):
        return 1e4 * any(self.dataset.feature_names[c] == "a" for t in state for c in t.columns)
"""


@pytest.fixture
def rng(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUMPFOREST_CACHE", str(tmp_path / "cache"))
    return np.random.default_rng(0)


def table(rng, n_rows=300):
    return pd.DataFrame(rng.normal(size=(n_rows, 5)).round(4), columns=list("abcde"))


def read(frame, *target, **options):
    frame.to_csv("t.csv", index=False)
    return read_dataset("t.csv", *target, **options)


def select(data, top=2):
    return select_features(data, top=top, folds=3, chains=2, steps=20, objective="evidence")


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    "name", ["poisson", "negative_binomial", "lognormal", "gamma", "tweedie", "waiting_time"]
)
def test_each_likelihood_goes_from_a_file_to_a_report_a_run_and_new_rows(name, rng):
    X = table(rng).assign(w=rng.uniform(1, 2, 300), years=rng.uniform(1, 4, 300))
    is_own = name == "waiting_time"
    mean = np.exp(2.5 + 0.5 * X.a) * (1 if is_own else X.years)
    X.assign(y=1 + rng.poisson(mean - 1)).to_csv("t.csv", index=False)
    options = "--plugin", PLUGIN, "--weight", "w", *(() if is_own else ("--exposure", "years"))
    files = "--save", "run", "--report", "report.html"
    done = run("select", "t.csv", "--likelihood", name, *options, *QUICK, *files)
    assert "features beat chance" in done.stdout
    assert ("×1." in done.stdout) != is_own
    report = unescape(Path("report.html").read_text(encoding="utf-8"))
    assert f"likelihood “{name}”" in report
    assert "weight='w'" in report
    assert ("after importing WaitingTime" in report) == is_own
    applied = pd.read_csv(io.StringIO(run("apply", "run", "t.csv", "--plugin", PLUGIN).stdout))
    assert np.abs(applied.predicted / mean - 1).median() < 0.1
    assert ("not loaded: likelihood waiting_time" in run("apply", "run", "t.csv").stderr) == is_own


@pytest.mark.parametrize(
    ("method", "wrong", "term"),
    [
        ("log_density", lambda self, y, score: -y * np.exp(-score), "density"),
        ("log_density", lambda self, y, score: 2 * (-score - y * np.exp(-score)), "density"),
        ("log_density", lambda self, y, score: -np.log1p((y - score) ** 2), "density"),
        ("log_density", lambda self, y, score: 0.0, "code"),
        ("mean", lambda self, score: score, "mean"),
        (
            "draw",
            lambda self, score, _: np.random.default_rng().exponential(np.exp(score)),
            "draws",
        ),
    ],
)
def test_check_names_the_fault_of_a_likelihood(method, wrong, term):
    report = check_chain(likelihood=type("Wrong", (WaitingTime,), {method: wrong}))
    assert [failure.term for failure in report.failures] == [term]


def test_check_passes_the_example_likelihood():
    assert run("check", PLUGIN).exit_code == 0


@pytest.mark.parametrize("name", ["year", "x"])
def test_counts_against_years_need_no_option(name, rng):
    years = np.arange(1851, 1963)
    data = read(pd.DataFrame({name: years, "n": rng.poisson(np.where(years < 1890, 3.1, 0.9))}))
    assert (data.feature_names, data.target.likelihood) == ((name,), "poisson")


def test_a_column_that_was_set_aside_can_be_kept_by_name_or_in_the_preview(rng):
    frame = table(rng).assign(visit=np.arange(300), y=rng.normal(size=300))
    assert "visit" not in read(frame).feature_names
    assert "visit" in read(frame, keep="visit").feature_names
    reader = Reader()
    reader.open(Path("t.csv").read_bytes(), "t.csv")
    finish(reader)
    assert listing.column_rows(reader.draft, "visit")[1][0]["ticked"] is False
    reader.use_column("visit", True)
    reader.choose("time", "a")
    finish(reader)
    reader.close()
    assert reader.draft.preview.dataset.feature_names == (*"bcde", "visit")


def test_an_outlier_is_named_by_its_line_and_counts_in_the_errors(rng):
    X = table(rng)
    y = 50 + 3 * X.a + rng.normal(size=300)
    y[7] *= 100
    result = select(read(X.assign(y=y)))
    assert "on line 9" in result.cautions[-1]
    assert result.errors.selected[-1] == pytest.approx(y[7] * 0.99 / 300**0.5, rel=0.01)
    truth, predictions = result.held_out
    assert np.std((truth - predictions)[result.held_out_rows != 7]) < 1.2


def test_identical_rows_stay_in_one_fold_unless_chance_explains_them(rng):
    rows = table(rng, 150).assign(y=rng.integers(2, size=150))
    data = read(pd.concat([rows] * 3))
    assert "300 of the 450 rows repeat" in data.warnings[0]
    assert not select(data).beats_chance
    discrete = pd.DataFrame(rng.integers(3, size=(450, 4)), columns=list("abcd"))
    for frame in (discrete, pd.get_dummies(discrete.astype(str), dtype=int)):
        assert read(frame.assign(y=discrete.a > 0), "y").groups is None


def test_random_walks_are_warned_of_and_folds_in_time_find_nothing(rng):
    walks = table(rng).assign(y=rng.normal(size=300)).cumsum()
    walks.insert(0, "date", pd.date_range("2020-01-01", periods=300))
    unnamed = select(read(walks, "y"), 5)
    assert any("taken as a series in time" in caution for caution in unnamed.cautions)
    assert not unnamed.beats_chance
    result = select(read(walks.sample(frac=1, random_state=0), "y", time="date"), 5)
    times = [result.dataset.times[fold.rows] for fold in result.work.folds]
    assert times[0].max() < times[1].min()
    assert not result.beats_chance


def test_a_verdict_asks_for_a_gain_and_puts_a_better_baseline_first(rng):
    data = read(table(rng).assign(y=lambda X: X.a))
    held_out = HeldOut(
        np.array([1]), data.y, np.array([3 * data.y, data.y, 0 * data.y]), None, None
    )
    assert min(data.target.chances(held_out)) < 1e-9
    assert not data.target.beats_guessing(held_out)
    assert better_baseline(data, held_out).startswith("A plain model on the F-test's columns did")


def test_a_table_of_two_columns_can_rank_more_than_two_features(rng):
    X = table(rng)[["a", "b"]]
    assert len(select(read(X.assign(y=X.a**2 + X.b**2 < 1)), 6).ranking.features) == 6


@pytest.mark.parametrize("form", ["(${:,.2f})", "USD {:.2f}", "{:.1f} kg"])
def test_numbers_with_a_unit_are_called_that(form, rng):
    frame = table(rng).assign(cost=[form.format(v) for v in rng.uniform(1, 5000, 300)])
    notes = " ".join(read(frame, "a").notes)
    assert "Set aside as numbers with a unit. To use them, write bare numbers" in notes
    with pytest.raises(DataError, match="holds numbers with a unit"):
        read(frame, "cost")


def test_a_constant_last_column_is_mentioned_beside_the_target(rng):
    data = read(table(rng).assign(kind=rng.choice(["p", "q"], 300), done=1))
    assert "The last column, “done”, has one value only." in data.warnings[0]


@pytest.mark.parametrize(
    ("role", "cell", "found"),
    [("weight", -1, "“-1”"), ("exposure", -2, "“-2”"), ("time", None, "nothing")],
)
def test_a_bad_cell_in_a_column_with_a_role_is_named(role, cell, found, rng):
    frame = table(rng).assign(r=[1, cell, *[2] * 298], y=rng.poisson(3, 300))
    with pytest.raises(DataError, match=f"The {role} column “r” has {found} on line 3"):
        read(frame, **{role: "r"})


def test_apply_warns_once_of_each_unfamiliar_column(rng):
    X = table(rng).assign(smokes=rng.choice(["no", "yes"], 300))
    X.assign(y=2 * X.a + 5 * (X.smokes == "yes")).to_csv("t.csv", index=False)
    run("select", "t.csv", *QUICK, "--save", "run")
    Path("new.csv").write_text("a,smokes\n0,1\n0,\n100,no\n")
    done = run("apply", "run", "new.csv")
    assert pd.read_csv(io.StringIO(done.stdout)).predicted[0] == pytest.approx(5, abs=0.1)
    assert "“smokes” count as “no”, in 1 row: a blank" in done.stderr
    assert "“a” (1 row outside" in done.stderr


@pytest.mark.parametrize(("named", "fitted"), [("auto", "poisson"), ("normal", "normal")])
def test_held_out_rows_have_no_say_in_the_likelihood(named, fitted, rng):
    X = table(rng)
    X["y"] = rng.poisson(np.exp(0.5 + 0.5 * X.a))
    X.loc[0, "y"] = -1
    data = read(X, "y", task="regression", likelihood=named)
    training, _ = Fold(np.arange(60, 300), np.arange(60)).split(data)
    assert (data.target.likelihood, training.target.likelihood) == ("normal", fitted)


def test_the_command_selects_under_a_plug_ins_energy(rng):
    X = table(rng)
    X.assign(y=X.a + X.b + rng.normal(size=300)).to_csv("t.csv", index=False)
    Path("dear.py").write_text(DEAR_A)
    done = run("select", "t.csv", "--plugin", "dear.py", *QUICK, "--steps", "80", "--save", "run")
    assert "with the plug-ins energy" in done.stdout + done.stderr
    columns = read_run(Path("run").read_bytes()).result.ranking.input_columns
    assert "a" not in columns or columns["a"].probability == 0
    assert columns["b"].probability > 0.9


def test_a_table_of_one_column_has_no_others_to_average_or_to_share_with(rng):
    X = table(rng)[["a"]]
    result = select(read(X.assign(y=X.a + rng.normal(size=300))))
    assert effect_keys(result)[-1][2] == "with its 90% band"
    assert [cell["text"] for cell in importance_rows(result)[1]] == ["a", "100%", "", ""]
