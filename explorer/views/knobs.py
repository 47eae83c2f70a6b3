"""What can be set in the app: each setting's label, range and line of help."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jumpforest.engine import Settings
from jumpforest.engine.forest.objectives.kinds import objective_of
from jumpforest.engine.forest.plugins.bundle import MoveKind
from jumpforest.engine.forest.subsets.losses.named import loss_types
from jumpforest.engine.phrases import figure
from jumpforest.explorer.session.history.snapshot import Snapshot


@dataclass(frozen=True)
class Knob:
    name: str
    label: str
    help: str | Callable[[Snapshot], str]
    values: Sequence[Any] | Mapping[str, Any] = (False, True)
    """The stops of a slider, or the choices of a menu by their labels. The default is a switch."""
    euclidean_values: Sequence[float] | None = None
    """The stops in the Euclidean geometry, whose time runs about 200 times slower."""
    posterior_values: Sequence[float] | None = None
    """The stops under an objective that samples a posterior, which runs at T = 1."""
    obstacle: Callable[[Snapshot], str] = lambda snapshot: ""
    """Why the setting has no effect on this run; empty if it has one."""
    narrow: bool = False

    def acts_on(self, snapshot: Snapshot) -> bool:
        return not (self.name in snapshot.settings.unused or self.obstacle(snapshot))

    def stops(self, settings: Settings) -> list[Any]:
        if objective_of(settings).has_posterior:
            return list(self.posterior_values or self.values)
        is_euclidean = self.euclidean_values and settings.diffusion != "fisher"
        return list(self.euclidean_values or () if is_euclidean else self.values)

    def stops_around(self, settings: Settings) -> list[Any]:
        """The present value, and the second and fourth stops on each side of it."""
        value = settings.as_dict()[self.name]
        stops = sorted({*self.stops(settings), value})
        place = stops.index(value)
        return sorted({stops[min(max(place + by, 0), len(stops) - 1)] for by in range(-4, 5, 2)})


def _log_stops(low: float, high: float) -> list[float]:
    """Round numbers, about evenly spaced on a log scale."""
    stops = (float(f"{first}e{power}") for power in range(-6, 6) for first in (1, 1.5, 2, 3, 5, 7))
    return [stop for stop in stops if low <= stop <= high]


_SHARES = [step / 20 for step in range(21)]


def _jumps_a_step(snapshot: Snapshot) -> str:
    settings = snapshot.settings
    rate = settings.jump_rate * snapshot.next_step_size
    if not settings.has_jumps:
        return "No jumps: only the weights move"
    text = f"λαₙ = {figure(rate, 2)} jumps a step"
    if snapshot.now.number < settings.first_jump_step:
        text += f", from step {settings.first_jump_step:,}"
    return text


MAIN = (
    Knob(
        "sigma",
        "Noise σ",
        lambda snapshot: objective_of(snapshot.settings).noise,
        [0.0, *_log_stops(0.003, 1)],
        posterior_values=[0.0, 0.5, 0.7, 1.0, math.sqrt(2), 2.0, 3.0, 5.0, 10.0, 20.0],
    ),
    Knob(
        "step_size",
        "Step size α₀",
        "αₙ = α₀ / (1 + n/n₀)^γ is the length of step n",
        _log_stops(0.01, 2),
        _log_stops(1e-5, 0.02),
    ),
    Knob(
        "subset_size",
        "Subset size k",
        "E(P) = 𝔼 g(ω), where ω is k trees drawn from P",
        [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 50, 64, 80, 100],
    ),
    Knob(
        "jump_rate",
        "Jump rate λ",
        _jumps_a_step,
        [0.0, *_log_stops(0.1, 50)],
        [0.0, *_log_stops(10, 5000)],
        [0.0, *_log_stops(0.1, 100)],
    ),
)
BANDWIDTH = Knob(
    "bandwidth",
    "Kernel bandwidth h",
    "p(z) = Σᵢ K((z − θ·xᵢ)/h) / (nh), in the marginals",
    [0.03, 0.04, 0.05, 0.07, 0.1, 0.12, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5],
)
FOLDED = {
    "Diffusion": (
        Knob(
            "diffusion",
            "Geometry",
            "Only Euclidean steps reflect. (14) never sees a label.",
            {"Fisher": "fisher", "Euclidean": "euclidean", "Update (14) as printed": "printed"},
        ),
        Knob(
            "step_decay",
            "Decay γ",
            "γ = 0 keeps αₙ constant",
            [step / 10 for step in range(11)],
        ),
        Knob(
            "step_horizon",
            "Horizon n₀",
            "αₙ starts to fall near step n₀",
            [10, 30, 100, 300, 1000, 3000, 10_000],
        ),
        Knob(
            "subsets_per_step",
            "Subsets a step m",
            "∇E is estimated from m subsets",
            [2, 4, 8, 16, 32, 64],
        ),
        Knob(
            "start_size",
            "Columns at the start",
            "The best-scoring; 0 is all. Acts on Reset.",
            [0, 3, 10, 30, 100, 300, 1000],
        ),
    ),
    "Jumps": (
        Knob(
            "local_ratio",
            "Local jumps",
            "For each informed jump. More mix faster.",
            [0.0, 1.0, 2.0, 5.0, 10.0, 20.0],
        ),
        Knob(
            "first_jump_step",
            "First jump at step",
            "Until then the chain only diffuses",
            [0, 10, 50, 100, 300, 1000],
        ),
        Knob(
            "rebirth",
            "Rebirth law ν",
            "Sets the speed, and leaves the law as it is",
            {"Informed": "informed", "Grammar π": "grammar", "The paper's": "paper"},
        ),
        Knob(
            "max_pairs",
            "Cap on pairs",
            "ΔE is estimated from at most this many pairs",
            [6, 12, 24, 48, 96, 192, 384],
        ),
        Knob(
            "exact_limit",
            "Exact ΔE up to",
            "Summed exactly if |F|ᵏ is no more than this",
            [0, 64, 256, 1024],
        ),
        Knob(
            "screen_interactions",
            "Screen for interactions",
            "Proposals favour columns that matter only together",
        ),
        Knob("nested_draws", "The paper's nested draws", "p ~ U[0, v], then x; J = v − p"),
        Knob("jacobian", "Jacobian J", "Off gives a sampler with the wrong law"),
    ),
    "Energy": (
        Knob("use_data", "Use the data", "Off, the chain samples its prior"),
        Knob(
            "energy",
            "Cost of a tree",
            "−log κπ(A) − wÎ, or (|A| − Î)/T",
            {"Description length": "description", "The paper's (5)": "paper"},
        ),
        Knob(
            "reference",
            "Measure on a simplex",
            "Lebesgue's mass is 1/(n − 1)!",
            {"Uniform probability": "uniform", "Lebesgue": "lebesgue"},
        ),
        Knob("expected_trees", "Prior size κ", "About |F|, before any data", _log_stops(1, 1000)),
        Knob(
            "information_weight",
            "Mutual information w",
            "Rewards Î(left, right) between children",
            [0.0, *_log_stops(10, 1000)],
        ),
        Knob("branching", "Branching s", "π joins two trees with probability s", _SHARES[1:11]),
        Knob(
            "warm_up_steps",
            "Warm-up steps",
            "The evidence's power rises from 0.03 to 1",
            [0, 10, 30, 100, 300, 1000],
        ),
        Knob(
            "heavy_tails",
            "Heavy tails",
            "The noise may follow Student's law",
            obstacle=lambda snapshot: (
                "" if snapshot.dataset.target.has_noise else "For a numeric target"
            ),
        ),
        Knob("hinges", "Hinges", "Allows (x − t)₊. Starts a new run."),
        Knob("ramps", "Ramps", "Smooth steps, beside hinges. Starts a new run."),
        Knob("steps_only", "Steps only", "Each leaf is a change point. Starts a new run."),
        Knob("sparse_columns", "Sparse columns", "Trees share a few of the columns"),
        Knob("max_leaves", "Most leaves", "1 allows no products", [1, 2, 3, 4, 5]),
        Knob("shared_leaves", "Shared leaves", "Allows (a::b)::(a::c), as the paper does"),
    ),
    "Classifier": (
        Knob(
            "loss",
            "Classifier",
            "g(ω) is its loss on the features ω",
            {loss.title: name for name, loss in loss_types().items()},
        ),
        Knob(
            "score",
            "Score",
            "½‖p − y‖², or the error rate",
            {"Brier": "brier", "0/1": "zero_one"},
        ),
        Knob(
            "leave_one_out",
            "Leave one out",
            "Off scores the training error, as the paper does",
        ),
        Knob(
            "batch_rows",
            "Rows in a minibatch",
            "Each g is scored on this many",
            [32, 64, 128, 256, 512, 1024],
        ),
        Knob("robust_coding", "Robust coding", "Clips stray values, and squares a spread"),
        Knob("score_all_rows", "Score every row", "Off, neighbours score about 64"),
        Knob("balanced_batches", "Balanced minibatches", "Equal shares for the classes"),
        Knob("ridge_penalty", "Ridge penalty", "For the linear loss", _log_stops(0.1, 1000)),
        Knob(
            "neighbours",
            "Neighbours",
            "Ties with the last one vote too",
            [1, 3, 5, 8, 12, 20, 30],
        ),
    ),
}

KNOBS = {knob.name: knob for group in (MAIN, [BANDWIDTH], *FOLDED.values()) for knob in group}


def odds_knob(move: MoveKind) -> Knob:
    return Knob(
        f"p_{move.name}",
        f"{move.name.replace('_', ' ').capitalize()} odds",
        move.formula,
        _SHARES,
        obstacle=lambda snapshot: (
            move.obstacle(snapshot.settings) if isinstance(move, type) else ""
        ),
        narrow=True,
    )
