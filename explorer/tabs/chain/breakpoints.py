"""The fields that say when a playing chain should pause."""

from collections.abc import Callable
from typing import Any

from jumpforest.engine.runs.breakpoints import Breakpoints, Pattern
from jumpforest.explorer.session.playback import Playback
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.widgets.form import Field


class BreakpointFields:
    """`read_feature` is for a run whose components have names."""

    def __init__(
        self, player: Playback[Any, Any], read_feature: Callable[[str], Pattern] | None = None
    ) -> None:
        self._player, self._read_feature = player, read_feature
        self._shown: Breakpoints | None = None
        self.entries: dict[str, str] = {}
        self.errors: dict[str, str] = {}

    def edit(self, name: str, text: str) -> None:
        if not (frame := self._player.frame):
            return
        self.entries[name], self.errors = text, {}
        accepted, refused, typed, size = self.entries.values()
        feature, size, choices = None, size.strip(), _move_choices(frame.snapshot)
        try:
            if self._read_feature and typed.strip():
                feature = self._read_feature(typed.strip())
        except ValueError as error:
            self.errors["pause_feature"] = str(error)
        if size and not size.isdecimal():
            self.errors["pause_size"] = "Give a whole number."
        self._player.breakpoints = self._shown = Breakpoints(
            choices.get(accepted, frozenset()),
            feature,
            int(size) if size.isdecimal() else None,
            choices.get(refused, frozenset()),
        )
        self._player.refresh()

    def fields(self, snapshot: RunSnapshot, example: str = "") -> list[Field]:
        choices, stops = _move_choices(snapshot), self._player.breakpoints
        if stops is not self._shown:  # Another run was opened, or this page is new.
            self._shown, self.errors = stops, {}
            named = {labels: name for name, labels in choices.items()}
            self.entries = {
                "pause_move": named.get(stops.moves, "never"),
                "pause_refused": named.get(stops.refused, "never"),
                "pause_feature": stops.feature.text if stops.feature else "",
                "pause_size": "" if stops.size is None else str(stops.size),
            }
        fields, moves = [], [(label, label) for label in choices]
        if "jumps" in snapshot.tables:
            fields.append(Field("pause_move", "menu", "Pause on an accepted", options=moves))
            fields.append(Field("pause_refused", "menu", "Pause on a refused", options=moves))
        if self._read_feature:
            label = "Pause when it enters or leaves"
            fields.append(Field("pause_feature", "text", label, placeholder=example))
        label = f"Pause when {snapshot.record.layout.size_name} reaches"
        fields.append(Field("pause_size", "text", label, placeholder="a number"))
        return [
            field._replace(value=self.entries[field.name], error=self.errors.get(field.name, ""))
            for field in fields
        ]


def _move_choices(snapshot: RunSnapshot) -> dict[str, frozenset[str]]:
    choices: dict[str, frozenset[str]] = {"never": frozenset()}
    moves = snapshot.record.layout.moves
    for name in dict.fromkeys(move.name for move in moves):
        labels = [move.label for move in moves if move.name == name]
        if len(labels) > 1:
            choices[f"any {name}"] = frozenset(labels)
        choices |= {label: frozenset([label]) for label in labels}
    return choices
