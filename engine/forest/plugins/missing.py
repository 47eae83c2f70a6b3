"""Stand-ins for the code that a saved run names, so that the run can be read without it."""

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from jumpforest.engine.errors import DataError
from jumpforest.engine.forest.plugins.bundle import Plugins
from jumpforest.engine.forest.plugins.custom import CustomEnergy, CustomLoss, CustomMove
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood


def needs_code(names: Iterable[str]) -> str:
    return (
        f"This needs code that is not loaded: {', '.join(names)}. A saved run holds "
        "none. Give --plugin FILE.py to the command or, in Python, pass plugins= or classifier=."
    )


class Missing:
    def __init__(self, needed: str) -> None:
        self.needed, self.name = needed, needed.partition(" ")[2]

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Missing) and other.needed == self.needed

    def __hash__(self) -> int:
        return hash(self.needed)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise DataError(needs_code([self.needed]))

    prepare = draw = apply = value = score = _refuse


class _StandIn(Missing, CustomMove, CustomEnergy, CustomLoss):
    """For a move, an energy or a loss."""


class MissingLikelihood(Missing, CustomLikelihood):
    def __init__(self, name: str, stored_values: list[float] | None) -> None:
        super().__init__(f"likelihood {name}")
        self.stored_values = stored_values

    log_density = mean = _values = Missing._refuse


def named_plugins(names: Iterable[str], loaded: Plugins) -> Plugins:
    """The plug-ins that have these names, with a stand-in for each that is not among `loaded`."""
    own = loaded.only(names := list(names))
    kinds: Mapping[str, list[Any]] = {"move": [], "energy": [], "loss": []}
    for name in names:
        if name not in own.names:
            kinds[name.partition(" ")[0]].append(_StandIn(name))
    absent = Plugins.of(kinds["move"], kinds["energy"], next(iter(kinds["loss"]), None))
    moves = sorted((*own.moves, *absent.moves), key=lambda move: move.name)
    energies = sorted(
        (*own.energies, *absent.energies), key=lambda energy: names.index(f"energy {energy.name}")
    )
    return Plugins(tuple(moves), tuple(energies), own.loss or absent.loss)
