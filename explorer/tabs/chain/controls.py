"""The sidebar's settings. It sends edits to the player, and shows what the run then uses."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from jumpforest.engine import Dataset, Settings, suggest_settings
from jumpforest.engine.forest.features.axes import input_columns
from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.forest.objectives.kinds import OBJECTIVES, objective_of
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.tabs.chain.breakpoints import BreakpointFields
from jumpforest.explorer.views.any_run.components import ComponentsView
from jumpforest.explorer.views.any_run.fit import FitChoice, FitView
from jumpforest.explorer.views.catalogue import VIEWS
from jumpforest.explorer.views.forest.marginals import MarginalsView
from jumpforest.explorer.views.knobs import BANDWIDTH, FOLDED, MAIN, Knob, odds_knob
from jumpforest.explorer.widgets.form import Field
from jumpforest.explorer.widgets.glossary import EXPLANATIONS

_FIT_AXES, _MOST_LISTED = ("fit_across", "fit_up"), 200
_PRESETS = {"All as printed": Settings.as_printed, "All repaired": Settings.repaired}
_PARAMETER = re.compile(r"^([\w, ]+) : .*\n((?: {4}.*\n)+)", re.MULTILINE)
_EXPLANATIONS = {
    name: " ".join(text.replace("`", "").split())
    for names, text in _PARAMETER.findall(inspect.getdoc(Settings) or "")
    for name in names.split(", ")
} | EXPLANATIONS
"""A setting that the glossary lacks has the words of `Settings`."""


class SettingsPanel:
    def __init__(self, player: Player, on_fit: Callable[[FitChoice], None]) -> None:
        self._player, self._on_fit = player, on_fit
        self.fit = FitChoice()
        self.breakpoints = BreakpointFields(player, self._read_feature)
        self._dataset: Dataset | None = None
        self._left: dict[str, Settings] = {}

    def sections(
        self, snapshot: Snapshot, views: Sequence[str], fit: FitChoice
    ) -> dict[str, list[Field]]:
        """Only the controls that do something for the run and the views on screen."""
        self.fit = fit
        local = [move for move in snapshot.moves if move.name.startswith("local_")]
        main = [*MAIN, *(odds_knob(move) for move in snapshot.moves if move not in local)]
        main += [BANDWIDTH] if MarginalsView.key in views else []
        folded = FOLDED | {"Jumps": (*FOLDED["Jumps"], *map(odds_knob, local))}
        sections = {
            title: [knob_field(knob, snapshot) for knob in knobs if knob.acts_on(snapshot)]
            for title, knobs in {"": main, **folded}.items()
        }
        if len(snapshot.dataset.target.objectives) > 1:
            sections[""].insert(0, _objective_field(snapshot))
        if objective_of(snapshot.settings).uses_loss:
            presets = [Field(name, "button", name, narrow=True) for name in _PRESETS]
            sections["The paper's choices"] = presets
        example = "*".join(snapshot.dataset.feature_names[:2])
        sections["Breakpoints"] = self.breakpoints.fields(snapshot, example)
        sections["Views"] = view_fields(snapshot, views)
        if {FitView.key, ComponentsView.key} & set(views):
            sections["Fit"] = _fit_fields(fit, snapshot)
        return sections

    def edit(self, name: str, value: Any) -> None:
        player = self._player
        if name in self.breakpoints.entries:
            self.breakpoints.edit(name, value)
        elif name in _FIT_AXES:
            places = [*self.fit.columns, -1, -1][:2]
            places[_FIT_AXES.index(name)] = value
            columns = tuple(place for place in places if place >= 0) if places[0] >= 0 else ()
            self._on_fit(replace(self.fit, columns=columns))
        elif name == "surface":
            self._on_fit(replace(self.fit, shows_mean=value))
        elif name == BANDWIDTH.name:
            player.set_bandwidth(value)
        elif name == "objective":
            self._start_with(value)
        elif name not in _PRESETS:
            player.change({name: value})
        elif player.frame:
            chosen = _PRESETS[name](player.frame.snapshot.settings, completely=True)
            player.change(chosen.as_dict())

    def _read_feature(self, text: str) -> TypedFeature:
        assert self._player.frame
        return self._player.frame.snapshot.typed(text)

    def _start_with(self, objective: str) -> None:
        """Start a new run. Coming back to an objective brings back the settings that it had."""
        if not (frame := self._player.frame) or frame.snapshot.settings.objective == objective:
            self._player.refresh()
            return
        dataset, settings = frame.snapshot.dataset, frame.snapshot.settings
        if dataset is not self._dataset:
            self._dataset, self._left = dataset, {}
        self._left[settings.objective] = settings
        self._player.focus(selected=None, pinned=())  # The two objectives have no tree in common.
        self._player.reset(
            settings=self._left.get(objective) or suggest_settings(dataset, objective=objective)
        )


def _fit_fields(options: FitChoice, snapshot: Snapshot) -> list[Field]:
    names, inputs = input_columns(snapshot.dataset), snapshot.dataset.inputs
    across, up = [*(place for place in options.columns if place < len(names)), -1, -1][:2]
    listed = set(range(len(names)))
    if len(listed) > _MOST_LISTED:  # Of a wide table, the columns that the heaviest trees use.
        used = {inputs[column].column for tree in snapshot.ranking for column in tree.columns}
        listed = {place for place, name in enumerate(names) if name in used}
    columns = [(names[place], place) for place in sorted((listed | {across, up}) - {-1})]
    fields = [
        Field("fit_across", "menu", "Across", across, [("The leading columns", -1), *columns]),
        Field("fit_up", "menu", "Up", up, [("The target", -1), *columns]),
        Field("surface", "choice", "Surface", options.shows_mean, [("Now", False), ("Mean", True)]),
    ]
    if across < 0:
        fields[1] = fields[1]._replace(reason="Choose a column across first")
    return fields if len(names) > 1 else []


def view_fields(snapshot: RunSnapshot, shown: Sequence[str]) -> list[Field]:
    views = (view for view in VIEWS if view.needs <= snapshot.tables)
    return [Field(f"view_{view.key}", "switch", view.title, view.key in shown) for view in views]


def _objective_field(snapshot: Snapshot) -> Field:
    objective = snapshot.settings.objective
    options = [(kind.label, name) for name, kind in OBJECTIVES.items()]
    help_line = OBJECTIVES[objective].energy
    field = Field("objective", "choice", "Objective", objective, options, help_line)
    return field._replace(explanation=_EXPLANATIONS["objective"])


def knob_field(knob: Knob, snapshot: Snapshot) -> Field:
    settings, opening = snapshot.settings, snapshot.recipe.settings
    value = snapshot.focus.bandwidth if knob is BANDWIDTH else settings.as_dict()[knob.name]
    help_line = knob.help(snapshot) if callable(knob.help) else knob.help
    field = Field(knob.name, "switch", knob.label, value, help=help_line, narrow=knob.narrow)
    field = field._replace(explanation=_EXPLANATIONS.get(knob.name, ""))
    if isinstance(knob.values, Mapping):
        return field._replace(kind="menu", options=list(knob.values.items()))
    if isinstance(value, bool):
        return field
    stops = {*knob.stops(settings), value}
    if opening.diffusion == settings.diffusion:  # The way back to where the run began stays open.
        stops.add(opening.as_dict().get(knob.name, value))
    return field._replace(
        kind="slider",
        waits=True,
        options=[(f"{s:,.{4 if s < 1000 else 7}g}", s) for s in sorted(stops)],
    )
