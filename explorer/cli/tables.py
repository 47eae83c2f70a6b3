"""The table that a command is given, read with the options that all such commands share."""

from inspect import signature
from pathlib import Path
from typing import Any

from jumpforest.engine import Dataset, read_dataset
from jumpforest.engine.forest.plugins.bundle import Plugins

TABLE_OPTIONS = tuple(signature(read_dataset).parameters)[1:]


def read_given(file: Path, plugins: Plugins, likelihood: str = "auto", **options: Any) -> Dataset:
    own = {law.name: law for law in plugins.likelihoods}
    return read_dataset(file, likelihood=own.get(likelihood, likelihood), **options)
