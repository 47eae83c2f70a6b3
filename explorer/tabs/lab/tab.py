"""The density lab: three studies of Silva's report, on rows of the user's choice."""

import math
import time
from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from jumpforest.engine.density.vectors import angle_of, loadings_at
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.tabs.lab.data_menus import DataMenus
from jumpforest.explorer.tabs.lab.discriminant import DiscriminantStudy
from jumpforest.explorer.tabs.lab.playhead import Playhead
from jumpforest.explorer.tabs.lab.pursuit import PursuitStudy
from jumpforest.explorer.tabs.lab.recorder import FitRecorder, Recording
from jumpforest.explorer.tabs.lab.study import Study, StudyState
from jumpforest.explorer.tabs.lab.support import SupportStudy
from jumpforest.explorer.tabs.lab.widgets import PlayButtons, Sliders, button, side_by_side
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.style import Theme

_KEYS = "Space plays · S steps · J skips to the top of a climb, then to its decision · R resets"


class LabTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._recorder = FitRecorder()
        self._playhead = Playhead()
        self._theme = Theme()
        self._requested: object = None
        self._drawn: object = None
        self._opened: Recording | None = None
        self._user_angle: float | None = None
        """The angle that the user has set, in degrees."""

        self._builders: dict[str, Callable[[], Study]] = {
            "Projection pursuit": lambda: PursuitStudy(self._set_angle),
            "Discriminant": lambda: DiscriminantStudy(self._set_angle),
            "Support vectors": SupportStudy,
        }
        self._studies: dict[str, Study] = {}
        self._switch = pmui.RadioButtonGroup(
            options=list(self._builders),
            value="Projection pursuit",
            size="small",
            margin=0,
            align="center",
            sx={"& .MuiToggleButton-root": {"padding": "3px 12px", "whiteSpace": "nowrap"}},
        )
        self._study = self._chosen_study()
        self._buttons = PlayButtons(self.press)
        self._caption = Lines(
            sizing_mode="stretch_width",
            margin=(6, 4, 2, 4),
            styles={"min-height": "22px"},
            css_classes=["caption"],
        )
        self._plots = pn.Column(sizing_mode="stretch_both", styles={"min-height": "0"})
        bar = pn.Row(self._switch, pn.HSpacer(), self._buttons.layout, sizing_mode="stretch_width")
        self.layout = pn.Column(bar, self._caption, self._plots, sizing_mode="stretch_both")

        self._rows = DataMenus()
        self._menus = pn.Column(sizing_mode="stretch_width")
        self._sliders = Sliders(self._set_angle)
        wide = {"sizing_mode": "stretch_width", "margin": (8, 0)}
        self._cancel = button("Cancel", self._recorder.cancel, **wide)
        self.controls = pn.Column(
            self._rows.layout,
            self._menus,
            self._sliders.layout,
            side_by_side(
                button("Fit again", self._refit, variant="outlined", **wide), self._cancel
            ),
            sizing_mode="stretch_width",
            margin=(6, 14),
        )

    def _chosen_study(self) -> Study:
        """A study is built when it is first needed."""
        name = self._switch.value
        if name not in self._studies:
            self._studies[name] = self._builders[name]()
            self._studies[name].restyle(self._theme)
        return self._studies[name]

    def is_stale(self, snapshot: Snapshot) -> bool:
        self._study = study = self._chosen_study()
        seed = snapshot.recipe.seed
        rows, read, pair = self._rows.request(snapshot, needs_pair=not study.is_search)
        asked = study, rows, seed, [*study.menus.chosen.values()]
        if asked != self._requested:
            self._requested, self._playhead, self._user_angle = asked, Playhead(), None
            self._recorder.start(read, pair, study.fit(seed, self._sliders.widening))
        recording = self._recorder.recording
        if recording.frames and recording is not self._opened:
            self._opened = recording
            self._playhead.seek(study.first_position(recording.frames), recording.frames)
        self._playhead.tick(recording.frames, time.monotonic(), more_to_come=recording.is_running)
        return self._picture_key() != self._drawn

    def draw(self, snapshot: Snapshot) -> None:
        self._drawn = self._picture_key()
        study, recording = self._study, self._recorder.recording
        state = self._study_state()
        self._arrange(study, has_plots=state is not None)
        self._rows.show(recording.whole, needs_pair=not study.is_search)
        self._buttons.show(playing=self._playhead.playing)
        self._cancel.disabled = not recording.is_running
        if state is None:
            self._caption.lines = [self._why_empty()]
            return
        study.draw(state)
        self._caption.lines = [["verdict", study.caption(state)]]
        loadings, angle = state.loadings, None
        if loadings is not None and len(loadings) == 2:
            angle = (
                math.degrees(angle_of(loadings)) if self._user_angle is None else self._user_angle
            )
        self._sliders.show(study.bandwidth_help, angle, follow=not self._playhead.playing)

    def caption(self, snapshot: Snapshot) -> str:
        return f"{self._rows.caption(snapshot.recipe.seed)}; {self._switch.value.lower()}"

    def restyle(self, theme: Theme) -> None:
        self._theme, self._drawn = theme, None
        for study in self._studies.values():
            study.restyle(theme)

    def notices(self) -> list[list[str]]:
        recording = self._recorder.recording
        if recording.is_running:
            return [["busy", f"{recording.stage}…"]]
        if recording.error and recording.frames:
            return [["error", recording.error]]
        if recording.is_cancelled and recording.frames:
            return [["warning", "The fit was cancelled. What it had found can still be played."]]
        return [["note", _KEYS]] if self._study.is_search and recording.frames else []

    def press(self, key: str) -> None:
        playhead, frames = self._playhead, self._recorder.recording.frames
        if not (frames and self._study.is_search):
            return
        self._user_angle = None
        if key == "j":
            playhead.to_next_decision(frames)
        elif key == " " and not playhead.playing:
            playhead.play(frames)
        else:
            steps = {" ": 0, "s": 1, "b": -1, "r": -playhead.position}[key]
            playhead.seek(playhead.position + steps, frames)

    def pause(self) -> None:
        self._playhead.playing = False
        if self._recorder.recording.is_running:
            self._recorder.cancel()
            self._refit()

    def close(self) -> None:
        self._recorder.close()

    def _refit(self) -> None:
        self._requested = None

    def _set_angle(self, degrees: float) -> None:
        self._playhead.seek(self._playhead.position, self._recorder.recording.frames)
        self._user_angle = min(max(round(degrees), 0), 179)

    def _picture_key(self) -> tuple[Any, ...]:
        """All that a picture depends on."""
        recording, playhead = self._recorder.recording, self._playhead
        turning = playhead.turning(recording.frames) if playhead.playing else 0.0
        fit = recording, self._opened, recording.whole, len(recording.frames), recording.is_running
        place = playhead.position, turning, playhead.playing, self._user_angle
        return fit, place, self._sliders.widening, self._study.text_width()

    def _study_state(self) -> StudyState | None:
        recording = self._recorder.recording
        if recording is not self._opened or recording.table is None:
            return None
        frames, table, loadings = tuple(recording.frames), recording.table, None
        by_hand = self._user_angle is not None and len(table.names) == 2
        if self._study.is_search:
            loadings = self._playhead.loadings(frames)
            loadings = loadings_at(math.radians(self._user_angle or 0)) if by_hand else loadings
        position, widening = self._playhead.position, self._sliders.widening
        return StudyState(
            table, frames, position, widening, loadings, by_hand, recording.is_finished
        )

    def _arrange(self, chosen: Study, *, has_plots: bool) -> None:
        self._buttons.layout.visible = chosen.is_search
        for study in self._studies.values():
            if study.layout not in self._plots.objects:
                self._menus.append(study.menus)
                self._plots.append(study.layout)
            study.menus.visible = study is chosen
            study.layout.visible = study is chosen and has_plots

    def _why_empty(self) -> list[str]:
        """Why there is nothing to show."""
        recording = self._recorder.recording
        if recording.error:
            return ["verdict error", recording.error]
        if recording.is_cancelled:
            return ["verdict warning", "The fit was cancelled. Press Fit again to start it anew."]
        return ["verdict", "Fitting…"]
