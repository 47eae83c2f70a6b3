"""The inspector explains the run that is on screen, and no other."""

import pytest

from jumpforest.explorer.widgets.form import Form


def inspect_a_jump(app):
    app.tab.inspector.show_jump(app.snapshot.proposals[-1])
    app.draw()
    assert f"Step {app.snapshot.proposals[-1].step}, jump" in app.inspector_text()


@pytest.mark.parametrize(
    ("inspect", "stays"),
    [(inspect_a_jump, ""), (lambda app: app.tab.inspector.show_step(), "step")],
)
def test_a_steps_page_follows_a_rewind_and_a_jumps_closes(open_tab, inspect, stays):
    app = open_tab("data=toy&step=30")
    inspect(app)
    app.player.seek(5)
    app.player.change({"sigma": 0.1})
    assert (app.draw().now.number, app.tab.inspector.showing) == (5, stays)
    assert app.inspector_text().startswith("Step 5, with" if stays else "")


@pytest.mark.parametrize("inspect", [inspect_a_jump, lambda app: app.tab.inspector.show_step()])
@pytest.mark.parametrize(
    "discard",
    [lambda app: app.player.reset(), lambda app: app.open("data=wine")],
)
def test_it_closes_when_its_step_is_discarded(open_tab, inspect, discard):
    app = open_tab("data=toy&step=30")
    inspect(app)
    app.draw()
    assert app.tab.inspector.showing
    discard(app)
    app.draw()
    assert (app.tab.inspector.showing, app.inspector_text()) == ("", "")


def test_it_closes_when_its_tree_was_of_other_data(open_tab):
    app = open_tab("data=toy&step=30")
    app.tab.inspector.show_tree(app.snapshot.ranking[0])
    app.draw()
    assert "of the weight" in app.inspector_text()
    app.open("data=wine")
    assert app.tab.inspector.showing == ""


@pytest.mark.parametrize(("sigma", "arrows"), [(0, ["→ drift"]), (0.1, ["→ drift", "→ noise"])])
def test_slow_motion_shows_only_the_parts_that_the_step_had(open_tab, sigma, arrows):
    app = open_tab(f"data=toy&step=3&sigma={sigma}")
    app.tab.inspector.show_step()
    app.draw()
    (chooser,) = app.tab.inspector.layout.select(Form)
    said = ""
    for _, phase in chooser.fields["phase"].options:
        chooser.edit("phase", phase)
        app.draw()
        said += app.inspector_text()
    assert app.data("arrows")["text"] == arrows
    assert ("noise" in said.lower()) == (sigma > 0)


def test_the_toy_as_it_opens_shows_the_break_when_the_jacobian_is_switched_off(open_tab):
    app = open_tab("data=toy")
    app.tab.inspector.open("law")
    app.draw()
    assert "Balanced" in app.inspector_text()
    assert app.data("balances")["ratio"] == pytest.approx([1] * 5, rel=0.4)

    (switch,) = app.tab.inspector.layout.select(Form)
    switch.edit("jacobian", False)
    balances = app.draw().balances
    assert "Detailed balance is broken" in app.inspector_text()
    # J is 1 where a bud removes one child. It is under ½ where it removes none.
    assert [pair.is_broken for pair in balances[:3]] == [True, False, False]
    assert balances[0].ratio > 2
