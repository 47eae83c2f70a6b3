"""The main path in the system's Firefox: python benchmarks/firefox.py

It plays, steps, reloads, and selects features, and stops at the first thing that goes wrong.
Playwright drives only a Firefox of its own, so this uses Mozilla's driver.
"""

import os
import re
import shutil
from collections.abc import Callable
from typing import Any

from driver import TIMEOUT, serving
from marionette_driver import Wait
from marionette_driver.marionette import Marionette

_FIND = """
const all = (root) => [...root.querySelectorAll("*")].flatMap(e => e.shadowRoot ? [e, ...all(e.shadowRoot)] : [e])
return all(document).find(e => e.matches(arguments[0]) && e.textContent.includes(arguments[1]))
"""  # noqa: E501


class FirefoxApp:
    def __init__(self, firefox: Marionette) -> None:
        self.firefox = firefox

    def until(self, probe: Callable[[], Any]) -> Any:
        return Wait(self.firefox, timeout=TIMEOUT).until(lambda _: probe())

    def find(self, selector: str, text: str = "") -> Any:
        return self.until(lambda: self.firefox.execute_script(_FIND, [selector, text]))

    def address(self, name: str) -> str:
        found = re.search(rf"[?&]{name}=(\w+)", self.firefox.get_url())
        return found[1] if found else "0"

    def type(self, keys: str) -> None:
        self.firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()


def main() -> None:
    program = os.path.realpath(shutil.which("firefox-esr") or shutil.which("firefox") or "firefox")
    with serving() as server:
        firefox = Marionette(bin=program, headless=True, gecko_log=os.devnull)
        firefox.start_session()
        try:
            app = FirefoxApp(firefox)
            firefox.navigate(f"{server.url}?data=coal")
            app.find("canvas")
            app.type(" ")
            app.until(lambda: int(app.address("step")) > 100)
            app.find("button", "Pause").click()
            app.find("button[aria-busy=false]", "Play")
            shown = app.find(".timeline output").text
            step = int(re.sub(r"\D", "", shown.split()[1])) + 5
            app.type("sssss")
            app.until(lambda: int(app.address("step")) == step)
            print(f"Played, and stepped to {step}.")

            work = app.address("work")
            firefox.refresh()
            app.find(".timeline output", f"step {step:,}")
            app.type("s")
            app.until(lambda: int(app.address("step")) == step + 1)
            assert app.address("work") == work, "The reload copied the workspace."
            print("A reload kept the workspace and the step.")

            app.find("button", "Results").click()
            app.find("button", "Select features").click()
            print(app.find("p.heading", "chance").text)
        finally:
            firefox.cleanup()


if __name__ == "__main__":
    main()
