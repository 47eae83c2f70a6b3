"""Programs, links and saved files of a release keep working. Later releases may only add."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import released
from released_files import contents, plain

from jumpforest.engine import Chain, load_dataset
from jumpforest.engine.storage.records import read_settings
from jumpforest.engine.storage.saved import read_run
from jumpforest.explorer.tabs.results.report import report_html

HERE = Path(__file__).parent
# These are computed anew, partly in single precision. The rest is read from the file.
RECOMPUTED = {"replayed", "resumed", "branches"}


def pins(kind):
    """The release, name and pinned value of each entry, in every release that has this file."""
    return [
        pytest.param(path.parent, name, value, id=f"{path.parent.name}-{name}")
        for path in sorted(HERE.glob(f"*/{kind}.json"))
        for name, value in json.loads(path.read_text(encoding="utf-8")).items()
    ]


def assert_kept(old, new, where, tolerance=1e-6):
    """`new` equals `old`, but that its dictionaries may have more keys."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        for key in old:
            assert_kept(old[key], new[key], f"{where}: {key}", tolerance)
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for place, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{where}[{place}]", tolerance)
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=tolerance, abs=tolerance / 10, nan_ok=True), where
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


interface = cache(released.interface)


@pytest.mark.parametrize(("release", "name", "old"), pins("interface"))
def test_names_and_parameters(release, name, old):
    new = interface()[name]
    assert not old.keys() - new.keys()
    for member, was in old.items():
        if isinstance(was, list):
            assert accepts_the_same_calls(was, new[member]), member
        else:
            assert new[member] == was, member


@pytest.mark.parametrize(("release", "command", "old"), pins("flags"))
def test_flags_and_their_choices(release, command, old):
    new = released.flags()[command]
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
def test_a_saved_file_opens_as_it_did(release, name, old):
    new = contents(release / name)
    for part in old:
        assert_kept(old[part], new[part], part, 1e-3 if part in RECOMPUTED else 1e-6)


@pytest.mark.parametrize(("release", "name", "old"), pins("runs"))
def test_saved_settings_and_a_seed_replay_their_run(release, name, old):
    chain = Chain(load_dataset(old["data"]), read_settings(old["settings"]), seed=old["seed"])
    jumps = [jump for _ in range(old["n_steps"]) for jump in chain.step().jumps]
    was, letters = old["outcome"], [(jump.basis.name[1], jump.accepted) for jump in jumps]
    assert "".join(str(jump.move.value) for jump in jumps) == was["moves"]
    assert "".join(a if accepted else a.lower() for a, accepted in letters) == was["verdicts"]
    assert " ".join("·".join(map(str, t.columns)) for t in chain.forest.trees) == was["trees"]
    assert str(chain.state.generator["state"]["state"]) == was["generator"]
    assert chain.weights == pytest.approx(was["weights"], abs=1e-5)
    terms = np.sum([jump.terms for jump in jumps], axis=0)
    assert terms == pytest.approx(was["terms"], rel=1e-3, abs=1e-2)


@pytest.mark.parametrize("path", sorted(HERE.glob("d94d730/result-*")), ids=lambda path: path.stem)
def test_an_old_result_explains_itself_and_says_what_it_lacks(path):
    result = read_run(path.read_bytes()).result
    assert result.feature_importances_.sum() == pytest.approx(1)
    assert "no bands" in result.lacks
    assert result.lacks in report_html(result).replace("&#39;", "'")
