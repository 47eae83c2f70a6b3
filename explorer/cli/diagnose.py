"""`jumpforest diagnose`: whether a run has converged, and whether two runs agree."""

from collections.abc import Sequence
from pathlib import Path

import click

from jumpforest.engine.errors import DataError
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.samplers.running import run_sampler
from jumpforest.engine.samplers.sampler import CustomSampler
from jumpforest.engine.storage.draws import record_file
from jumpforest.engine.storage.opening import read_record
from jumpforest.engine.user_code import gather, of_kind
from jumpforest.explorer.cli.output import check_outputs, tell, write


def run(
    files: Sequence[Path],
    plugin_files: Sequence[Path],
    branch: str | None,
    warm_up: float,
    steps: int,
    chains: int,
    seed: int,
    jobs: int,
    arviz: Path | None,
    save: Path | None,
) -> bool:
    if code := [file for file in files if file.suffix == ".py"]:
        raise DataError(f"To run the sampler in “{code[0]}”, give it as --plugin {code[0]}.")
    check_outputs([arviz, save], [*files, *plugin_files])
    samplers = of_kind(gather(plugin_files), CustomSampler)
    if not 1 <= len(files) + len(samplers) <= 2:
        raise click.UsageError("Give one run, or two to compare: files, or samplers by --plugin.")
    records: list[RunRecord] = []
    for file in files:
        tell(f"Reading {file}")
        records.append(read_record(file, branch=branch))
        tell(*records[-1].info.notes)
    records += [run_sampler(own, steps, chains, seed=seed, n_jobs=jobs or -1) for own in samplers]
    if save:
        write(save, record_file(records[0]))
    # The statistics take seconds to import, so a file that cannot be read is refused before that.
    from jumpforest.engine.runs.comparison import RunComparison
    from jumpforest.engine.runs.diagnosis import Diagnosis

    diagnoses = [Diagnosis(record, warm_up) for record in records]
    click.echo("\n\n".join(f"{own.record.info.name}\n{own!r}" for own in diagnoses))
    if arviz:
        write(arviz, diagnoses[0].to_netcdf())
    is_sound = all(diagnosis.converged for diagnosis in diagnoses)
    if len(diagnoses) == 1:
        return is_sound
    click.echo(f"\n{(comparison := RunComparison(*diagnoses))!r}")
    return is_sound and comparison.agree
