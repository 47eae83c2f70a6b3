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
from jumpforest.engine.forest.analysis.history.breakpoints import Breakpoints
from jumpforest.engine.forest.analysis.history.steps import StepSummary
from jumpforest.engine.forest.analysis.ternary import VERTICES, to_plane
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.typed import TypedFeature, find_columns
from jumpforest.engine.tables.datasets.generated import make_synthetic
from jumpforest.explorer.session.history import run as run_module
from jumpforest.explorer.session.history.run import WINDOW, Run
from jumpforest.explorer.session.history.standings import Standings
from jumpforest.explorer.session.history.trajectory import choose_corners
from jumpforest.explorer.session.history.watcher import Focus, Watcher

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
        shot.timeline.losses,
        shot.stacked_weights[1],
        shot.zoom.sizes,
        shot.marginals.classes.class_densities,
        shot.marginals.density.ratio,
    )
    parts = shot.now.trees, shot.ranking, shot.marks, shot.summary.tally, shot.summary.births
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
            assert watcher.run.recall(number - 5).number == number - 5
    assert watcher.run.chain.weights.tolist() == step.weights.tolist()


def test_a_change_after_a_rewind_branches_and_keeps_the_first_run_as_a_ghost():
    run = Run(DATA, RECIPE)
    run.seek(400)
    first = run.summary.trace
    run.seek(100)
    run.change(replace(SETTINGS, subset_size=2))
    assert (run.ghost, run.furthest) == (first, 100)
    assert [step for step, _ in run.recipe.changes] == [100]
    run.seek(400)
    assert run.summary.trace != first
    fresh = Run(DATA, run.recipe)
    fresh.seek(400)
    assert fresh.summary.trace == run.summary.trace


def test_history_stays_bounded_and_exact_as_checkpoints_thin(monkeypatch):
    monkeypatch.setattr(run_module, "_MOST_CHECKPOINTS", 6)
    run = Run(DATA, Recipe(0, replace(SETTINGS, jump_rate=1.0)))
    losses = [run.advance().loss for _ in range(2500)]
    stretches = run.summary.trace.stretches
    assert len(run._checkpoints) <= 6
    assert len(stretches) <= 160
    assert len(run.window) == WINDOW
    assert sum(stretch.loss for stretch in stretches) == pytest.approx(sum(losses))
    assert run.recall(1234).loss == losses[1233]


def follow(weights_by_step, trees=(A, B, C, D)):
    standings, history = Standings(), []
    for number, weights in enumerate(weights_by_step):
        alive = [place for place, weight in enumerate(weights) if weight > 0]
        moment = StepSummary(tuple(trees[p] for p in alive), np.array([weights[p] for p in alive]))
        moment.number = number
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
        now = run.advance()
        if len(now.trees) >= 3:
            n_crowded += 1
            assert sum(tree in now.trees for tree in run.summary.standings.corners) >= 2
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
        assert (sum(causes(jump).values()) > jump.log_uniform) == jump.accepted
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
        (Breakpoints(size=12), lambda _, now: len(now.trees) <= 12),
        (
            Breakpoints(feature=TypedFeature.of("X20", load_dataset("synthetic"))),
            lambda _, now: Tree.leaf(19) not in now.trees,
        ),
        (
            Breakpoints(moves=frozenset([Move.REBIRTH])),
            lambda _, now: any(m.accepted and m.move == Move.REBIRTH for m in now.marks),
        ),
    ],
)
def test_a_breakpoint_fires_at_the_first_step_that_meets_it(stops, holds):
    run = Run(DATA, Recipe(0, replace(SETTINGS, jump_rate=0.5)))
    pairs = list(pairwise([run.window[0], *(run.advance() for _ in range(2500))]))
    fired = [bool(stops.stop(*pair, str)) for pair in pairs]
    assert fired.index(True) == [holds(*pair) for pair in pairs].index(True)


def test_features_are_found_by_name_as_people_type_them():
    names = ["age", "Age", "a*b", "weight"]
    assert find_columns(" WEIGHT * Age", names) == (1, 3)
    assert find_columns("age·weight", names) == (0, 3)
    assert find_columns("a*b", names) == (2,)
    with pytest.raises(ValueError, match="No column is named “height”"):
        find_columns("age*height", names)
