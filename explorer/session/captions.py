"""Says which data and settings a figure or a file came from."""

import re
from collections.abc import Mapping
from typing import Any

from jumpforest.engine import Dataset, Settings
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.settings import changed_values


def describe_settings(recipe: Recipe, n_steps: int = 0) -> str:
    """The settings after `n_steps` that are not the defaults, named as in a link."""
    settings = recipe.settings_after(n_steps)
    values = {"objective": settings.objective}
    values |= changed_values(Settings(objective=settings.objective), settings)
    if recipe.classifier is not None:
        values["loss"] = " ".join(repr(recipe.classifier).split())
    if names := recipe.plugins.under(settings.objective).names:
        values["plugins"] = " + ".join(names)
    return _listed(values)


def describe_run(dataset: Dataset, recipe: Recipe, n_steps: int) -> str:
    changes = [step for step, _ in recipe.changes if step <= n_steps]
    since = f" since step {changes[-1]:,}" if changes else ""
    return (
        f"{dataset.name}, seed {recipe.seed}; settings{since}: {describe_settings(recipe, n_steps)}"
    )


def describe_differences(recipe: Recipe, other: Recipe, n_steps: int) -> str:
    """What one run has after `n_steps`, where the other has something else."""
    values = {"seed": recipe.seed} if recipe.seed != other.seed else {}
    values |= changed_values(other.settings_after(n_steps), recipe.settings_after(n_steps))
    if "objective" in values:  # Nearly everything differs with it.
        values = {name: values[name] for name in ("seed", "objective") if name in values}
    return _listed(values) or "the same settings at this step"


def _listed(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in values.items()
    )


def file_stem(name: str) -> str:
    """A table's or a run's name, fit to begin the name of a file."""
    return re.sub(r"\W+", "-", name.split(".")[0]).strip("-")[:60] or "table"
