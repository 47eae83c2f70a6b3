"""The table that a command is given, read with the options that all such commands share."""

from inspect import signature
from pathlib import Path
from typing import Any

from jumpforest.engine import Dataset, read_dataset
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.selection.results.summary import data_summary
from jumpforest.explorer.cli.output import tell

TABLE_OPTIONS = tuple(signature(read_dataset).parameters)[1:]

_OPTIONS = "To name any of these, give --target, --task, --likelihood, --group or --time."


def read_given(file: Path, plugins: Plugins, likelihood: str = "auto", **options: Any) -> Dataset:
    own = {law.name: law for law in plugins.likelihoods}
    return read_dataset(file, likelihood=own.get(likelihood, likelihood), **options)


def describe(dataset: Dataset) -> None:
    tell(
        data_summary(dataset),
        *dataset.notes,
        *(f"Warning: {warning}" for warning in dataset.warnings),
        *([_OPTIONS] if dataset.warnings or dataset.likelihood_reason else []),
    )
