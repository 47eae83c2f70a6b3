"""What is asked of a search."""

from dataclasses import asdict, dataclass
from numbers import Integral

from jumpforest.engine.forest.objectives.kinds import OBJECTIVES
from jumpforest.engine.forest.plugins.bundle import NO_PLUGINS, Plugins
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.selection.fitting.options import FitOptions

RANGES = {"top": (1, 1000), "seed": (0, 2**32 - 1), "folds": (2, 20), "chains": (1, 64)}
_LEAST_STEPS = 400


@dataclass(frozen=True, kw_only=True)
class Request:
    """All that decides a selection's result. A saved file holds it, under these names."""

    top: int = 10
    seed: int = 0
    folds: int = 5
    chains: int | None = None
    """None leaves the number to the fit, as it does the steps."""
    steps: int | None = None
    products: bool = True
    objective: str = "auto"
    settings: Settings | None = None
    """Those of every chain, in place of the ones chosen from the data."""
    max_time: float | None = None
    """Seconds for all the fits together."""
    plugins: tuple[str, ...] = ()
    """The names of the user's moves, energies and loss."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "plugins", tuple(self.plugins))
        for name, (low, high) in (RANGES | {"steps": (1, 10**9)}).items():
            value: object = getattr(self, name)
            if value is None and name in ("chains", "steps"):
                continue
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise ValueError(f"{name} must be a whole number from {low} to {high}: {value!r}.")
        if not isinstance(self.settings, Settings | None):
            raise ValueError(f"settings must be a Settings or None, not {self.settings!r}.")
        if self.settings and self.objective not in ("auto", self.settings.objective):
            raise ValueError(f"objective is {self.objective!r}, but the settings have another.")
        self.fit_options()  # It checks the rest.

    def fit_options(self, offered: Plugins = NO_PLUGINS) -> FitOptions:
        """Those of each fit: the same request, under the estimators' names."""
        fixed = asdict(self.settings) if self.settings else {}
        if fixed and not self.products:
            fixed["max_leaves"] = 1
        # A short run could end before the first jump that such settings allow.
        wait = fixed.get("first_jump_step", 0)
        steps = max(_LEAST_STEPS, 4 * wait) if wait > _LEAST_STEPS // 8 else None
        objective, own = fixed.get("objective", self.objective), offered.only(self.plugins)
        own = own.under(objective) if objective in OBJECTIVES else own
        return FitOptions(
            moves=own.moves,
            energies=own.energies,
            loss=own.loss,
            n_features_to_select=self.top,
            objective=objective,
            compose=bool(self.products),
            ranking="weight" if fixed.get("information_weight") else "auto",
            n_chains=self.chains,
            n_steps=self.steps or steps,
            settings=fixed,
            max_time=self.max_time,
            random_state=self.seed,
        )
