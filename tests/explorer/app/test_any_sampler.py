"""A user's sampler, and another program's run, in the app with no browser."""

from pathlib import Path

import numpy as np
import pytest
from waiting import finish

from jumpforest.engine import RunRecord, read_record, run_sampler
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.runs.predictions import with_fit

PULSES = Path(__file__).parents[3] / "examples" / "pulses.py"


def edited(folder, old, new):
    text = PULSES.read_text()
    assert old in text
    (path := folder / "edited.py").write_text(text.replace(old, new))
    return gather_plugins([path])


def draws(page):
    return page.snapshot.run.components.query("chain == 0").to_numpy().tolist()


def long_table(shift=0):
    rng, rows = np.random.default_rng(shift), ["chain,draw,place"]
    for chain, draw in np.ndindex(4, 600):
        rows += [f"{chain},{draw},{x}" for x in rng.random(1 + shift + rng.poisson(1))]
    return "\n".join(rows).encode()


def verdicts(page):
    page.show_tab("diagnostics")
    tab = page.settle().tabs["diagnostics"]
    finish(tab._worker)
    page.settle()
    return [line[1] for line in tab._board._verdict.lines]


@pytest.fixture
def pulses(open_page):
    return open_page("sampler=pulses&step=60", plugins=gather_plugins([PULSES]))


def test_the_app_plays_the_run_that_python_gives_and_rewinds_it(pulses):
    (sampler,) = gather_plugins([PULSES]).samplers
    expected = run_sampler(sampler.sampler, 60).components.query("chain == 0")
    assert draws(pulses) == expected.to_numpy().tolist()
    assert set(pulses._chain.views) == {"fit", "cardinality", "components", "jumps"}
    shown = pulses.go_to(25).snapshot.now.parameters.tolist()
    assert shown == expected.query("step == 25")[["centre", "height"]].to_numpy().tolist()
    assert pulses.press("s").step == 26


def test_a_knob_and_the_data_switch_are_in_the_link_and_survive_a_reload(pulses, open_page):
    pulses._chain.controls.edit("knob.expected", 20.0)
    pulses._chain.controls.edit("use_data", False)
    pulses.go_to(600)
    assert pulses.snapshot.run.steps.query("step > 400").k.mean() == pytest.approx(20, abs=4)
    assert draws(open_page(pulses.link.query, "other")) == draws(pulses)
    assert draws(pulses.reloaded()) == draws(pulses)


def test_it_stops_at_a_k_and_at_a_refused_move(pulses):
    k = len(pulses.snapshot.now.parameters) + 1
    pulses._chain.controls.edit("pause_size", str(k))
    assert len(pulses.press(" ").snapshot.now.parameters) == k
    pulses._chain.controls.edit("pause_size", "")
    pulses._chain.controls.edit("pause_refused", "death")
    jump = pulses.press(" ").snapshot.stop.jump
    assert (jump.move.name, jump.accepted, jump.step) == ("death", False, pulses.step)
    pulses.inspector.show_jump(jump)
    bars = pulses.inspect("jump")._bars
    assert {"likelihood", "prior"} <= set(bars._names.source.data["text"])


def test_an_exception_pauses_the_run_with_its_traceback_and_loses_nothing(open_page, tmp_path):
    line = "        k = len(state)\n"
    plugins = edited(tmp_path, line, f"{line}        assert self.stride < 1, 'too far'\n")
    page = open_page("sampler=pulses&step=40", plugins=plugins)
    before = draws(page)
    page._chain.controls.edit("knob.stride", 3.0)
    page.press(" ")
    assert (page.step, draws(page), page.inspector.showing) == (40, before, "fault")
    assert "too far" in str(page.inspect("fault").text.lines)
    assert "edited.py" in str(page.inspect("fault").text.lines)
    page._chain.controls.edit("knob.stride", 0.15)
    assert page.go_to(50).step == 50


def test_a_saved_run_opens_without_its_code_and_goes_on_with_it(pulses, open_page, tmp_path):
    saved, before = pulses.workspace.save(), draws(pulses)
    (tmp_path / "run").write_bytes(saved)
    assert len(read_record(tmp_path / "run").steps) == 4 * 60

    back = open_page("data=toy", "other").upload("run.jumpforest", saved)
    assert draws(back.go_to(90)) == draws(pulses.go_to(90))

    other = edited(tmp_path, "0.3, 0.6", "0.3, 2.0")
    changed = open_page("data=toy", plugins=other).upload("run.jumpforest", saved)
    assert (changed.press("s").step, draws(changed)) == (60, before)

    bare = open_page("data=toy", plugins=gather_plugins([PULSES.with_name("swap_leaf.py")]))
    assert draws(bare.upload("run.jumpforest", saved)) == before
    assert "load Pulses with --plugin" in bare.press("s").says


def test_a_long_table_shows_only_what_it_can_fill_and_compares_with_another(open_page):
    page = open_page("data=toy").upload("first.csv", long_table())
    assert set(page._chain.views) == {"cardinality", "components"}
    assert {"use_data", "pause_move", "view_fit"}.isdisjoint(page._chain.controls.fields)
    assert "check" not in page.tabs
    assert verdicts(page)[0].startswith(("Converged", "Nearly converged"))
    verdicts(page.upload("second.csv", long_table(shift=1)))
    form = page.tabs["diagnostics"]._form
    form.edit("other", form.fields["other"].options[1][1])
    assert verdicts(page)[1].startswith("The runs differ")
    assert page.choose("toy").snapshot.dataset.name == "Toy"


def test_a_curve_gives_another_programs_draws_a_fit(open_page):
    chains = [[np.array([[2.0]]), np.array([[1.0], [3.0]])] * 20]
    record = with_fit(
        RunRecord.from_draws(chains, ["slope"]), lambda own, x: own.sum() * x, (0, 1), None
    )
    source = open_page("", given=record)._chain.live.views["fit"].model
    mean, now = source.select_one({"name": "fit curves"}).data["ys"]
    assert (mean[-1], now[-1]) == pytest.approx((3, 4), abs=0.06)


def test_the_check_follows_the_menu_of_mistakes(open_page):
    page = open_page("sampler=change_points&knob.mistake=no+Jacobian&tab=check")
    tab = page.tabs["check"]
    finish(tab._worker)
    page.settle()
    assert "Failed: jump" in str(tab._text.lines)
    tab._form.edit("knob.mistake", "none")
    page.settle()
    assert "Failed" not in str(tab._text.lines)


def test_a_reset_keeps_the_earlier_run_and_says_where(pulses):
    before = draws(pulses)
    assert "in the menu as “Pulses (earlier run)”" in pulses.press("r").says
    assert draws(pulses.choose("Pulses (earlier run)")) == before
