"""Everything that can be set on a chain. The defaults are the repaired algorithm."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from jumpforest.engine.forest.features.trees import MAX_LEAVES
from jumpforest.engine.registry import LOSSES, MOVES, move_types
from jumpforest.engine.tables.targets.outliers import LEAST_ROWS

Geometry = Literal["fisher", "euclidean", "printed"]

# The Euclidean gradient divides by P, so its steps must be far shorter.
_STEP_SIZES: dict[Geometry, float] = {"fisher": 0.4, "euclidean": 0.002, "printed": 0.002}

_PRINTED: dict[str, Any] = {
    "energy": "paper",
    "reference": "lebesgue",
    "leave_one_out": False,
    "score": "zero_one",
    "shared_leaves": True,
    "rebirth": "paper",
    "nested_draws": True,
    "first_jump_step": 0,
}
_PRINTED_COMPLETELY: dict[str, Any] = {
    "sigma": math.sqrt(2),
    "jacobian": False,
    "step_decay": 1.0,
    "batch_rows": 10**9,
    "score_all_rows": True,
    "max_leaves": MAX_LEAVES,
}

_DEFAULTS: dict[str, dict[str, Any]] = {
    "subsets": {
        "sigma": 0.045,
        "step_size": _STEP_SIZES["fisher"],
        "diffusion": "fisher",
        "jump_rate": 5.0,
        "first_jump_step": 300,
        "p_bud": 0.25,
        "p_cut": 0.25,
        "screen_interactions": False,
        "expected_trees": 10.0,
    },
    "evidence": {
        "sigma": math.sqrt(2),  # The temperature is then 1, and the chain samples a posterior.
        "step_size": _STEP_SIZES["fisher"],
        "diffusion": "fisher",
        "jump_rate": 50.0,
        "first_jump_step": 0,
        "p_bud": 0.02,
        "p_cut": 0.02,
        "screen_interactions": True,
        "expected_trees": 2.0,
    },
}
"""For each objective, the settings whose values do not carry over to the other."""
_BY_OBJECTIVE: Any = None
"""The default of such a setting, until `__post_init__` fills it in."""

ONLY_UNDER = {
    "evidence": frozenset({
        "warm_up_steps", "heavy_tails", "local_ratio", "hinges", "ramps", "steps_only",
        "sparse_columns", "most_trees", "random_intercepts", "least_rows", "uneven_noise",
    }),
    "subsets": frozenset({
        "diffusion", "subset_size", "subsets_per_step", "p_suppress", "p_rebirth", "rebirth",
        "max_pairs", "exact_limit", "energy", "reference", "branching", "information_weight",
        "shared_leaves", "loss", "score", "leave_one_out", "batch_rows", "score_all_rows",
        "balanced_batches", "neighbours", "ridge_penalty", "robust_coding", "start_size",
    }),
}  # fmt: skip
"""For each objective, the settings that the other ignores."""
FIXED_IN_A_RUN = ("hinges", "ramps", "steps_only", "random_intercepts", "least_rows")
"""They decide which leaves exist, and what a state holds."""

_RANGES: dict[str, tuple[float, float]] = {
    "sigma": (0, 100),
    "step_size": (1e-12, 100),
    "step_decay": (0, 1),
    "step_horizon": (1, math.inf),
    "subset_size": (1, 250),
    "subsets_per_step": (2, 4096),
    "jump_rate": (0, math.inf),
    "first_jump_step": (0, math.inf),
    "p_bud": (0, 1),
    "p_cut": (0, 1),
    "p_suppress": (0, 1),
    "p_rebirth": (0, 1),
    "max_pairs": (6, math.inf),
    "exact_limit": (0, math.inf),
    "expected_trees": (1e-6, math.inf),
    "branching": (1e-6, 0.5),
    "information_weight": (0, math.inf),
    "max_leaves": (1, MAX_LEAVES),
    "batch_rows": (4, math.inf),
    "neighbours": (1, math.inf),
    "ridge_penalty": (0.01, math.inf),
    "start_size": (0, math.inf),
    "warm_up_steps": (0, math.inf),
    "local_ratio": (0, 10_000),
    "most_trees": (1, 1000),
    "least_rows": (1, math.inf),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a chain. Use `dataclasses.replace` to change one between steps.

    A chain's state is a forest F of trees, each a product of columns, and weights P that sum to 1.
    The weights diffuse down an energy E, and jumps add and remove trees.

    Parameters
    ----------
    objective : {"subsets", "evidence"}
        The energy. "subsets" is the paper's: the mean loss of classifiers on random subsets of
        the trees. "evidence" is minus the log probability of the target under a linear or logistic
        model on all the trees. A setting whose default is shown as None takes its objective's.
        The paper's has σ = 0.045, λ = 5, κ = 10, and jumps from step 300. The evidence has σ = √2,
        at which the chain samples a posterior, λ = 50, κ = 2, jumps from the first step, rare buds
        and cuts, and a screen of interactions. `unused` lists the settings that one ignores.
    warm_up_steps : int
        Under the evidence, the steps over which its power rises from 0.03 to 1, so that the
        strongest features are found first.
    heavy_tails : bool
        Under the evidence, whether a numeric target's noise may follow Student's law and not only
        the normal law. After the warm-up, and at T = 1, the chain samples the degrees of freedom.
    local_ratio : float
        Under the evidence, how many local jumps follow for each of a step's other jumps. They are
        blind edits of one tree, and cost far less.
    hinges : bool
        Under the evidence, whether a leaf may be (x − t)₊ or (t − x)₊.
    sparse_columns : bool
        Under the evidence, whether the prior expects the trees to share a subset of the columns.
        Otherwise every column has even odds in every tree.
    most_trees : int
        Under the evidence, the largest forest. A fit costs the square of its size.
    random_intercepts : bool
        Under the evidence, whether each group of rows, or each period of a series in time, has an
        intercept of its own. Otherwise, or if the target hardly varies within groups, a group's
        rows only count for less.
    least_rows : int
        Under the evidence, the fewest rows that a tree may set apart from the others, so that no
        rule is made for one mistyped target. It is at most a fifth of the rows.
    uneven_noise : bool
        Under the evidence, whether the size of a numeric target's noise may depend on the columns.
    ramps : bool
        With hinges, whether smooth steps are leaves too. They bend a curve with no corner.
    steps_only : bool
        Under the evidence, whether a number's only leaves are steps, as in a change-point model.
    use_data : bool
        False takes the data out of the energy, so that the chain samples its prior.
    sigma : float
        The noise σ in dP = −∇E dt + σ dW. The temperature of diffusion and jumps is T = σ²/2.
    step_size, step_decay, step_horizon : float, float, int
        α_0, γ and n_0 in the length of step n, α_n = α_0 / (1 + n/n_0)^γ.
    diffusion : {"fisher", "euclidean", "printed"}
        The geometry of a step. "printed" is the paper's update (14), which never sees the labels.
    subset_size : int
        k: how many trees are drawn from P, with replacement, to train one classifier.
    subsets_per_step : int
        How many such subsets estimate the gradient.
    jump_rate : float
        λ: the jumps proposed in one unit of the chain's time Σα_n. Zero leaves the diffusion
        alone, which the paper calls optimal feature weighting.
    first_jump_step : int
        Steps of pure diffusion at the start, so that good features are known before any is cut.
    p_bud, p_cut, p_suppress, p_rebirth : float
        The odds of proposing to join two trees, to part one, to remove one and to add one. Only
        the proportions between the odds matter.
    odds : mapping of str to float
        The odds of any other move by its name, a plug-in's too, where they differ from its own.
    rebirth : {"informed", "grammar", "paper"}
        The law ν of the tree that a rebirth adds: the prior mixed with features that scored well
        in a quick screen, the prior alone, or uniform on the absent single columns.
    screen_interactions : bool
        Whether the screen also favours pairs and triples that matter only together.
    nested_draws : bool
        Whether a bud shares out weight by the paper's two nested draws, and not uniformly.
    jacobian : bool
        False leaves the Jacobian out of buds and cuts: a wrong sampler, to set beside the right.
    max_pairs : int
        The most pairs of subsets that are scored to estimate one jump's change of energy.
    exact_limit : int
        That change is summed over all subsets when there are at most this many.
    energy : {"description", "paper"}
        The cost of a tree A: its description length −log(κπ(A)) − wÎ, or the paper's (|A| − Î)/T.
    reference : {"uniform", "lebesgue"}
        The measure on each simplex: the uniform probability, or the paper's Lebesgue measure.
    expected_trees : float
        κ: the mean number of trees before any data is seen, as far as enough different trees
        exist. Under the evidence it is at most three quarters of `most_trees`.
    branching : float
        s: the probability that the prior π joins two trees instead of giving a single column.
    information_weight : float
        w: the reward for the mutual information Î between the two halves of a tree. It ignores
        the labels.
    max_leaves : int
        The most columns in one tree, up to 8.
    shared_leaves : bool
        Whether the halves of a tree may share a column, as in the paper's Example 2.2.
    loss : {"hamming", "euclidean", "ridge", "svm", "cart"}
        The classifier: nearest neighbours by either distance, ridge regression, or, far more
        slowly, scikit-learn's linear SVM or decision tree.
    score : {"brier", "zero_one"}
        How a prediction is scored: by its squared error, or as right or wrong.
    leave_one_out : bool
        Whether a row is scored by a classifier that did not train on it. The paper's is not.
    batch_rows : int
        The rows of the minibatch on which a classifier is trained and scored.
    score_all_rows : bool
        Whether nearest neighbours are scored on every row of the minibatch, and not on about 64.
        With `batch_rows` as large as the table, g is then the paper's, on the whole training set.
    balanced_batches : bool
        Whether the classes get equal shares of a minibatch, as far as their rows go.
    neighbours : int
        How many neighbours vote.
    ridge_penalty : float
        On the squared coefficients of standardised features.
    robust_coding : bool
        Clip the real columns that have stray values or a long tail, and square those that matter
        by their spread alone.
    start_size : int
        Start from this many of the best-scoring columns. Zero is all of them, as in the paper.
    tuned_for : dict
        Filled in for you: the objective, and the values of the settings that have a default under
        each. By it, `replace(settings, objective=...)` tells which values belong to the former
        objective, and gives those settings the defaults of the new one.

    Examples
    --------
    >>> Settings(sigma=0.5).temperature
    0.125
    >>> replace(Settings(sigma=0.5), objective="evidence").is_posterior
    True
    """

    objective: str = "subsets"
    use_data: bool = True
    expected_trees: float = _BY_OBJECTIVE
    max_leaves: int = 4

    sigma: float = _BY_OBJECTIVE
    step_size: float = _BY_OBJECTIVE
    step_decay: float = 0.0
    step_horizon: int = 1000

    jump_rate: float = _BY_OBJECTIVE
    first_jump_step: int = _BY_OBJECTIVE
    p_bud: float = _BY_OBJECTIVE
    p_cut: float = _BY_OBJECTIVE
    odds: Mapping[str, float] | Sequence[tuple[str, float]] = ()
    screen_interactions: bool = _BY_OBJECTIVE
    nested_draws: bool = False
    jacobian: bool = True

    # The paper's objective: its diffusion, its jumps, its prior and its loss.
    diffusion: Geometry = _BY_OBJECTIVE
    subset_size: int = 10
    subsets_per_step: int = 16
    start_size: int = 0

    p_suppress: float = 0.25
    p_rebirth: float = 0.25
    rebirth: Literal["informed", "grammar", "paper"] = "informed"
    max_pairs: int = 48
    exact_limit: int = 0

    energy: Literal["description", "paper"] = "description"
    reference: Literal["uniform", "lebesgue"] = "uniform"
    branching: float = 0.15
    information_weight: float = 0.0
    shared_leaves: bool = False

    loss: str = "hamming"
    score: Literal["brier", "zero_one"] = "brier"
    leave_one_out: bool = True
    batch_rows: int = 256
    score_all_rows: bool = False
    balanced_batches: bool = False
    neighbours: int = 12
    ridge_penalty: float = 10.0
    robust_coding: bool = False

    # The evidence.
    warm_up_steps: int = 100
    local_ratio: float = 1.0
    most_trees: int = 150
    sparse_columns: bool = True
    hinges: bool = True
    ramps: bool = True
    steps_only: bool = False
    heavy_tails: bool = True
    random_intercepts: bool = True
    uneven_noise: bool = True
    least_rows: int = LEAST_ROWS

    tuned_for: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_choice("objective", self.objective, _DEFAULTS)
        self._take_defaults()
        # As sorted pairs, the odds can be hashed, compared and saved like any other field.
        object.__setattr__(self, "odds", tuple(sorted(dict(self.odds).items())))
        for name, odds in dict(self.odds).items():
            if f"p_{name}" in SETTING_TYPES:
                raise ValueError(f"The odds of “{name}” are the setting p_{name}.")
            _check_number(f"p_{name}", odds, (0, 1))
        for name, kind in SETTING_TYPES.items():
            if name in _RANGES:
                _check_number(name, getattr(self, name), _RANGES[name], whole=kind is int)
            elif kind is bool:
                _check_choice(name, getattr(self, name), (True, False))
            elif get_origin(kind) is Literal:
                _check_choice(name, getattr(self, name), get_args(kind))
        _check_choice("loss", self.loss, LOSSES)

    def _take_defaults(self) -> None:
        """For the settings that were left out, or were copied from under another objective."""
        defaults, earlier = _DEFAULTS[self.objective], self.tuned_for or {}
        is_other = earlier.get("objective") != self.objective
        for name, default in defaults.items():
            value = getattr(self, name)
            if value is None or (is_other and value == earlier.get(name)):
                object.__setattr__(self, name, default)
        tuned_for = {name: getattr(self, name) for name in ("objective", *defaults)}
        object.__setattr__(self, "tuned_for", tuned_for)

    def as_dict(self) -> dict[str, Any]:
        """Every setting by name. The odds of each of the objective's moves are `p_<move>`."""
        values = field_values(self)
        del values["odds"]
        return values | {f"p_{name}": odds for name, odds in self.odds_by_move.items()}

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with some settings changed.

        Parameters
        ----------
        values : mapping
            The new values, named as in `as_dict`.
        """
        own = {name: value for name, value in values.items() if name in SETTING_TYPES}
        if unknown := [name for name in values if name not in own and not name.startswith("p_")]:
            raise ValueError(f"There is no setting named {unknown[0]!r}.")
        odds = {name.removeprefix("p_"): values[name] for name in values.keys() - own.keys()}
        base = self.with_objective(own.get("objective", self.objective))
        return replace(base, **{"odds": dict(self.odds) | odds, **own})

    @property
    def odds_by_move(self) -> dict[str, float]:
        """The odds of the objective's moves and then of plug-ins, in the order of their draw."""
        given = dict(self.odds)
        return {
            m.name: getattr(self, f"p_{m.name}", given.get(m.name, m.odds[self.objective]))
            for m in move_types(self.objective)
        } | {name: odds for name, odds in given.items() if name not in MOVES}

    @property
    def temperature(self) -> float:
        """T = σ²/2, or zero once 1/T² would overflow."""
        return self.sigma**2 / 2 if self.sigma > 1e-50 else 0.0

    @property
    def steps_before_sampling(self) -> int:
        """The steps in which the chain warms up, or waits for its first jump."""
        if "warm_up_steps" in self.unused:
            return self.first_jump_step
        return max(self.first_jump_step, self.warm_up_steps)

    @property
    def is_posterior(self) -> bool:
        """Whether T is 1, or as near as σ = 1.41 makes it. Only then are visits probabilities."""
        return self.use_data and math.isclose(self.temperature, 1, rel_tol=0.01)

    @property
    def has_jumps(self) -> bool:
        return self.jump_rate > 0 and any(self._odds_in_use().values())

    @property
    def has_local_jumps(self) -> bool:
        return any(odds and _is_local(name) for name, odds in self._odds_in_use().items())

    def _odds_in_use(self) -> dict[str, float]:
        odds = self.odds_by_move
        if self.local_ratio:
            return odds
        return odds | {name: 0.0 for name in odds if _is_local(name)}

    def scheduled_step(self, step: int) -> float:
        """The step size α_n.

        Parameters
        ----------
        step : int
            n, the number of steps taken.
        """
        return float(self.step_size / (1 + step / self.step_horizon) ** self.step_decay)

    def with_diffusion(self, diffusion: Geometry) -> "Settings":
        """Change the geometry, with a step size that suits it and as many jumps a step.

        Parameters
        ----------
        diffusion : str
            As for the setting of that name.
        """
        step_size = _STEP_SIZES[diffusion]
        jump_rate = self.jump_rate * self.step_size / step_size
        return replace(self, diffusion=diffusion, step_size=step_size, jump_rate=jump_rate)

    def with_objective(self, objective: str) -> "Settings":
        """Change the objective, and take its defaults where the two objectives' differ.

        Parameters
        ----------
        objective : {"subsets", "evidence"}
            The other objective.
        """
        return self if objective == self.objective else replace(self, objective=objective)

    @property
    def unused(self) -> frozenset[str]:
        """The names of the settings that have no meaning under this objective."""
        return ONLY_UNDER["evidence" if self.objective == "subsets" else "subsets"]

    def as_printed(self, *, completely: bool = False) -> "Settings":
        """The paper's update, energy, measure, loss, leaves, rebirth and draws.

        Parameters
        ----------
        completely : bool
            Also its other choices: σ = √2, at which jumps use exp(−E); no Jacobian; decreasing
            steps; g on the whole training set; and trees as large as they can be here.
        """
        chosen = _PRINTED | (_PRINTED_COMPLETELY if completely else {})
        return replace(self.with_diffusion("printed"), **chosen)

    def repaired(self, *, completely: bool = False) -> "Settings":
        """The default in place of each choice that `as_printed` makes.

        Parameters
        ----------
        completely : bool
            As for `as_printed`.
        """
        names = _PRINTED | (_PRINTED_COMPLETELY if completely else {})
        usual = Settings(objective=self.objective)
        return replace(self.with_diffusion("fisher"), **{n: getattr(usual, n) for n in names})

    def blocked_moves(self, plugins: Iterable[Any] = ()) -> list[tuple[str, str]]:
        """Each kind of move that is on while its reverse is off, with that reverse.

        Such a move has R = 0, and is never accepted.

        Parameters
        ----------
        plugins : iterable of CustomMove
            The chain's own moves, if they are to be looked at too.
        """
        odds = self._odds_in_use() if self.has_jumps else {}
        moves = MOVES | {move.name: move for move in plugins}
        pairs = [(moves[name], moves[moves[name].reverse]) for name in odds if name in moves]
        return [(a.noun, b.noun) for a, b in pairs if odds[a.name] > 0 == odds[b.name]]


SETTING_TYPES = {each.name: each.type for each in fields(Settings) if each.name != "tuned_for"}


def field_values(settings: Settings) -> dict[str, Any]:
    """The arguments that make equal settings."""
    return {name: getattr(settings, name) for name in SETTING_TYPES}


def _is_local(move: str) -> bool:
    return move in MOVES and bool(MOVES[move].is_local)


def _check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    if value not in (choices := tuple(choices)):
        raise ValueError(f"{name} must be one of {choices}, not {value!r}.")


def _check_number(name: str, value: float, span: tuple[float, float], whole: bool = False) -> None:
    low, high = span
    is_number = isinstance(value, Integral if whole else Real) and math.isfinite(value)
    if not (is_number and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {kind} {limits}, not {value!r}.")


def changed_values(before: Settings, after: Settings) -> dict[str, Any]:
    earlier = before.as_dict()
    return {name: value for name, value in after.as_dict().items() if value != earlier.get(name)}
