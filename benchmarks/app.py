"""Measures the explorer in Chromium. Run it on a quiet machine.

python benchmarks/app.py frames     frame rate, server time and Pause
python benchmarks/app.py opening    the outline and the first picture
python benchmarks/app.py compiling  the waits of a server that has no compiled kernels
python benchmarks/app.py rewind     reaching any step of a run of 100,000
python benchmarks/app.py memory     the server's memory over ten minutes of play
python benchmarks/app.py classroom  twenty tabs on one server, nineteen of them without a browser
python benchmarks/app.py crowd      twenty tabs, all in Chromium on the server's cores
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from driver import App, Server, chromium, launch_options, serving
from playwright.sync_api import Browser, Locator
from websocket_clients import playing_clients

from jumpforest.engine.tables.datasets.catalogue import CATALOGUE

_DOWNLOADED = "leukemia", "faces"

# From the click until the page has painted the server's answer that the chain has stopped.
_PAUSE = """button => new Promise(done => {
    const start = performance.now()
    const look = () => button.textContent.includes("Play") && button.ariaBusy === "false"
        ? requestAnimationFrame(() => done(performance.now() - start))
        : requestAnimationFrame(look)
    button.click()
    look()
})"""
_FIRST_PAINT = "performance.getEntriesByName('first-contentful-paint')[0].startTime"


def painted(app: App) -> int:
    return int(app.model("frames painted", "tags[0]"))


def thread_seconds(server: Server) -> dict[int, float]:
    return {t.id: t.user_time + t.system_time for t in psutil.Process(server.pid).threads()}


def drawing_thread(server: Server) -> int:
    """The one that is busy while a page is open and its chain is paused."""
    before = thread_seconds(server)
    time.sleep(2)
    after = thread_seconds(server)
    return max(after, key=lambda thread: after[thread] - before.get(thread, 0))


def megabytes(server: Server) -> float:
    first = psutil.Process(server.pid)
    return float(sum(each.memory_info().rss for each in (first, *first.children())) / 2**20)


def wait_closely(part: Locator) -> None:
    """Playwright's own wait looks only every half second, after the first few times."""
    while not part.count():
        time.sleep(0.03)


def first_picture(browser: Browser, server: Server, query: str) -> tuple[App, float]:
    start = time.perf_counter()
    app = App(browser, server.url, query)
    app.page.wait_for_function(
        "window.Bokeh?.documents[0]?.get_model_by_name('frames painted')?.tags[0] > 0"
    )
    wait_closely(app.page.locator(".bk-Canvas:visible"))
    return app, time.perf_counter() - start


def rates(app: App, server: Server, thread: int, seconds: float) -> tuple[float, float]:
    """Frames painted a second, and milliseconds of the server's drawing thread for each."""
    frames, busy, start = painted(app), thread_seconds(server)[thread], time.perf_counter()
    time.sleep(seconds)
    frames, busy = painted(app) - frames, thread_seconds(server)[thread] - busy
    return frames / (time.perf_counter() - start), 1000 * busy / frames


def pause_milliseconds(app: App, n_times: int) -> list[float]:
    times = []
    for _ in range(n_times):
        times.append(app.button("Pause").evaluate(_PAUSE))
        time.sleep(0.5)
        app.press("Play")
        app.button("Pause").wait_for()
        time.sleep(1)
    return times


@contextmanager
def bare_server(name: str = "bare_app") -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    script = str(Path(__file__).with_name(f"{name}.py"))
    command = [
        sys.executable,
        "-m",
        "panel",
        "serve",
        script,
        "--address=localhost",
        f"--port={port}",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            next(line for line in process.stderr if "process id" in line)
            yield Server(f"http://localhost:{port}/{name}", process.pid)
        finally:
            process.kill()


def frames() -> None:
    print("| Page | Frames/s | Server ms a frame | Pause, ms (worst) |\n|---|---|---|---|")
    scenes = [f"data={name}" for name in CATALOGUE if name not in _DOWNLOADED]
    scenes += [f"data={name}" for name in _DOWNLOADED if os.environ.get("JUMPFOREST_DATA")]
    scenes += ["sampler=change_points", "sampler=mixture"]
    with bare_server() as plain, serving() as own, chromium() as browser:
        bare: list[float] = []
        for query in ["", *scenes, ""]:  # The bare page again, to show how the machine drifts.
            server = own if query else plain
            app = first_picture(browser, server, query)[0]
            time.sleep(1)
            if query:
                app.play(2)  # Whatever must be compiled is compiled by then.
            thread = drawing_thread(server)
            if query:
                app.press("Play")
            time.sleep(2)
            figures = list(rates(app, server, thread, 8))
            bare = bare or figures
            cells = [
                f"{own:.1f} ({own / least:.2f}×)" for own, least in zip(figures, bare, strict=True)
            ]
            pauses = pause_milliseconds(app, 3) if query else []
            pause = f"{median(pauses):.0f} ({max(pauses):.0f})" if pauses else "–"
            print(f"| {query or 'bare'} | {cells[0]} | {cells[1]} | {pause} |", flush=True)
            app.page.close()


def opening() -> None:
    """Medians of five visits with an empty cache, after one that warms the server."""
    empty, outlines, pictures = [], [], []
    with bare_server("empty_material_app") as bare, serving() as server, chromium() as browser:
        for _ in range(6):
            start, app = time.perf_counter(), App(browser, bare.url)
            wait_closely(app.page.get_by_text("Ready"))
            empty.append(time.perf_counter() - start)
            app.page.close()
            app, wait = first_picture(browser, server, "")
            pictures.append(wait)
            outlines.append(app.page.evaluate(_FIRST_PAINT) / 1000)
            app.page.close()
            time.sleep(1)
    least, outline, picture = (median(own[1:]) for own in (empty, outlines, pictures))
    print(f"Empty page {least:.1f} s; outline {outline:.1f} s; ", end="")
    print(f"first picture {picture:.1f} s ({picture / least:.1f}×).")


def compiling() -> None:
    """A visitor who presses Evidence at once, and one who first looks round for a minute."""
    for delay in (0, 60):
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(environment={"NUMBA_CACHE_DIR": folder}) as server,
            chromium() as browser,
        ):
            app = App(browser, server.url).ready()
            time.sleep(delay)
            start = time.perf_counter()
            app.page.get_by_text("Evidence", exact=True).click()
            app.press("Step")
            app.until(lambda app=app: app.step == 1, 300)
            wait = time.perf_counter() - start
            print(f"After {delay} s: the first step in {wait:.0f} s.", flush=True)


def rewind() -> None:
    with serving() as server, chromium() as browser:
        app = App(browser, server.url, "step=100000").ready()
        start = time.perf_counter()
        app.until(lambda: app.step == 100_000, 900)
        replay = time.perf_counter() - start
        waits = []
        for step in np.random.default_rng(0).integers(100_000, size=30).tolist():
            time.sleep(0.3)
            start = time.perf_counter()
            app.page.get_by_label("Timeline").fill(str(step))
            app.until(lambda step=step: app.step == step)
            waits.append(time.perf_counter() - start)
    print(f"Any of 100,000 steps: median {median(waits):.2f} s, worst {max(waits):.2f} s of 30.")
    print(
        f"Replaying from the start takes {replay:.0f} s, {replay / max(waits):.0f} times the worst."
    )


def memory() -> None:
    with serving() as server, chromium() as browser:
        app = App(browser, server.url).ready()
        app.press("Play")
        tools = app.page.context.new_cdp_session(app.page)
        for minute in range(1, 11):
            time.sleep(60)
            tools.send("HeapProfiler.collectGarbage")
            heap = tools.send("Runtime.getHeapUsage")["usedSize"] / 2**20
            sizes = f"server {megabytes(server):.0f} MB, page {heap:.0f} MB"
            print(f"minute {minute}: step {app.step:,}, {sizes}", flush=True)


@contextmanager
def playing_tabs(browser: Browser, url: str, n_tabs: int) -> Iterator[list[App]]:
    """Playing tabs in a second Chromium, which takes most of the server's cores for itself."""
    with browser.browser_type.launch(**launch_options()) as other:
        tabs = [App(other, url, f"seed={n + 1}", (1280, 720)).ready() for n in range(n_tabs)]
        for app in tabs:
            app.page.keyboard.press(" ")
        yield tabs


def classroom(*, in_chromium: bool = False, n_tabs: int = 20) -> None:
    """The teacher's tab is in Chromium. Two classes come and go, on a process for each core."""
    with serving(["--processes", "0"]) as server, chromium() as browser:
        teacher = App(browser, server.url).ready()
        teacher.play(100)
        print(f"One tab: {megabytes(server):.0f} MB.")
        joining = partial(playing_tabs, browser) if in_chromium else playing_clients
        for _ in range(1 if in_chromium else 2):
            teacher.press("Play")
            start = time.perf_counter()
            with joining(server.url, n_tabs - 1) as students:
                tabs = [teacher, *students]
                teacher.until(lambda tabs=tabs: all(tab.step > 0 for tab in tabs))
                opening = time.perf_counter() - start
                before = [(tab.step, time.perf_counter()) for tab in tabs]
                time.sleep(15)
                speeds = [
                    (tab.step - step) / (time.perf_counter() - start)
                    for tab, (step, start) in zip(tabs, before, strict=True)
                ]
                pauses, crowded = pause_milliseconds(teacher, 9), megabytes(server)
            teacher.press("Pause")
            time.sleep(45)  # The server keeps a closed tab's document for up to that long.
            print(
                f"{n_tabs} tabs play after {opening:.0f} s; "
                f"steps/s at least {min(speeds):.0f}, median {median(speeds):.0f}; "
                f"Pause median {median(pauses):.0f} ms, worst {max(pauses):.0f} ms; "
                f"{crowded:.0f} MB, and {megabytes(server):.0f} MB once they close.",
                flush=True,
            )


def crowd() -> None:
    classroom(in_chromium=True)


if __name__ == "__main__":
    listed = frames, opening, compiling, rewind, memory, classroom, crowd
    studies = {study.__name__: study for study in listed}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=studies)
    studies[parser.parse_args().study]()
