"""Starts the real server and drives the app in Chromium. The browser tests use it too."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from playwright.sync_api import Browser, Locator, sync_playwright

Result = TypeVar("Result")

TIMEOUT = 120
"""Seconds to wait for anything: enough for a cold compile on a busy machine."""

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# A model that was replaced stays in the document for a while, so the newest of a name is meant.
_MODEL = "[...Bokeh.documents[0].all_models].findLast(model => model.name == name)"
_DATA = f"""name => {{
    const plain = v => v?.length !== undefined && typeof v != "string" ? Array.from(v, plain) : v
    const source = {_MODEL}
    return source && Object.fromEntries(Object.entries(source.data).map(([k, v]) => [k, plain(v)]))
}}"""
_SCREEN = f"""([name, x, y]) => {{
    const view = Bokeh.index.find_one({_MODEL})
    const box = view.canvas_view.el.getBoundingClientRect()
    return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)]
}}"""


def find_chromium() -> str | None:
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch_options() -> dict[str, Any]:
    return {"executable_path": find_chromium(), "args": _QUIET}


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**launch_options())
        try:
            yield browser
        finally:
            browser.close()


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def serving(
    arguments: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
    program: str = str(Path(sys.executable).with_name("jumpforest")),
) -> Iterator[Server]:
    """`jumpforest serve` on a free port of this machine."""
    command = [program, "serve", "--port", "0", *arguments]
    env = {**os.environ, **(environment or {})}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            assert process.stdout
            address = re.search(r"http://\S+", process.stdout.readline())
            if address is None:
                raise RuntimeError("The server did not start.")
            yield Server(address[0], process.pid)
        finally:
            process.kill()


class App:
    """One tab of the app, used as a person would use it."""

    def __init__(
        self, browser: Browser, url: str, query: str = "", size: tuple[int, int] = (1440, 900)
    ) -> None:
        self.page = page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(TIMEOUT * 1000)
        self.faults: list[str] = []
        """Errors in the console, and requests to anywhere but the app's own host."""
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda m: self.faults.append(m.text) if m.type == "error" else None)
        own = (url[: url.rindex(":") + 1], "data:", "blob:")  # A process has a port of its own.
        page.on("request", lambda r: None if r.url.startswith(own) else self.faults.append(r.url))
        page.goto(f"{url}?{query}")

    def ready(self) -> "App":
        """Wait for the first picture."""
        self.page.locator(".timeline output").filter(has_text="step").wait_for(state="attached")
        self.until(lambda: self.page.locator(".bk-Canvas:visible").count())
        return self

    def until(self, probe: Callable[[], Result], seconds: float = TIMEOUT) -> Result:
        """A probe takes the cores from the app, so it is made less often as the wait grows."""
        start = time.monotonic()
        while not (result := probe()):
            if (waited := time.monotonic() - start) > seconds:
                raise TimeoutError(f"Gave up waiting. The page says: {self.notices}; {self.faults}")
            self.page.wait_for_timeout(min(max(40, 100 * waited), 250))
        return result

    def data(self, name: str) -> Any:
        """What the browser holds in the plotted table of this name."""
        return self.page.evaluate(_DATA, name)

    def model(self, name: str, attribute: str) -> Any:
        return self.page.evaluate(f"name => {_MODEL}.{attribute}", name)

    @property
    def status(self) -> str:
        return self.page.locator(".timeline output").text_content() or ""

    @property
    def step(self) -> int:
        found = re.search(r"step ([\d,]+)", self.status)
        return int(found[1].replace(",", "")) if found else -1

    @property
    def notices(self) -> str:
        return " ".join(self.page.locator(".notices p").all_text_contents())

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name: str) -> None:
        self.button(name).click()

    def play(self, n_steps: int) -> None:
        """Play at least this many more steps, and pause."""
        goal = self.step + n_steps
        self.press("Play")
        self.until(lambda: self.step >= goal)
        self.press("Pause")
        self.button("Play").and_(self.page.locator("[aria-busy=false]")).wait_for()

    def slide(self, knob: str, key: str) -> None:
        """Move a slider by a key: Home, End or an arrow."""
        self.page.locator(f".knob-{knob} input").first.press(key)

    def choose(self, menu: str, option: str) -> None:
        box = self.page.get_by_role("combobox", name=menu)
        if box.evaluate("box => box.tagName") == "SELECT":
            box.select_option(label=option)
        else:
            # An open menu hides its box from roles. A page that is being laid out can lose a click.
            element = box.element_handle()
            box.click()
            self.until(lambda: self.options().count() or element.dispatch_event("click"))
            self.options(option).click()

    def options(self, name: str | None = None) -> Locator:
        """Those of an open menu. Their role depends on the version of the widgets."""
        older, newer = (
            self.page.get_by_role(role, name=name, exact=True) for role in ("menuitem", "option")
        )
        return older.or_(newer)

    def upload(self, path: Path) -> None:
        self.page.locator("input[type=file]").first.set_input_files(path)

    def download(self, label: str, folder: Path) -> Path:
        with self.page.expect_download() as started:
            self.press(label)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def point(self, plot: str, x: float, y: float) -> tuple[float, float]:
        """Where a point of a plot is on the page."""
        left, top = self.page.evaluate(_SCREEN, [plot, x, y])
        return left, top

    def hover(self, plot: str, x: float, y: float, tip: str) -> None:
        """Point until this tooltip shows. A dialog that is closing may be in the way at first."""

        def shows() -> bool:
            left, top = self.point(plot, x, y)
            self.page.mouse.move(left + 2, top)
            self.page.mouse.move(left, top)
            self.page.wait_for_timeout(200)
            return self.page.get_by_text(tip, exact=True).last.is_visible()

        self.until(shows)

    def click(self, plot: str, x: float, y: float) -> None:
        self.page.mouse.click(*self.point(plot, x, y))
