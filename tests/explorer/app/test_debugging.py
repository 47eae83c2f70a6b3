"""Plug-ins on screen, the question why, sweeps and comparisons, with no browser."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from waiting import finish

from jumpforest.engine import Chain, CustomEnergy, Settings, load_dataset
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.storage.saved import read_run
from jumpforest.explorer.serving.notebook import _opening

EXAMPLES = Path(__file__).parents[3] / "examples"
PLUGINS = gather_plugins([EXAMPLES / "swap_leaf.py", EXAMPLES / "costly_columns.py"])


def words(page):
    return " ".join(line[1] for line in page.text.lines)


def links(lines):
    return {
        label: value for line in lines for label, value in zip(line[2::2], line[3::2], strict=True)
    }


def ask_why(page, feature):
    page.inspect("why").form.edit("feature", feature)
    return page.inspect("why")


def test_a_plugged_in_move_has_a_slider_a_breakpoint_a_lane_and_a_page_and_an_energy_a_bar(
    open_page,
):
    page = open_page("data=toy&p_swap=0.9", plugins=PLUGINS)
    form, (swap,) = page._chain.controls, PLUGINS.moves
    assert (form.fields["p_swap"].value, form.fields["p_swap"].help) == (0.9, swap.formula)
    form.edit("pause_move", "swap")
    assert "a swap was accepted" in page.press(" ").says
    lanes = page._chain.live.views["jumps"]._lanes.source.data
    assert (lanes["text"][-1], lanes["colour"][-1]) == ("swap", swap.colour)
    page.inspector.show_jump(page.snapshot.stop.jump)
    jump_page = page.inspect("jump")
    assert jump_page._summary.lines[0][1].endswith(": swap")
    assert "cost" in jump_page._bars._names.source.data["text"]
    page.player.change({"objective": "evidence"})
    assert page.go_to(5).snapshot.moves[-1].name == "swap"


def test_links_and_saved_runs_name_their_plugins_and_never_bring_code(open_page):
    page = open_page("data=toy&step=20", plugins=PLUGINS)
    query, saved = page.link.query, page.workspace.save()
    assert (
        open_page(query, "other").snapshot.now.weights.tolist()
        == page.snapshot.now.weights.tolist()
    )
    plain = open_page(given=_opening(load_dataset("toy"), 0, NO_PLUGINS))
    assert "--plugin: move swap, energy cost" in plain.upload("run.jumpforest", saved).says
    plain = open_page()
    plain.navigator.start(query)
    assert "not loaded: energy cost, move swap" in plain.settle().says
    plain.navigator.start(f"data=toy&plugins={EXAMPLES / 'swap_leaf.py'}")
    assert not plain.settle().snapshot.recipe.plugins


def test_a_chain_from_python_opens_where_it_stands(open_page):
    chain = Chain(load_dataset("toy"), Settings(first_jump_step=0), moves=PLUGINS.moves)
    chain.run(7)
    chain.settings = replace(chain.settings, sigma=0.3)
    chain.run(8)
    page = open_page("", given=_opening(chain, 0, NO_PLUGINS))
    assert (page.step, page.snapshot.now.weights.tolist()) == (15, chain.weights.tolist())


def test_an_exception_pauses_the_chain_and_shows_its_traceback(open_page):
    class Fragile(CustomEnergy):
        def value(self, state):
            return 1 / (len(state) - 4)

    page = open_page("data=toy&speed=inf", plugins=Plugins.of(energies=[Fragile])).press(" ")
    assert page.inspector.showing == "fault"
    shown = words(page.inspector.pages["fault"])
    assert f"“fragile” failed at step {page.step + 1}" in shown
    assert "return 1 / (len(state) - 4)" in shown
    assert read_run(page.workspace.save()).run.n_steps == page.step > 0
    assert page.press("r").inspector.showing == ""


def test_the_check_names_a_wrong_move_and_opens_its_counterexample(open_page):
    page = open_page("data=wine", plugins=gather_plugins(EXAMPLES / "swap_leaf_wrong.py"))
    check = page.inspect("check")
    assert "Failed: swap (odds)." in words(check)
    check.text._handle_msg(links(check.text.lines)["Inspect the counterexample."])
    example = page.settle().inspector.pages["example"]
    assert "times what it should be" in example._summary.lines[1][1]


def test_why_counts_every_proposal_and_each_is_a_click_away(open_page):
    page = open_page("data=toy&sigma=0.5&step=300")
    jumps = page.snapshot.recipe.start(page.snapshot.dataset).run(300).jumps
    proposed = jumps[jumps.added.str.contains("X1·X3")]
    why = ask_why(page, "x3 * x1")
    assert f"proposed {len(proposed)} times" in words(why)
    first = proposed[proposed.accepted].iloc[0]
    why.text._handle_msg(links(why.text.lines)[f"entered at {first.step}"])
    assert (page.settle().step, page.inspector.showing) == (first.step, "jump")
    assert page.player.recalled[1] == first.number
    assert "No column is named “X9”" in ask_why(page, "X9").form.fields["feature"].error


@pytest.mark.parametrize(
    ("query", "feature", "verdict"),
    [
        ("data=synthetic&step=20", "X50*X60", "add X50·X60 would be rejected"),
        ("data=rules&jump_rate=0&warm_up_steps=0&step=1", "plan*calls", "would be accepted"),
        ("data=toy", "X1*X2*X3", "no tree of so many leaves"),
    ],
)
def test_a_feature_that_was_never_proposed_is_tried_now(query, feature, verdict, open_page):
    shown = words(ask_why(open_page(query), feature))
    assert "never proposed, and never held" in shown
    assert verdict in shown


def test_the_exported_tables_and_script_give_the_run_on_screen(open_page):
    page = open_page("data=wine&shuffle=true&seed=4&changes=45:sigma:0.1,p_bud:0.5&step=60")
    share = page.inspect("share")
    exec(share.text.lines[-1][1], names := {})
    assert names["chain"].weights.tolist() == page.snapshot.now.weights.tolist()
    with zipfile.ZipFile(io.BytesIO(share._wait_for(share._make_tables))) as archive:
        assert b"labels shuffled, seed 4" in archive.read("origin.txt")
        sizes = pd.read_csv(archive.open("steps.csv")).n_trees
    assert sizes.tolist()[45:] == names["record"].steps.n_trees.tolist()


def test_diagnostics_open_on_the_worst_quantity_with_a_verdict(open_page):
    page = open_page("data=wine&tab=diagnostics")
    tab = page.tabs["diagnostics"]
    tab._worker.start(page.snapshot.dataset, page.snapshot.fresh_recipe, 2, 100)
    finish(tab._worker)
    while not tab._diagnosis:
        page.settle()
    page.settle()
    assert (
        tab._diagnosis.quantities[tab._board._menu.fields["quantity"].value] is tab._diagnosis.worst
    )
    assert tab._board._verdict.lines[0][1].startswith("Not converged")


def test_a_sweep_can_be_adopted_and_goes_with_its_data(open_page):
    page = open_page("data=toy&tab=sweep")
    tab = page.tabs["sweep"]
    for text, error in ("1 two", "not “1 two”"), ("-1", "at least 0"), ("1e9", "more work"):
        tab.form.edit("first_values", text)
        assert error in page.press(" ").says
    tab.form.edit("first_values", "1, 20")
    tab.form.edit("steps", 200)
    page.press(" ")
    finish(tab.worker)
    (line,) = [line for line in page.settle() and tab.table.lines if "jump_rate = 20:" in line[1]]
    tab.table._handle_msg(line[3])
    assert page.settle().snapshot.settings.jump_rate == 20
    page.choose("wine")
    assert tab.result is None


def test_branches_are_named_kept_compared_linked_and_saved(open_page):
    page = open_page("data=toy&step=60")
    first, project = page.snapshot, page.workspace.project
    for step, sigma in (30, 0.1), (10, 0.3):
        page.go_to(step).player.change({"sigma": sigma})
        page.go_to(50)
    page.press("r").go_to(40)
    kept = [(branch.name, branch.n_steps) for branch in project.branches]
    assert kept == [("Branch 1", 60), ("Branch 2", 50), ("Branch 3", 50)]
    assert page.link.is_unsaved

    page.show_tab("compare")
    form = page.settle().tabs["compare"].controls
    form.edit("branch", "Branch 1")
    form.edit("name", "Warm & <b>1.0")
    copy = open_page(page.settle().link.query, "other")
    tab = copy.tabs["compare"]
    tab.scrubber.requested = [60, 1]
    copy.settle()
    finish(tab.worker)
    assert tab.worker.outcome.snapshots[1].now.weights.tolist() == first.now.weights.tolist()
    assert copy.workspace.project.compared.name == "Warm & <b>1.0"

    for stored, kept in zip(
        read_run(page.workspace.save()).branches, project.branches, strict=True
    ):
        assert stored[:3] == kept[:3]
        assert stored.past.record.proposals(0) == kept.past.record.proposals(0)
    form.edit("switch", True)
    assert (page.settle().snapshot.recipe, page.step, len(project.branches)) == (
        first.recipe,
        60,
        4,
    )


def test_why_takes_a_rule_as_shown_and_says_what_became_of_it(open_page):
    page = open_page("data=rules&step=30")
    marks = page.snapshot.proposals
    held = {tree for step in range(31) for tree in page.snapshot.record.draw(step).components}
    brief = next(t for mark in marks if mark.accepted for t in mark.added if t not in held)
    page.inspect("why").form.edit("feature", page.snapshot.name(brief))
    said = " ".join(line[1] for line in page.inspect("why").text.lines)
    assert "accepted and removed within a step" in said
    assert "To see it more often, raise “" in said

    page = open_page("data=toy&step=3")
    page.inspect("why").form.edit("feature", "X3")
    assert "It was in the first forest" in page.inspect("why").text.lines[1][1]
