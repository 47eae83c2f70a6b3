"""A run and its record as they stand in a saved file, and back. These keys are the format."""

import math
import secrets
from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.forest.chain.driver import Branch, Past
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.chain.recording import tree_layout
from jumpforest.engine.forest.features.trees import RuleTree, Tree
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.signatures import plugin_values, same_values
from jumpforest.engine.phrases import listed
from jumpforest.engine.runs.layout import Catalogue
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.runs.thinning import thinned
from jumpforest.engine.storage.archive import are_within, require
from jumpforest.engine.storage.chains import read_chain_record, write_chain_record
from jumpforest.engine.storage.records import (
    Record,
    read_chain,
    read_leaves,
    read_recipe,
    read_state,
    read_tree,
    write_recipe,
    write_state,
    write_tree,
)
from jumpforest.engine.tables.dataset import Dataset


def write_run(run: Branch, dataset: Dataset, most_bytes: float) -> Record:
    written = write_recipe(run.recipe) | {"name": run.name, "n_steps": run.n_steps}
    if run.past is None:
        return written | {"record": None}
    values = run.past.plugin_values
    if values is None:
        values = _plugin_values(run.recipe, dataset, run.past)
    record = _write_record(thinned(run.past.record, most_bytes))
    return written | {"record": record, "plugin_values": values}


def read_run(written: Record, dataset: Dataset, plugins: Plugins) -> Branch:
    recipe, name = read_recipe(written, plugins), str(written["name"])
    if written["record"] is None:
        return Branch(name, recipe, int(written["n_steps"]))
    record = _read_record(written["record"], recipe.table(dataset))
    past = Past(record, secrets.token_hex(), plugin_values=written["plugin_values"])
    now, then = _plugin_values(recipe, dataset, past), written["plugin_values"]
    if changed := [name for name in now if name in then and not same_values(now[name], then[name])]:
        caution = (
            f"A plug-in has changed since this run was saved: {listed(changed)}. The steps so far "
            "are as they were stored, and any more will use the new code."
        )
        past = replace(past, repeats_from=record.last, caution=caution)
    return Branch(name, recipe, record.last, past)


def read_old_run(chain: Record, history: Record | None, data: Dataset, plugins: Plugins) -> Branch:
    """Formats 1 to 3 have a run's last state, and perhaps some earlier sizes and mean losses."""
    progress = read_chain(chain, data.X.shape[1], plugins)
    if progress.state is None:
        return Branch("", progress.recipe, 0)
    record = Past.of_state(data, progress.recipe, progress.state).record
    if history and len(history["steps"]):
        steps = np.zeros(len(history["steps"]), record.steps.dtype)
        steps[-1] = record.steps[-1]
        steps["step"], steps["k"] = history["steps"], history["sizes"]
        steps["numbers"]["n_trees"], steps["numbers"]["loss"] = history["sizes"], history["losses"]
        require(steps["step"][-1] == record.last and min(np.diff(steps["step"]), default=1) > 0)
        record = replace(record, steps=steps)
    caution = ""
    if progress.recipe.plugins and not progress.recipe.missing(data):
        caution = (
            "This file is too old to tell whether its plug-ins have changed. Any more steps will "
            "use the code that is loaded now."
        )
    past = Past(record, secrets.token_hex(), caution=caution, plugin_values={})
    return Branch("", progress.recipe, record.last, past)


def _plugin_values(recipe: Recipe, dataset: Dataset, past: Past) -> dict[str, list[float]]:
    if recipe.missing(dataset) or not recipe.plugins:
        return {}
    plugins, settings = recipe.plugins.under(recipe.settings.objective), recipe.settings
    return plugin_values(plugins, recipe.table(dataset), settings, past.state)


def _write_record(record: ChainRecord) -> Record:
    """Trees are listed once, and so are their leaves."""
    trees, leaves = Catalogue(record.identities.objects[:]), Catalogue()
    states = [write_state(state, trees.__getitem__) for state in record.states.values()]
    return write_chain_record(record) | {
        "trees": [
            {"leaves": [leaves[leaf] for leaf in tree.leaves]} if tree.leaves else write_tree(tree)
            for tree in trees
        ],
        "leaves": leaves.objects,
        "states": states,
    }


def _read_record(written: Record, dataset: Dataset) -> ChainRecord:
    n_columns = dataset.X.shape[1]
    singles = [RuleTree.of(read_leaves([leaf], n_columns)) for leaf in written["leaves"]]

    def tree(own: Any) -> Tree:
        if not isinstance(own, dict):
            return read_tree(own, n_columns)
        first, *others = parts = [singles[place] for place in own["leaves"]]
        return RuleTree.of([part.leaves[0] for part in parts], parts) if others else first

    record = read_chain_record(written, map(tree, written["trees"]), **tree_layout(dataset))
    states = (read_state(own, record.identities.objects.__getitem__) for own in written["states"])
    record = replace(record, states={state.n_steps: state for state in states})
    require({record.start, record.last} <= record.states.keys() <= set(record.kept.tolist()))
    require(are_within(0, len(record.identities) - 1, record.components["identity"]))
    require(are_within(0, math.inf, record.components["weight"]))
    return record
