"""Whatever replaces a run keeps it, and a run is the same run by every route."""

import asyncio
from contextlib import closing
from dataclasses import replace

import pytest
from pages import BRIEF, OpenPage, table_file
from saving import run_file

from jumpforest.engine import CustomEnergy, Settings
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.runs.breakpoints import Breakpoints
from jumpforest.engine.storage.saved import read_run, resume_chain
from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.app.standalone import page as page_module
from jumpforest.explorer.session.limits import MOST_CHANGES
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.store import WorkspaceStore
from jumpforest.explorer.tabs.lab.data_menus import EXAMPLES
from jumpforest.explorer.tabs.results.tables import ranking_rows


def state(page):
    now = page.snapshot.now
    return page.step, [page.snapshot.name(tree) for tree in now.components], now.weights.tolist()


def test_watching_a_results_chain_keeps_the_live_one_and_the_tables_address(open_page, tmp_path):
    page = open_page().upload("t.csv", table_file()).go_to(8)
    page.player.change({"sigma": 2.0})
    live, address, project = state(page.go_to(15)), page.link.query, page.workspace.project
    page.select()
    page.show_tab("results")
    content = asyncio.run(page.settle().tabs["results"]._files[".jumpforest"].callback()).read()
    assert read_run(content).run[1:3] == (page.snapshot.recipe, 15)
    page.tabs["results"]._watch()
    watched = state(page.settle())
    assert page.snapshot.dataset.feature_names != project.dataset.feature_names
    assert state(open_page(page.link.query)) == watched
    assert state(open_page(address)) == live
    (path := tmp_path / "run.jumpforest").write_bytes(page.workspace.save())
    assert resume_chain(path).step().weights.tolist() == state(page.press("s"))[2]

    page.player.breakpoints = Breakpoints(size=50)
    for expected in (live[0], watched[0] + 1, live[0]):
        left = project.recipe
        page.workspace.switch_to(project, project.compared)
        assert (page.settle().step, project.compared.recipe) == (expected, left)
    assert (state(page), page.player.breakpoints.size, len(project.branches)) == (live, 50, 2)


def test_a_deleted_branch_comes_back(open_page):
    page = open_page("data=toy&step=5&tab=compare")
    page.picker.form.edit("seed", str(1))
    (branch,) = page.settle().workspace.project.branches
    page.tabs["compare"].controls.edit("delete", None)
    assert page.settle().workspace.project.branches == ()
    page.tabs["compare"].controls.edit("undo", None)
    assert page.settle().workspace.project.branches == (branch,)


def test_too_much_work_is_lowered_with_a_message_by_every_route(open_page):
    lowered = "jump_rate was lowered from 1,000 to 500"
    page = open_page("data=toy&step_size=0.4&jump_rate=1000")
    assert lowered in page.says
    page.player.change({"jump_rate": 1000.0})
    assert lowered in page.settle().says
    dataset, recipe = page.snapshot.dataset, Recipe(0, Settings(jump_rate=1000.0))
    content = run_file(dataset, recipe, recipe.start(dataset).state)
    assert lowered in Opening.of_saved(read_run(content)).warning


def test_a_links_changes_cost_work_in_proportion_and_have_a_limit(monkeypatch):
    calls, original = [], Settings.__post_init__
    monkeypatch.setattr(Settings, "__post_init__", lambda *a: calls.append(1) or original(*a))
    changes = ";".join(f"{n}:sigma:{0.1 + n % 2}" for n in range(1, MOST_CHANGES + 2))
    scene, problems = parse_query(f"data=toy&changes={changes}")
    made, original_recipe = [], Recipe.__post_init__
    monkeypatch.setattr(Recipe, "__post_init__", lambda r: made.append(1) or original_recipe(r))
    assert len(scene.opening().recipe.changes) == MOST_CHANGES
    assert (len(made) < 10, len(calls) < 10 * MOST_CHANGES) == (True, True)
    assert "after the first 2,000 were ignored" in problems[0]


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_lesson_exports_the_run_on_screen(open_page, monkeypatch, is_changed):
    page = open_page("lesson=0-start-6").go_to(9)
    if is_changed:
        page.player.change({"sigma": 0.5})
    calls = []
    monkeypatch.setattr(page_module, "standalone_page", lambda *given: calls.append(given) or "")
    page.go_to(12)._standalone_page(None)
    ((_, opening, lesson, n_steps, _),) = calls
    assert (opening.recipe, opening.step, n_steps) == (page.snapshot.recipe, 12, 12)
    assert lesson.title.startswith("Start here")


def test_a_paused_picture_does_not_depend_on_the_way_there(open_page):
    page = open_page("data=wine&step=57")
    for _ in range(3):
        page.link._handle_msg("s")
    stepped, opened = page.settle().snapshot, open_page("data=wine&step=60").snapshot
    assert stepped.marginals.density.index == opened.marginals.density.index
    assert stepped.picture.tree == stepped.now.components[stepped.now.weights.argmax()]


def test_quick_presses_of_earlier_all_count(open_page):
    page = open_page("data=toy&step=9&inspect=step").settle()
    for _ in range(4):
        page.inspector._browse(-1)
    assert page.settle().player.recalled[0].number == 5


@pytest.mark.parametrize("end", [0, -1])
@pytest.mark.parametrize("query", ["data=toy", "data=toy&diffusion=euclidean", "data=coal"])
def test_with_every_slider_at_an_end_the_link_and_the_file_give_the_same_run(open_page, query, end):
    page = open_page(query).go_to(2)
    form = page._chain.controls
    for slider in [field for field in form.fields.values() if field.kind == "slider"]:
        form.edit(slider.name, slider.options[end][1])
    page.settle().press("s")
    assert "lowered" not in page.says
    assert state(open_page(page.link.query, "another")) == state(page)
    opening = Opening.of_saved(read_run(page.workspace.save()))
    assert (opening.recipe, opening.warning) == (page.snapshot.recipe, "")


def test_results_name_the_columns_of_a_file_that_is_out_of_order(open_page):
    page = open_page("tab=results&data=toy").upload("t.csv", table_file(n_columns=5))
    result = page.select(replace(BRIEF, top=8))
    shown = page.tabs["results"]._board._ranking.table.rows
    assert shown == ranking_rows(result.ranking, result.dataset)
    assert shown != ranking_rows(result.ranking, page.workspace.project.dataset)


def test_a_picture_from_the_lab_is_captioned_with_the_labs_own_rows(open_page):
    page = open_page("data=wine&tab=density")
    assert page.link.caption == "Wine, seed 0; projection pursuit"
    page.tabs["density"]._rows.menus.edit("Rows", next(iter(EXAMPLES)))
    assert page.settle().link.caption.startswith("Example: ")
    assert "Wine" not in page.link.caption


def test_results_runs_the_servers_plug_ins():
    class NoFirstColumn(CustomEnergy):
        def value(self, state):
            names = self.dataset.feature_names
            return 1e4 * any(names[column] == "c0" for tree in state for column in tree.columns)

    def first_columns_chance(plugins):
        with closing(WorkspaceStore(None, plugins)) as store, closing(OpenPage(store)) as page:
            page.upload("t.csv", table_file(n_columns=2)).show_tab("results")
            asked = page.settle().tabs["results"]._request()
            result = page.select(replace(BRIEF, plugins=asked.plugins))
        return result.ranking.input_columns.get("c0", [0])[0]

    assert first_columns_chance(Plugins.of((), [NoFirstColumn], None)) == 0
    assert first_columns_chance(NO_PLUGINS) > 0.5
