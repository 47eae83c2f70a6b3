"""`jumpforest check`: the checks of `check_chain`, on the plug-ins of some files."""

from collections.abc import Sequence
from pathlib import Path

import click

from jumpforest.engine import Settings, load_dataset, read_dataset
from jumpforest.engine.forest.checks.check import Checker
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.tables.datasets.catalogue import CATALOGUE


def run(
    files: Sequence[Path],
    data: str | None,
    target: str | None,
    objective: str | None,
    trials: int,
    seed: int,
) -> bool:
    dataset = None
    if data:
        dataset = load_dataset(data) if data in CATALOGUE else read_dataset(data, target)
    settings = Settings(objective=objective) if objective else None
    report = Checker(gather_plugins(files), trials, seed).run(dataset, settings)
    click.echo(repr(report))
    if any(failure.example for failure in report.failures):
        options = " ".join(f"--plugin {file}" for file in files)
        click.echo(f"To inspect a counterexample: jumpforest serve {options}, and press Check.")
    return report.passed
