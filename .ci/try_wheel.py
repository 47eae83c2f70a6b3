"""Checks that a wheel holds every source file, reads Excel, exports, checks, and serves the app."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
from driver import App, chromium, serving

wheel, program = sys.argv[1:]
listing = ["git", "-C", str(Path(__file__).parents[1]), "ls-files", "assets", "engine", "explorer"]
sources = {f"jumpforest/{name}" for name in subprocess.check_output(listing, text=True).split()}
if missing := sources - set(zipfile.ZipFile(wheel).namelist()):
    sys.exit(f"Missing from the wheel: {sorted(missing)}")

# The wheel's environment has no extras, unlike the one that runs this script and the tests.
with tempfile.TemporaryDirectory() as folder:
    table = pd.DataFrame({"size": [1.5, 2.25, 3.5, 7.75, 4.5]})
    table.to_excel(workbook := Path(folder, "table.xlsx"), index=False)
    table.to_parquet(parquet := Path(folder, "table.parquet"))
    opened, refused = (
        subprocess.run(
            [program, "density", file, "--method", "parzen"], capture_output=True, text=True
        )
        for file in (workbook, parquet)
    )
if opened.returncode or len(opened.stdout.splitlines()) != 1 + len(table):
    sys.exit(f"The installed command cannot read Excel: {opened.stderr}")
if f"Run: {Path(program).parent}/python" not in refused.stderr:
    sys.exit(f"The advice for Parquet does not name the wheel's interpreter: {refused.stderr}")

export = [program, "export", "data=toy", "--steps", "5", "--output", "/dev/null"]
subprocess.run(export, check=True)
pulses = Path(__file__).parents[1] / "examples" / "pulses.py"
subprocess.run([program, "check", pulses, "--trials", "1000"], check=True)

with serving(program=program) as server, chromium() as browser:
    app = App(browser, server.url, "data=toy").ready()
    app.play(30)
    if app.faults:
        sys.exit(f"The installed app had faults: {app.faults}")
print("The wheel reads Excel and serves the app, and its chain plays.")
