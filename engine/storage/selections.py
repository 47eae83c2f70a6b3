"""A selection as it stands in a saved file, and back. These keys are the file's format."""

from dataclasses import fields, replace

import numpy as np

from jumpforest.engine.forest.chain.progress import ChainProgress
from jumpforest.engine.forest.features.leaves import Feature
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.selection.evaluation.cross_validation import curve_sizes
from jumpforest.engine.selection.fitting.fit import FitProgress
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import SAVED, Request
from jumpforest.engine.selection.posterior.ensemble import DrawnFunctions
from jumpforest.engine.selection.posterior.estimates import Estimate
from jumpforest.engine.selection.posterior.products import Products
from jumpforest.engine.selection.results.state import FoldPredictions, SelectionState
from jumpforest.engine.storage.archive import are_within, require
from jumpforest.engine.storage.records import Record, frozen, read_chain, read_leaves, write_chain
from jumpforest.engine.storage.settings import read_settings, write_settings
from jumpforest.engine.tables.dataset import Dataset
from jumpforest.engine.tables.targets.base import NO_LIMITS

_MOST_SHARE = 1 + 1e-6


def write_selection(state: SelectionState) -> Record:
    """The ranking's own chains are written apart."""
    ranking, progress = state.ranking, state.progress
    return {
        "request": _write_request(state.request),
        "ranking": ranking
        and {
            "features": [vars(feature) for feature in ranking.features],
            "p_value": ranking.p_value,
            "warning": ranking.warning,
            "stopped_by": ranking.stopped_by,
            "interactions": list(ranking.interactions.items()),
            "interaction_errors": list(ranking.interaction_errors.items()),
            "input_columns": [[name, *own] for name, own in ranking.input_columns.items()],
            "column_prior": ranking.column_prior,
            "copies": [[group, *own] for group, own in ranking.copies.items()],
            "cautions": ranking.cautions,
            "intercepts": ranking.intercepts,
            "functions": ranking.functions and _write_functions(ranking.functions),
        },
        "folds": [vars(fold) for fold in state.folds],
        "progress": progress
        and (vars(progress) | {"chains": [write_chain(c) for c in progress.chains]}),
    }


def read_selection(
    record: Record, chains: tuple[ChainProgress, ...], dataset: Dataset, plugins: Plugins
) -> SelectionState:
    if ranking := record["ranking"]:
        features = tuple(_feature(feature, dataset) for feature in ranking["features"])
        interactions = dict(frozen(ranking.get("interactions", [])))
        errors = dict(frozen(ranking.get("interaction_errors", [])))
        columns = {str(name): Estimate(*own) for name, *own in ranking.get("input_columns", [])}
        prior = ranking.get("column_prior")
        shares = ranking["p_value"], prior or 0, *interactions.values(), *errors.values()
        require(bool(chains) and are_within(0, _MOST_SHARE, shares))
        require(not columns or are_within(0, _MOST_SHARE, list(columns.values())))
        ranking = Ranking(
            features,
            float(ranking["p_value"]),
            chains,
            stopped_by="time" if ranking.get("stopped_by") else None,
            interactions=interactions,
            warning=str(ranking.get("warning", "")),
            interaction_errors=errors,
            input_columns=columns,
            column_prior=prior,
            copies={frozen(group): Estimate(*own) for group, *own in ranking.get("copies", [])},
            cautions=tuple(map(str, ranking.get("cautions", ()))),
            intercepts=ranking.get("intercepts"),
            functions=ranking.get("functions") and _read_functions(ranking["functions"], dataset),
        )
    if progress := record["progress"]:
        running = tuple(
            read_chain(chain, dataset.X.shape[1], plugins) for chain in progress["chains"]
        )
        progress = FitProgress(**(progress | {"chains": running}))
    state = SelectionState(_read_request(record["request"]), ranking, progress=progress)
    n_sizes = len(curve_sizes(state.top))
    return replace(state, folds=tuple(_fold(fold, n_sizes, dataset) for fold in record["folds"]))


def _write_request(request: Request) -> Record:
    settings = request.settings and write_settings(request.settings)
    return {name: getattr(request, name) for name in SAVED} | {"settings": settings}


def _read_request(record: Record) -> Request:
    # Format 1 knew the paper's objective only.
    given: Record = {"objective": "subsets"} | {n: record[n] for n in SAVED if n in record}
    if given.get("settings"):
        given["settings"] = read_settings(given["settings"])
    request = Request(**given)
    request.check_limits()
    return request


def _write_functions(functions: DrawnFunctions) -> Record:
    return {f.name: getattr(functions, f.name) for f in fields(functions)} | {
        "limits": np.array(functions.limits),  # JSON has no infinity.
        "products": {f.name: getattr(functions.products, f.name) for f in fields(Products)},
    }


def _read_functions(record: Record, dataset: Dataset) -> DrawnFunctions:
    own, n_columns = record["products"], dataset.X.shape[1]
    leaves = tuple(read_leaves([leaf], n_columns)[0] for leaf in own["leaves"])
    # A kernel multiplies them, and does not check its indices.
    require(are_within(-1, len(leaves) - 1, own["factors"]) and own["factors"].dtype.kind == "i")
    require(own["bounds"].shape == (len(own["factors"]), 2))
    parts: Record = {"noise_terms": np.zeros((3, len(own["factors"])))} | record
    parts["products"] = Products(**(own | {"leaves": leaves}))
    parts["limits"] = tuple(map(float, record.get("limits", NO_LIMITS)))
    functions = DrawnFunctions(**parts)
    scores = functions.scores(dataset.X[:1]) + functions.mean_scores(dataset.X[:1])[:, np.newaxis]
    require(are_within(-np.inf, np.inf, scores) and are_within(0, np.inf, functions.noise))
    require(are_within(-np.inf, np.inf, functions.noise_sums(dataset.X[:1])))
    require(functions.noise.shape == (4, functions.n_draws))
    return functions


def _feature(record: Record, dataset: Dataset) -> Feature:
    factors = read_leaves(record["factors"], dataset.X.shape[1])
    # In format 1 a feature's name was its formula.
    values = {"formula": record["name"]} | {key: frozen(value) for key, value in record.items()}
    feature = replace(Feature(**values), factors=factors)
    shares = feature.weight, feature.occupation, feature.agreement, feature.probability or 0
    require(are_within(0, _MOST_SHARE, (*shares, feature.error or 0)))
    require(isinstance(feature.name, str) and isinstance(feature.formula, str))
    if feature.effect is not None:
        effects = [feature.effect_on(place) for place in range(len(dataset.target.response_names))]
        require(len(effects) == len(feature.effect) and are_within(-np.inf, np.inf, effects))
    return feature


def _fold(record: Record, n_sizes: int, dataset: Dataset) -> FoldPredictions:
    fold = FoldPredictions(**record)
    predictions = np.vstack([fold.selected, fold.f_test, fold.all_columns])
    low, high = dataset.target.bounds
    require(predictions.shape == (2 * n_sizes + 1, len(fold.rows)))
    require(are_within(low, high, predictions) and are_within(0, len(dataset.y) - 1, fold.rows))
    if fold.probabilities is not None:
        require(fold.probabilities.shape == (*predictions.shape, dataset.n_classes))
        require(are_within(0, _MOST_SHARE, fold.probabilities))
    return fold
