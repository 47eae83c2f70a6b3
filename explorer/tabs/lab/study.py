"""The base class of the lab's three studies."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bokeh.models import LayoutDOM

from jumpforest.engine.arrays import Floats
from jumpforest.explorer.tabs.lab.datasets import LabTable
from jumpforest.explorer.tabs.lab.recorder import Fit
from jumpforest.explorer.tabs.lab.widgets import Menus
from jumpforest.explorer.widgets.cards import Card, CardGrid, Key
from jumpforest.explorer.widgets.style import Theme

OPTIMISERS = {"BFGS": "bfgs", "DFP": "dfp", "Newton": "newton", "Steepest ascent": "steepest"}


@dataclass(frozen=True, eq=False)
class StudyState:
    """What is to be drawn."""

    table: LabTable
    frames: Sequence[Any]
    position: int
    widening: float
    """The bandwidth, as a multiple of the default."""
    loadings: Floats | None
    """The direction on show, in a study that has one."""
    by_hand: bool
    is_finished: bool
    """Whether the frames are all that there will be."""


class Study(ABC):
    """A kind of fit, and six cards that show it."""

    is_search = True
    """Whether its frames are the iterates of a search for directions."""
    bandwidth_help: str
    menus: Menus
    """A change of one of them starts a new fit."""

    def __init__(self, models: dict[str, LayoutDOM]) -> None:
        self.theme = Theme()
        self._models = list(models.values())
        self._cards = [Card(title, model) for title, model in models.items()]
        self._grid = CardGrid(self._cards, n_columns=3)
        self.layout = self._grid.layout
        self.layout.visible = False

    @abstractmethod
    def fit(self, seed: int, widening: float) -> Fit:
        """The fit that the menus ask for now. It will run on the worker."""

    @abstractmethod
    def caption(self, state: StudyState) -> str:
        """A sentence on what is on show."""

    @abstractmethod
    def _draw(self, state: StudyState) -> Sequence[Sequence[Key]]:
        """Update the plots, and give each card's legend."""

    def first_position(self, frames: Sequence[Any]) -> int:
        """The frame to show first."""
        return 0

    def text_width(self) -> object:
        """The size that text is fitted to. A change of it needs a new picture."""
        return None

    def draw(self, state: StudyState) -> None:
        for card, legend in zip(self._cards, self._draw(state), strict=True):
            card.set_legend(legend)
        self._grid.mount()

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        for model in self._models:
            theme.apply(model)
