"""What only a browser can show of the Fit view, the keys and a reload."""

import base64
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import pytest

from jumpforest.explorer.widgets.components import asset

WRITE_ADDRESSES = """script => {
    window.written = []
    history.replaceState = (state, title, address) => written.push(address)
    const write = new Function(`${script}; return addressWriter()`)()
    for (let step = 1; step <= 300; step++) write(`step=${step}`)
}"""
VIDEO_WIDTH = """data => new Promise((done, fail) => {
    const video = document.createElement("video")
    Object.assign(video, {onloadeddata: () => done(video.videoWidth), onerror: fail})
    video.src = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), c => c.charCodeAt(0))]))
})"""


def work_of(app):
    return parse_qs(app.page.url.partition("?")[2]).get("work")


def test_a_lecturer_edits_points_presses_keys_and_reloads(open_app):
    app = open_app("data=coal&step=60", size=(1280, 720))
    app.until(lambda: app.step == 60)
    assert app.page.locator("#outline").count() == 0

    app.page.mouse.dblclick(*app.point("fit", 1940, 5))
    app.until(lambda: "points=112:1940:5" in app.page.url and app.step == 60)
    app.until(lambda: len(app.data("fit points")["x"]) == 113)
    app.page.mouse.move(*app.point("fit", 1940, 5))
    app.page.mouse.down()
    app.page.mouse.move(*app.point("fit", 1920, 6), steps=8)
    app.page.mouse.up()
    app.until(lambda: "points=112:1920:6" in app.page.url and app.step == 60)
    app.page.mouse.move(*app.point("forest", 1, 0.2), steps=3)
    app.until(lambda: len(app.data("fit curves")["ys"]) == 3)

    for _ in range(8):
        app.page.keyboard.press("s")
    app.until(lambda: app.step == 68)
    app.press("Toggle theme")
    app.page.keyboard.press(" ")
    app.until(lambda: app.step > 70)
    app.press("Pause")
    app.until(lambda: f"step={app.step}&" in app.page.url)
    assert "theme=dark" in app.page.url

    # As a reload in Firefox does, this sends no Cache-Control header.
    work, url = work_of(app), app.page.url
    step = int(parse_qs(urlsplit(url).query)["step"][0])  # A last frame may still be on its way.
    app.page.goto(url.replace("?", "?utm_source=a&"))
    app.until(lambda: "utm_source" not in app.ready().page.url)
    assert (work_of(app), app.step) == (work, step)


def test_the_address_changes_no_more_often_than_safari_allows_and_ends_up_to_date(browser):
    page = browser.new_page()
    page.clock.install()
    page.evaluate(WRITE_ADDRESSES, asset("browser_link.js").replace("export ", ""))
    page.clock.run_for(20_000)
    assert len(page.evaluate("written")) < 100
    page.clock.run_for(11_000)
    assert page.evaluate("written.at(-1)") == "?step=300"
    page.close()


@pytest.mark.slow
def test_saved_pictures_have_no_controls_and_a_video_of_the_fit_is_drawn_large(open_app, tmp_path):
    app = open_app("data=coal&step=20", size=(1280, 720))
    app.until(lambda: app.step == 20)
    pins = set(app.until(lambda: app.data("pins")["text"]))
    for title, controls in (("Forest", pins), ("Cardinality", {"Drag across to zoom"})):
        app.press(f"Save as a picture: {title}")
        words = "".join(ElementTree.parse(app.download("SVG", tmp_path)).getroot().itertext())
        assert title in words
        assert not any(control in words for control in controls)
        app.page.keyboard.press("Escape")

    app.press("Save as a picture: Fit")
    app.page.get_by_label("First step").locator("visible=true").fill("17")
    video = base64.b64encode(app.download("Video", tmp_path).read_bytes()).decode()
    assert app.page.evaluate(VIDEO_WIDTH, video) == 1280 > app.model("fit", "outer_width")
