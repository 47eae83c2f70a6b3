"""A visitor's tables, runs and results survive what the visitor does, and are theirs alone."""

from dataclasses import replace

import pytest
from pages import table_file
from saving import run_file
from waiting import finish, until

from jumpforest.engine import Settings, load_dataset
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.storage.saved import read_run
from jumpforest.explorer.session import store
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.workspace import MOST_UPLOADS


@pytest.fixture
def page(open_page):
    """An uploaded table, with its chain at step 12 and a result."""
    page = open_page().upload("mine.csv", table_file()).go_to(12)
    page.select()
    return page


def work(page):
    return page.snapshot.dataset.name, page.step, page.workspace.project.result


def test_a_look_at_a_bundled_set_a_reload_and_a_lost_connection_lose_nothing(page, open_page):
    before = work(page)
    assert work(page.choose("xor")) == (load_dataset("xor").name, 0, None)
    assert work(page.choose("Yours: mine.csv")) == before
    reloaded = page.reloaded()
    assert (work(reloaded), page.link.heartbeat) == (before, -1)
    reloaded.close()
    assert work(open_page(reloaded.link.query)) == before


def test_a_second_tab_gets_a_copy_and_another_visitor_nothing(page, open_page):
    before, copy = work(page), open_page(page.link.query)
    assert work(copy) == before
    assert (copy.press("r").step, work(page.settle())) == (0, before)
    for visitor in ("you", ""):
        other = open_page(page.link.query, visitor, is_reload=True)
        assert list(other.workspace.projects) == ["synthetic"]
        assert "uploaded table that is not here" in other.says


def test_an_edited_address_is_obeyed_and_the_result_stays(page, open_page):
    result = page.workspace.project.result
    page.close()
    edited = open_page(page.link.query.replace("step=12", "step=5") + "&sigma=0.3")
    assert (work(edited), edited.snapshot.settings.sigma) == (("mine.csv", 5, result), 0.3)


def test_one_file_keeps_the_chain_and_the_result_and_ends_the_warning(page, open_page):
    assert page.link.is_unsaved
    content = page.workspace.save()
    assert not page.settle().link.is_unsaved
    other = open_page(visitor="you").upload("mine.jumpforest", content)
    assert other.snapshot.now.weights.tolist() == page.snapshot.now.weights.tolist()
    assert other.workspace.project.result.verdict() == page.workspace.project.result.verdict()
    assert page.press("s").link.is_unsaved


def test_work_is_kept_for_its_time_and_then_its_threads_end(page, open_page, monkeypatch):
    monkeypatch.setattr(store, "KEPT_MINUTES", 0.001)
    page.close()
    until(lambda: not page.player._thread.is_alive())
    assert "not here" in open_page(page.link.query).says


@pytest.mark.parametrize(("limit", "value"), [("MOST_KEPT", 1), ("MOST_KEPT_CELLS", 200)])
def test_a_full_store_lets_go_first_of_what_is_not_unsaved(
    page, open_page, monkeypatch, limit, value
):
    monkeypatch.setattr(store, limit, value)
    later = open_page(visitor="you").upload("yours.csv", table_file(1))
    page.close()
    later.close()
    assert "not here" in open_page(later.link.query, "you").says
    assert work(open_page(page.link.query)) == work(page)


def test_the_upload_that_another_would_close_is_named_first(open_page):
    page = open_page()
    for number in range(MOST_UPLOADS):
        assert "will close" not in page.says
        page.upload("a.csv", table_file(number)).go_to(1)
    assert "will close “Yours: a.csv”" in page.says
    page.workspace.save()
    assert "will close" not in page.settle().says
    saved = page.workspace.project
    projects = page.upload("b.csv", table_file(9)).workspace.projects.values()
    assert (sum(project.is_uploaded for project in projects), saved in projects) == (4, False)


def test_a_bad_file_leaves_the_good_one_editable_and_keys_wait_for_the_dialog(page):
    good = page.workspace.project.draft
    page.upload("empty.csv", b"")
    assert page.press("r").step == 12
    page.picker.read(table_file(1), "rejected.csv")
    page.settle().picker.dialog.close()
    assert page.picker.edit.visible
    page.picker.edit.clicks += 1
    finish(page.picker.reader)
    assert page.picker.reader.draft is good
    page.settle().picker.dialog._accept()
    assert page.settle().step == 12


def test_the_address_of_a_served_file_outlives_the_server(open_page):
    given = Opening(replace(load_dataset("wine"), name="served.csv"), Recipe(4, Settings()))
    page = open_page("", given=given).go_to(7)
    page.player.change({"sigma": 0.1})
    again = open_page(page.go_to(9).link.query, given=given)
    assert (again.snapshot.recipe, again.step) == (page.snapshot.recipe, 9)
    assert again.snapshot.dataset is given.dataset


def test_a_saved_run_gets_the_caps_of_a_link_and_says_so(open_page):
    toy, greedy = load_dataset("toy"), Settings(max_pairs=10**6, jump_rate=1e9)
    recipe = Recipe(0, Settings()).with_change(5, greedy)
    content = run_file(toy, recipe, recipe.start(toy).state)
    page = open_page().upload("greedy.jumpforest", content)
    later = page.snapshot.recipe.settings_after(5)
    assert (later.max_pairs, later.jump_rate * later.step_size) == (384, 200)
    assert "more work a step than the app allows" in page.says
    assert read_run(content).run.recipe == recipe
