"""A whole fit: encode the table, plan the chains, run them, and summarise what they saw."""

import math
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.utils import check_random_state

from jumpforest.engine.forest.chain.scheduler import Chains, Scheduler, Stop, one_thread
from jumpforest.engine.forest.evidence.models.intercepts import intercept_groups
from jumpforest.engine.forest.screening.problem import Problem
from jumpforest.engine.phrases import figure
from jumpforest.engine.selection.evaluation.cross_validation import MOST_ROWS, exposed
from jumpforest.engine.selection.evaluation.dependence import neighbour_warning
from jumpforest.engine.selection.evaluation.significance import p_value
from jumpforest.engine.selection.fitting.count import choose_count
from jumpforest.engine.selection.fitting.objective_choice import choose_strategy
from jumpforest.engine.selection.fitting.plan import Plan, make_plan
from jumpforest.engine.selection.fitting.ranking import Ranking
from jumpforest.engine.selection.fitting.request import Request
from jumpforest.engine.selection.posterior.bayes_factor import bayes_p
from jumpforest.engine.selection.posterior.draws import Posterior
from jumpforest.engine.tables.cleaning.warnings import outlier_warning
from jumpforest.engine.tables.dataset import Dataset

_CHAINS_SHARE_OF_TIME = 0.7


@dataclass(frozen=True)
class FitProgress:
    """A fit between two slices. Given to `fit` as `resume`, it takes the fit on from there."""

    seed: int
    fingerprint: int
    """A checksum of the table and its labels."""
    chains: Chains
    """The chains on the whole table, then those of the internal folds."""

    @property
    def n_steps(self) -> int:
        return sum(chain.n_steps for chain in self.chains)

    @property
    def total_steps(self) -> int:
        return sum(chain.length for chain in self.chains)


Callback = Callable[[FitProgress], object]
"""Called after every slice. A true result stops the chains."""


def fit(
    dataset: Dataset,
    request: Request,
    callback: Callback | None = None,
    resume: FitProgress | None = None,
) -> Ranking:
    """The features of a table, best first. Every estimator and every fold comes through here."""
    start, seconds = time.monotonic(), request.max_time or math.inf
    seed = resume.seed if resume else check_random_state(request.seed).randint(2**31 - 1)
    with one_thread():
        problem = Problem.of(dataset)
        strategy = choose_strategy(problem, request)
        plan = make_plan(strategy, dataset, strategy.encode(problem), seed)
        chains, stop = _run(plan, start + _CHAINS_SHARE_OF_TIME * seconds, callback, resume)
        return _summarise(plan, chains, stop, start + seconds)


def _run(
    plan: Plan, deadline: float, callback: Callback | None, resume: FitProgress | None
) -> tuple[Chains, Stop | None]:
    request, fingerprint = plan.strategy.request, _fingerprint(plan.dataset)
    chains = resume.chains if resume else plan.chains
    if resume and (resume.fingerprint != fingerprint or _outline(chains) != _outline(plan.chains)):
        raise ValueError("`resume` comes from a fit with other parameters or other data.")

    def report(chains: Chains) -> object:
        return callback and callback(FitProgress(plan.seed, fingerprint, chains))

    scheduler = Scheduler(plan.problems, request.n_jobs)
    return scheduler.run(chains, plan.lengthened, deadline, report, request.verbose)


def _summarise(plan: Plan, chains: Chains, stop: Stop | None, deadline: float) -> Ranking:
    strategy, seed, (whole, in_folds) = plan.strategy, plan.seed, plan.parted(chains)
    if stop in ("callback", "interrupt"):
        deadline = -math.inf  # Someone is waiting, so the greedy passes take their short cuts.
    count, curve = strategy.request.top, None
    if plan.folds:
        count, curve = choose_count(strategy, plan.dataset, plan.folds, in_folds, seed, deadline)
    features, posterior = strategy.summarise(plan.problem, whole, count, seed, deadline)
    return Ranking(
        features,
        p_value(
            plan.problem,
            features,
            seed,
            bayes_p(posterior, plan.problem.screen) if posterior else None,
        ),
        whole,
        cv_results=curve,
        stopped_by=stop,
        interactions=posterior.interactions if posterior else {},
        warning=posterior.doubt() if posterior else "",
        posterior=posterior,
        interaction_errors=posterior.sets.errors if posterior else {},
        input_columns=posterior.columns.estimates if posterior else {},
        column_prior=posterior.column_prior if posterior else None,
        functions=posterior.ensemble if posterior else None,
        copies=posterior.copies if posterior else {},
        cautions=_cautions(posterior) if posterior else (),
    )


def _cautions(posterior: Posterior) -> tuple[str, ...]:
    dataset, settings = posterior.dataset, posterior.settings
    tempered = (
        f"The temperature is {figure(settings.temperature)} and not 1, so the chains did not "
        "sample the posterior. Their figures are shares of visits, and not probabilities: below 1, "
        "noise looks certain. Leave sigma at its default, √2."
    )
    if not settings.use_data:
        tempered = "The data is off, so the chains sampled the prior, and say nothing of the table."
    rows, scores = (
        np.arange(min(len(dataset.y), MOST_ROWS)),
        posterior.ensemble.mean_scores(dataset.X).T,
    )
    forecasts = exposed(dataset.target.forecasts(scores[rows]), dataset, rows)
    is_series = dataset.groups is None and intercept_groups(dataset, settings) is not None
    found = (
        "" if settings.is_posterior else tempered,
        outlier_warning(dataset, scores),
        "" if is_series else neighbour_warning(dataset, rows, forecasts),
    )
    return tuple(filter(None, found))


def _fingerprint(dataset: Dataset) -> int:
    parts = dataset.y, dataset.groups, dataset.weights, dataset.exposure, dataset.times
    rows = b"".join(part.tobytes() for part in parts if part is not None)
    return zlib.crc32(np.ascontiguousarray(dataset.X).data, zlib.crc32(rows))


def _outline(chains: Chains) -> list[object]:
    """What a plan fixes. Two copies of one classifier are not equal, but they print alike."""
    pairs = ((chain.recipe, chain.first_length) for chain in chains)
    return [
        (r.seed, r.settings, r.changes, repr(r.classifier), r.plugins.names, n) for r, n in pairs
    ]
