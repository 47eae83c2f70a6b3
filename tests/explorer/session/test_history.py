from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from jumpforest.engine import Chain, Move, Settings, Tree, load_dataset
from jumpforest.engine.forest.analysis.explain import (
    ValuesByClass,
    causes,
    step_path,
    weight_shifts,
)
from jumpforest.engine.forest.analysis.ternary import VERTICES, to_plane
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.typed import TypedFeature, find_columns
from jumpforest.engine.runs import driver
from jumpforest.engine.runs.breakpoints import Breakpoints
from jumpforest.engine.runs.events import Draw
from jumpforest.engine.tables.datasets.generated import make_synthetic
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.standings import Standings
from jumpforest.explorer.session.history.trajectory import choose_corners
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.snapshot import Focus

DATA = make_synthetic(n_rows=300, n_features=20)
SETTINGS = Settings(first_jump_step=10, subset_size=4, subsets_per_step=4, max_pairs=6)
RECIPE = Recipe(1, SETTINGS).with_change(130, replace(SETTINGS, sigma=0.1))
A, B, C, D = (Tree.leaf(column) for column in range(4))


def picture(watcher):
    """Everything that the views draw."""
    watcher.settle()
    shot = watcher.snapshot()
    arrays = (
        shot.now.weights,
        shot.trajectory.points,
        shot.timeline.means("loss")[1],
        shot.stacked_weights[1],
        shot.record.sizes,
        shot.marginals.classes.class_densities,
        shot.marginals.density.ratio,
    )
    parts = shot.now.components, shot.ranking, shot.proposals, shot.record.counts(0).tolist()
    return *parts, shot.changes, shot.settings, [array.tolist() for array in arrays]


def test_rewinding_shows_each_moment_exactly_as_it_was():
    watcher, seen = Watcher(Run(DATA, RECIPE), Focus()), {}
    for number in (0, 7, 130, 131, 300, 455, 700):
        watcher.run.seek(number)
        seen[number] = picture(watcher)
    for number in (455, 0, 700, 131, 7, 300, 130):
        watcher.run.seek(number)
        assert picture(watcher) == seen[number]


def test_watching_never_changes_the_chain():
    watcher = Watcher(Run(DATA, Recipe(1, SETTINGS)), Focus(pinned=(A,), selected=B))
    plain = Chain(DATA, SETTINGS, seed=1)
    for number in range(1, 121):
        watcher.run.advance()
        step = plain.step()
        if number % 20 == 0:
            watcher.pursue()
            watcher.snapshot()
            assert watcher.run.driver.recall(number - 5).number == number - 5
    assert watcher.run.record.draw(-1).weights.tolist() == step.weights.tolist()


def test_a_change_after_a_rewind_branches_and_keeps_the_first_run_as_a_ghost():
    run = Run(DATA, RECIPE)
    run.seek(400)
    first = run.record
    run.seek(100)
    run.seek(run.change(replace(SETTINGS, subset_size=2)))
    assert (run.ghost, run.furthest) == (first, 100)
    assert [step for step, _ in run.recipe.changes] == [100]
    run.seek(400)
    assert run.record.sizes.tolist() != first.sizes.tolist()
    fresh = Run(DATA, run.recipe)
    fresh.seek(400)
    assert fresh.record.steps[1:].tobytes() == run.record.steps[1:].tobytes()


def test_a_thinned_run_rewinds_to_every_step_as_it_was(monkeypatch):
    monkeypatch.setattr(driver, "LARGEST_RECORD", 300_000)
    recipe = Recipe(0, replace(SETTINGS, jump_rate=1.0))
    run, whole = Run(DATA, recipe), recipe.start(DATA).run(2500).chains[0]
    run.seek(2500)
    assert len(run.record.steps) < 1000
    assert 1235 not in run.record.kept
    for step in (1235, 1236, 700, 2500, 3):
        run.seek(step)
        assert run.record.steps[-100:]["numbers"][1:].tobytes() == (
            whole.until(step).steps[-100:]["numbers"][1:].tobytes()
        )
        assert run.record.proposals(step - 150) == whole.until(step).proposals(step - 150)
        assert run.record.counts(0).tolist() == whole.until(step).counts(0).tolist()
    assert run.driver.recall(1234).loss == whole.draw(1234).numbers["loss"]
    assert run.driver.whole_record().proposals(0) == whole.proposals(0)


def follow(weights_by_step, trees=(A, B, C, D)):
    standings, history = Standings(), []
    for number, weights in enumerate(weights_by_step):
        alive = [place for place, weight in enumerate(weights) if weight > 0]
        moment = Draw(number, tuple(trees[p] for p in alive), np.array(weights)[alive], None, {})
        history.append(standings := standings.then(moment))
    return history


def test_corners_and_ranks_hold_still_while_near_equals_swap():
    rng = np.random.default_rng(0)
    history = follow(rng.dirichlet(np.full(4, 40.0), 600))
    assert len({standings.corners for standings in history}) == 1
    assert len({standings.ranking for standings in history[100:]}) == 1


def test_a_dead_tree_keeps_its_corner_for_a_while_and_the_others_never_move():
    history = follow([[0.4, 0.3, 0.2, 0.1]] * 100 + [[0.5, 0, 0.3, 0.2]] * 200)
    assert history[110].corners == (A, B, C)
    assert B not in history[100].ranking
    assert history[-1].corners == (A, D, C)
    assert sum(a.corners != b.corners for a, b in pairwise(history)) == 1


def test_the_triangle_keeps_two_living_corners_while_rules_come_and_go():
    run, n_crowded = Run(load_dataset("synthetic"), Recipe(0, Settings(objective="evidence"))), 0
    for _ in range(150):
        run.advance()
        now = run.record.draw(-1)
        if len(now.components) >= 3:
            n_crowded += 1
            assert sum(tree in now.components for tree in run.standings.corners) >= 2
    assert n_crowded > 50


def test_pins_take_the_place_of_the_last_leaders():
    assert choose_corners((A, B, C), [D]) == (A, B, D)
    assert choose_corners((A, B, C), [C, D]) == (A, D, C)
    assert choose_corners((A,), [D]) == (A, D)


def test_three_weights_map_to_the_triangle():
    points = to_plane(np.array([[0.2, 0, 0], [0, 0.1, 0.1], [0, 0, 0]]))
    np.testing.assert_allclose(points, [VERTICES[0], [0.5, 0], VERTICES.mean(axis=0)])


def test_an_explained_jump_adds_up_to_what_the_engine_used():
    chain = Chain(DATA, replace(SETTINGS, information_weight=50.0), seed=0)
    jumps = [jump for _ in range(400) for jump in chain.step().jumps if not jump.obstacle]
    assert {jump.move for jump in jumps} == set(Move)
    for jump in jumps:
        assert (sum(causes(jump.named_terms).values()) > jump.log_uniform) == jump.accepted
        shifts, others = weight_shifts(jump)
        assert {s.tree for s in shifts if s.before is None} == set(jump.added)
        assert {s.tree for s in shifts if s.after is None} == set(jump.removed)
        if jump.move < Move.SUPPRESSION:
            assert len(shifts) == 3
            assert others[0] == pytest.approx(others[1], abs=1e-12)


def test_a_steps_arrows_run_from_its_start_to_its_end():
    diffusion = Chain(DATA, SETTINGS.with_diffusion("euclidean"), seed=0).step().diffusion
    corners, points = step_path(diffusion, [C, A.join(B), A])
    assert corners[:2] == (C, A)
    columns = [tree.columns[0] for tree in corners]
    np.testing.assert_allclose(points[0], to_plane(diffusion.start[columns]))
    np.testing.assert_allclose(points[-1], to_plane(diffusion.end[columns]))


def test_values_by_class_are_each_classs_shares():
    table = Chain(DATA, SETTINGS).table
    values = ValuesByClass.of(table.product((0, 4)), table.labels)
    product = DATA.X[:, 0] * DATA.X[:, 4]
    assert values.centres.tolist() == [-1, 0, 1]
    assert values.shares[0, 2] == pytest.approx(np.mean(product[DATA.y == 0] == 1))


@pytest.mark.parametrize(
    ("stops", "holds"),
    [
        (Breakpoints(size=12), lambda now, _: len(now.components) <= 12),
        (
            Breakpoints(feature=TypedFeature.of("X20", load_dataset("synthetic"))),
            lambda now, _: Tree.leaf(19) not in now.components,
        ),
        (
            Breakpoints(moves=frozenset(["rebirth"])),
            lambda _, jumps: any(m.accepted and m.move.name == "rebirth" for m in jumps),
        ),
    ],
)
def test_a_breakpoint_fires_at_the_first_step_that_meets_it(stops, holds):
    run = Run(DATA, Recipe(0, replace(SETTINGS, jump_rate=0.5)))
    run.advance()
    while not holds(run.record.draw(-1), run.record.proposals(run.n_steps - 1)):
        assert not stops.stop(run.record, str)
        run.advance()
    assert stops.stop(run.record, str)


def test_features_are_found_by_name_as_people_type_them():
    names = ["age", "Age", "a*b", "weight"]
    assert find_columns(" WEIGHT * Age", names) == (1, 3)
    assert find_columns("age·weight", names) == (0, 3)
    assert find_columns("a*b", names) == (2,)
    with pytest.raises(ValueError, match="No column is named “height”"):
        find_columns("age*height", names)
