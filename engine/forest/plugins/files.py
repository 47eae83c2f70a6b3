"""Gathers the plug-ins of a run, from classes, instances and the files that define some."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.custom import CustomEnergy, CustomLoss, CustomMove
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood
from jumpforest.engine.samplers.harness import Harness
from jumpforest.engine.samplers.sampler import CustomSampler
from jumpforest.engine.user_code import gather, of_kind


def gather_plugins(given: Iterable[Any]) -> Plugins:
    found = gather(given)
    if len(losses := of_kind(found, CustomLoss)) > 1:
        raise DataError(f"A chain has one loss, but the plug-ins have {len(losses)}.")
    try:
        plugins = Plugins.of(
            of_kind(found, CustomMove),
            of_kind(found, CustomEnergy),
            losses[0] if losses else None,
            of_kind(found, CustomLikelihood),
        )
    except (TypeError, ValueError) as error:
        raise DataError(f"The plug-ins cannot be used. {error}") from error
    return replace(plugins, samplers=tuple(map(Harness, of_kind(found, CustomSampler))))
