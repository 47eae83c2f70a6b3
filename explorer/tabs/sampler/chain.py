"""The first tab, for any sampler: only the views and controls that its run can fill."""

from dataclasses import replace
from typing import Any

import numpy as np

from jumpforest.engine.phrases import figure
from jumpforest.engine.samplers.harness import USE_DATA, Harness
from jumpforest.explorer.session.playback import Frame
from jumpforest.explorer.session.samplers.player import SamplerPlayer
from jumpforest.explorer.session.samplers.project import SamplerProject
from jumpforest.explorer.session.samplers.snapshot import SamplerSnapshot
from jumpforest.explorer.tabs.chain.breakpoints import BreakpointFields
from jumpforest.explorer.tabs.chain.controls import view_fields
from jumpforest.explorer.tabs.chain.live import LiveViews
from jumpforest.explorer.tabs.chain.playing import PageActions, PlayingTab
from jumpforest.explorer.tabs.sampler import words
from jumpforest.explorer.tabs.sampler.inspector import SamplerInspector
from jumpforest.explorer.views.any_run.base import Actions
from jumpforest.explorer.views.any_run.components import ComponentsView
from jumpforest.explorer.widgets.form import Field
from jumpforest.explorer.widgets.glossary import EXPLANATIONS

KNOB = "knob."
"""Begins the name of a sampler's own knob, in a link and in the page."""

_N_STOPS, _MOST_LISTED = 21, 200
_HINT = "Space plays · S steps · J goes to the next change of k · R resets · P presents"


class SamplerTab(PlayingTab):
    inspector: SamplerInspector

    def __init__(self, player: SamplerPlayer, page: PageActions) -> None:
        self._player, self._page = player, page
        self.inspector = inspector = SamplerInspector(player, page.make_room, page.make_page)
        self._breakpoints = BreakpointFields(player)
        actions = Actions.none()._replace(
            inspect_jump=inspector.show_jump, zoom=lambda steps: player.focus(zoom=steps)
        )
        buttons = {
            "Help": lambda: inspector.open("help"),
            "Export": lambda: inspector.open("share"),
            "Present": page.present,
        }
        live = LiveViews(actions, player.refresh, page.go_on)
        super().__init__(player, live, self._edited, buttons)

    def follow(self, snapshot: SamplerSnapshot) -> None:
        sections = {
            "": [*knob_fields(snapshot), *self._viewing_fields(snapshot)],
            "Breakpoints": self._breakpoints.fields(snapshot),
            "Views": view_fields(snapshot, self.views),
        }
        self._show(sections, set())

    def point_at(self, snapshot: SamplerSnapshot, feature: str, page: str) -> None:
        """`feature` is the name of a move, if only its jumps are wanted."""
        accepted = snapshot.record.proposals(0, accepted_only=True)
        if wanted := [jump for jump in accepted if feature in ("", jump.move.label)]:
            self.inspector.show_jump(wanted[-1])

    def caption(self, snapshot: SamplerSnapshot) -> str:
        return words.caption(snapshot)

    def notices(self) -> list[list[str]]:
        errors, remark = self._breakpoints.errors.values(), self._player.remark
        lines = [["error", f"A breakpoint is ignored. {error}"] for error in errors]
        return lines + ([["busy", remark]] if remark else [["note", _HINT]])

    def _position(self, snapshot: SamplerSnapshot) -> str:
        return words.position(snapshot)

    def _tell_views(
        self, frame: Frame[SamplerProject, SamplerSnapshot], *, everything: bool
    ) -> None:
        recalled = frame.snapshot.recalled
        self.live.proposal = recalled.sides if recalled else None

    def _viewing_fields(self, snapshot: SamplerSnapshot) -> list[Field]:
        fields, options, names = [], self.live.options, snapshot.record.layout.parameters
        if (n_chains := min(len(snapshot.run.chains), _MOST_LISTED)) > 1:
            numbers = [(str(number), number) for number in range(n_chains)]
            label = "Walker on screen" if snapshot.info.is_ensemble else "Chain on screen"
            about = "p(k) and the mean curve are of all"
            fields.append(Field("chain", "menu", label, snapshot.shown, numbers, about))
        if ComponentsView.key in self.views:
            if len(names) > 1:
                choices = [(name, place) for place, name in enumerate(names)]
                chosen = min(options.parameter, len(names) - 1)
                fields.append(Field("parameter", "menu", "Components shows", chosen, choices))
            colours = [("Colour by chain", False), ("By label", True)]
            field = Field("labels", "choice", "Colour by", options.shows_labels, colours)
            fields.append(field._replace(explanation=EXPLANATIONS["labels"]))
        return fields

    def _edited(self, name: str, value: Any) -> None:
        if name.startswith(KNOB) or name == USE_DATA:
            self._player.change({name.removeprefix(KNOB): value})
        elif name in self._breakpoints.entries:
            self._breakpoints.edit(name, value)
        elif name == "chain":
            self._player.show_chain(value)
        elif name == "parameter":
            self._page.choose_fit(replace(self.live.options, parameter=value))
        elif name == "labels":
            self._page.choose_fit(replace(self.live.options, shows_labels=value))
        else:
            self._page.choose_views(self._with_view(name.removeprefix("view_"), value))


def knob_fields(snapshot: SamplerSnapshot) -> list[Field]:
    """Their values at the end of the run, from which a change would hold."""
    recipe = snapshot.recipe
    if not (recipe and (harness := recipe.harness)):
        return []
    values = {**harness.defaults, **recipe.changes[-1][1]}
    fields = [_knob_field(harness, name, values[name]) for name in harness.sampler.knobs]
    if harness.defaults[USE_DATA]:
        about = "Off, the chains should return the prior"
        field = Field(USE_DATA, "switch", "Use the data", values[USE_DATA], help=about)
        fields.append(field._replace(explanation=EXPLANATIONS[USE_DATA]))
    return fields


def _knob_field(harness: Harness, name: str, value: Any) -> Field:
    choices, label = harness.sampler.knobs[name], words.label(name[0].upper() + name[1:])
    if isinstance(choices, list):
        return Field(KNOB + name, "menu", label, value, [(words.written(c), c) for c in choices])
    (low, high), usual = choices, harness.defaults[name]
    spaced = np.geomspace if 0 < 10 * low <= high else np.linspace
    digits = 2 + max(int(np.log10(abs(high) / (high - low) + 1e-9)), 0) if high > low else 2
    stops = [float(f"{stop:.{digits}g}") for stop in spaced(low, high, _N_STOPS)]
    own = {type(usual)(stop) for stop in (low, high, *stops)} | {usual, value}
    options = [(figure(stop, digits + 1), stop) for stop in sorted(own) if low <= stop <= high]
    return Field(KNOB + name, "slider", label, value, options, waits=True)
