"""The Chain tab under the evidence: rules, an empty forest and a numeric target."""

import pytest

from jumpforest.engine import Chain, Settings, load_dataset
from jumpforest.engine.phrases import figure
from jumpforest.explorer.views.knobs import KNOBS
from jumpforest.explorer.widgets.drawing import assume_size
from jumpforest.explorer.widgets.form import Form
from jumpforest.explorer.widgets.style import Theme, shorten


def test_every_setting_that_does_something_has_a_knob_and_no_other(open_tab):
    without_knob = {"p_suppress", "p_rebirth", "most_trees"}
    without_knob |= {"least_rows", "uneven_noise", "random_intercepts"}
    shown = set()
    for query in ("data=toy", "data=toy&stepping=as_printed", "data=rules", "data=friedman"):
        app = open_tab(query)
        assert not app.snapshot.settings.unused & app.fields.keys()
        assert [name for name, field in app.fields.items() if "objective" in field.reason] == []
        shown |= app.fields.keys()
    assert app.snapshot.settings.as_dict().keys() - shown <= without_knob


@pytest.mark.parametrize("objective", ["subsets", "evidence"])
def test_a_disabled_knob_changes_nothing(objective):
    def end(settings):
        chain = Chain(load_dataset("wine"), settings, seed=0)
        return [chain.step() for _ in range(5)][-1].weights.tolist()

    settings = Settings(objective=objective, first_jump_step=0)
    others = {}
    for knob in (KNOBS[name] for name in settings.unused & KNOBS.keys()):
        stops = knob.values.values() if isinstance(knob.values, dict) else knob.values
        others[knob.name] = next(stop for stop in stops if stop != getattr(settings, knob.name))
    assert others
    assert end(settings.updated(others)) == end(settings) != []


def test_choosing_an_objective_starts_a_run_and_coming_back_restores_the_settings(open_tab):
    app = open_tab("data=toy&step=20&sigma=0.3")
    before = app.snapshot.settings
    app.tab.inspector.show_tree(app.snapshot.ranking[0])
    snapshot = app.edit("objective", "evidence")
    assert (snapshot.now.number, snapshot.now.components, app.tab.inspector.showing) == (0, (), "")
    assert app.data("lanes")["text"][-3:-1] == ["blind birth/death", "reweighing"]
    assert "p_birth" in app.fields
    assert "p_rebirth" not in app.fields
    assert app.edit("objective", "subsets").settings == before
    assert app.data("lanes")["text"][-1] == "rebirth"


def test_an_empty_forest_says_so_and_draws_no_weight(open_tab):
    app = open_tab("data=rules&jump_rate=0&step=5&views=simplex,forest,marginals,weights")
    assert "empty" in app.data("corners")["text"][0]
    assert "empty" in app.data("forest notes")["text"][0]
    assert app.data("head")["x"] == app.data("class marginals")["ys"] == []
    assert max(max(outline) for outline in app.data("bands")["ys"]) == 0
    app.tab.inspector.show_step()
    app.draw()
    assert "The forest was empty" in app.inspector_text()


def test_trees_show_their_conditions(open_tab):
    app = open_tab("data=rules&step=150")
    tree = max(app.snapshot.ranking, key=app.snapshot.now.weight_of)
    conditions = app.snapshot.name(tree).split(" and ")
    assert any(condition.startswith(("plan =", "calls >", "minutes ≤")) for condition in conditions)
    shown = "".join(app.data("leaves")["text"]).replace(" ", "")
    assert all(name.replace(" ", "") in shown for name in app.data("cells")["name"])
    assert app.snapshot.name(tree) in app.data("cells")["name"]
    app.tab.inspector.show_tree(tree)
    app.draw()
    assert app.snapshot.name(tree) in app.inspector_text()
    stays, leaves = app.snapshot.values.shares[:, -1]
    assert leaves > 1.5 * stays


def test_a_numeric_target_is_shown_by_its_quartiles(open_tab):
    app = open_tab("data=friedman&step=60&views=marginals,weights")
    assert "objective" not in app.fields
    assert app.fields["heavy_tails"].reason == ""
    assert [name[0] for name in app.snapshot.names.strata] == list("≤≤≤>")
    assert len(app.data("class marginals")["ys"]) == 4
    assert app.data("losses")["loss"][-1] < 0.5
    assert "error" not in [kind for kind, _ in app.tab.notices()]
    app.tab.inspector.show_tree(app.snapshot.ranking[0])
    assert app.draw().values.shares.sum(axis=1) == pytest.approx([1] * 4)


@pytest.mark.parametrize("data", ["rules", "friedman"])
def test_each_kind_of_jump_and_each_part_of_a_step_is_explained(open_tab, data):
    app = open_tab(f"data={data}&step=40&p_bud=0.2&p_cut=0.2")
    kinds = {(m.move.name[:3], m.basis == "impossible"): m for m in app.snapshot.proposals[::-1]}
    kinds |= {(m.basis, m.accepted): m for m in app.snapshot.proposals[::-1]}
    for mark in kinds.values():
        app.tab.inspector.show_jump(mark)
        app.draw()
        said = app.inspector_text()
        assert ("was accepted" in said) == mark.accepted
        assert "subsets" not in said
        if mark.basis != "impossible":
            *terms, total = app.data("terms")["value"]
            jump = app.player.recalled[0].jumps[mark.number]
            assert sum(terms) == pytest.approx(total) == sum(jump.terms)

    app.player.seek(40)
    app.tab.inspector.show_step()
    app.draw()
    (chooser,) = app.tab.inspector.layout.select(Form)
    chooser.edit("phase", chooser.fields["phase"].options[-1][1])
    now = app.draw().now
    assert f"{now.numbers['n_proposed']} proposed" in app.inspector_text()
    assert max(app.data("step weights")["right"]) == pytest.approx(max(now.weights))


@pytest.mark.parametrize("size", [(400, 230), (300, 130), (800, 500)])
def test_no_rule_is_cut_in_large_type(open_tab, size):
    app = open_tab("data=breast_cancer&objective=evidence&step=15")
    view = app.tab.live.views["forest"]
    assume_size(view.plot, *size)
    view.theme = Theme(scale=1.3)
    view.draw(app.snapshot)
    names, shown = app.data("cells")["name"], "".join(app.data("leaves")["text"])
    assert app.snapshot.name(app.snapshot.picture.tree) in names
    assert shown.replace(" ", "") == "".join(names).replace(" ", "")


def test_a_label_keeps_its_condition_and_a_hundred_has_no_exponent():
    assert shorten("mean fractal dimension ≤ 0.06", 18).endswith("… ≤ 0.06")
    assert [figure(100.0, 2), figure(99.7, 2), figure(12345.6)] == ["100", "100", "12,346"]
