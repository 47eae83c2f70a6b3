"""The way in, chosen views, the projector, and pages to take home."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from nbclient import NotebookClient
from overprint import overprints

from jumpforest.engine.forest.analysis.explain import weight_flows
from jumpforest.explorer.app.lessons import read_lessons
from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.app.standalone.forest import ForestRecorder
from jumpforest.explorer.cli.main import main
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.watcher import Focus
from jumpforest.explorer.tabs.chain.inspector import jump
from jumpforest.explorer.views.catalogue import KEYS
from jumpforest.explorer.widgets.style import shorten_apart

SCREENS = (1280, 720), (1024, 768), (1920, 1080)


def shown_views(page):
    cards = page._chain.live.cards
    return [cards[key].header.title for key in KEYS if key in cards and cards[key].layout.visible]


def test_the_first_screen_has_a_past_says_what_it_is_and_offers_three_ways_on(open_page):
    page = open_page("")
    introduction = page._chain.live.introduction
    what, ways = introduction.lines
    assert "Markov chain" in what[1]
    assert page.snapshot.record.counts(0)[1].sum() > 0
    assert ways[2::2] == ["Learn", "Debug your sampler", "Analyse a table"]
    introduction._handle_msg(ways[-1])
    assert page.settle().address["tab"] == "results"
    introduction._handle_msg("0-start")
    assert (shown_views(page.settle()), introduction.visible) == (["Data"], False)
    assert page.snapshot.name(page.settle().snapshot.picture.tree) == "X3"
    page._end_lesson()
    assert (len(shown_views(page.settle())), len(introduction.lines)) == (7, 2)


def test_every_view_and_setting_has_an_explanation(open_page):
    for query in "data=toy", "data=rules":
        chain = open_page(query)._chain
        assert all(card.header.explanation for card in chain.live.cards.values())
        settings = chain._player.frame.snapshot.settings.as_dict()
        assert [
            n
            for n in settings
            if n in chain.controls.fields and not chain.controls.fields[n].explanation
        ] == []


def test_a_link_chooses_its_views_and_controls(open_page):
    page = open_page("data=toy&views=forest,simplex&controls=sigma,nonsense")
    assert shown_views(page) == ["Simplex trajectory", "Forest"]
    assert (list(page._chain.bar.fields), page.page.sidebar_open) == (["sigma"], False)
    assert "control nonsense was ignored" in page.says
    page._chain.controls.edit("view_forest", False)
    assert page.settle().address["views"] == "simplex"
    assert "choose from simplex" in open_page("data=toy&views=simplx").says


def test_in_slow_motion_leaves_and_weight_move_before_the_verdict(open_page, monkeypatch):
    monkeypatch.setattr(jump, "_MOTION_SECONDS", 1000.0)
    page = open_page("lesson=0-start-6").settle()
    shown, places = page.inspector.pages["jump"], []
    for _ in range(2):
        shown._began -= 300
        page.settle()
        leaves = shown._motion._layers["labels"].source.data
        places.append(
            max(x for x, text in zip(leaves["x"], leaves["text"], strict=True) if text == "X1")
        )
        assert shown._motion._layers["flows"].source.data["x"]
        assert "accepted" not in shown._summary.lines[1][1]
    assert places[1] > places[0]
    shown._began -= 1000
    assert "was accepted" in page.settle().inspector.pages["jump"]._summary.lines[1][1]
    moved = page.player.recalled[0].jumps[0]
    assert sum(amount for *_, amount in weight_flows(moved)) == pytest.approx(moved.after[-1])


@pytest.mark.parametrize("length", [4, 9, 14])
def test_names_that_begin_alike_are_shortened_to_different_texts(length):
    names = [
        "mean concave points",
        "mean concave points·mean area",
        "mean concave points·mean radius",
        "x",
    ]
    assert len(set(shorten_apart(names, length))) == 4


@pytest.mark.parametrize(
    ("query", "step"),
    [
        ("theme=dark&present=true&data=digits", 753),
        ("data=breast_cancer&inspect=jump", 300),
        ("data=rules", 120),
        ("sampler=mixture&present=true", 300),
        ("lesson=5-detailed-balance&present=true&data=toy&inspect=law&views=jumps,simplex", 200),
    ],
)
@pytest.mark.slow
def test_nothing_overprints_or_is_cut_off(query, step, open_app):
    app = open_app(f"{query}&step={step}", size=SCREENS[0])
    app.until(lambda: app.step == step)
    for width, height in SCREENS:
        app.page.set_viewport_size({"width": width, "height": height})
        for _ in range(15):  # A new size takes a few frames to settle.
            app.page.wait_for_timeout(600)
            if not (faults := overprints(app.page)):
                break
        assert (width, faults) == (width, [])


@pytest.mark.slow
def test_a_lessons_view_fills_the_screen_and_on_a_phone_the_views_stack(open_app):
    app = open_app("lesson=2-temperature&present=true", size=SCREENS[0])
    app.until(lambda: app.point("simplex", 1, 0)[0] - app.point("simplex", 0, 0)[0] > 300)
    app.press("Explain: Simplex trajectory")
    app.page.get_by_text("the nearer a corner").wait_for()
    app.press("Pause")

    # The control: the measure sees type that is too large.
    app.page.evaluate("""() => Bokeh.documents[0].get_model_by_name("simplex").renderers.at(-1)
        .glyph.setv({text_font_size: "300px"}, {sync: false})""")
    assert overprints(app.page)

    phone = open_app("data=toy", size=(390, 800))
    phone.until(
        lambda: all(
            c.bounding_box()["width"] > 330 for c in phone.page.locator(".title-row:visible").all()
        )
    )


def export(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return done.exit_code, done.stderr


def test_an_exported_lesson_plays_alone_and_shows_what_the_app_shows(open_app, tmp_path):
    query = "lesson=3-why-jumps&data=toy&seed=2&step=90&views=jumps,forest"
    assert export("export", query, "--output", tmp_path / "run.html", "--steps", 90)[0] == 0
    app, alone = open_app(query), open_app(url=(tmp_path / "run.html").as_uri())
    find = "name => Bokeh.documents.map(d => d.get_model_by_name(name)).find(Boolean).data"
    for step in 90, 37:
        for each in app, alone:
            each.page.get_by_label("Timeline").fill(str(step))
            each.until(lambda each=each, step=step: each.step == step)
        assert alone.status == app.status
        assert alone.page.evaluate(find, "cells")["weight"] == app.data("cells")["weight"]
    app.press("Export")
    assert app.download("Tables", tmp_path).name == "Toy-tables.zip"
    alone.press("Next jump")
    alone.page.get_by_text("was accepted").wait_for()
    alone.press("Rerun with jumps")
    alone.button("Back to the first run").and_(alone.page.locator(":enabled")).wait_for()
    alone.until(lambda: alone.step > 0)


def test_an_exported_view_that_is_seldom_drawn_says_which_step_it_shows():
    scene = parse_query("data=wine&views=marginals,forest")[0]
    opening = scene.opening()
    recorder = ForestRecorder(scene, Run(opening.dataset, opening.recipe), Focus())
    tracks = recorder.record(15, 0, lambda _: None)["frames"]
    [(steps, legends)] = [track[2:] for track in tracks if track[0] == "marginals"]
    assert [legend[0][2] for legend in legends] == [f"step {step}:" for step in steps]
    assert steps == [0, 10, 15]


def test_the_site_has_every_page_and_its_links_lead_somewhere(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    page = '[[pages]]\nlink = "data=toy&views={}"\nwatch = "</script><b>Look"\n'
    (folder / "1-a b.toml").write_text(
        'title = "<i>Mine"\n' + page.format("data") + page.format("simplex&inspect=step")
    )
    assert (
        export("lessons", "--folder", folder, "--output", tmp_path / "site", "--steps", 5)[0] == 0
    )
    assert sorted(os.listdir(tmp_path / "site")) == ["1-a b-2.html", "1-a b.html", "index.html"]
    index = (tmp_path / "site" / "index.html").read_text(encoding="utf-8")
    assert re.findall(r'<a href="(.*?)">(.*?)</a>', index) == [("1-a%20b.html", "&lt;i&gt;Mine")]


@pytest.mark.slow
def test_every_bundled_lesson_exports(tmp_path):
    assert export("lessons", "--output", tmp_path, "--steps", 40)[0] == 0
    needs_no_download = {f"{name}.html" for name in read_lessons()[0] if "bias" not in name}
    assert needs_no_download <= set(os.listdir(tmp_path))


def test_a_saved_run_and_the_apps_button_export_too(open_page, tmp_path):
    page = open_page("data=rules&step=4")
    (tmp_path / "run").write_bytes(page.workspace.save())
    assert export("export", tmp_path / "run", "--output", tmp_path / "run.html")[0] == 0
    from_app = page.inspect("share")._wait_for(page._standalone_page)
    assert len(from_app) == pytest.approx((tmp_path / "run.html").stat().st_size, rel=0.01)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("data=toy&sigma=-1", "sigma must be"),
        ("lesson=none", "no such lesson"),
        ("data=own", "Save the run"),
        ("absent", "absent"),
    ],
)
def test_a_source_that_cannot_be_exported_says_why(source, words, tmp_path):
    code, message = export("export", source, "--output", tmp_path / "run.html")
    assert (code, words in message, os.listdir(tmp_path)) == (1, True, [])


@pytest.mark.slow
def test_the_homework_runs_and_the_check_passes_only_its_solutions():
    def outputs(name):
        notebook = nbformat.read(Path(__file__).parents[3] / "examples" / f"{name}.ipynb", 4)
        return str([cell.get("outputs") for cell in NotebookClient(notebook).execute().cells])

    blank, solved = outputs("homework"), outputs("homework_solutions")
    assert "<iframe" in blank
    assert (blank.count("Passed."), blank.count("Failed: ")) == (0, 2)
    assert (solved.count("Passed."), solved.count("Failed: ")) == (2, 1)
    assert "Converged: " in solved
