"""What the page says of a run is so."""

from pathlib import Path

import numpy as np
import pytest
from waiting import finish

from jumpforest.engine import Settings, diagnose, load_dataset
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.explorer.app.scene import parse_query

EXAMPLES = Path(__file__).parents[3] / "examples"


def why(page, feature):
    page.inspect("why").form.edit("feature", feature)
    asked = page.inspect("why")
    return " ".join(line[1] for line in asked.text.lines) + asked.form.fields["feature"].error


def test_rules_that_select_the_same_rows_are_one_rule(open_page):
    page = open_page("data=rules&max_leaves=1&steps_only=true&ramps=false&step=60")
    snapshot = page.snapshot
    (held,) = [t for t in snapshot.now.components if snapshot.name(t) in ("calls > 3", "calls ≤ 3")]
    is_above = ">" in snapshot.name(held)
    same = ("calls >= 4", "calls > 3.5", "3 < calls") if is_above else ("calls < 4", "calls <= 3.5")
    assert all(snapshot.typed(text).matches(held) for text in same)
    assert not snapshot.typed("calls > 4").matches(held)
    assert "never" not in why(page, same[0])
    assert "No row has" in why(page, "calls > 999")


def test_the_papers_objective_refuses_a_condition_and_does_not_drop_it(open_page):
    page = open_page("data=rules&objective=subsets&step=20")
    assert "a tree has no conditions" in why(page, "calls > 999")
    page._chain.controls.edit("pause_feature", "calls > 3")
    assert "A breakpoint is ignored" in page.settle().says


@pytest.mark.parametrize("query", ["first_jump_step=100", "p_bud=0&p_rebirth=0&first_jump_step=0"])
def test_why_does_not_ask_for_more_jumps_when_none_could_propose_it(open_page, query):
    words = why(open_page(f"data=wine&step=20&{query}"), "alcohol*hue")
    assert "never" in words
    assert "λ" not in words


def test_a_move_that_does_not_run_here_is_still_checked(open_page):
    plugins = gather_plugins([EXAMPLES / "swap_leaf_wrong.py"])
    plugins.moves[0].objectives = ("subsets",)
    page = open_page("data=coal", plugins=plugins)
    finish(page.inspect("check").worker)
    assert "Failed: swap" in str(page.inspect("check").text.lines)


def test_a_verdict_says_when_the_law_is_no_posterior():
    coal = load_dataset("coal")
    hot, usual = (Settings(objective="evidence", **own) for own in ({"sigma": 5.0}, {}))
    assert "no posterior" in diagnose(coal, hot, n_steps=20).verdict
    assert "no posterior" not in diagnose(coal, usual, n_steps=20).verdict


def test_the_loss_is_not_given_with_the_data_off(open_page):
    page = open_page("data=coal&use_data=false&step=5&views=weights")
    assert page._chain.live.views["weights"]._last_loss.source.data["text"] == ["data off"]
    assert "0.000" not in page._chain._scrubber.position[2]


def test_the_data_strip_draws_a_hinge(open_page):
    page = open_page("data=friedman&views=data&step=40")
    hinge = next(tree for tree in page.snapshot.now.components if "₊" in page.snapshot.name(tree))
    page.player.focus(selected=hinge)
    assert np.ptp(page.settle().snapshot.picture.product) > 0.5


def test_a_run_that_is_put_away_is_named(open_page):
    page = open_page("data=toy&step=30")
    page.go_to(10).player.change({"sigma": 0.5})
    assert "Compare" in page.settle().says
    page.go_to(20).picker.form.edit("seed", "3")
    assert "Compare" in page.settle().says


def test_the_lab_opens_on_the_lessons_table_however_late_that_loads(open_page):
    assert open_page("lesson=8-bandwidth").link.caption.startswith("Spiral")
    page = open_page("data=synthetic&tab=density")
    assert page.link.caption.startswith("Example")
    page.navigator.open_lesson("8-bandwidth")
    assert page.settle().link.caption.startswith("Spiral")


def test_bad_links_get_a_short_message(open_page):
    query = "data=toy"
    for _ in range(2000):
        query = f"versus={query}"
    assert parse_query(query)[1]
    (problem,) = parse_query("data=coal&points=" + "x" * 5000)[1]
    assert len(problem) < 300
    assert "fit=99 was ignored" in open_page("data=moons&fit=99,99").says
