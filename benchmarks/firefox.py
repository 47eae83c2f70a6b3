"""The main path in the system's Firefox: python benchmarks/firefox.py

It plays, steps, reloads, and selects features. It stops at the first thing that goes wrong.
"""

import shutil
from urllib.parse import parse_qs

from driver import App, serving
from playwright.sync_api import sync_playwright


def work_of(app: App) -> list[str]:
    return parse_qs(app.page.evaluate("location.search")[1:]).get("work", [])


def main() -> None:
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    with serving() as server, sync_playwright() as playwright:
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        app = App(browser, server.url, "data=coal", (1280, 720)).ready()
        app.play(100)
        step = app.step
        for _ in range(5):
            app.page.keyboard.press("s")
        app.until(lambda: f"step={step + 5}&" in app.page.evaluate("location.search"))
        print(f"Played to step {step}, and took five more.")

        work = work_of(app)
        app.page.reload()
        app.until(lambda: app.ready().step == step + 5)
        app.page.wait_for_timeout(1500)
        assert work_of(app) == work, "The reload copied the workspace."
        print("A reload kept the workspace and the step.")

        app.press("Results")
        app.press("Select features")
        app.until(lambda: app.button("Report").is_enabled())
        print(app.page.locator(".verdicts .heading").inner_text())
        assert app.faults == [], app.faults


if __name__ == "__main__":
    main()
