"""Makes the pictures of the docs again, from the real app: python benchmarks/pictures.py"""

import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import data_pictures
import lab_pictures
from driver import App, chromium, serving
from screenshots import FOLDER, save_screenshot, screenshot


def animation(app: App) -> None:
    app.press("Play")
    frames = []
    while app.step < 1000:
        frames.append(screenshot(app, 960))
        time.sleep(0.1)
    first, *rest = frames
    first.save(
        FOLDER / "explorer.webp",
        save_all=True,
        append_images=rest,
        duration=160,
        loop=0,
        quality=55,
    )


def main() -> None:
    with serving() as server, chromium() as browser:

        def opened(query: str, step: int = 0, is_chain: bool = True, **options: Any) -> App:
            for page in (page for context in browser.contexts for page in context.pages):
                page.close()
            app = App(browser, server.url, f"{query}&step={step}", **options)
            app.page.locator(".bk-Canvas:visible").first.wait_for()
            app.until(lambda: not is_chain or app.step >= step)
            return app

        animation(opened(""))
        app = opened("", 900)
        save_screenshot(app, "explorer")
        marks = app.data("accepted")
        first = marks["lane"].index(min(marks["lane"]))
        app.click("jumps", marks["x"][first], marks["lane"][first])
        app.until(lambda: app.data("terms"))
        save_screenshot(app, "inspector")
        app.press("Diagnostics")
        app.until(lambda: app.data("convergence"))
        save_screenshot(app, "diagnostics")

        save_screenshot(opened("data=curve", 900, size=(1280, 720)), "fit", 1280)
        app = opened("views=weights,forest", 1500)
        app.press("Why?")
        app.page.get_by_label("Why was this").fill("X1*X8")
        app.page.keyboard.press("Enter")
        app.page.get_by_text("In 1,500 steps").wait_for()
        save_screenshot(app, "why")
        ofw = urlencode({"versus": "jump_rate=0&step=1200", "branch": "No jumps"})
        app = opened(f"tab=compare&{ofw}", 1200, is_chain=False)
        save_screenshot(app, "compare")
        app = opened("data=toy&views=data&tree=X1*X2&present=true", size=(1000, 440))
        save_screenshot(app, "concept-data", 1000)
        app = opened(
            "data=toy&jump_rate=0&sigma=0.15&views=simplex&present=true", 150, size=(800, 600)
        )
        save_screenshot(app, "concept-simplex", 800)

        app = App(browser, server.url, "lesson=15-split-2", (1280, 720)).ready()
        app.page.get_by_text("Its determinant").wait_for()
        save_screenshot(app, "split", 1280)
        mistake = urlencode({"knob.mistake": "no factor at the ends of k"})
        app = App(browser, server.url, f"sampler=change_points&{mistake}&tab=check", (1280, 640))
        app.page.get_by_text("Failed: jump").wait_for()
        save_screenshot(app, "check", 1280)

        app = opened("theme=dark&data=toy")
        app.page.get_by_role("button", name="Lessons").click()
        app.page.get_by_role("menuitem", name="Detailed balance").click()
        app.until(lambda: app.step > 4000)
        app.press("Pause")
        save_screenshot(app, "lesson")
        app.page.close()
        lab_pictures.make(browser, server)
        data_pictures.make(browser, server)

    examples = Path(__file__).parents[1] / "examples"
    with (
        serving(["--plugin", str(examples / "swap_leaf_wrong.py")]) as server,
        chromium() as browser,
    ):
        app = opened("views=jumps,forest&inspect=check", 600)
        app.page.get_by_text("Inspect the counterexample").wait_for()
        save_screenshot(app, "plugin")
    with serving(["--plugin", str(examples / "pulses.py")]) as server, chromium() as browser:
        app = opened("sampler=pulses", 1500, size=(1280, 720))
        app.page.get_by_role("heading", name="Jump events").wait_for()
        save_screenshot(app, "sampler", 1280)


if __name__ == "__main__":
    main()
