"""`jumpforest check`: tests the samplers and the plug-ins of some files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from jumpforest.engine.samplers.check import N_TRIALS, check_sampler
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.samplers.sampler import CustomSampler
from jumpforest.engine.user_code import gather, of_kind
from jumpforest.explorer.cli.output import tell


def run(files: Sequence[Path], trials: int | None, seed: int, jobs: int, **table: Any) -> bool:
    found = gather(files)
    samplers = of_kind(found, CustomSampler)
    plugins = [each for each in found if each not in samplers]
    if any(table.values()) and not plugins:
        raise click.UsageError("A sampler brings its own data, and takes no --data or --objective.")
    reports = []
    for harness in map(Harness, samplers):
        tell(f"Checking {harness.name}")
        options = {"seed": seed, "n_trials": trials or N_TRIALS, "n_jobs": jobs or -1}
        reports.append(check_sampler(harness.sampler, **options))  # type: ignore[arg-type]
        click.echo(repr(reports[-1]))
    if plugins:
        reports.append(_check_plugins(plugins, trials, seed, **table))
        click.echo(repr(reports[-1]))
    if any(failure.example for report in reports for failure in report.failures):
        named = " ".join(f"--plugin {file}" for file in files)
        click.echo(f"To inspect a counterexample: jumpforest serve {named}, and press Check.")
    return all(reports)


def _check_plugins(
    plugins: list[Any],
    trials: int | None,
    seed: int,
    data: str | None,
    target: str | None,
    objective: str | None,
) -> Any:
    """Our own chain takes seconds to import, which a sampler's check does not wait for."""
    from jumpforest.engine import Settings, load_dataset, read_dataset
    from jumpforest.engine.forest.checks import check
    from jumpforest.engine.forest.plugins.files import gather_plugins
    from jumpforest.engine.tables.datasets.catalogue import CATALOGUE

    dataset = None
    if data:
        dataset = load_dataset(data) if data in CATALOGUE else read_dataset(data, target)
    settings = Settings(objective=objective) if objective else None
    checker = check.Checker(gather_plugins(plugins), trials or check.N_TRIALS, seed)
    return checker.run(dataset, settings)
