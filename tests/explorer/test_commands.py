import io
import runpy
import signal
import subprocess
import sys
import time
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import norm

from jumpforest.engine import DataError
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS
from jumpforest.explorer.cli.main import main
from jumpforest.explorer.cli.serve import read_opening

MARKUP = "</script><img src=x onerror=alert(1)>'\"\\"
FILE = "it's <b>.csv"
QUICK = ["--top", "2", "--folds", "2", "--chains", "1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUMPFOREST_CACHE", str(tmp_path / "cache"))
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 3)), columns=[MARKUP, "noise", "spare"])
    labels = np.where(table[MARKUP] + 0.3 * rng.normal(size=200) > 0, "<i>up</i>", "down")
    table.assign(**{f"kind{MARKUP}": labels}).to_csv(FILE, index=False)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_select_writes_a_ranking_a_report_and_a_run_that_can_be_applied_and_repeated(capsys):
    files = "--output", "ranking.csv", "--report", "report.html", "--save", "run"
    done = run("select", FILE, "--drop", "spare", "--seed", "7", *QUICK, *files)
    assert done.exit_code == 0
    assert done.stdout.splitlines()[1].endswith(MARKUP)
    assert "fold 2 of 2" in done.stderr
    assert "fold" not in done.stdout
    assert pd.read_csv("ranking.csv").feature[0] == MARKUP
    assert not list(Path("cache").rglob("*.jumpforest"))

    report = Path("report.html").read_text(encoding="utf-8")
    page = report[: report.index("<script>")]
    assert not any(tag in page for tag in ("<img", "<i>", "<b>.csv"))
    assert MARKUP in unescape(page)
    code = unescape(page[page.index("<pre>") + 5 : page.index("</pre>")])
    Path("repeat.py").write_text(code)
    repeated = runpy.run_path("repeat.py")["result"]
    pd.testing.assert_frame_equal(repeated.table(), pd.read_csv("ranking.csv"))
    assert repeated.verdict()[1] in capsys.readouterr().out

    applied = pd.read_csv(io.StringIO(run("apply", "run", FILE).stdout))
    assert (applied.predicted == pd.read_csv(FILE).iloc[:, -1]).mean() > 0.85
    _, _, step, result, *_ = read_opening(Path("run"), NO_PLUGINS)
    assert result.verdict() == repeated.verdict()
    assert step == repeated.ranking.chains[0].length


@pytest.mark.slow
def test_select_gives_one_result_for_any_number_of_jobs():
    common = "select", FILE, "--top", "2", "--folds", "2"
    old = run(*common, "--seed", "3", "--chains", "2", "--steps", "20")
    new = run(*common, "--seed", "3", "--chains", "2", "--steps", "20", "--jobs", "2")
    assert (new.exit_code, new.stdout) == (0, old.stdout)
    assert "2 chains of 20 steps, 2 folds, seed 3" in new.stderr


def test_select_says_when_its_time_ran_out():
    done = run("select", FILE, *QUICK, "--steps", "10000000", "--max-time", "0.5")
    assert "Time ran out in 3 of the 3 searches" in done.stdout
    for seconds in "0", "nan":
        refused = run("select", FILE, "--max-time", seconds)
        assert refused.exit_code
        assert "time" in refused.stderr


def test_serve_reads_a_table_before_it_starts():
    data, _, step, *_ = read_opening(Path(FILE), NO_PLUGINS, drop=["noise"])
    assert (data.feature_names, step) == ((MARKUP, "spare"), 0)
    with pytest.raises(DataError, match="no column"):
        read_opening(Path(FILE), NO_PLUGINS, target="absent")


@pytest.mark.parametrize("method", ["pursuit", "parzen", "svm"])
def test_density_gives_each_row_its_log_density(method):
    done = run("density", FILE, "--column", "noise", "--method", method)
    scores = pd.read_csv(io.StringIO(done.stdout))
    assert scores.line.tolist() == list(range(2, 202))
    assert np.median(abs(scores["log density"] - norm.logpdf(pd.read_csv(FILE).noise))) < 0.25


def test_a_bound_gives_a_density_its_edge():
    values = np.random.default_rng(0).exponential(size=300)
    pd.DataFrame({"wait": values}).to_csv("waits.csv", index=False)

    def near_zero(*options):
        done = run("density", "waits.csv", "--method", "parzen", *options)
        return pd.read_csv(io.StringIO(done.stdout))["log density"][values < 0.05].mean()

    assert abs(near_zero("--bound", "wait", "0", "inf")) < 0.3 < -near_zero()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["select", "absent.csv"], "No such file"),
        (["select", "."], "Is a directory"),
        (["select", "empty.csv"], "empty"),
        (["select", FILE, "--target", "nois"], "Did you mean “noise”"),
        (["select", FILE, "--target", "noise", "--task", "classification"], "continuous"),
        (["select", FILE, "--top", "0"], "--top"),
        (["select", FILE, "--output", FILE], "already uses"),
        (["select", FILE, "--report", "absent/report.html"], "folder is missing"),
        (["select"], "Missing argument"),
        (["apply", FILE, FILE], "not a run saved"),
        (["density", FILE, "--column", f"kind{MARKUP}"], "not a measurement"),
        (["density", FILE, "--bound", "noise", "0", "inf"], "'noise' holds -"),
        (["density", "short.csv"], "Cannot fit a density"),
        (["serve", "empty.csv", "--port", "0"], "empty"),
        (["serve", "--transpose", "--port", "0"], "need a FILE"),
    ],
)
def test_bad_input_gives_one_line(arguments, cause):
    Path("empty.csv").touch()
    Path("short.csv").write_text("a,b,c\n1,2,3\n2,5,1\n")
    done = run(*arguments)
    assert (done.exit_code != 0, done.stdout, done.stderr.count("\n")) == (True, "", 1)
    assert cause in done.stderr


def test_a_fault_of_the_engine_gives_no_traceback(monkeypatch):
    monkeypatch.setattr("jumpforest.explorer.cli.select.run_selection", lambda *_: 1 / 0)
    done = run("select", FILE)
    assert done.exit_code == 1
    assert done.stderr.splitlines()[-1] == "Error: Unexpected ZeroDivisionError: division by zero"


def test_no_products_ranks_single_columns():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["u", "v"])
    table.assign(kind=table.u * table.v > 0).to_csv("xor.csv", index=False)
    assert "u × v" in run("select", "xor.csv", *QUICK, "--steps", "60").stdout
    assert "u × v" not in run("select", "xor.csv", *QUICK, "--steps", "60", "--no-products").stdout


@pytest.mark.slow
def test_a_run_that_is_killed_and_then_interrupted_ends_as_an_unbroken_one():
    arguments = ["select", FILE, *QUICK, "--steps", "600"]
    # A checkpoint after every slice, so that this does not depend on the machine's speed.
    program = (
        "from jumpforest.engine.storage import checkpoints; checkpoints._SECONDS_APART = 0;"
        "from jumpforest.engine.forest.chain import scheduler; scheduler._ROUND_SECONDS = 0.005;"
        "from jumpforest.explorer.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, *arguments]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(Path("cache").rglob("*.jumpforest")):
            time.sleep(0.01)
        process.kill()
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        assert any(line.startswith("Resuming") for line in process.stderr)
        assert any("fold 1" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().splitlines()[-1].startswith("Stopped with")
    assert process.returncode == 130

    resumed, unbroken = run(*arguments), run(*arguments)
    assert ("Resuming" in resumed.stderr, "Resuming" in unbroken.stderr) == (True, False)
    assert resumed.stdout == unbroken.stdout


def test_help_imports_nothing_heavy():
    program = (
        "import sys, jumpforest.explorer.cli.main; print({'numpy', 'panel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_check_exits_with_0_for_a_right_move_and_with_1_for_a_wrong_one():
    examples = Path(__file__).parents[2] / "examples"
    right = run("check", str(examples / "swap_leaf.py"), "--data", FILE, "--trials", "300")
    assert (right.exit_code, right.stdout.splitlines()[-1]) == (0, "Passed.")
    wrong = run("check", str(examples / "swap_leaf_wrong.py"))
    assert wrong.exit_code == 1
    assert "Failed: swap (odds)." in wrong.stdout
    Path("typo.py").write_text("import numpy\nnumpy.oops")
    broken = run("check", "typo.py")
    assert broken.exit_code == 1
    assert 'typo.py", line 2' in broken.stderr
