"""Programs that follow a release's manual keep working, and its links and saved files open."""

import json
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
import released
from released_files import HERE, contents, plain, plugins_of, stored_parts

from jumpforest.engine import DataError, resume_chain
from jumpforest.engine.selection.evaluation.cross_validation import curve_sizes
from jumpforest.explorer.tabs.results.report import report_html

# Documented names that are gone on purpose. The changelog gives the upgrade step for each.
WITHDRAWN = {
    "Settings": {"corrected_law", "fine_thresholds", "ignore_slips"},
    "Chain": {"random_state"},
    "check_chain": {"random_state"},
    "diagnose": {"random_state"},
    "sweep": {"random_state"},
    "select_features": {"random_state", "n_chains", "n_steps"},
}
WITHDRAWN_FLAGS = {"--random-state", "--n-chains", "--n-steps", "--n-jobs"}
FILES = sorted(HERE.glob("*/*.jumpforest"))


def pins(kind):
    """The release, name and pinned value of each entry, in every release that has this file."""
    return [
        pytest.param(path.parent, name, value, id=f"{path.parent.name}-{name}")
        for path in sorted(HERE.glob(f"*/{kind}.json"))
        for name, value in json.loads(path.read_text(encoding="utf-8")).items()
    ]


def assert_kept(old, new, where):
    """`new` equals `old`, but that its dictionaries may gain keys, and lose withdrawn settings."""
    if isinstance(old, dict):
        for key in old.keys() - WITHDRAWN["Settings"]:
            assert key in new, f"{where}: {key}"
            assert_kept(old[key], new[key], f"{where}: {key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for place, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{where}[{place}]")
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=1e-6, abs=1e-7, nan_ok=True), where
    else:
        assert new == old, where


def accepts_the_same_calls(old, new):
    def by_position(parameters):
        return [(name, kind) for name, kind, _ in parameters if "POSITIONAL" in kind]

    def required(parameters):
        return {name for name, kind, optional in parameters if not optional and "VAR" not in kind}

    return (
        by_position(new)[: len(by_position(old))] == by_position(old)
        and {name for name, *_ in old} <= {name for name, *_ in new}
        and required(new) <= required(old)
    )


handed_out = cache(released.handed_out)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("release", "name", "old"), pins("interface"))
def test_documented_names_and_parameters(release, name, old):
    new = released.members(released.PUBLIC.get(name) or handed_out()[name])
    withdrawn = WITHDRAWN.get(name, set())
    assert not old.keys() - new.keys() - withdrawn
    for member, parameters in old.items():
        if parameters is not None and member not in withdrawn:
            kept = [each for each in parameters if each[0] not in withdrawn]
            assert accepts_the_same_calls(kept, new[member]), member


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """A working folder with a small file under each name that the manual's examples open."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 40)).round(2)
    answers = np.where(x > 0, "yes", "no")
    targets = {
        "customers": {"churn": answers},
        "table": {"diagnosis": answers},
        "houses": {"price": 100 + 10 * x + noise},
        "wines": {"quality": 3 + np.arange(40) % 6},
        "visits": {"patient_id": np.arange(40) // 2, "relapse": answers},
    }
    for name, columns in targets.items():
        pd.DataFrame({"x": x, "noise": noise, **columns}).to_csv(f"{name}.csv", index=False)
    shutil.copy(HERE / "e19361f/result-evidence-two-classes.jumpforest", "genes.jumpforest")


@pytest.mark.slow
@pytest.mark.usefixtures("users_files")
@pytest.mark.parametrize(("release", "page", "lines"), pins("examples"))
def test_the_manuals_examples_run(release, page, lines):
    exec(compile("\n".join(lines), page, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize(("release", "command", "old"), pins("flags"))
def test_flags_and_their_choices(release, command, old):
    new = released.flags()[command]
    old = {flag: choices for flag, choices in old.items() if flag not in WITHDRAWN_FLAGS}
    assert not old.keys() - new.keys()
    assert not [flag for flag, choices in old.items() if set(choices) - set(new[flag])]


@pytest.mark.parametrize(("release", "query", "old"), pins("links"))
def test_a_link_sets_what_it_did(release, query, old, request):
    if old["data"] in ("leukemia", "faces"):
        request.getfixturevalue("data_folder")
    new = plain(released.link(query))
    assert new["settings"].keys() == old["settings"].keys()
    if "jump_rate=900" in query:  # It was lowered with no message, and below what sliders allow.
        old = old | {"settings": {"0": old["settings"]["0"] | {"jump_rate": 900.0}}}
    assert_kept(old, new, query)


@pytest.mark.parametrize(("release", "name", "old"), pins("files"))
def test_a_saved_file_holds_what_it_did(release, name, old):
    if name == "result-counts-exposure.jumpforest":  # Its baseline left out the exposure.
        errors = {key: own for key, own in old["errors"].items() if key != "r2"}
        errors["errors"] = {key: own for key, own in errors["errors"].items() if key != "guessing"}
        old = old | {"errors": errors}
    assert_kept(old, contents(release / name), name)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_chain_goes_on(path):
    chain = resume_chain(path, plugins=plugins_of(path))
    n_steps = chain.n_steps
    step = chain.step()
    assert step.number == n_steps + 1
    assert np.isfinite(step.loss)


@pytest.mark.parametrize("path", sorted(HERE.glob("d94d730/result-*")), ids=lambda path: path.stem)
def test_an_old_result_explains_itself_and_says_what_it_lacks(path):
    result = stored_parts(path).result
    assert result.feature_importances_.sum() == pytest.approx(1)
    assert "no bands" in result.lacks
    assert result.lacks in report_html(result).replace("&#39;", "'")


def test_the_sizes_that_the_rows_of_a_stored_fold_stand_for():
    sizes = [1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000]
    assert curve_sizes(1000).tolist() == sizes


def test_format_1_has_no_checksum_and_still_damage_never_changes_its_result(tmp_path):
    original, copy = HERE / "b0ce67e/format-1-result.jumpforest", tmp_path / "copy.jumpforest"
    content, whole = original.read_bytes(), stored_parts(original).result
    for place in range(0, len(content), 41):
        copy.write_bytes(content[:place])
        with pytest.raises(DataError):
            stored_parts(copy)
        copy.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        try:
            result = stored_parts(copy).result
        except DataError:
            continue
        # A zip file has dates and other fields that nothing reads.
        assert result.ranking.features == whole.ranking.features
        np.testing.assert_equal(result.errors, whole.errors)
