"""The live chain in real Chromium: transport, widgets and the views."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from jumpforest.engine import Chain, load_dataset
from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.widgets.components import asset

VIEWS = ("tail", "rejected", "cells", "sizes", "bands", "losses", "class marginals", "loadings")
RED_AT_THE_TOP_EDGE = """name => Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name(name))
    .canvas_view.primary.ctx.getImageData(3, 0, 1, 1).data[0]"""


def drawn(app):
    return {name: app.data(name) for name in VIEWS}


def move(app, knob, key):
    """Move a slider, and wait until the run has taken the change."""
    before = app.page.locator(f".knob-{knob} input").first.get_attribute("aria-valuetext")
    n_frames = app.model("frames sent", "tags[0]")
    app.slide(knob, key)
    expect(app.page.locator(f".knob-{knob} input").first).not_to_have_attribute(
        "aria-valuetext", before
    )
    app.until(lambda: app.model("frames sent", "tags[0]") > n_frames)
    app.page.wait_for_timeout(150)


def step_once(app):
    goal = app.step + 1
    app.press("Step")
    app.until(lambda: app.step == goal)


def exercise(app, first_jump):
    """Play, pause, step and move every widget, checking what is plotted."""
    start = drawn(app)
    app.slide("speed", "End")
    app.play(first_jump + 60)
    paused, step = drawn(app), app.step
    assert all(paused[name] != start[name] for name in VIEWS)
    app.page.wait_for_timeout(500)
    assert (drawn(app), app.step) == (paused, step)
    size = int(re.search(r"\|F\| = ([\d,]+)", app.status)[1].replace(",", ""))
    assert paused["sizes"]["size"][-1] == size < paused["sizes"]["size"][0]

    step_once(app)
    assert app.data("tail") != paused["tail"]
    app.press("Next jump")
    app.until(lambda: "was accepted" in app.notices)
    app.until(lambda: any(x > -1 for x in app.data("accepted")["x"]))

    def roughness():
        return np.abs(np.diff(app.data("class marginals")["ys"], 2)).sum()

    smooth = roughness()
    move(app, "bandwidth", "Home")
    app.until(lambda: roughness() > 3 * smooth)
    move(app, "bandwidth", "End")
    app.until(lambda: roughness() < smooth)

    for knob in ("p_bud", "p_cut", "p_rebirth", "p_suppress"):
        move(app, knob, "End")
    for knob in ("p_bud", "p_cut", "p_rebirth"):
        move(app, knob, "Home")
    app.until(lambda: "odds of a rebirth" in app.notices)
    app.play(160)
    assert set(app.data("rejected")["lane"]) == {0}
    assert app.data("accepted")["x"] == []

    move(app, "p_suppress", "Home")
    move(app, "jump_rate", "Home")
    move(app, "sigma", "Home")
    move(app, "subset_size", "Home")
    move(app, "step_size", "Home")
    step_once(app)
    assert "αₙ = 0.01   T = 0 " in app.status
    app.play(160)
    assert app.data("rejected")["x"] == []
    assert np.ptp(app.data("tail")["xs"][0]) < 0.02
    assert len(app.data("size changes")["x"]) == len(app.data("weight changes")["x"]) == 2

    for knob in ("sigma", "step_size", "subset_size", "jump_rate"):
        move(app, knob, "End")
    step_once(app)
    assert "T = 0.5 " in app.status
    app.until(lambda: "shortened" in app.notices)
    app.press("Reset")
    app.until(lambda: app.step == 0)
    assert app.data("sizes")["size"] == start["sizes"]["size"]


def test_every_control_on_the_synthetic_problem(open_app):
    exercise(open_app("data=synthetic"), first_jump=300)


def test_every_patch_of_bokeh_applies(open_app):
    patches = re.findall(r'^wrap\("(.+?)", "(.+?)", "(.+?)"', asset("bokeh_shortcuts.js"), re.M)
    is_applied = (
        "([module, name, method]) => Bokeh.require(module)[name]?.prototype[method]?.isWrapped"
    )
    page = open_app("data=toy").page
    assert patches
    assert [patch for patch in patches if not page.evaluate(is_applied, list(patch))] == []


def test_digits_are_drawn_as_images(open_app):
    app = open_app("data=toy")
    app.choose("Data set", "Digits")
    app.until(lambda: app.data("edges")["x0"])
    assert len(app.data("class marginals")["ys"]) == 10

    def brightness(x, y):
        screen = Image.open(io.BytesIO(app.page.screenshot())).convert("L")
        return screen.getpixel(tuple(map(round, app.point("forest", x, y))))

    # The picture of the last row lies in its cell, under the edges, and not above it.
    app.until(lambda: brightness(0.62, 3.8) < 128 < brightness(0.62, 3.0))
    assert len(app.data("data images")["image"]) > 5


def test_the_views_fit_the_screen_and_the_pairs_grow(open_app):
    app = open_app("speed=inf")
    app.play(1200)  # What 20 seconds give at the opening speed.
    planted = {"X1·X5", "X3·X7", "X2·X4", "X6·X8", "X1·X8", "X4·X9"}
    assert len(planted & set(app.data("cells")["name"][:8])) >= 4
    assert app.data("sizes")["size"][-1] < 20

    for width, height in ((1440, 900), (1280, 720)):
        app.page.set_viewport_size({"width": width, "height": height})

        def fits(width=width, height=height):
            boxes = [
                canvas.bounding_box() for canvas in app.page.locator(".bk-Canvas:visible").all()
            ]
            return len(boxes) == 12 and all(
                box and box["x"] + box["width"] <= width and 35 < box["height"] <= height - box["y"]
                for box in boxes
            )

        app.until(fits)

    paper = app.model("simplex", "background_fill_color")
    app.press("Toggle theme")
    app.until(lambda: app.model("simplex", "background_fill_color") != paper)
    app.until(lambda: app.page.evaluate(RED_AT_THE_TOP_EDGE, "simplex") < 60, 20)


@pytest.mark.slow
def test_two_tabs_run_chains_of_their_own_and_the_seed_fixes_each(open_app):
    first, second = open_app("data=wine"), open_app("data=wine")
    seed = second.page.get_by_label("Seed")
    seed.fill("7")
    seed.press("Enter")
    second.until(lambda: "seed=7" in second.page.url)
    second.play(100)
    assert first.step == 0

    dataset = load_dataset("wine")
    recipe = parse_query("data=wine&seed=7")[0].recipe(dataset)
    chain = Chain(dataset, recipe.settings, seed=7)
    sizes = [13] + [len(chain.step().forest) for _ in range(second.step)]
    zoom = second.data("zoomed sizes")
    assert zoom["size"] == [sizes[int(step)] for step in zoom["step"]]


@pytest.mark.slow
def test_the_folded_settings_switch_the_geometry_and_reflections_show(open_app):
    app = open_app("data=toy&jump_rate=0&speed=inf")
    app.press("Diffusion")
    app.choose("Geometry", "Euclidean")
    app.until(lambda: "αₙ = 0.002" in app.status)
    app.page.get_by_text("Step size α₀: 0.002").wait_for()
    move(app, "step_size", "End")
    app.press("Play")
    app.until(lambda: app.data("reflections")["x"])
    app.press("Pause")
    app.press("The paper's choices")
    app.press("All as printed")
    app.until(lambda: "energy:paper" in app.page.url)
