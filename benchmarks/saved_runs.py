"""Opening a saved run, beside running it: python benchmarks/saved_runs.py synthetic 100000"""

import argparse
import time

from jumpforest.engine.storage.saved import SavedRun, read_run
from jumpforest.explorer.app.scene import Scene
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.project import OWN, Opening
from jumpforest.explorer.session.workspace import Workspace


def seconds_to_open(content: bytes, n_steps: int) -> float:
    """From the file's bytes to the first snapshot that a page can draw."""
    workspace, start = Workspace(), time.perf_counter()
    workspace.open(OWN, "", lambda: Opening.of_saved(read_run(content)))
    while not (frame := workspace.player.frame):
        time.sleep(0.002)
    workspace.close()
    assert frame.snapshot.now.number == n_steps
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("steps", type=int)
    options = parser.parse_args()
    opening = Scene(options.data).opening()
    run = Run(opening.dataset, opening.recipe)
    run.advance()  # Loads the kernels.
    start = time.perf_counter()
    run.seek(options.steps)
    running = time.perf_counter() - start
    content = SavedRun(opening.dataset, run.branch, run.n_steps).to_bytes()
    waits = [seconds_to_open(content, options.steps) for _ in range(3)]
    print(
        f"{options.data}, {options.steps:,} steps: {running:.0f} s to run, and {max(waits):.2f} s "
        f"to open (worst of three). {len(content) / 2**20:.1f} MB, with {len(run.record.steps):,} "
        "steps kept."
    )


if __name__ == "__main__":
    main()
