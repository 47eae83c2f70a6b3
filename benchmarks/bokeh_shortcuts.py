"""What each patch of bokeh_shortcuts.js saves, in Chromium's CPU time for a frame.

python benchmarks/bokeh_shortcuts.py [--rounds 7] [--frames 40] [--without WORDS ...]

Each page lacks one paragraph of the script. The pages take turns at playing the opening chain from
one step, so that a busy machine slows them alike. A second page with every patch shows the noise.
`--without` compares only the paragraphs that hold these words; "a,b" leaves out two together.
"""

import argparse
from functools import reduce
from statistics import median

import psutil
from driver import App, chromium

from jumpforest.explorer import explore
from jumpforest.explorer.app.browser import BrowserLink
from jumpforest.explorer.widgets.components import asset

FIRST_STEP = 400
_PARAGRAPHS = asset("bokeh_shortcuts.js").strip().split("\n\n")
PATCHES = [part for part in _PARAGRAPHS[1:] if "const isLayer" not in part]
_FRAMES = """n => new Promise(done => {
    const echo = Bokeh.documents[0].get_model_by_name("frames painted"), goal = echo.tags[0] + n
    echo.properties.tags.change.connect(() => echo.tags[0] >= goal && done(echo.tags[0]))
})"""


def browser_seconds() -> float:
    processes = psutil.Process().children(recursive=True)
    return sum(sum(each.cpu_times()[:2]) for each in processes if "chrom" in each.name())


def milliseconds_a_frame(app: App, n_frames: int) -> float:
    app.page.get_by_label("Timeline").fill(str(FIRST_STEP))
    app.until(lambda: app.step == FIRST_STEP)
    app.page.evaluate("document.activeElement.blur()")
    app.page.keyboard.press(" ")
    first, start = app.page.evaluate(_FRAMES, 3), browser_seconds()
    last, end = app.page.evaluate(_FRAMES, n_frames), browser_seconds()
    app.page.keyboard.press(" ")
    app.button("Play").wait_for()
    return 1000 * (end - start) / (last - first)


def compare(omissions: dict[str, list[str]], n_rounds: int, n_frames: int) -> None:
    server, whole, pages = explore(), BrowserLink._esm, {}
    with chromium() as browser:
        for name, parts in ({"nothing": [], "nothing, again": []} | omissions).items():
            BrowserLink._esm = reduce(lambda script, part: script.replace(part, ""), parts, whole)
            app = pages[name] = App(browser, server.url, f"step={FIRST_STEP}").ready()
            app.until(lambda app=app: app.step == FIRST_STEP)
            milliseconds_a_frame(app, n_frames)  # JavaScript is compiled as it runs.
        rounds = [
            {name: milliseconds_a_frame(app, n_frames) for name, app in pages.items()}
            for _ in range(n_rounds)
        ]
    server.stop()
    print("| Left out | CPU ms a frame | Gain in frames, median | Range |\n|---|---|---|---|")
    for name in pages:
        gains = [2 * row[name] / (row["nothing"] + row["nothing, again"]) - 1 for row in rounds]
        cost, spread = median(row[name] for row in rounds), f"{min(gains):.0%} to {max(gains):.0%}"
        print(f"| {name} | {cost:.1f} | {median(gains):.0%} | {spread} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--frames", type=int, default=40)
    parser.add_argument("--without", nargs="+", default=[])
    options = parser.parse_args()
    chosen = {
        words: [part for part in PATCHES if any(word in part for word in words.split(","))]
        for words in options.without
    }
    compare(chosen or {part[3:50]: [part] for part in PATCHES}, options.rounds, options.frames)
