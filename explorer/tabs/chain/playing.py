"""What the Chain tab does for any run: its views, its timeline and its keys."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import panel as pn

from jumpforest.explorer.session.playback import Frame, Playback
from jumpforest.explorer.tabs.base import Tab
from jumpforest.explorer.tabs.chain.inspector.frame import InspectorFrame
from jumpforest.explorer.tabs.chain.inspector.share import PageMaker
from jumpforest.explorer.tabs.chain.live import LiveViews
from jumpforest.explorer.tabs.chain.transport import Transport
from jumpforest.explorer.views.any_run.fit import FitChoice
from jumpforest.explorer.widgets.components import Scrubber
from jumpforest.explorer.widgets.form import IN_A_ROW, Field, Form
from jumpforest.explorer.widgets.record import set_params
from jumpforest.explorer.widgets.style import Theme

_INSPECTOR_EVERY = 5
_SETTINGS_EVERY = 45  # Frames. A line of help can change as the chain plays.


class PageActions(NamedTuple):
    """What the tab can ask of the page around it."""

    make_room: Callable[[bool], None]
    """For the inspector, or not."""
    present: Callable[[], None]
    go_on: Callable[[str], None]
    """To a lesson, or to another of the ways that the introduction offers."""
    choose_views: Callable[[tuple[str, ...]], None]
    choose_fit: Callable[[FitChoice], None]
    edit_point: Callable[[int | None, tuple[float, ...]], None]
    make_page: PageMaker
    run_again: Callable[[], None]


class PlayingTab(Tab):
    inspector: InspectorFrame

    def __init__(
        self,
        player: Playback[Any, Any],
        live: LiveViews,
        on_edit: Callable[[str, Any], None],
        buttons: Mapping[str, Callable[[], None]],
    ) -> None:
        self._playback, self.live, self._buttons = player, live, buttons
        self._drawn: Frame[Any, Any] | None = None
        self._n_frames = 0
        self._arranged: object = None
        self.views: tuple[str, ...] = ()
        self.chosen: tuple[str, ...] = ()
        """The settings that a link or a lesson puts under the views, in `bar`."""
        self.transport = Transport(player)
        self.controls = Form(on_edit)
        self.bar = Form(on_edit, stylesheets=[IN_A_ROW], visible=False, css_classes=["bar"])
        self._scrubber = Scrubber(sizing_mode="stretch_width", margin=(4, 4, 1, 0))
        self._scrubber.param.watch(self._dragged, "requested")
        self._scrubber.param.watch(lambda event: buttons[event.new[0]](), "clicked")
        self.layout = pn.Column(live.layout, self.bar, self._scrubber, sizing_mode="stretch_both")

    @abstractmethod
    def follow(self, snapshot: Any) -> None:
        """Set the widgets to the run's settings."""

    @abstractmethod
    def point_at(self, snapshot: Any, feature: str, page: str) -> None:
        """Select a feature by its name, and open this step or the last accepted jump."""

    @abstractmethod
    def _position(self, snapshot: Any) -> str: ...

    @abstractmethod
    def _tell_views(self, frame: Frame[Any, Any], *, everything: bool) -> None:
        """Give `live` what it needs beside the snapshot."""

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
            self.views, self.chosen, self.live.options, self._drawn = views, controls, fit, None
            self.live.choose(views, with_introduction=is_introduced)

    def prepare(self, frame: Frame[Any, Any]) -> None:
        self._tell_views(frame, everything=True)
        self.live.prepare(frame.snapshot)

    def is_stale(self, snapshot: Any) -> bool:
        return self._playback.frame is not self._drawn or self.inspector.is_animating()

    def is_answer(self) -> bool:
        """Whether the latest frame responds to a command, and so must be drawn whole at once."""
        frame, drawn = self._playback.frame, self._drawn
        if frame is drawn:  # Only the inspector moves.
            return False
        return not (frame and drawn and frame.moving and frame.n_commands == drawn.n_commands)

    def draw(self, snapshot: Any) -> None:
        player = self._playback
        if self._drawn and player.take() is self._drawn:
            if self._drawn.n_commands == player.n_submitted:
                self.inspector.draw(snapshot)
            return
        everything = self.is_answer()
        self._drawn = frame = player.take()
        if frame is None:
            return
        snapshot, is_current = frame.snapshot, frame.n_commands == player.n_submitted
        self.transport.buttons.show()
        self._tell_views(frame, everything=everything)
        self.live.draw(snapshot, everything=everything)
        self._n_frames += 1
        # Until the run has caught up with the user, these would show what has just been left.
        if is_current and (everything or self._n_frames % _INSPECTOR_EVERY == 0):
            self.inspector.draw(snapshot)
        if is_current and (everything or self._n_frames % _SETTINGS_EVERY == 0):
            self.follow(snapshot)
        position = [snapshot.now.number, snapshot.furthest, self._position(snapshot)]
        set_params(self._scrubber, position=position)

    def restyle(self, theme: Theme) -> None:
        self.live.restyle(theme)
        self.inspector.restyle(theme)
        self._drawn = None

    def press(self, key: str) -> None:
        player = self._playback
        actions = {
            " ": self.transport.toggle,
            "s": player.step,
            "j": player.step_to_jump,
            "r": player.reset,
        }
        actions[key]()

    def pause(self) -> None:
        if self._playback.frame and self._playback.frame.moving:
            self._playback.suspend()

    def close(self) -> None:
        self.inspector.close()

    def _show(self, sections: Mapping[str, list[Field]], hidden: set[str]) -> None:
        """The sidebar, the bar of chosen controls, and all buttons that are not `hidden`."""
        self.controls.show({title: fields for title, fields in sections.items() if fields})
        known = self.controls.fields
        self.bar.show({"": (fields := [known[name] for name in self.chosen if name in known])})
        self.bar.visible = bool(fields)
        self._scrubber.buttons = [name for name in self._buttons if name not in hidden]

    def _with_view(self, key: str, is_shown: bool) -> tuple[str, ...]:
        others = tuple(other for other in self.views if other != key)
        return (*others, key) if is_shown or not others else others

    def _dragged(self, event: Any) -> None:
        if frame := self._playback.frame:
            self._playback.seek(min(max(int(event.new[0]), 0), frame.snapshot.furthest))
