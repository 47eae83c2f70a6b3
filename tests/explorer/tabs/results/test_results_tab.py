"""What the Results tab shows is what ran."""

from dataclasses import replace

import pytest
from waiting import finish, settled

from jumpforest.engine import Settings, load_dataset
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.selection.results import select
from jumpforest.engine.tables.reading import read_table
from jumpforest.explorer.session.project import OWN, Opening
from jumpforest.explorer.session.workspace import Workspace
from jumpforest.explorer.tabs.base import AppContext
from jumpforest.explorer.tabs.results.script import python_script
from jumpforest.explorer.tabs.results.tab import ResultsTab

WARM = Settings(sigma=0.2, subset_size=2, first_jump_step=0, max_leaves=2)


class Desk:
    """A Results tab on a workspace, without a page."""

    def __init__(self):
        self.workspace = Workspace()
        self.tab = ResultsTab(AppContext(self.workspace, lambda _: None))
        self.form = self.tab._form

    def open(self, key, dataset):
        recipe = Recipe(7, WARM.with_objective(dataset.target.objectives[0]))
        self.workspace.open(key, key, lambda: Opening(dataset, recipe))
        self.draw()

    def draw(self):
        settled(self.workspace.player)
        self.tab.draw(self.workspace.player.frame.snapshot)

    def select(self):
        self.form.counts["chains"].value, self.form.counts["folds"].value = 1, 2
        self.tab.press(" ")
        finish(self.workspace.selection)
        self.draw()
        return self.workspace.project.result

    @property
    def boxes(self):
        return {name: box.value for name, box in self.form.counts.items()}

    @property
    def text(self):
        return " ".join(text for _, text in self.tab._verdict.lines)


@pytest.fixture
def desk(monkeypatch):
    fit = select.fit
    monkeypatch.setattr(
        select, "fit", lambda data, how, *rest: fit(data, replace(how, steps=20), *rest)
    )
    desk = Desk()
    desk.open("toy", load_dataset("toy"))
    yield desk
    desk.workspace.close()


@pytest.mark.parametrize(
    ("name", "typed", "shown"),
    [
        ("chains", 0, None),
        ("chains", 99, 64),
        ("folds", 1, 2),
        ("folds", None, 2),
        ("top", 5000, 1000),
    ],
)
def test_a_box_never_keeps_a_value_that_would_not_run(desk, name, typed, shown):
    desk.form.counts[name].value = typed
    assert desk.boxes[name] == getattr(desk.tab._request(), name) == shown


def test_the_result_names_its_data_and_request_and_goes_with_its_table(desk):
    request = desk.select().work.request
    assert desk.boxes.items() <= vars(request).items()
    assert "From “Toy”" in desk.text
    assert "1 chain of 20 steps, 2 folds, seed 7." in desk.text
    assert desk.tab._files["-ranking.csv"].filename.endswith(
        "top10-chains1-folds2-seed7-ranking.csv"
    )

    desk.form.counts["folds"].value = 3
    desk.draw()
    assert "2 folds, seed 7. The choices on the left differ" in desk.text
    desk.open("wine", load_dataset("wine"))
    assert "Toy" not in desk.text
    assert desk.boxes == {"top": 10, "chains": None, "folds": 5}
    assert all(button.disabled for button in desk.tab._downloads)


def test_the_chain_tabs_settings_are_run_and_the_script_repeats_them(desk):
    desk.form.follows_chain.value = True
    result = desk.select()
    assert result.ranking.chains[0].recipe.settings == WARM
    assert (desk.form.objective.value, desk.form.objective.disabled) == ("subsets", True)
    exec(python_script(result, "toy"), repeated := {})
    assert repeated["result"].work.request == result.work.request
    assert repeated["result"].table().equals(result.table())


def test_the_script_names_a_file_as_it_is_named(desk):
    rows = "".join(f"{row**2},{'ab'[row % 2]}\n" for row in range(8))
    desk.open(OWN, read_table(f"x,kind\n{rows}".encode(), "two  spaces.csv").to_dataset("kind"))
    assert "read_dataset('two  spaces.csv', 'kind'" in python_script(desk.select())


def test_the_time_limit_and_the_cores_reach_the_fits(desk, monkeypatch):
    seen, fit = [], select.fit

    def spy(data, request, *rest):
        seen.append(request)
        return fit(data, request, *rest)

    monkeypatch.setattr(select, "fit", spy)
    cores = max(desk.form.cores.options.values())
    desk.form.max_time.value, desk.form.cores.value = 300, cores
    result = desk.select()
    assert [request.n_jobs for request in seen] == [cores] * 3
    assert seen[0].max_time == pytest.approx(100, abs=1)
    assert "max_time=300" in python_script(result)
    desk.form.open(result.dataset, replace(result.work.request, max_time=7.5))
    assert desk.form.request(0, None).max_time == 7.5


def test_only_the_objectives_that_can_fit_the_target_are_offered(desk):
    assert desk.form.objective.disabled_options == []
    desk.open("friedman", load_dataset("friedman"))
    assert desk.form.objective.disabled_options == ["subsets"]
