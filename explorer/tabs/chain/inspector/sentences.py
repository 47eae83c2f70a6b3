"""Jumps and steps in plain words."""

from collections.abc import Callable
from typing import NamedTuple

from jumpforest.engine import Jump, Settings, Step, Tree
from jumpforest.engine.forest.analysis.explain import causes
from jumpforest.engine.forest.chain.events import DecidedBy
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.phrases import figure
from jumpforest.engine.runs.events import RecordedJump
from jumpforest.engine.runs.ratios import chance_in_words, main_terms

Namer = Callable[[Tree], str]


class Wording(NamedTuple):
    """A term of the acceptance ratio: its label, and what it means for it to be high or low."""

    label: str
    high: str = ""
    low: str = ""


_OF_PROPOSAL = {
    "odds": Wording(
        "proposal odds", "its reverse is the likelier proposal", "its reverse is the rarer proposal"
    ),
    "jacobian": Wording("Jacobian"),
    "reference": Wording("reference measure"),
}
_WORDINGS = {
    "subsets": {
        "error": Wording("−ΔE_err / T", "it lowers the error", "it raises the error"),
        "noise_penalty": Wording("noise penalty", "", "the change in error is too uncertain"),
        "size": Wording(
            "size", "it shortens the forest's description", "it lengthens the forest's description"
        ),
        "information": Wording(
            "mutual information", "it gains mutual information", "it loses mutual information"
        ),
    },
    "evidence": {
        "error": Wording("log evidence / T", "it raises the evidence", "it lowers the evidence"),
        "noise_penalty": Wording("delayed test", "", "its reverse could fail the quick test"),
        "size": Wording("prior", "the prior favours it", "the prior is against it"),
        "information": Wording(""),  # The evidence has no such term.
    },
}
_DECISIONS = {
    DecidedBy.IMPOSSIBLE: "An impossible proposal is a rejection: a redraw would change the ratio.",
    DecidedBy.BOUND: "A bound decided: no ΔE_err could change the outcome, so none was estimated.",
    DecidedBy.EXACT: "ΔE_err was summed exactly, over {n_losses} subsets.",
    DecidedBy.ESTIMATE: "The error term is an estimate: {estimate}.",
    DecidedBy.UNRESOLVED: (
        "Unresolved at the cap: the error term, {estimate}, was still too uncertain. "
        "The decision may be wrong."
    ),
    DecidedBy.SCREENED: (
        "It failed a quick test, on a quadratic approximation of the evidence, so the exact one "
        "was not made. The chain allows for that test, and its law stays exact."
    ),
}


def wording(term: str, settings: Settings) -> Wording:
    """For a field of `Terms`, or the name of a user's energy."""
    other = Wording(term, f"{term} favours it", f"{term} is against it")
    return (_WORDINGS[settings.objective] | _OF_PROPOSAL).get(term, other)


def action(jump: Jump | RecordedJump, name: Namer) -> str:
    """What a move does, as a phrase that follows "to". Rules are quoted."""
    removed, added = (
        " and ".join(f"“{name(tree)}”" if tree.leaves else name(tree) for tree in trees)
        for trees in (jump.removed, jump.added)
    )
    if removed and added:
        return f"replace {removed} by {added}"
    return f"add {added}" if added else f"remove {removed}" if removed else "move some weight"


def decision(jump: Jump, name: Namer, settings: Settings, tense: str = "was") -> str:
    if jump.basis == DecidedBy.IMPOSSIBLE:
        return f"Rejected at once: {jump.obstacle}."
    outcome = "accepted" if jump.accepted else "rejected"
    outcome = f"The proposal to {action(jump, name)} {tense} {outcome}"
    terms = causes(jump.named_terms)
    helping, hindering = (wording(name, settings) if name else None for name in main_terms(terms))
    log_ratio = sum(terms.values())
    if jump.accepted and log_ratio >= 0:
        return (
            f"{outcome}, mainly because {helping.high}."
            if helping
            else f"{outcome}: its ratio is 1."
        )
    if jump.basis == DecidedBy.EXACT and settings.temperature:
        outcome += f", {chance_in_words(log_ratio)}"
    if hindering is None:
        return f"{outcome}."
    return f"{outcome}, {'although' if jump.accepted else 'mainly because'} {hindering.low}."


def basis_of_decision(jump: Jump, settings: Settings) -> str:
    """How the change in energy was found."""
    estimate = f"{figure(jump.terms.error, sign='+')} ± {figure(jump.error_spread, 2)}"
    estimate += f", from {jump.n_losses // 2} pairs of subsets"
    sentence = _DECISIONS[jump.basis].format(estimate=estimate, n_losses=jump.n_losses)
    if not objective_of(settings).uses_loss and jump.basis == DecidedBy.EXACT:
        sentence = "The evidence was computed from all the rows: no subset was drawn."
    if settings.temperature == 0:
        return f"{sentence} At σ = 0 any fall in energy is accepted, and no u is drawn."
    return sentence


def step_captions(step: Step, settings: Settings, name: Namer) -> dict[str, str]:
    """The parts that this step had, in order, each with what happened in it."""
    if not objective_of(settings).uses_loss:
        return _evidence_captions(step, settings) | {"Jumps": _jumps_caption(step, name)}
    captions = {
        "Subsets": "Each row is a subset ω of k trees, drawn from P with replacement.",
        "Losses": "A classifier is scored on each subset. Bars set its loss g(ω) against the mean.",
        "Drift": "Weight moves toward the trees whose subsets beat the mean: −α∇E.",
    }
    if settings.diffusion == "printed":
        captions["Drift"] = "As printed, weight leaves the trees that were drawn, whatever g is."
    if settings.temperature > 0:
        captions["Noise"] = "Noise of size σ√α is added, whatever the data says."
    if step.diffusion.reflection is not None:
        captions["Reflection"] = "The step left the simplex, and is pushed back on to it: dz."
    return captions


def _evidence_captions(step: Step, settings: Settings) -> dict[str, str]:
    n_trees = len(step.diffusion.forest)
    if n_trees == 0:
        return {"Weights": "The forest was empty, so there was no weight to move."}
    if n_trees == 1:
        return {"Weights": "One tree held all the weight, so there was none to move."}
    captions = {"Weights": "A tree's weight sets the prior variance of its coefficient in the fit."}
    if not step.diffusion.accepted:
        return captions | {"Test": "A Metropolis test rejected the new weights, so the old stayed."}
    captions["Drift"] = "Weight moves up the exact gradient of the log evidence: −α∇E."
    if settings.temperature > 0:
        captions["Noise"] = "Wright–Fisher noise is added, whatever the data says."
    return captions | {"Test": "A Metropolis test accepted the new weights."}


def _jumps_caption(step: Step, name: Namer) -> str:
    accepted = [jump for jump in step.jumps if jump.accepted]
    counts = f"Then came the jumps: {len(step.jumps)} proposed, and {len(accepted)} accepted."
    return counts + (f" The last was to {action(accepted[-1], name)}." if accepted else "")
