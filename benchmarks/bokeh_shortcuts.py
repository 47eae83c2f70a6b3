"""What each patch of bokeh_shortcuts.js saves, in Chromium's CPU time for a frame.

python benchmarks/bokeh_shortcuts.py [--rounds 8] [--seconds 8] [--without WORDS ...]

Each page lacks one paragraph of the script, and has a Chromium of its own. All play the opening
chain at the same time, so that a busy machine slows them alike. Two have every patch, which shows
the noise. The table gives the extra CPU time for a frame, with its standard error over the rounds.
`--without` compares only the paragraphs that hold these words; "a,b" leaves out two together.
"""

import argparse
import time
from functools import reduce

import numpy as np
from driver import App, chromium, launch_options
from playwright.sync_api import Browser

from jumpforest.explorer import explore
from jumpforest.explorer.app.browser import BrowserLink
from jumpforest.explorer.widgets.components import asset

FIRST_STEP = 400
_PARAGRAPHS = asset("bokeh_shortcuts.js").strip().split("\n\n")
_NOT_FOR_SPEED = "const isLayer", "CanvasLayer"
PATCHES = [part for part in _PARAGRAPHS[1:] if not any(w in part for w in _NOT_FOR_SPEED)]
_HAS_SCRIPT = "text => [...Bokeh.documents[0].all_models].some(model => model.esm?.includes(text))"
_DOWNLOADS = "performance.getEntriesByType('resource').map(each => each.encodedBodySize)"


class Page:
    def __init__(self, browser: Browser, url: str) -> None:
        self.app = app = App(browser, url, f"step={FIRST_STEP}").ready()
        app.until(lambda: app.step == FIRST_STEP)
        assert app.page.evaluate(_HAS_SCRIPT, BrowserLink._esm)
        self.downloads = app.page.evaluate(_DOWNLOADS)
        self._page = app.page.context.new_cdp_session(app.page)
        self._browser = browser.new_browser_cdp_session()
        self._page.send("Performance.enable", {"timeDomain": "threadTicks"})

    def counts(self) -> tuple[int, float, float]:
        """Frames painted, and CPU seconds of the main thread and of all Chromium's processes."""
        n_frames = self.app.model("frames painted", "tags[0]")
        metrics = self._page.send("Performance.getMetrics")["metrics"]
        [thread] = [each["value"] for each in metrics if each["name"] == "ThreadTime"]
        processes = self._browser.send("SystemInfo.getProcessInfo")["processInfo"]
        return n_frames, thread, sum(each["cpuTime"] for each in processes)


def compare(omissions: dict[str, list[str]], n_rounds: int, seconds: float) -> None:
    server, whole, pages, counts = explore(), BrowserLink._esm, {}, []
    with chromium() as first:
        for name, parts in ({"nothing": [], "nothing, again": []} | omissions).items():
            BrowserLink._esm = reduce(lambda script, part: script.replace(part, ""), parts, whole)
            pages[name] = Page(first.browser_type.launch(**launch_options()), server.url)
        for page in pages.values():
            page.app.page.keyboard.press(" ")
        for _ in range(n_rounds + 1):  # The first is not counted: JavaScript compiles as it runs.
            time.sleep(seconds)
            counts.append([page.counts() for page in pages.values()])
    server.stop()
    spent = np.diff(counts, axis=0)
    costs = 1000 * spent[..., 1:] / spent[..., :1]
    extra = costs / costs[:, :2].mean(axis=1, keepdims=True) - 1
    means, errors = extra.mean(axis=0), extra.std(axis=0, ddof=1) / np.sqrt(n_rounds)
    thread, total = costs[:, :2].mean(axis=(0, 1))
    print(
        f"With every patch: {thread:.1f} and {total:.1f} ms, of {spent[:, 0, 0].sum():.0f} frames."
    )
    print("| Left out | Main thread | All processes | Downloads |\n|---|---|---|---|")
    for (name, page), mean, error in zip(pages.items(), means, errors, strict=True):
        cells = " | ".join(f"{m:+.1%} ± {e:.1%}" for m, e in zip(mean, error, strict=True))
        print(f"| {name} | {cells} | {len(page.downloads)}, {sum(page.downloads) / 1e6:.1f} MB |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--without", nargs="+", default=[])
    options = parser.parse_args()
    chosen = {
        words: [part for part in PATCHES if any(word in part for word in words.split(","))]
        for words in options.without
    }
    compare(chosen or {part[3:45]: [part] for part in PATCHES}, options.rounds, options.seconds)
