"""`jumpforest select`."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from jumpforest.engine import Dataset
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.fitting.text import (
    likely_columns,
    likely_interactions,
    ranking_lines,
)
from jumpforest.engine.selection.results.result import Result
from jumpforest.engine.selection.results.select import prepare, run_selection
from jumpforest.engine.selection.results.state import SelectionState
from jumpforest.engine.selection.results.summary import provenance
from jumpforest.engine.storage.checkpoints import Checkpoint
from jumpforest.engine.storage.exports import ranking_csv
from jumpforest.engine.storage.saved import result_file
from jumpforest.explorer.cli.output import check_outputs, tell, write
from jumpforest.explorer.cli.tables import TABLE_OPTIONS, describe, read_given

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


class _Stopped(BaseException):
    """Not KeyboardInterrupt, on which the selector would finish with half a run."""


def run(
    file: Path,
    plugin_files: Sequence[Path],
    output: Path | None,
    report: Path | None,
    save: Path | None,
    no_products: bool,
    jobs: int,
    **request: Any,
) -> None:
    table = {name: request.pop(name) for name in TABLE_OPTIONS}
    check_outputs([output, report, save], [file, table["labels"], *plugin_files])
    plugins = gather_plugins(plugin_files)
    dataset = read_given(file, plugins, **table)
    dataset, fresh = prepare(
        dataset, Request(products=not no_products, plugins=plugins.names, **request)
    )
    describe(dataset)
    checkpoint = Checkpoint(dataset, fresh, tell, plugin_files, plugins)
    result = _finish(dataset, checkpoint, jobs or -1, plugins)
    # The files come first, since whatever reads standard output may stop early.
    if save:
        write(save, result_file(result))
    if output:
        write(output, ranking_csv(result))
    if report:
        from jumpforest.explorer.tabs.results.report import report_html

        write(report, report_html(result).encode())
    checkpoint.discard()
    tell(provenance(dataset, fresh.request, result.ranking))
    for caution in result.cautions:
        if caution not in dataset.warnings:
            tell(f"Warning: {caution}")
    click.echo("\n".join(_lines(result)))


def _lines(result: Result) -> list[str]:
    ranking = result.ranking
    lines = ranking_lines(ranking, result.dataset)
    if found := likely_interactions(ranking):
        lines += ["", f"{ranking.measure:>11}  columns that interact"]
        lines += [f"{estimate!s:>11}  {names}" for names, estimate in found]
    if found := likely_columns(ranking):
        heading = f"column in any feature ({ranking.column_prior:.2f} before the data)"
        lines += ["", f"{ranking.measure:>11}  {heading}"]
        lines += [f"{estimate!s:>11}  {name}" for name, estimate in found]
    return [*lines, "", *result.verdict()]


def _finish(dataset: Dataset, checkpoint: Checkpoint, n_jobs: int, plugins: Plugins) -> Result:
    is_terminal, stage = sys.stderr.isatty(), ""
    bar = tqdm(
        total=1.0,
        initial=checkpoint.state.share_done,
        bar_format=_BAR,
        leave=False,
        disable=not is_terminal,
    )

    def follow(state: SelectionState) -> None:
        nonlocal stage
        checkpoint.follow(state)
        if is_terminal:
            bar.n = state.share_done
            bar.set_description_str(state.stage)
        elif state.stage != stage:
            tell(f"{(stage := state.stage)}…")

    try:
        with bar, _stopping_on_signals():
            return run_selection(dataset, checkpoint.state, follow, n_jobs, plugins)
    except _Stopped as stop:
        checkpoint.write()
        advice = " Give the same command again to go on." if checkpoint.is_kept else ""
        tell(f"Stopped with {checkpoint.state.share_done:.0%} done.{advice}")
        raise SystemExit(128 + stop.args[0]) from None


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    def stop(number: int, _: object) -> None:
        raise _Stopped(number)

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
