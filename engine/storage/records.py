"""Each part of a run as it stands in a saved file, and back. These keys are the file's format."""

import hashlib
import json
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.chain.events import ChainState
from jumpforest.engine.forest.chain.occupation import OccupationStats
from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.features.leaves import Leaf, Shape
from jumpforest.engine.forest.features.shapes import KINDS
from jumpforest.engine.forest.features.trees import MAX_LEAVES, RuleTree, Tree
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.plugins.missing import Missing, MissingLikelihood, named_plugins
from jumpforest.engine.forest.plugins.signatures import likelihood_values, same_values
from jumpforest.engine.storage.archive import are_within, require
from jumpforest.engine.storage.settings import read_settings, write_settings
from jumpforest.engine.tables.dataset import Dataset, EdgeMap, Input, Origin
from jumpforest.engine.tables.limits import check_shape
from jumpforest.engine.tables.time_scales import TimeScale

Record = dict[str, Any]

_ROW_VALUES = "weights", "exposure", "times"
_ROUNDING = 1e-6
_GAPS = np.array([0.0, np.nan, -np.inf, np.inf])


def fingerprint(dataset: Dataset) -> str:
    raw = dataset.unfilled
    # MATLAB and R write NaN with other bits than NumPy's, and a saved run does not keep them.
    X = dataset.X if raw is None else np.where(np.isnan(raw), np.nan, raw)
    digest = hashlib.sha256(json.dumps([dataset.feature_names, dataset.class_names]).encode())
    digest.update(np.ascontiguousarray(X, dtype="<f8").data)
    digest.update(np.ascontiguousarray(dataset.y, dtype=dataset.target.dtype).data)
    if dataset.groups is not None:
        digest.update(np.ascontiguousarray(dataset.groups, dtype="<i8").data)
    for name in _ROW_VALUES:
        if (values := getattr(dataset, name)) is not None:
            digest.update(name.encode() + np.ascontiguousarray(values, dtype="<f8").tobytes())
    if dataset.target.kind not in ("classes", "numbers"):
        digest.update(dataset.target.likelihood.encode())
    return digest.hexdigest()


def write_dataset(dataset: Dataset) -> Record:
    raw, gaps = dataset.unfilled, None
    if raw is not None:
        gaps = np.zeros(raw.shape, dtype=np.int8)
        for code, is_gap in enumerate((np.isnan(raw), np.isneginf(raw), np.isposinf(raw)), 1):
            gaps[is_gap] = code
    names = "name", "X", "y", "feature_names", "class_names", "notes", "warnings", "planted"
    return {name: getattr(dataset, name) for name in (*names, *_ROW_VALUES)} | {
        "gaps": gaps,
        "groups": dataset.groups,
        "target_kind": dataset.target_kind,
        "likelihood": dataset.likelihood and dataset.likelihood.name,
        "likelihood_values": _likelihood_values(dataset),
        "likelihood_reason": dataset.likelihood_reason,
        "ordered_levels": dict(dataset.ordered_levels),
        "time_scales": dict(dataset.time_scales),
        "level_effects": [[name, [*own.items()]] for name, own in dataset.level_effects.items()],
        "level_codes": dataset.level_codes,
        "encoding": dataset.encoding,
        "reference_levels": dict(dataset.reference_levels),
        "edges": dataset.edges and vars(dataset.edges),
        "origin": dataset.origin and vars(dataset.origin),
    }


def read_dataset(record: Record, plugins: Plugins = NO_PLUGINS) -> Dataset:
    X, gaps, origin = record["X"], record["gaps"], record["origin"]
    check_shape(*X.shape)
    if origin:
        origin = Origin(**{name: frozen(value) for name, value in origin.items()})
        require((len(origin.row_names), len(origin.inputs)) == X.shape)
    dataset = Dataset(
        str(record["name"]),
        X,
        record["y"],
        tuple(map(str, record["feature_names"])),
        tuple(map(str, record["class_names"])),
        tuple(map(str, record["notes"])),
        planted=frozen(record["planted"]),
        edges=record["edges"] and EdgeMap(**record["edges"]),
        warnings=tuple(map(str, record["warnings"])),
        unfilled=None if gaps is None else np.where(gaps == 0, X, _GAPS[gaps]),
        origin=origin,
        reference_levels=record.get("reference_levels", {}),
        encoding=tuple(Input(*pair) for pair in record.get("encoding") or ()) or None,
        groups=record.get("groups"),
        target_kind=record.get("target_kind"),
        likelihood=_read_likelihood(record, plugins),
        likelihood_reason=str(record.get("likelihood_reason", "")),
        ordered_levels={k: frozen(v) for k, v in record.get("ordered_levels", {}).items()},
        time_scales={k: TimeScale(*v) for k, v in record.get("time_scales", {}).items()},
        level_effects={name: dict(own) for name, own in record.get("level_effects", ())},
        level_codes=record.get("level_codes"),
        **{name: record.get(name) for name in _ROW_VALUES},
    )
    stored, now = record.get("likelihood_values"), _likelihood_values(dataset)
    if stored and now and not same_values(stored, now):
        raise changed_likelihood(dataset)
    return dataset


def changed_likelihood(dataset: Dataset) -> DataError:
    return DataError(
        f"The likelihood “{dataset.target.likelihood}” has changed since the run was saved: it "
        "gives other means or densities for the same scores. The stored fit would predict wrongly "
        "with it. Load the version that made the run, or fit again."
    )


def _read_likelihood(record: Record, plugins: Plugins) -> Any:
    if not (name := record.get("likelihood")):
        return None
    own = {each.name: each for each in plugins.likelihoods}
    return own.get(name) or MissingLikelihood(str(name), record.get("likelihood_values"))


def _likelihood_values(dataset: Dataset) -> list[float] | None:
    if isinstance(dataset.likelihood, MissingLikelihood):
        return dataset.likelihood.stored_values
    return likelihood_values(dataset.likelihood, dataset) if dataset.likelihood else None


def classifier_name(classifier: Any) -> str:
    return " ".join(repr(classifier).split())


def write_chain(chain: ChainProgress) -> Record:
    state = chain.state
    return write_recipe(chain.recipe) | {
        "length": chain.length,
        "burn_in": chain.burn_in,
        "added_steps": chain.added_steps,
        "state": state and write_state(state, write_tree),
        "draws": [write_state(draw, write_tree) for draw in chain.draws],
        "ledger": chain.occupation.to_arrays(),
    }


def write_recipe(recipe: Recipe) -> Record:
    return {
        "seed": recipe.seed,
        "settings": write_settings(recipe.settings),
        "changes": [[step, write_settings(settings)] for step, settings in recipe.changes],
        "classifier": None if recipe.classifier is None else classifier_name(recipe.classifier),
        "plugins": recipe.plugins.under(recipe.settings.objective).names,
        "by_name": recipe.by_name,
    }


def read_recipe(record: Record, plugins: Plugins = NO_PLUGINS) -> Recipe:
    """It takes those of `plugins` that the record names, and stand-ins for any others."""
    changes = tuple((int(step), read_settings(values)) for step, values in record["changes"])
    settings = read_settings(record["settings"])
    needed = named_plugins(record.get("plugins", ()), plugins)
    classifier = Missing(f"classifier {name}") if (name := record.get("classifier")) else None
    require(record["seed"] >= 0 and all(s.objective == settings.objective for _, s in changes))
    return Recipe(
        int(record["seed"]), settings, changes, classifier, needed, bool(record.get("by_name"))
    )


def read_chain(record: Record, n_columns: int, plugins: Plugins = NO_PLUGINS) -> ChainProgress:
    recipe, tree = read_recipe(record, plugins), partial(read_tree, n_columns=n_columns)
    state = record["state"] and read_state(record["state"], tree)
    draws = tuple(read_state(draw, tree) for draw in record.get("draws", ()))
    has_rules = objective_of(recipe.settings).has_rules
    if state:
        require(all(bool(tree.leaves) == has_rules for tree in state.trees))
        require(has_rules or bool(state.trees))
    occupation = OccupationStats.from_arrays(record["ledger"])
    require(are_within(-1, n_columns - 1, record["ledger"]["leaves"]))
    require(
        all(are_within(0, np.inf, record["ledger"][k]) for k in ("weights", "presence", "time"))
    )
    length, burn_in = int(record["length"]), int(record["burn_in"])
    added_steps = int(record.get("added_steps", 0))
    require(added_steps >= 0 and 0 <= burn_in <= length - added_steps)
    return ChainProgress(recipe, length, burn_in, state, occupation, draws, added_steps)


def write_state(state: ChainState, tree: Callable[[Tree], object]) -> Record:
    """Its arrays are written as lists, since a checkpoint holds hundreds of states."""
    return vars(state) | {
        "trees": list(map(tree, state.trees)),
        "weights": state.weights.tolist(),
        "latent": {name: np.asarray(value).tolist() for name, value in state.latent.items()},
    }


def read_state(record: Record, tree: Callable[[Any], Tree]) -> ChainState:
    trees = tuple(map(tree, record["trees"]))
    weights = np.asarray(record["weights"], dtype=np.float64)
    require(weights.shape == (len(set(trees)),) == (len(trees),))
    require(are_within(0, np.inf, [*weights, record["time"], record["n_steps"]]))
    require(not trees or abs(weights.sum() - 1) < _ROUNDING)
    np.random.default_rng().bit_generator.state = record["generator"]
    latent = record.get("latent", {})
    require(all(np.isfinite(value).all() for value in latent.values()))
    require(all(latent.get(n, 1) > 0 for n in ("scale", "noise", "dispersion", "group_variance")))
    require(latent.get("degrees", 0) >= 0)
    latent = {name: np.array(v) if isinstance(v, list) else v for name, v in latent.items()}
    steps, time = int(record["n_steps"]), float(record["time"])
    return ChainState(trees, weights, steps, time, record["generator"], latent)


def read_leaves(records: list[Any], n_columns: int) -> tuple[Leaf, ...]:
    leaves = tuple(
        Leaf(int(column), float(centre), float(scale), Shape(*shape))
        for column, centre, scale, shape in records
    )
    require(0 < len(leaves) <= MAX_LEAVES)
    for column, centre, scale, shape in leaves:
        require(0 <= column < n_columns and shape.rule in KINDS and scale > 0)
        require(math.isfinite(centre + scale + shape.level))
    return leaves


def write_tree(tree: Tree) -> object:
    if tree.leaves:
        return {"leaves": tree.leaves}
    return [write_tree(child) for child in tree.children] or tree.columns[0]


def read_tree(nested: Any, n_columns: int) -> Tree:
    # The compiled losses do not check their indices.
    if isinstance(nested, dict):
        return RuleTree.of(read_leaves(nested["leaves"], n_columns))
    if isinstance(nested, int):
        require(0 <= nested < n_columns)
        return Tree.leaf(nested)
    tree = reduce(Tree.join, (read_tree(child, n_columns) for child in nested))
    require(len(nested) == 2 and len(tree.columns) <= MAX_LEAVES)
    return tree


def frozen(value: Any) -> Any:
    return tuple(map(frozen, value)) if isinstance(value, list) else value
