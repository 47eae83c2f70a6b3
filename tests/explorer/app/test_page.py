"""What the page shows and exports is true of the run."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
import xarray
from pages import table_file
from waiting import finish, until

from jumpforest.engine import Settings, load_dataset
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.runs.breakpoints import Breakpoints
from jumpforest.explorer.app.scene import OPENINGS, parse_query
from jumpforest.explorer.session.project import Opening


def diagnose(page, n_steps=20):
    tab = page.tabs["diagnostics"]
    tab._worker.start(page.snapshot.dataset, page.snapshot.fresh_recipe, 2, n_steps)
    finish(tab._worker)
    until(lambda: tab._worker.ensemble is None)
    assert tab._worker.error == ""
    page.settle()
    return tab


def exported(tab):
    with xarray.open_datatree(io.BytesIO(tab._board._netcdf()), engine="h5netcdf") as tree:
        return dict(tree.posterior.attrs)


def test_diagnostics_name_their_data_and_clear_when_it_changes(open_page):
    page = open_page("data=wine&tab=diagnostics&sigma=0.1")
    tab = diagnose(page)
    board = tab._board
    board._menu.edit("quantity", 2)
    attributes = exported(tab)
    assert (attributes["data"], json.loads(attributes["settings"])["sigma"]) == ("Wine", 0.1)
    assert "Wine, from seed 0, with objective=subsets, sigma=0.1" in str(tab._board._notes.lines)

    page.choose("xor")
    tab._worker.cancel()
    page.settle()
    assert (board.export.disabled, board._netcdf(), board._menu.fields) == (True, b"", {})
    assert "Wine" not in str(tab._board._notes.lines)


def test_the_boxes_show_the_table_and_the_seed_that_selection_uses(open_page):
    page = open_page("data=toy&seed=5").upload("first.csv", table_file(0))
    page.upload("second.csv", table_file(1))
    assert page.picker.form.fields["data"].value == "Yours: second.csv"
    result = page.select()
    page.workspace.watch_result(page.workspace.project)
    page.settle()
    assert page.snapshot.recipe == replace(result.ranking.chains[0].recipe, by_name=True)
    assert int(page.picker.form.fields["seed"].value) == page.workspace.project.seed == 5
    assert str(page.snapshot.recipe.seed) in str(page.picker.about.lines)
    page.picker.form.edit("seed", str(8))
    assert page.settle().snapshot.recipe.seed == page.workspace.project.seed == 8


def test_the_theme_and_presenting_are_in_the_address_and_escape_ends_presenting(open_page):
    page = open_page()
    page.page.dark_theme = True
    assert "Toy, seed 0" in page.press("p").says
    other = open_page(page.link.query, "you")
    assert (other.page.dark_theme, other.page.sidebar_open) == (True, False)
    assert "present" not in other.press("escape").press("escape").address
    assert (other.address["theme"], other.page.sidebar_open) == ("dark", True)


def test_a_notice_can_be_dismissed_and_trackers_cause_none(open_page):
    page = open_page("data=toy&utm_source=mail&UTM_Medium=x&fbclid=1&_ga=2&sgima=1")
    (error,) = [text for kind, text in page.notices.lines if kind == "error"]
    assert "sgima" in error
    page.notices._handle_msg(error)
    assert "sgima" not in page.settle().says


def test_a_lesson_starts_with_no_breakpoint(open_page):
    page = open_page()
    page.player.breakpoints = Breakpoints(size=2)
    page.navigator.open_lesson("5-detailed-balance")
    page.settle(holds=lambda frame: frame.moving)
    assert page.player.breakpoints == Breakpoints()
    first = int(page.address.get("step", 0))
    until(lambda: int(page.settle(holds=lambda _: True).address.get("step", 0)) > first + 10)


def test_a_bundled_set_offers_the_chain_of_results_and_the_way_back(open_page):
    page = open_page("data=toy&sigma=0.5&step=3")
    page.picker.results_chain.clicks += 1
    assert page.settle().snapshot.recipe == Opening.of(load_dataset("toy")).recipe
    page.picker.opening_chain.clicks += 1
    assert page.settle().snapshot.recipe == Recipe(0, OPENINGS["toy"])


def numeric():
    wine = load_dataset("wine")
    return replace(wine, y=wine.X[:, 0] * (wine.X[:, 1] > 2), class_names=())


def noise():
    toy = load_dataset("toy")
    return replace(toy, y=np.random.default_rng(0).permutation(toy.y))


@pytest.mark.parametrize(("make", "jump_rate"), [(numeric, 20.0), (noise, 20.0), (noise, 0.0)])
def test_rewinding_links_saving_and_diagnostics_under_the_evidence(open_page, make, jump_rate):
    given = Opening(make(), Recipe(1, Settings(objective="evidence", jump_rate=jump_rate)))
    page = open_page("", given=given).go_to(105)
    page.player.change({"p_merge": 0.5, "sigma": 2.0})

    def state(page):
        return (
            page.snapshot.recipe,
            page.snapshot.now.components,
            page.snapshot.now.weights.tolist(),
        )

    seen = state(page.go_to(260))
    assert "not probabilities" in page.says
    assert state(page.go_to(270).go_to(260)) == seen
    assert state(open_page(page.link.query, "you")) == seen
    assert state(open_page().upload("run.jumpforest", page.workspace.save())) == seen
    page.show_tab("diagnostics")
    tab = diagnose(page.settle())
    assert json.loads(exported(tab)["settings"])["p_merge"] == 0.5
    assert "regrow" in tab._diagnosis.moves
    assert jump_rate or tab._diagnosis.agreement == 1


def test_another_objective_starts_the_run_again_and_a_link_cannot_switch_midway(open_page):
    page = open_page("data=wine&step=5")
    page.player.change({"objective": "evidence"})
    assert (page.settle().step, page.snapshot.settings.temperature) == (0, pytest.approx(1))
    assert parse_query(page.link.query)[0].opening().recipe == page.snapshot.recipe
    assert "cannot change" in parse_query("changes=5:objective:evidence")[1][0]
