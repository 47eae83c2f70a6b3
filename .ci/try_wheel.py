"""Checks that a wheel holds every source file, and that its command serves a chain that plays."""

import subprocess
import sys
import zipfile
from pathlib import Path

from driver import App, chromium, serving

wheel, program = sys.argv[1:]
listing = ["git", "-C", str(Path(__file__).parents[1]), "ls-files", "assets", "engine", "explorer"]
sources = {f"jumpforest/{name}" for name in subprocess.check_output(listing, text=True).split()}
if missing := sources - set(zipfile.ZipFile(wheel).namelist()):
    sys.exit(f"Missing from the wheel: {sorted(missing)}")

with serving(program=program) as server, chromium() as browser:
    app = App(browser, server.url, "data=toy").ready()
    app.play(30)
    if app.faults:
        sys.exit(f"The installed app had faults: {app.faults}")
print("The wheel serves the app, and its chain plays.")
