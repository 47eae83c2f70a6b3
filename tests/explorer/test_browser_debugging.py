"""Inspecting, rewinding, breakpoints, links, lessons and diagnostics, in real Chromium."""

import socket
import threading
import time
from xml.etree import ElementTree

import psutil
import pytest
import xarray
from driver import serving
from PIL import Image
from playwright.sync_api import expect

from jumpforest.engine import Chain, JumpDiffusionSelector, load_dataset
from jumpforest.explorer import explore
from jumpforest.explorer.app.scene import parse_query

EXACT = ("tail", "rejected", "accepted", "rates", "sizes", "bands", "losses")


def drawn(app):
    return {name: app.data(name) for name in EXACT} | {"corners": app.data("corners")["text"]}


def opened_at(open_app, query, step):
    app = open_app(f"{query}&step={step}")
    app.until(lambda: app.step == step and f"step={step}" in app.page.url)
    return app


def rewind(app, step):
    app.page.get_by_label("Timeline").fill(str(step))
    app.until(lambda: app.step == step)


def text_of(app, kind):
    return " ".join(app.page.locator(f".{kind} p").all_text_contents())


def test_a_jump_a_step_and_a_tree_can_be_inspected(open_app):
    app = opened_at(open_app, "data=synthetic", 450)
    dataset = load_dataset("synthetic")
    chain = Chain(dataset, parse_query("")[0].recipe(dataset).settings, seed=0)
    steps = [chain.step() for _ in range(450)]

    marks = app.data("accepted")
    app.click("jumps", marks["x"][0], marks["lane"][0])
    terms = app.until(lambda: (app.data("terms") or {}).get("value"))
    app.until(lambda: "was accepted" in text_of(app, "verdict"))
    heading = app.page.locator(".verdict .heading").text_content().split()
    jump = steps[int(heading[1].strip(",")) - 1].jumps[int(heading[3]) - 1]
    assert terms == pytest.approx([*jump.terms, sum(jump.terms)])
    assert app.data("uniform draw")["x"] == pytest.approx([jump.log_uniform])
    app.press("Later")
    app.until(lambda: app.page.locator(".verdict .heading").text_content().split() != heading)
    later = app.page.locator(".verdict .heading").text_content().split()

    app.press("Slow motion")
    assert len(app.until(lambda: (app.data("subsets") or {}).get("x"))) == 16 * 10
    app.until(lambda: app.data("arrows")["text"] == ["→ drift", "→ noise"])
    inspected = steps[int(later[1].strip(",")) - 1]
    assert app.data("subset losses")["loss"] == pytest.approx(inspected.diffusion.losses)

    name = app.data("cells")["name"][3]
    app.click("forest", 1.5, 1.5)
    app.until(lambda: text_of(app, "life").startswith(name))
    app.until(lambda: max((app.data("life weights") or {}).get("weight") or [0]) > 0)
    assert len(set(app.data("class bars")["colour"])) == 3
    highlight = app.data("cells")["edge"][3]
    assert app.data("bands")["colour"].count(highlight) == 1
    assert app.data("loadings")["colour"].count(highlight) == 2

    app.click("forest", 1.93, 3.18)
    pinned = app.data("cells")["name"][7]
    app.until(
        lambda: any(
            t.startswith(f"{pinned}\n") and "pinned" in t for t in app.data("corners")["text"]
        )
    )


@pytest.mark.slow
def test_rewinding_branching_and_the_link_that_repeats_it(open_app):
    app = opened_at(open_app, "data=wine", 200)
    earlier = drawn(app)
    app.slide("speed", "End")
    app.play(300)
    first_run = app.data("losses")
    rewind(app, 200)
    assert drawn(app) == earlier

    app.slide("sigma", "ArrowRight")
    app.until(lambda: app.data("ghost losses") == first_run)
    app.play(100)
    step = app.step
    app.until(lambda: f"step={step}&" in f"{app.page.url}&")
    assert "changes=200:sigma:0.05" in app.page.url

    copy = open_app(app.page.url.split("?")[1] + "&subset_size=many")
    copy.until(lambda: copy.step == step and drawn(copy) == drawn(app), 60)
    copy.until(lambda: "subset_size=many was ignored" in copy.notices)


@pytest.mark.slow
def test_breakpoints_keys_zoom_pictures_and_presenting(open_app, tmp_path):
    app = open_app("first_jump_step=0&speed=inf")
    for step in (1, 2):
        app.page.keyboard.press("s")
        app.until(lambda step=step: app.step == step)
    app.page.keyboard.press("r")
    app.until(lambda: app.step == 0)

    app.press("Breakpoints")
    for label, value, reason in (
        ("Pause when |F| reaches", "80", "|F| reached 80"),
        ("Pause when it enters or leaves", "x2 * X4", "X2·X4"),
    ):
        field = app.page.get_by_label(label)
        field.fill(value)
        field.press("Enter")
        field.blur()
        app.page.wait_for_timeout(500)
        app.page.keyboard.press(" ")
        app.until(lambda reason=reason: reason in app.notices and "Paused at" in app.notices)
        field.fill("")
        field.press("Enter")
    app.choose("Pause on an accepted", "any cut")
    app.page.wait_for_timeout(500)
    app.press("Play")
    app.until(lambda: "a cut was accepted" in app.notices)

    app.page.mouse.move(*app.point("cardinality", 0.1 * app.step, 50))
    app.page.mouse.down()
    app.page.mouse.move(*app.point("cardinality", 0.6 * app.step + 8, 50), steps=4)
    app.page.mouse.up()
    app.page.get_by_text("Double-click to follow the run").wait_for()
    assert app.model("zoom", "x_range.end") == pytest.approx(
        0.6 * app.step + 8, abs=3 + 0.02 * app.step
    )

    width = app.model("forest", "inner_width")
    app.press("Enlarge or restore: Forest")
    app.until(lambda: app.model("forest", "inner_width") > 2.5 * width)
    app.press("Save as a picture: Forest")
    with Image.open(app.download("Large PNG", tmp_path)) as picture:
        assert picture.width == 3200
        assert len(picture.getcolors(2**24)) > 100
    words = "".join(ElementTree.parse(app.download("SVG", tmp_path)).getroot().itertext())
    assert all(part in words for part in ("Forest", "area: weight", "Synthetic, seed 0", "X"))
    app.page.get_by_label("First step").locator("visible=true").fill(str((step := app.step) - 3))
    assert app.download("Video", tmp_path).stat().st_size > 2000
    assert app.step == step
    app.page.keyboard.press("Escape")

    app.press("Present")
    app.until(lambda: app.model("zoom", "below[0].axis_label_text_font_size") != "12.0px")
    app.page.locator(".knob-sigma").wait_for(state="hidden")


def test_a_lesson_sets_itself_up_and_its_button_breaks_the_chain(open_app):
    app = open_app("data=toy")
    assert len(app.data("gibbs density")["image"]) == 1
    app.page.get_by_role("button", name="Lessons").click()
    app.page.get_by_role("menuitem", name="Detailed balance").click()
    app.until(lambda: (app.data("law distance") or {}).get("distance"))
    app.press("Remove J")
    app.until(lambda: "jacobian:false" in app.page.url and "lesson=5-" in app.page.url)
    app.until(lambda: not app.page.get_by_role("checkbox", name="Jacobian J").is_checked())
    app.until(lambda: "Detailed balance is broken" in text_of(app, "balance"))


def test_diagnostics_run_several_chains_and_export_them(open_app, tmp_path):
    app = open_app("data=toy&subsets_per_step=4&sigma=0.4&jump_rate=3")
    app.press("Diagnostics")
    app.choose("Steps of each", "500")
    app.press("Run the chains")
    app.until(lambda: "of their weight" in text_of(app, "agreement"))
    assert app.until(lambda: app.data("convergence"))["text"][:2] == ["R-hat", "ESS"]
    app.choose("Quantity", "loss")
    app.page.locator(".legend").get_by_text("loss", exact=True).first.wait_for()
    with app.page.expect_download() as download:
        app.press("Export for ArviZ")
    download.value.save_as(tmp_path / "chains.nc")
    with xarray.open_datatree(tmp_path / "chains.nc", engine="h5netcdf") as tree:
        assert tree.posterior["n_trees"].sizes["chain"] == 4
    app.press("Chain")
    app.page.locator(".agreement").wait_for(state="hidden")
    assert app.page.locator(".bk-Canvas:visible").count() == 12


@pytest.mark.slow
def test_a_fitted_selector_opens_from_python_and_a_closed_tab_stops_its_chain(open_app):
    xor = load_dataset("xor")
    selector = JumpDiffusionSelector(1, n_chains=1, n_steps=300, random_state=0).fit(xor.X, xor.y)
    running = explore(selector)
    try:
        assert f'<iframe src="{running.url}"' in running._repr_html_()
        app = open_app(url=running.url)
        app.until(lambda: app.step == selector.n_steps_[0])
        assert app.data("cells")["name"][0].count("·") == 1

        app.slide("speed", "End")
        app.press("Play")
        app.until(lambda: app.step > selector.n_steps_[0] + 50)
        (thread,) = [t for t in threading.enumerate() if t.name == "jumpforest chain"]
        app.page.close()

        def is_idle():
            def seconds():
                found = [t for t in psutil.Process().threads() if t.id == thread.native_id]
                return sum(t.user_time for t in found)

            before = seconds()
            time.sleep(1)
            return seconds() == before

        assert any(is_idle() for _ in range(14))  # Sooner than Bokeh would destroy the document.
    finally:
        running.stop()
    with pytest.raises(TypeError, match="JumpDiffusionSelector is none"):
        explore(JumpDiffusionSelector())


@pytest.mark.slow
def test_the_page_says_so_while_kernels_compile_and_when_data_is_missing(open_app, tmp_path):
    # The proxy is a socket of our own that never listens, so the download fails here.
    deaf = socket.socket()
    deaf.bind(("127.0.0.1", 0))
    closed = f"http://127.0.0.1:{deaf.getsockname()[1]}"
    environment = {
        "NUMBA_CACHE_DIR": str(tmp_path / "numba"),
        "JUMPFOREST_DATA": "",
        "JUMPFOREST_CACHE": str(tmp_path / "cache"),
        **dict.fromkeys(("https_proxy", "HTTPS_PROXY"), closed),
        **dict.fromkeys(("no_proxy", "NO_PROXY"), ""),
    }
    with deaf, serving(environment=environment) as server:
        app = open_app("data=leukemia", url=server.url, ready=False)
        app.until(lambda: "JUMPFOREST_DATA" in app.notices)
        expect(app.page.locator(".notices .error")).to_have_css("color", "rgb(31, 38, 48)")
        assert app.page.locator(".knob-data option:checked").text_content() == "Leukemia"
        app.choose("Data set", "Toy")
        app.until(lambda: "Compiling the kernels" in app.notices)
        app.page.close()
