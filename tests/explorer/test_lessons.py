"""Each lesson is set up as the app does it, and what its text promises is checked."""

from collections import Counter

import numpy as np
import pytest

from jumpforest.engine import diagnose, load_dataset
from jumpforest.engine.density.pursuit.frames import PursuitFrame
from jumpforest.engine.forest.features.typed import find_columns
from jumpforest.engine.forest.screening.screen import product_tree
from jumpforest.engine.samplers.check import SamplerCheck
from jumpforest.engine.samplers.live import LiveRun
from jumpforest.explorer.app.lessons import read_lessons
from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.player import changed
from jumpforest.explorer.session.samplers.project import SamplerProject, samplers_by_key
from jumpforest.explorer.session.snapshot import Focus
from jumpforest.explorer.tabs.lab.datasets import from_dataset
from jumpforest.explorer.tabs.lab.recorded_fits import record_pursuit

LESSONS, PROBLEMS = read_lessons()


class LessonRun:
    def __init__(self, name):
        self.lesson = LESSONS[name]
        self.open(self.lesson.scene)

    def open(self, scene):
        dataset = scene.read()
        self.watcher = Watcher(Run(dataset, scene.recipe(dataset)), Focus(scene.bandwidth))
        self.run = self.watcher.run
        self.run.seek(scene.step)

    def play(self, n_steps):
        return [self.run.advance() or self.run.record.draw(-1) for _ in range(n_steps)]

    @property
    def window(self):
        record = self.run.record
        return [record.draw(row) for row in range(-min(150, len(record.steps)), 0)]

    def try_it(self):
        if self.lesson.then:
            return self.open(parse_query(self.lesson.then)[0])
        change = parse_query(self.lesson.change)[0]
        if self.lesson.rewind is not None:
            self.run.seek(self.lesson.rewind)
        self.watcher.focus = Focus(change.bandwidth)
        return self.run.seek(self.run.change(changed(self.run.settings, change.settings)))

    def snapshot(self):
        self.watcher.settle()
        return self.watcher.snapshot()


def size_shares(snapshot):
    return snapshot.size_law.probability


def loss(steps):
    return np.mean([step.numbers["loss"] for step in steps])


def weights(steps):
    totals = Counter()
    for step in steps:
        for tree, weight in zip(step.components, step.weights, strict=True):
            totals[tree.columns] += weight / len(steps)
    return totals


def noise_weight(steps):
    return sum(weight for columns, weight in weights(steps).items() if max(columns) > 8)


def test_all_lessons_are_read_in_order_with_their_pages():
    assert PROBLEMS == []
    firsts = [name for name, lesson in LESSONS.items() if not lesson.previous]
    places = [LESSONS[name].place for name in firsts]
    assert places == list(range(16))
    assert firsts[:2] == ["0-start", "14-green"]
    assert (LESSONS["0-start"].next, LESSONS["0-start-6"].next) == ("0-start-2", "")


def test_a_teachers_file_is_a_lesson_and_a_broken_one_is_named(tmp_path):
    mine = 'title = "Mine"\r\nlink = "data=wine&sigma=0.1"\r\nwatch = "Theme."\r\n'
    (tmp_path / "mine.toml").write_text(mine, encoding="utf-8-sig", newline="")
    (tmp_path / "typo.toml").write_text(mine.replace("sigma", "sgima"))
    (tmp_path / "short.toml").write_text('title = "No link"')
    lessons, problems = read_lessons(tmp_path)
    assert list(lessons) == ["mine"]
    assert lessons["mine"].scene.settings == {"sigma": 0.1}
    assert "short.toml" in problems[0]
    assert "'link'" in problems[0]
    assert "sgima" in problems[1]


def test_a_diffusion_drifts_reflects_and_rests_without_noise():
    lesson = LessonRun("2-temperature")
    steps = lesson.play(3000)
    assert weights(steps).most_common()[-1][0] == (2,)
    assert sum(step.numbers["_reflected"] for step in steps[:900]) > 5
    assert not isinstance(lesson.snapshot().exact_law, str)
    lesson.try_it()
    resting = lesson.play(3000)[-100:]
    assert np.mean([m.numbers["_travel"] for m in resting]) < 0.2 * np.mean(
        [m.numbers["_travel"] for m in steps]
    )
    np.testing.assert_allclose(resting[-1].weights, [0.5, 0.5, 0], atol=0.08)


def test_sigma_sets_the_law_and_alpha_does_not():
    lesson = LessonRun("2-temperature-2")
    cold, narrow = lesson.play(1500)[300:], lesson.snapshot().exact_law.density
    lesson.run.change(changed(lesson.run.settings, {"step_size": 0.05}))
    slow = lesson.play(300)
    np.testing.assert_array_equal(lesson.snapshot().exact_law.density, narrow)
    assert np.mean([m.numbers["_travel"] for m in slow]) < 0.5 * np.mean(
        [m.numbers["_travel"] for m in cold]
    )
    lesson.run.change(changed(lesson.run.settings, {"step_size": 0.5}))
    lesson.try_it()
    assert loss(lesson.play(1500)) > loss(cold) + 0.01
    assert np.nanmean(lesson.snapshot().exact_law.density) > 3 * np.nanmean(narrow)


def test_jumps_beat_ofw():
    lesson = LessonRun("3-why-jumps")
    ofw = list(lesson.window)
    assert len(ofw[-1].components) == 100
    assert noise_weight(ofw) > 0.3
    lesson.try_it()
    jumping = lesson.play(900)[-150:]
    assert 5 < np.mean([len(step.components) for step in jumping]) < 15
    assert loss(jumping) < loss(ofw) - 0.03
    assert lesson.snapshot().ghost.last == 1200


def test_the_pairs_grow_and_so_does_xors_product():
    lesson = LessonRun("4-products")
    top = {columns for columns, _ in weights(lesson.play(1200)[600:]).most_common(8)}
    assert len(top & set(lesson.run.dataset.planted)) >= 4
    lesson.try_it()
    assert weights(lesson.play(900)[600:])[0, 1] > 0.5


@pytest.mark.slow
def test_the_right_chain_finds_the_law_and_the_broken_one_another():
    lesson = LessonRun("5-detailed-balance")
    lesson.play(6000)
    right = lesson.snapshot()
    assert right.exact_law.distances[-1] < 0.1
    lesson.try_it()
    lesson.play(4000)
    broken = lesson.snapshot()
    assert broken.exact_law.distances[-1] > 0.15
    assert broken.exact_law.earlier[1].tolist() == right.exact_law.distances.tolist()
    assert right.warnings == broken.warnings == []


def test_the_printed_algorithm_learns_nothing_and_the_repaired_one_does():
    lesson = LessonRun("6-as-printed")
    assert lesson.run.settings == lesson.run.settings.as_printed()
    steps = lesson.play(1200)
    assert np.mean([step.numbers["_travel"] for step in steps[:50]]) > 0.3
    assert len(steps[-1].components) <= 3
    assert loss(steps[-300:]) > 0.45
    lesson.try_it()
    assert lesson.run.settings.information_weight == 0
    repaired = lesson.play(1200)[600:]
    assert noise_weight(repaired) < 0.2
    assert loss(repaired) < 0.55 * loss(steps[-300:])


@pytest.mark.usefixtures("data_folder")
def test_genes_are_found_even_for_shuffled_labels():
    lesson = LessonRun("7-selection-bias")
    assert loss(lesson.play(1200)[-300:]) < 0.03
    lesson.try_it()
    shares = np.bincount(lesson.run.dataset.y) / 72
    assert round((1 - shares @ shares) / 2, 2) == 0.23
    assert loss(lesson.play(1200)[-300:]) < 0.12


def test_a_narrow_kernel_makes_spikes_and_separates_no_better():
    def n_hills(marginals):
        curves = marginals.classes.class_densities
        middle = curves[:, 1:-1]
        return ((middle > curves[:, :-2]) & (middle > curves[:, 2:]) & (middle > 0.2)).sum()

    lesson = LessonRun("8-bandwidth-2")
    lesson.play(400)
    smooth = lesson.snapshot().marginals
    lesson.try_it()
    spiky = lesson.snapshot().marginals
    assert n_hills(smooth) <= 4
    assert n_hills(spiky) > 10
    assert spiky.classes.index < 1.1 * smooth.classes.index


def test_a_rule_grows_leaf_by_leaf_and_shuffled_labels_give_none():
    lesson = LessonRun("9-rules")
    assert lesson.snapshot().now.components == ()
    stages = [lesson.play(n_steps) for n_steps in (60, 60, 120)]
    for n_leaves, steps in enumerate(stages, start=1):
        grown = {tree.columns for step in steps for tree in step.components}
        assert max(len(c) for c in grown if set(c) <= {0, 1, 2}) == n_leaves
    assert loss(stages[0]) > loss(stages[1]) > loss(stages[2])
    assert weights(stages[2][60:])[0, 1, 2] > 0.5
    shown = Counter(
        lesson.watcher.name(max(s.heaviest, key=s.heaviest.get)) for s in stages[2][60:]
    )
    assert shown.most_common(1)[0][0].startswith("plan = yes and calls > 3 and minutes ≤ ")

    lesson.try_it()
    steps = lesson.play(200)
    assert loss(steps) > 0.98
    assert (
        max(Counter(tree for step in steps for tree in step.components).values()) < len(steps) / 2
    )


def test_the_first_lesson_shows_a_useful_column_a_useless_one_a_product_and_its_jump():
    shares = []
    for name in ("0-start", "0-start-2", "0-start-3"):
        lesson = LessonRun(name)
        columns = find_columns(lesson.lesson.scene.tree, lesson.run.dataset.feature_names)
        lesson.watcher.look(selected=product_tree(columns))
        picture = lesson.snapshot().picture
        shares.append(np.mean((picture.product > 0) == picture.labels))
    assert shares == pytest.approx([0.75, 0.5, 0.9], abs=0.07)
    assert weights(LessonRun("0-start-4").play(300)[100:])[2,] < 0.2
    (jump,) = LessonRun("0-start-6").snapshot().latest
    assert ([t.columns for t in jump.removed], jump.added[0].columns) == ([(0,), (1,)], (0, 1))


@pytest.mark.slow
def test_the_reward_finds_pairs_without_labels_and_the_evidence_only_with_them():
    pairs = set(load_dataset("synthetic").planted)

    def weight_of_pairs(steps):
        return [
            weight
            for columns, weight in weights(steps).items()
            if columns in pairs and weight > 0.03
        ]

    lesson = LessonRun("10-labels")
    assert len(weight_of_pairs(lesson.window)) >= 4
    lesson.try_it()
    assert sum(weight_of_pairs(lesson.window)) > 0.5
    unrewarded = LessonRun("10-labels-2").window
    assert len(weight_of_pairs(unrewarded)) <= 1
    assert noise_weight(unrewarded) < 0.2
    lesson = LessonRun("10-labels-3")
    assert len(weight_of_pairs(lesson.play(300)[200:])) >= 4
    lesson.try_it()
    assert weight_of_pairs(lesson.play(300)[200:]) == []


def test_the_coal_rules_out_no_change_and_without_the_data_the_prior_returns():
    lesson = LessonRun("11-change-points-2")
    lesson.play(300)
    shares = size_shares(lesson.snapshot())
    assert (shares[0], shares[2:].sum() > 0.5) == (0, True)
    lesson.try_it()
    lesson.play(900)
    snapshot = lesson.snapshot()
    assert size_shares(snapshot)[0] == pytest.approx(snapshot.size_prior()[0], abs=0.12)


def test_knots_gather_where_the_curve_bends_and_it_is_the_prior_that_keeps_them_few():
    def summary():
        snapshot = lesson.snapshot()
        return snapshot.fit_along(("x",)).summary(snapshot.record, snapshot.sampling_after)

    lesson = LessonRun("12-knots")
    first, before = lesson.play(400)[100:], summary()
    few = np.mean([len(step.components) for step in first])
    assert few > 2 * lesson.run.settings.expected_trees == 4
    in_wave, in_flat = (before.counts[abs(before.places - x) < 0.7].sum() for x in (2.3, 5.1))
    assert in_wave > 2 * in_flat
    lesson.try_it()
    later = lesson.play(600)[100:]
    assert np.mean([len(step.components) for step in later]) > 2.5 * few
    slopes = (np.median([np.abs(s.parameters).mean() for s in own]) for own in (later, first))
    assert next(slopes) < 0.7 * next(slopes)
    assert np.median(abs(summary().mean - before.mean)) < 0.06


def test_rules_make_a_surface_for_the_moons_and_the_spiral():
    lesson = LessonRun("12-knots-2")
    for _ in range(2):
        lesson.play(150)
        dataset = lesson.run.dataset
        assert (
            lesson.run.driver.chain.predict(dataset.X).argmax(axis=1) == dataset.y
        ).mean() > 0.88
        lesson.try_it()


def test_a_falling_step_covers_less_ground_under_the_same_law():
    def travel(steps):
        return np.mean([step.numbers["_travel"] for step in steps])

    lesson = LessonRun("2-temperature-3")
    first, law = lesson.play(30), lesson.snapshot().exact_law.density
    assert travel(lesson.play(900)[-200:]) < 0.4 * travel(first)
    np.testing.assert_array_equal(lesson.snapshot().exact_law.density, law)
    lesson.try_it()
    assert travel(lesson.play(200)) > 0.8 * travel(first)


def test_trees_of_three_and_four_leaves_grow_unless_they_are_capped():
    lesson = LessonRun("4-products-2")
    steps = lesson.play(700)[-150:]
    assert {columns for columns, _ in weights(steps).most_common(2)} == {(0, 1, 2), (2, 3, 4, 5)}
    lesson.try_it()
    assert loss(lesson.play(700)[-150:]) > 2 * loss(steps)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_pursuit_improves_on_a_gaussian(seed):
    scene = LESSONS["8-bandwidth"].scene
    assert scene.tab == "density"
    rows = from_dataset(load_dataset(scene.data), seed).X
    steps = record_pursuit(rows, "gaussian", "bfgs", 1.0, seed)
    frames = [step for step in steps if isinstance(step, PursuitFrame)]
    assert len(frames[-1].terms) >= 2
    assert frames[-1].held_out[-1] > frames[-1].held_out[0] + 0.1


class SamplerLesson:
    def __init__(self, name, more=0):
        self.lesson, scene = LESSONS[name], LESSONS[name].scene
        self.run = LiveRun.start(scene.sampler_recipe(samplers_by_key(())[scene.sampler]))
        self.play(scene.step + more)

    def play(self, n_steps):
        goal = self.run.n_steps + n_steps
        while self.run.n_steps < goal:
            self.run.hurry(goal)
        self.snapshot = SamplerProject("", "", self.run).snapshot(Focus())

    def try_it(self, n_steps):
        self.run.change(
            {n.removeprefix("knob."): v for n, v in self.lesson.changed.settings.items()}
        )
        self.play(n_steps)

    def gap_from(self, law):
        shares = self.snapshot.size_law.probability
        return np.nanmax(np.abs(np.pad(shares, (0, len(law) - len(shares))) - law))

    def inspected(self):
        accepted = self.run.cursor.record.proposals(0, accepted_only=True)
        jump = [own for own in accepted if own.move.label == self.lesson.scene.tree][-1]
        self.run.cursor.seek(jump.step)
        return self.run.recall()[jump.number]


def test_greens_sampler_finds_1890_the_published_law_and_then_its_prior():
    lesson = SamplerLesson("14-green-3")
    snapshot = lesson.snapshot
    rate = np.interp([1870, 1910], snapshot.info.grid, snapshot.fit_summary(snapshot.fit).mean[0])
    assert rate == pytest.approx([3, 1], abs=0.25)
    entries = snapshot.places(()).catalogue()
    assert entries.centres[entries.probability > 0.9, 0] == pytest.approx([1890], abs=2)
    assert lesson.gap_from(snapshot.published_sizes()) < 0.04
    assert snapshot.size_law.probability[1] < snapshot.size_prior()[1] / 2
    lesson.try_it(5000)
    assert lesson.gap_from(snapshot.size_prior()) < 0.03
    birth = SamplerLesson("14-green-2").inspected()
    assert list(birth.terms) == ["likelihood", "prior", "proposal", "Jacobian"]


def test_a_split_keeps_two_moments_and_labels_switch_while_the_clusters_stay():
    def moments(state):
        means, variances, shares = state.parts.T
        return shares.sum(), shares @ means, shares @ (means**2 + variances)

    split = SamplerLesson("15-split-2").inspected()
    assert moments(split.proposed) == pytest.approx(moments(split.state))
    places = SamplerLesson("16-label-switching").snapshot.places(())
    _, means, labels = places.paths[0].points(0)
    assert np.bincount(labels[np.abs(means - 9.7) < 1]).max() < 0.6 * len(places.paths[0].steps)
    entries = places.catalogue()
    sure = entries.centres[entries.probability > 0.85, 0]
    assert (sure[0], sure[-1]) == pytest.approx((9.7, 33), abs=1)


def test_the_wrong_sampler_converges_misses_its_prior_and_fails_the_check():
    wrong = SamplerLesson("17-converged-and-wrong-2")
    assert diagnose(wrong.run.record).converged
    assert wrong.snapshot.size_law.probability[1:3].sum() > 0.8
    off = SamplerLesson("17-converged-and-wrong-3")
    prior = off.snapshot.size_prior()
    assert off.gap_from(prior) > 0.2
    off.try_it(5000)
    assert off.gap_from(prior) < 0.03
    gaps = []
    for mistake in ("redraw", "no factor at the ends of k"):
        off.run.change({"mistake": mistake})
        off.play(5000)
        gaps.append(off.gap_from(prior))
    assert gaps[0] < 0.03 < gaps[1]
    recipe = SamplerLesson("17-converged-and-wrong-4").run.recipe
    report = SamplerCheck(recipe.harness, recipe.values_after(0), n_trials=2000).run(None, print)
    assert [failure.kernel for failure in report.failures] == ["jump"]
