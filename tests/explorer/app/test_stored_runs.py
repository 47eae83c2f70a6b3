"""A saved run is read, and not run again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from pages import OpenPage

from jumpforest.engine import Chain, DataError, open_run, read_record, resume_chain
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.runs import driver
from jumpforest.explorer.cli.main import main
from jumpforest.explorer.serving import notebook
from jumpforest.explorer.session.store import WorkspaceStore

ROOT = Path(__file__).parents[3]
RELEASED = ROOT / "tests" / "released"


@pytest.fixture
def page_with():
    stores = []

    def page_with(*files, query="data=toy"):
        stores.append(WorkspaceStore(plugins=gather_plugins(files)))
        return OpenPage(stores[-1], query)

    yield page_with
    for store in stores:
        store.close()


@pytest.fixture
def forbid_steps(monkeypatch):
    def refuse(chain):
        raise AssertionError("A step was taken.")

    return lambda: monkeypatch.setattr(Chain, "step", refuse)


def edited(name, folder, *pairs):
    text = (ROOT / "examples" / name).read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    (path := folder / f"edited_{name}").write_text(text)
    return path


def state(snapshot):
    return snapshot.now.number, snapshot.now.components, snapshot.now.weights.tolist()


@pytest.mark.parametrize("data", ["toy", "coal"])
def test_a_rewound_run_opens_with_all_its_steps_and_takes_none(
    page_with, forbid_steps, data, tmp_path
):
    page = page_with(query=f"data={data}&step=177")
    end = page.snapshot
    middle, content = page.go_to(50).snapshot, page.workspace.save()
    other = page_with()
    forbid_steps()
    other.upload("run.jumpforest", content)
    assert (state(other.snapshot), other.snapshot.furthest) == (state(middle), 177)
    assert state(other.go_to(177).snapshot) == state(end)
    assert other.snapshot.proposals == end.proposals
    (path := tmp_path / "run").write_bytes(content)
    assert read_record(path).steps.step.tolist() == list(range(1, 178))


def test_an_opened_run_goes_on_as_an_unbroken_one(page_with):
    page = page_with(query="data=coal&step=70&changes=20:jump_rate:5")
    other = page_with().upload("run.jumpforest", page.workspace.save())
    assert state(other.go_to(90).snapshot) == state(page.go_to(90).snapshot)
    for each in (page, other):
        each.go_to(33).player.change({"sigma": 1.0})
    assert state(other.go_to(60).snapshot) == state(page.go_to(60).snapshot)


def test_a_shorter_branch_of_the_same_run_loses_no_step(page_with):
    page = page_with(query="data=toy&step=50")
    project = page.workspace.project
    project.keep_branch(page.snapshot.run._replace(name="Early"))
    end = page.go_to(477).snapshot
    page.workspace.switch_to(project, project.branches[0])
    assert (page.settle().step, page.snapshot.furthest) == (50, 477)
    page.upload("run.jumpforest", page.workspace.save())
    project = page.workspace.project
    page.workspace.switch_to(project, project.branches[0])
    assert page.settle().step == 50
    page.workspace.switch_to(project, project.branches[-1])
    assert state(page.settle().snapshot) == state(end)


def test_every_view_shows_the_step_that_is_inspected(page_with):
    page = page_with(query="data=toy&step=200")
    jump = next(j for j in page.snapshot.proposals if j.step >= 128 and j.added and not j.accepted)
    page.inspector.show_jump(jump)
    assert (page.settle().step, page.snapshot.furthest) == (jump.step, 200)
    forest = page._chain.live.views["forest"]
    assert max(jump.added, key=lambda tree: tree.size) in forest._trees
    page.player.browse(-1, jumps=True)
    assert page.settle().step == page.snapshot.inspected.step <= jump.step
    assert page.go_to(190).inspector.showing == ""


def test_a_changed_plugin_leaves_the_stored_run_and_is_named(page_with, tmp_path):
    page = page_with(ROOT / "examples/costly_columns.py", query="data=wine&step=80")
    content, stored = page.workspace.save(), page.snapshot
    same = page_with(ROOT / "examples/costly_columns.py").upload("run.jumpforest", content)
    assert "has changed" not in same.says
    dearer = edited("costly_columns.py", tmp_path, ("usual_price=1.0", "usual_price=3.0"))
    other = page_with(dearer).upload("run.jumpforest", content)
    assert state(other.snapshot) == state(stored)
    assert "A plug-in has changed since this run was saved: energy cost" in other.says
    assert other.go_to(85).snapshot.record.until(80).sizes.tolist() == stored.record.sizes.tolist()
    (path := tmp_path / "run").write_bytes(content)
    with pytest.warns(UserWarning, match="has changed"):
        resume_chain(path, plugins=[dearer])


def test_a_run_opens_without_its_plugin_and_only_play_needs_it(page_with, monkeypatch):
    monkeypatch.setattr(driver, "LARGEST_RECORD", 200_000)
    swap = ROOT / "examples/swap_leaf.py"
    page = page_with(swap, query="data=toy&step=900&p_swap=0.6")
    other = page_with().upload("run.jumpforest", page.workspace.save())
    assert state(other.snapshot) == state(page.snapshot)

    jump = next(j for j in other.snapshot.proposals if j.move.name == "swap" and j.accepted)
    other.inspector.show_jump(jump)
    lines = other.settle().inspector.pages["jump"]._summary.lines
    assert lines[0][1].endswith(": swap")
    assert "was accepted" in lines[1][1]
    assert other.go_to(401).step in set(page.snapshot.record.kept) - {401}
    assert state(other.snapshot) == state(page.go_to(other.step).snapshot)

    other.go_to(900).player.step()
    assert other.settle().step == 900
    assert "not loaded: move swap" in other.says
    back = page_with(swap).upload("again.jumpforest", other.workspace.save())
    assert state(back.go_to(910).snapshot) == state(page.go_to(910).snapshot)


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.jumpforest")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_every_released_file_opens_with_no_step_and_no_plugin(page_with, forbid_steps, path):
    page, again = page_with(), page_with()
    forbid_steps()
    page.upload(path.name, path.read_bytes())
    steps = read_record(path).steps
    assert page.player.error == ""
    assert (page.step, len(page.snapshot.now.components)) == (steps.step.max(), steps.k.iloc[-1])
    assert page.go_to(1).step == steps.step.max()
    again.upload(path.name, page.workspace.save())
    assert state(again.snapshot) == state(page.snapshot)
    assert again.snapshot.timeline.sizes.tolist() == page.snapshot.timeline.sizes.tolist()
    before, after = (each.workspace.project for each in (page, again))
    assert [branch[:3] for branch in after.branches] == [branch[:3] for branch in before.branches]
    assert (after.result and after.result.verdict()) == (before.result and before.result.verdict())


def test_an_old_run_is_run_again_on_request_and_the_stored_one_is_kept(page_with):
    path = RELEASED / "d94d730" / "chain-evidence-two-classes.jumpforest"
    page = page_with().upload(path.name, path.read_bytes())
    stored = page.snapshot
    assert "Run again" in page._chain._scrubber.buttons
    page.workspace.run_again()
    assert page.settle().step == stored.now.number
    assert "This is another draw" in page.says
    project = page.workspace.project
    page.workspace.switch_to(project, project.branches[-1])
    assert state(page.settle().snapshot) == state(stored)
    assert "another draw" not in page.says


def test_a_result_of_this_release_is_run_again_to_its_stored_state(page_with):
    page = page_with()
    result = page.select()
    page.workspace.watch_result(page.workspace.project)
    assert page.settle().snapshot.now.components == result.ranking.chains[0].state.trees
    assert "another draw" not in page.says


@pytest.mark.parametrize("is_old", [False, True])
def test_the_points_of_a_saved_run_can_be_edited(page_with, is_old):
    page = page_with(query="data=coal&points=112:1940:5&step=5")
    old = (RELEASED / "e19361f" / "chain-edited-coal.jumpforest").read_bytes()
    page.upload("run.jumpforest", old if is_old else page.workspace.save())
    before = page.snapshot.dataset.y
    for row in range(6):
        page.workspace.edit_point(row, (1851.0 + row, 20.0))
        page.settle()
    assert page.snapshot.dataset.y.tolist() == [20] * 6 + before[6:].tolist()
    assert page.snapshot.dataset.name == "Coal, edited"
    assert sum(project.is_uploaded for project in page.workspace.projects.values()) == 2
    assert page.workspace.is_unsaved


@pytest.mark.parametrize("is_old", [False, True])
def test_a_result_is_not_applied_with_an_edited_likelihood(tmp_path, is_old, page_with):
    plugin = shutil.copy(ROOT / "examples/waiting_times.py", tmp_path)
    saved = next((RELEASED / "e19361f").glob("*likelihood*.jumpforest"))
    if not is_old:
        content = page_with(plugin).upload(saved.name, saved.read_bytes()).workspace.save()
        (saved := tmp_path / "run.jumpforest").write_bytes(content)
    data = open_run(saved, plugins=[plugin])[0]
    rows = RELEASED / "e19361f" / "new.csv"
    swaps = ("exp(score)", "exp(-1 * score)"), ("-score - y * np.exp(-", "score - y * np.exp(")
    as_rate = edited("waiting_times.py", tmp_path, *swaps)

    def apply(*plugins):
        flags = [part for each in plugins for part in ("--plugin", str(each))]
        return CliRunner().invoke(main, ["apply", str(saved), str(rows), *flags])

    assert apply(plugin).exit_code == 0
    for outcome, cause in ((apply(as_rate), "has changed since"), (apply(), "not loaded")):
        assert outcome.exit_code != 0
        assert cause in outcome.output
    with pytest.raises(DataError, match="has changed since"):
        open_run(saved, plugins=[as_rate])
    assert np.array_equal(open_run(saved)[0].y, data.y)


def test_a_chain_that_its_seed_does_not_give_is_not_passed_off_as_its_replay():
    chain = resume_chain(RELEASED / "d94d730" / "chain-evidence-two-classes.jumpforest")
    store = WorkspaceStore(notebook._opening(chain, 0, NO_PLUGINS))
    page = OpenPage(store, "")
    assert "This is another draw" in page.says
    assert page.workspace.project.branches[0].past.state.trees == chain.forest.trees
    store.close()
