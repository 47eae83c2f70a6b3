"""A sampler's run and its proposals in plain words."""

from collections.abc import Mapping
from typing import Any

from jumpforest.engine.phrases import counted, figure
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.runs.ratios import chance_in_words, main_terms
from jumpforest.engine.samplers.harness import USE_DATA
from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot


def position(snapshot: SamplerSnapshot) -> str:
    chain = f"chain {snapshot.shown}   " if len(snapshot.run.chains) > 1 else ""
    return f"step {snapshot.record.last:,}   {chain}k = {len(snapshot.now.parameters):,}"


def caption(snapshot: SamplerSnapshot) -> str:
    if (recipe := snapshot.recipe) is None:
        return snapshot.info.name
    values = ", ".join(f"{name}={written(value)}" for name, value in snapshot.values.items())
    return f"{snapshot.info.name}, seed {recipe.seed}; {values}"


def about(snapshot: SamplerSnapshot) -> list[str]:
    noun = "walker" if snapshot.info.is_ensemble else "chain"
    chains = counted(len(snapshot.run.chains), noun)
    lines = [f"{chains}. A component has: {', '.join(snapshot.record.layout.parameters)}."]
    if not snapshot.values.get(USE_DATA, True):
        lines.append("The data is off, so the chains should return the prior.")
    return [*lines, *snapshot.info.notes]


def outcome(jump: RecordedJump, terms: Mapping[str, float]) -> str:
    if jump.basis == "impossible":
        return "It was rejected at once: it lies outside the prior, or no move could undo it."
    helping, hindering = (name and label(name) for name in main_terms(terms))
    sentence = f"It was {'accepted' if jump.accepted else 'rejected'}"
    sentence += f", {chance_in_words(sum(terms.values()))}."
    if helping and sum(terms.values()) >= 0:
        return f"{sentence} Most in its favour is the {helping}."
    return f"{sentence} Most against it is the {hindering}." if hindering else sentence


def label(name: str) -> str:
    return name.replace("_", " ")


def written(value: Any) -> str:
    if isinstance(value, tuple | list):
        return "; ".join(map(written, value))
    return figure(value, 4) if isinstance(value, float) else str(value)
