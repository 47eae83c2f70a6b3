"""Random loads, changes, rewinds, cancels, saves and switches: the page must match the run."""

import math
from dataclasses import dataclass, field, replace

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from pages import BRIEF, OpenPage, table_file
from waiting import finish

from jumpforest.engine.storage.saved import read_run
from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.session.project import Opening
from jumpforest.explorer.session.store import WorkspaceStore

CHANGES = [{"sigma": 0.1}, {"sigma": 0.3}, {"jump_rate": 8.0}, {"p_bud": 0.5}]


@dataclass
class Expected:
    """What the user has done to one table, as they would remember it."""

    step: int = 0
    result: object = None
    change: tuple = (0, {})
    seen: list = field(default_factory=list)


def up_to(recipe, step):
    return replace(recipe, changes=tuple(change for change in recipe.changes if change[0] < step))


class ExplorerMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.store = WorkspaceStore()
        self.page, self.name, self.tab = OpenPage(self.store, "data=toy"), "toy", "chain"
        self.tables = {"toy": Expected()}

    def teardown(self):
        self.page.close()
        self.store.close()

    @property
    def expected(self):
        return self.tables.setdefault(self.name, Expected())

    @rule(number=st.integers(0, 5))
    def choose_data(self, number):
        names = sorted({"toy", "wine", *self.tables})
        self.name = names[number % len(names)]
        self.page.choose(self.name)

    @precondition(lambda self: len(self.tables) < 4)
    @rule()
    def upload(self):
        file = f"{len(self.tables)}.csv"
        self.page.upload(file, table_file(len(self.tables)))
        self.name = f"Yours: {file}"

    @rule()
    def upload_a_bad_file(self):
        self.page.upload("bad.csv", b"").picker.dialog.close()

    @rule(step=st.integers(0, 30), then_step=st.booleans(), tab=st.sampled_from(["", "results"]))
    def replay(self, step, then_step, tab):
        """The next commands do not wait for the replay."""
        self.page.player.seek(step)
        if then_step:
            self.page.player.step()
        if tab:
            self.switch_tab(tab)
        self.expected.step = step + then_step

    @rule(values=st.sampled_from(CHANGES), back=st.integers(0, 10))
    def rewind_and_change(self, values, back):
        self.expected.step = step = max(self.expected.step - back, 0)
        self.page.player.seek(step)
        self.page.player.change(values)
        self.expected.change = step, values

    @rule(seed=st.integers(0, 3), objective=st.sampled_from(["subsets", "evidence"]))
    def start_again(self, seed, objective):
        self.page.picker.form.edit("seed", str(seed))
        self.page.player.change({"objective": objective})
        self.page.player.reset()
        self.expected.step, self.expected.change = 0, (0, {"objective": objective})

    @precondition(lambda self: self.tab == "chain" and self.name != "wine")
    @rule(
        numbers=st.lists(st.integers(0, 99), min_size=1, max_size=4), end=st.sampled_from([0, -1])
    )
    def move_sliders_to_an_end(self, numbers, end):
        form = self.page._chain.controls
        sliders = [each for each in form.fields.values() if each.kind == "slider"]
        for slider in (sliders[number % len(sliders)] for number in numbers):
            form.edit(slider.name, slider.options[end][1])
        self.expected.change = 0, {}

    @precondition(lambda self: self.expected.result)
    @rule()
    def watch_the_result(self):
        self.page.workspace.watch_result(self.page.workspace.project)
        self.expected.step = self.expected.result.ranking.chains[0].n_steps
        self.expected.change = 0, {}

    @precondition(lambda self: self.page.workspace.project.branches)
    @rule()
    def switch_branch(self):
        branch = (project := self.page.workspace.project).compared
        self.page.workspace.switch_to(project, branch)
        self.expected.step, self.expected.change = branch.n_steps, (0, {})

    @rule(tab=st.sampled_from(["chain", "diagnostics", "compare", "results"]))
    def switch_tab(self, tab):
        self.tab = tab
        self.page.show_tab(tab)

    @precondition(lambda self: self.name != "wine" and not self.expected.result)
    @rule()
    def select(self):
        self.expected.result = self.page.select()

    @rule()
    def select_and_cancel(self):
        worker = self.page.workspace.selection
        worker.start(self.page.workspace.project, replace(BRIEF, steps=10**6))
        worker.cancel()
        finish(worker)

    @rule()
    def save(self):
        saved, result = read_run(self.page.workspace.save()), self.expected.result
        assert (saved.run.recipe, saved.step) == (self.page.snapshot.recipe, self.expected.step)
        table = saved.run.recipe.table(saved.dataset)
        assert table.feature_names == self.page.snapshot.dataset.feature_names
        assert (saved.result and saved.result.verdict()) == (result and result.verdict())

    @rule(was_closed=st.booleans())
    def reload(self, was_closed):
        if was_closed:
            self.page.close()
        self.page = self.page.reloaded()

    @invariant()
    def the_page_matches_the_run(self):
        page, expected = self.page.settle(), self.expected
        snapshot, project = page.snapshot, page.workspace.project
        assert [text for kind, text in page.notices.lines if kind == "error"] == []
        assert "Replaying" not in page.says
        assert (page.picker.form.fields["data"].value, page.step) == (self.name, expected.step)
        assert (project.result, int(page.picker.form.fields["seed"].value)) == (
            expected.result,
            project.seed,
        )
        assert page.picker.edit.visible == self.name.startswith("Yours")
        assert (
            page.link.caption.startswith(f"{snapshot.dataset.name}, seed {snapshot.recipe.seed};")
            or self.tab == "results"
        )
        step, values = expected.change
        assert values.items() <= snapshot.recipe.settings_after(step).as_dict().items()

        # The address, replayed on a chain of its own, must give what is on screen.
        scene, problems = parse_query(page.link.query)
        assert (scene.tab, scene.step, problems) == (self.tab, expected.step, [])
        opening = Opening(project.dataset, scene.recipe(project.dataset)).within_limits()
        chain = opening.recipe.start(project.dataset)
        for _ in range(scene.step):
            chain.step()
        assert chain.forest.trees == snapshot.now.components
        assert chain.weights.tolist() == snapshot.now.weights.tolist()

        # Every state that was ever on screen is still in the run, or in a branch.
        expected.seen.append((snapshot.recipe, page.step))
        kept = [(snapshot.recipe, math.inf), *(branch[1:3] for branch in project.branches)]
        for recipe, step in (moment for moment in expected.seen if moment[1]):
            assert any(up_to(own, step) == up_to(recipe, step) and n >= step for own, n in kept)

        tab = page.tabs[self.tab]
        if self.tab == "chain":
            page.tick()  # A new objective can bring other views, which the next tick draws.
            assert tab._drawn.snapshot.now is snapshot.now
        elif self.tab == "results":
            assert tab._result is expected.result
        elif self.tab == "compare":
            if tab._stage.visible:
                assert tab.worker.outcome.pair.recipes == (snapshot.recipe, project.compared.recipe)
        elif shown := tab._drawn[0]:
            assert shown.ensemble.dataset is snapshot.dataset
            assert shown.ensemble.recipe == snapshot.fresh_recipe


TestExplorer = ExplorerMachine.TestCase
TestExplorer.settings = settings(
    derandomize=True,
    max_examples=6,
    stateful_step_count=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
