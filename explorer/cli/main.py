"""The `jumpforest` command. Each command imports what it needs, so that --help is quick."""

import io
import math
import sys
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from jumpforest.explorer.serving.notebook import start_explorer
from jumpforest.explorer.serving.options import ServerOptions
from jumpforest.explorer.serving.running import SWITCH_SECONDS

_Command = Callable[..., None]

_PATH = click.Path(path_type=Path, readable=False)
_TARGET = click.option(
    "--target", metavar="COLUMN", help="The column to predict. By default, the likeliest one."
)
_TRANSPOSE = click.option("--transpose", is_flag=True, help="The file has its features in rows.")
_DROP = click.option("--drop", multiple=True, metavar="COLUMN", help="Leave out. May be repeated.")
_COLUMNS = {
    "--group": "Rows that share this column's value are held out together.",
    "--time": "Numbers or dates. Each fold then predicts later rows from earlier ones.",
    "--weight": "The rows' weights.",
    "--exposure": "The time or size over which each row's count or amount was gathered.",
}


def _table_options(command: _Command) -> _Command:
    """The arguments of `read_dataset`."""
    options = [
        _TARGET,
        click.option(
            "--labels", type=_PATH, help="A second file with the classes: CLS, a list, or a table."
        ),
        _TRANSPOSE,
        _DROP,
        click.option(
            "--keep",
            multiple=True,
            metavar="COLUMN",
            help="Use a column that would be set aside. May be repeated.",
        ),
        click.option(
            "--task",
            type=click.Choice(["auto", "classification", "regression"]),
            default="auto",
            help="Whether the target holds classes or numbers. By default its values decide.",
        ),
        click.option(
            "--likelihood",
            default="auto",
            metavar="NAME",
            help="For a number: normal, poisson, negative_binomial, lognormal, gamma, tweedie or "
            "a plug-in's. By default its values decide.",
        ),
        *(click.option(flag, metavar="COLUMN", help=text) for flag, text in _COLUMNS.items()),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _whole(
    name: str, default: int | None, low: int, high: int, text: str
) -> Callable[[_Command], _Command]:
    kind = click.IntRange(low, high)
    return click.option(name, default=default, type=kind, metavar="N", show_default=True, help=text)


_PLUGINS = click.option(
    "--plugin",
    "plugin_files",
    multiple=True,
    type=_PATH,
    metavar="FILE.py",
    help="Run this file, and use the plug-ins in it. May be repeated.",
)
_BRANCH = click.option(
    "--branch", metavar="NAME", help="Which of Eryn's branches gives the components."
)
_SEED = _whole("--seed", 0, 0, 2**32 - 1, "Fixes the result.")
_SAMPLER_JOBS = _whole(
    "--jobs", 1, -1, 1024, "Processes for a sampler. -1 or 0 is one for each core."
)


class _Commands(click.Group):
    """Turns any failure into one line on standard error."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.ctx = None  # Without it, click prints no lines of usage.
            raise
        except MemoryError as error:
            raise click.ClickException("Out of memory. Keep fewer rows or columns.") from error
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            from jumpforest.engine import DataError, PluginError

            if isinstance(error, PluginError):  # Its traceback keeps its line breaks.
                raise click.ClickException(f"{error}\n{error.trace}".rstrip()) from error
            kind = "" if isinstance(error, DataError) else f"Unexpected {type(error).__name__}: "
            raise click.ClickException(kind + " ".join(str(error).split())) from error


@click.group(cls=_Commands)
@click.version_option(package_name="jumpforest")
def main() -> None:
    """Watch, teach and debug a trans-dimensional Markov chain: ours, or your own."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@main.command()
@click.argument("file", type=_PATH)
@_table_options
@_whole("--top", 10, 1, 1000, "How many features to rank.")
@_SEED
@_whole("--folds", 5, 2, 20, "Folds of the cross-validation.")
@_whole("--chains", None, 1, 64, "Chains in each search.  [default: chosen from the data]")
@_whole("--steps", None, 1, 10**9, "Steps of each chain. By default it follows from the data.")
@click.option(
    "--objective",
    type=click.Choice(["auto", "subsets", "evidence"]),
    default="auto",
    show_default=True,
    help="The paper's error of subsets, or the evidence, which gives probabilities and effects.",
)
@click.option(
    "--max-time",
    type=click.FloatRange(0, math.inf, min_open=True, max_open=True),
    metavar="SECONDS",
    help="About how long the searches may take. The verdict says if that cut them short.",
)
@_whole("--jobs", -1, -1, 1024, "Processes that share the chains. -1 or 0 is one for each core.")
@click.option("--no-products", is_flag=True, help="Rank single columns only.")
@click.option("--output", type=_PATH, help="Write the ranking as CSV.")
@click.option("--report", type=_PATH, help="Write a self-contained HTML report.")
@click.option("--save", type=_PATH, help="Save the run, for apply and serve.")
@_PLUGINS
def select(**options: Any) -> None:
    """Rank the features of a table, and cross-validate.

    The ranking goes to standard output, and notes and progress to standard error. A run that is
    stopped goes on from its checkpoint when the same command is given again.
    """
    from jumpforest.explorer.cli.select import run

    run(**options)


@main.command()
@click.argument("saved", metavar="RUN", type=_PATH)
@click.argument("file", type=_PATH)
@_TRANSPOSE
@click.option("--output", type=_PATH, help="Write the CSV here, not to standard output.")
@_PLUGINS
def apply(**options: Any) -> None:
    """Give a saved result's features and predictions for new rows."""
    from jumpforest.explorer.cli.apply import run

    run(**options)


@main.command()
@click.argument("file", type=_PATH)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="COLUMN",
    help="Use only these. By default, every column of numbers.",
)
@_TRANSPOSE
@_DROP
@click.option(
    "--bound",
    "bounds",
    type=(str, float, float),
    multiple=True,
    metavar="COLUMN LOW HIGH",
    help="The column cannot leave these limits, as in: --bound income 0 inf. May be repeated.",
)
@click.option(
    "--method",
    type=click.Choice(["pursuit", "parzen", "svm"]),
    default="pursuit",
    show_default=True,
    help="Projection pursuit, Parzen windows or support vectors.",
)
@_SEED
@click.option("--output", type=_PATH, help="Write the CSV here, not to standard output.")
def density(**options: Any) -> None:
    """Fit a density to a table, and give each row's log density."""
    from jumpforest.explorer.cli.density import run

    run(**options)


@main.command()
@click.argument("files", metavar="FILE.py...", nargs=-1, required=True, type=_PATH)
@click.option("--data", metavar="NAME|FILE", help="A bundled set or a table to test them on.")
@_TARGET
@click.option(
    "--objective",
    type=click.Choice(["subsets", "evidence"]),
    help="By default, each that the plug-ins serve.",
)
@_whole(
    "--trials", None, 10, 10**7, "States drawn for each test.  [default: 20,000; for a move, 3,000]"
)
@_SEED
@_SAMPLER_JOBS
def check(**options: Any) -> None:
    """Test the samplers or plug-ins in Python files. Exits with 1 if one is wrong."""
    from jumpforest.explorer.cli.check import run

    sys.exit(0 if run(**options) else 1)


@main.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=_PATH)
@_BRANCH
@click.option(
    "--warm-up",
    type=click.FloatRange(0, 0.5),
    default=0.5,
    metavar="SHARE",
    show_default=True,
    help="How much of each chain to leave out. Give 0 if that was done already.",
)
@_PLUGINS
@_whole("--steps", 20_000, 1, 10**7, "Steps of each chain of a plug-in's sampler.")
@_whole("--chains", 4, 1, 64, "How many such chains.")
@_SEED
@_SAMPLER_JOBS
@click.option("--arviz", type=_PATH, help="Write the first run's quantities as netCDF, for ArviZ.")
@click.option("--save", type=_PATH, help="Save the first run, for serve.")
def diagnose(**options: Any) -> None:
    """Say whether a run has converged, or two agree. Exits with 1 if not.

    FILE is a saved run, Eryn's HDF5, or a long table with a row for each component and columns
    for its chain, its draw and its parameters.
    """
    from jumpforest.explorer.cli.diagnose import run

    sys.exit(0 if run(**options) else 1)


@main.command()
@click.argument("source")
@click.option("--output", required=True, type=_PATH, help="The HTML file to write.")
@_whole("--steps", None, 1, 10**7, "Steps to record. By default the source's, or else 2,000.")
@_PLUGINS
def export(**options: Any) -> None:
    """Write a run as one page that plays with no Python and no network.

    SOURCE is a saved run, or a link's query such as "data=xor&seed=1" or "lesson=3-why-jumps".
    """
    from jumpforest.explorer.cli.export import export_run

    export_run(**options)


@main.command()
@click.option("--output", required=True, type=_PATH, help="The folder to write the site in.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of your own lessons, in place of the built-in ones.",
)
@_whole("--steps", None, 1, 10**7, "Steps to record of each. By default, half a minute's.")
def lessons(**options: Any) -> None:
    """Write all the lessons as a static site."""
    from jumpforest.explorer.cli.export import export_lessons

    export_lessons(**options)


@main.command()
@click.argument("file", required=False, type=_PATH)
@_table_options
@click.option(
    "--port",
    default=5006,
    type=click.IntRange(0, 65535),
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--address", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in."
)
@click.option(
    "--origin",
    "origins",
    multiple=True,
    metavar="HOST:PORT",
    help="An address that other machines will type to reach this one, with or without https://.",
)
@click.option("--prefix", default="", metavar="PATH", help="Serve under this path of the address.")
@_whole("--processes", 1, 0, 256, "Processes, on the ports after --port. 0 is one for each core.")
@_PLUGINS
@_BRANCH
@click.option("--show", is_flag=True, help="Open the app in a browser.")
def serve(
    file: Path | None,
    port: int,
    address: str,
    origins: tuple[str, ...],
    prefix: str,
    processes: int,
    show: bool,
    plugin_files: tuple[Path, ...],
    **table: Any,
) -> None:
    """Serve the explorer. FILE is a table, a saved run or another program's run to open."""
    if file is None and any(value and value != "auto" for value in table.values()):
        raise click.UsageError("--target and the other options of a table need a FILE.")
    try:
        options = ServerOptions(address, port, origins, prefix, processes)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    from jumpforest.engine.forest.plugins.files import gather_plugins
    from jumpforest.explorer.cli.serve import read_opening

    plugins = gather_plugins(plugin_files)
    given = read_opening(file, plugins, **table) if file else None
    try:
        running = start_explorer(given, plugins, options)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {address}:{port}: {error.strerror}. Try another --port or --address."
        ) from error
    click.echo(f"jumpforest is at {running.url} (Ctrl-C stops it)")
    if processes != 1 and port:
        click.echo(f"Browsers must also reach its processes, on the ports after {port}.", err=True)
    if show:
        webbrowser.open(running.url)
    sys.setswitchinterval(SWITCH_SECONDS)
    running.wait()
