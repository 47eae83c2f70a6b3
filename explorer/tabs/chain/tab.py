"""The first tab: the live chain, with its settings, timeline and inspector."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import panel as pn

from jumpforest.engine.forest.chain.recording import FOREST_TIMES
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.screening.screen import product_tree
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.player import Frame, Player
from jumpforest.explorer.tabs.base import Tab
from jumpforest.explorer.tabs.chain import status
from jumpforest.explorer.tabs.chain.controls import SettingsPanel
from jumpforest.explorer.tabs.chain.inspector.panel import Inspector
from jumpforest.explorer.tabs.chain.inspector.share import PageMaker
from jumpforest.explorer.tabs.chain.live import LiveViews
from jumpforest.explorer.tabs.chain.transport import Transport
from jumpforest.explorer.views.any_run.fit import FitChoice
from jumpforest.explorer.widgets.components import Scrubber
from jumpforest.explorer.widgets.record import set_params
from jumpforest.explorer.widgets.style import Theme

_INSPECTOR_EVERY = 5
_SETTINGS_EVERY = 45  # Frames. A line of help can change as the chain plays.


class PageActions(NamedTuple):
    """What the tab can ask of the page around it."""

    make_room: Callable[[bool], None]
    """For the inspector, or not."""
    present: Callable[[], None]
    open_lesson: Callable[[str], None]
    choose_views: Callable[[tuple[str, ...]], None]
    choose_fit: Callable[[FitChoice], None]
    edit_point: Callable[[int | None, tuple[float, ...]], None]
    make_page: PageMaker
    run_again: Callable[[], None]


class ChainTab(Tab):
    def __init__(self, player: Player, page: PageActions) -> None:
        self._player = player
        self._drawn: Frame | None = None
        self._n_frames = 0
        self._arranged: object = None
        self.transport = Transport(player)
        self.settings = SettingsPanel(player, page.choose_views, page.choose_fit)
        self.inspector = inspector = Inspector(player, page.make_room, page.make_page)
        self.live = LiveViews(player, inspector, page.open_lesson, page.edit_point)
        self._buttons = {
            "Run again": page.run_again,
            "Slow motion": inspector.show_step,
            "Why?": lambda: inspector.open("why"),
            "Check": lambda: inspector.open("check"),
            "Exact law": lambda: inspector.open("law"),
            "Export": lambda: inspector.open("share"),
            "Present": page.present,
        }
        self._scrubber = Scrubber(sizing_mode="stretch_width", margin=(4, 4, 1, 0))
        self._scrubber.param.watch(self._dragged, "requested")
        self._scrubber.param.watch(lambda event: self._buttons[event.new[0]](), "clicked")
        self.layout = pn.Column(
            self.live.layout, self.settings.bar, self._scrubber, sizing_mode="stretch_both"
        )
        self.controls = self.settings.form

    def arrange(
        self,
        views: tuple[str, ...],
        controls: tuple[str, ...],
        fit: FitChoice,
        *,
        is_introduced: bool,
    ) -> None:
        if (views, controls, fit, is_introduced) != self._arranged:
            self._arranged = views, controls, fit, is_introduced
            self.settings.fit = self.live.fit_options = fit
            self.settings.views, self.settings.chosen, self._drawn = views, controls, None
            self.live.choose(views, with_introduction=is_introduced)

    def follow(self, snapshot: Snapshot) -> None:
        """Set the widgets to the run's settings."""
        self.settings.show(snapshot)
        is_offered = {
            "Exact law": FOREST_TIMES in snapshot.now.numbers,
            "Run again": snapshot.record.start > 0,
        }
        self._scrubber.buttons = [name for name in self._buttons if is_offered.get(name, True)]

    def point_at(self, snapshot: Snapshot, feature: str, page: str) -> None:
        """Select a feature by its name, and open this step or the last accepted jump, slowly."""
        with suppress(ValueError):  # No such column: the heaviest tree is shown, as usual.
            typed = TypedFeature.of(feature, snapshot.dataset)
            held = list(filter(typed.matches, snapshot.now.components))
            self._player.focus(selected=held[0] if held else product_tree(typed.columns))
        if page == "step":
            self.inspector.show_step()
        elif page == "jump" and snapshot.latest:
            self.inspector.show_jump(snapshot.latest[0], slowly=True)

    def is_stale(self, snapshot: Snapshot) -> bool:
        return self._player.frame is not self._drawn or self.inspector.is_animating()

    def is_answer(self) -> bool:
        """Whether the latest frame responds to a command, and so must be drawn whole at once."""
        frame, drawn = self._player.frame, self._drawn
        if frame is drawn:  # Only the inspector moves.
            return False
        return not (frame and drawn and frame.moving and frame.n_commands == drawn.n_commands)

    def draw(self, snapshot: Snapshot) -> None:
        if self._drawn and self._player.take() is self._drawn:
            if self._drawn.n_commands == self._player.n_submitted:
                self.inspector.draw(snapshot)
            return
        everything = self.is_answer()
        self._drawn = frame = self._player.take()
        if frame is None:
            return
        snapshot, is_current = frame.snapshot, frame.n_commands == self._player.n_submitted
        self.transport.buttons.show()
        self.live.draw(snapshot, everything=everything)
        self._n_frames += 1
        # Until the run has caught up with the user, these would show what has just been left.
        if is_current and (everything or self._n_frames % _INSPECTOR_EVERY == 0):
            self.inspector.draw(snapshot)
        if is_current and (everything or self._n_frames % _SETTINGS_EVERY == 0):
            self.follow(snapshot)
        position = [snapshot.now.number, snapshot.furthest, status.position(snapshot)]
        set_params(self._scrubber, position=position)

    def restyle(self, theme: Theme) -> None:
        self.live.restyle(theme)
        self.inspector.restyle(theme)
        self._drawn = None

    def notices(self) -> list[list[str]]:
        snapshot = self._drawn.snapshot if self._drawn else None
        errors = self.settings.breakpoints.errors.values()
        lines = [["error", f"A breakpoint is ignored. {error}"] for error in errors]
        return lines + status.chain_notices(self._player, snapshot)

    def press(self, key: str) -> None:
        player = self._player
        actions = {
            " ": self.transport.toggle,
            "s": player.step,
            "j": player.step_to_jump,
            "r": player.reset,
        }
        actions[key]()

    def pause(self) -> None:
        if self._player.frame and self._player.frame.moving:
            self._player.suspend()

    def close(self) -> None:
        self.inspector.close()

    def _dragged(self, event: Any) -> None:
        if frame := self._player.frame:
            self._player.seek(min(max(int(event.new[0]), 0), frame.snapshot.furthest))
