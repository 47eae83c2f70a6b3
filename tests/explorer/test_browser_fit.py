"""What only a browser can show of the Fit view, the keys and a reload."""

from urllib.parse import parse_qs


def work_of(app):
    return parse_qs(app.page.url.partition("?")[2]).get("work")


def test_a_lecturer_edits_points_presses_keys_and_reloads(open_app):
    app = open_app("data=coal&step=60", size=(1280, 720))
    app.until(lambda: app.step == 60)
    assert app.page.locator("#outline").count() == 0

    app.page.mouse.dblclick(*app.point("fit", 1940, 5))
    app.until(lambda: "points=112:1940:5" in app.page.url)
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
    work, step = work_of(app), app.step
    app.page.goto(app.page.url.replace("?", "?utm_source=a&"))
    app.until(lambda: "utm_source" not in app.ready().page.url)
    assert (work_of(app), app.step) == (work, step)
