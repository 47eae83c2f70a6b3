"""The sidebar says what the chain uses."""

import numpy as np
import pytest
from waiting import settled

from jumpforest.explorer.widgets.style import HIGHLIGHT


def in_use(snapshot):
    return snapshot.settings.as_dict() | {"bandwidth": snapshot.focus.bandwidth}


def shown(field):
    """The number beside a slider."""
    (label,) = (label for label, value in field.options if value == field.value)
    return float(label.replace(",", ""))


@pytest.mark.parametrize(
    "query",
    [
        "data=synthetic",
        "data=rules",
        "data=wine&diffusion=euclidean&sigma=0.123&p_bud=0.33&neighbours=7",
    ],
)
def test_one_notch_each_way_shows_and_uses_the_same_value(open_tab, query):
    app = open_tab(f"{query}&step=1")
    for name, opening in app.fields.items():
        if opening.kind != "slider" or opening.reason:
            continue
        stops = [value for _, value in opening.options]
        place = stops.index(opening.value)
        for value in (*stops[max(place - 1, 0) : place + 2], opening.value):
            sent = int(value) if value == int(value) else value  # As JavaScript sends it.
            app.tab.controls.edit(name, sent)
            app.tab.follow(snapshot := settled(app.player))
            used = in_use(snapshot)[name]
            assert (used, type(used)) == (value, type(value))
            assert shown(app.fields[name]) == pytest.approx(value, rel=1e-3)
            assert app.fields[name].options == opening.options


def test_the_help_of_the_jump_rate_counts_shortened_steps(open_tab):
    app = open_tab("data=synthetic&first_jump_step=0&p_suppress=0&p_cut=0")
    assert app.fields["jump_rate"].help == "λαₙ = 2 jumps a step"
    app.edit("sigma", 0.5)
    promised = float(app.fields["jump_rate"].help.split()[2])
    app.player.seek(149)
    steps = app.draw().record.steps["numbers"][1:]
    assert promised == pytest.approx(5 * steps["step_size"][0], rel=0.05)
    assert promised < 0.1
    assert np.mean(steps["n_proposed"]) < 0.2


def test_buds_and_cuts_have_no_knob_while_trees_are_capped_at_one_leaf(open_tab):
    app = open_tab("data=wine&max_leaves=1")
    assert {"p_bud", "p_cut", "p_rebirth"} & app.fields.keys() == {"p_rebirth"}
    app.edit("max_leaves", 2)
    assert {"p_bud", "p_cut"} <= app.fields.keys()


def test_a_breakpoints_error_is_at_the_foot_of_the_page_until_it_is_mended(open_tab):
    app = open_tab("data=toy")
    app.edit("pause_feature", "X1*X77")
    assert app.tab.notices()[0] == ["error", "A breakpoint is ignored. No column is named “X77”."]
    assert "X77" in app.fields["pause_feature"].error
    app.edit("pause_feature", "X1*X2")
    assert "error" not in [kind for kind, _ in app.tab.notices()]


def test_the_feature_that_trips_a_breakpoint_is_framed_in_the_forest(open_tab):
    app = open_tab("data=synthetic&first_jump_step=0&jump_rate=50")
    app.player.speed = float("inf")
    app.edit("pause_feature", "X50")
    app.player.play()
    app.draw()
    assert "X50 left the forest" in app.player.remark
    cells = app.data("cells")
    assert (cells["name"][8], cells["weight"][8], cells["edge"][8]) == ("X50", "removed", HIGHLIGHT)
    app.player.step()
    app.draw()
    assert HIGHLIGHT not in app.data("cells")["edge"]
