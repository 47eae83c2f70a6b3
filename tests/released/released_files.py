"""All that a saved file holds, as plain values. Nothing here makes a step."""

import dataclasses
import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from click.testing import CliRunner

from jumpforest.engine import open_run, read_record, resume_chain
from jumpforest.engine.forest.plugins.files import gather_plugins
from jumpforest.engine.storage.saved import read_run
from jumpforest.explorer.cli.main import main

HERE = Path(__file__).parent


class StoredParts(NamedTuple):
    history: dict[str, Any] | None
    """Of a live chain: `steps`, with the `sizes` and the mean `losses` up to each."""
    branches: list[tuple[str, Any, int]]
    """The name, recipe and length of each."""
    result: Any


def stored_parts(path):
    """What no public function gives. These tests read the storage's own modules only here."""
    content = path.read_bytes()
    saved = read_run(content, gather_plugins(plugins_of(path)))
    steps, history = read_record(path).steps, None
    if steps.loss.notna().any():
        history = {"steps": steps.step, "sizes": steps.k, "losses": steps.loss}
        history = {name: column.tolist() for name, column in history.items()}
    return StoredParts(history, [branch[:3] for branch in saved.branches], saved.result)


def plugins_of(path):
    """The released copies, since `examples/` may change. A run takes those that it names."""
    return sorted((HERE / "e19361f").glob("*.py")) if "plugin" in path.name else []


def contents(path):
    data, recipe, n_steps = open_run(path, plugins=plugins_of(path))
    history, branches, result = stored_parts(path)
    return plain(
        {
            "table": table_of(data),
            "recipe": recipe_of(recipe) | {"n_steps": n_steps},
            "state": state_of(resume_chain(path, plugins=plugins_of(path)).state),
            "history": history,
            "branches": [
                {"name": name, "n_steps": length} | recipe_of(own) for name, own, length in branches
            ],
            "ranking": result and ranking_of(result),
            "errors": result and errors_of(result),
            "predictions": result and predictions_of(result, path),
        }
    )


def checksums(values):
    """Two for each column, which depend on every cell and its place."""
    if values is None:
        return None
    places, is_known = np.arange(1.0, len(values) + 1), np.isfinite(values)
    return {"values": places @ np.where(is_known, values, 0), "gaps": places @ ~is_known}


def table_of(data):
    texts = "name feature_names class_names notes warnings planted target_kind likelihood_reason"
    arrays = "X unfilled y groups weights exposure times"
    return {
        **{name: getattr(data, name) for name in texts.split()},
        **{name: checksums(getattr(data, name)) for name in arrays.split()},
        "likelihood": data.likelihood and data.likelihood.name,
        "reference_levels": dict(data.reference_levels),
        "origin": data.origin and dataclasses.asdict(data.origin),
    }


def recipe_of(recipe):
    before = first = dataclasses.asdict(recipe.settings)
    changes = []
    for step, settings in recipe.changes:
        after = dataclasses.asdict(settings)
        changes.append([step, {name: new for name, new in after.items() if new != before[name]}])
        before = after
    return {
        "seed": recipe.seed,
        "plugins": recipe.plugins.names,
        "settings": first,
        "changes": changes,
    }


def state_of(state):
    def parts(tree):
        return tree.leaves or [parts(child) for child in tree.children] or tree.columns[0]

    return {
        "n_steps": state.n_steps,
        "time": state.time,
        "trees": [parts(tree) for tree in state.trees],
        "weights": state.weights,
        "latent": state.latent,
        "generator": str(state.generator["state"]["state"]),
    }


def ranking_of(result):
    ranking = result.ranking
    return {
        "table": result.table().to_dict("list"),
        "p_value": ranking.p_value,
        "interactions": list(ranking.interactions.items()),
        "input_columns": list(ranking.input_columns.items()),
        "chains": [[chain.recipe.seed, chain.n_steps] for chain in ranking.chains],
    }


def errors_of(result):
    scores = {name: getattr(result, name) for name in ("errors", "balanced_errors", "auc", "r2")}
    return {
        **{name: score and score._asdict() for name, score in scores.items()},
        "beats_chance": result.beats_chance,
        "confusion": result.confusion,
        "held_out": [checksums(values) for values in result.held_out],
    }


def predictions_of(result, path):
    new = path.with_name("new.csv")
    flags = [word for file in plugins_of(path) for word in ("--plugin", str(file))]
    outcome = CliRunner().invoke(main, ["apply", str(path), str(new), *flags])
    assert outcome.exit_code == 0, outcome.output
    found = {
        "applied": pd.read_csv(io.StringIO(outcome.stdout)).to_dict("list"),
        "transformed": result.ranking.transform(result.dataset.X[:5]),
    }
    if not result.lacks:
        rows = pd.read_csv(new)
        found["mean_of_draws"] = result.sample_predictions(rows).mean(axis=0)
        if result.dataset.is_numeric:
            found["intervals"] = result.predict_interval(rows, coverage=0.8)
    return found


def plain(value):
    """As JSON holds it, with eight digits."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return float(f"{value:.8g}") if isinstance(value, float) else value
