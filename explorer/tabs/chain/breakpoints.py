"""The fields that say when a playing chain should pause."""

from jumpforest.engine.forest.features.typed import TypedFeature
from jumpforest.engine.runs.breakpoints import Breakpoints
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.player import Player
from jumpforest.explorer.widgets.form import Field


class BreakpointFields:
    def __init__(self, player: Player) -> None:
        self._player = player
        self._shown: Breakpoints | None = None
        self.entries: dict[str, str] = {}
        self.errors: dict[str, str] = {}

    def edit(self, name: str, text: str) -> None:
        if not (frame := self._player.frame):
            return
        self.entries[name], self.errors = text, {}
        move, typed, size = (entry.strip() for entry in self.entries.values())
        feature = None
        try:
            feature = TypedFeature.of(typed, frame.snapshot.dataset) if typed else None
        except ValueError as error:
            self.errors["pause_feature"] = str(error)
        if size and not size.isdecimal():
            self.errors["pause_size"] = "|F| must be a whole number."
        moves = _move_choices(frame.snapshot).get(move, frozenset())
        self._player.breakpoints = self._shown = Breakpoints(
            moves, feature, int(size) if size.isdecimal() else None
        )
        self._player.refresh()

    def fields(self, snapshot: Snapshot) -> list[Field]:
        choices, stops = _move_choices(snapshot), self._player.breakpoints
        if stops is not self._shown:  # Another run was opened, or this page is new.
            self._shown, self.errors = stops, {}
            self.entries = {
                "pause_move": next((k for k in choices if choices[k] == stops.moves), "never"),
                "pause_feature": stops.feature.text if stops.feature else "",
                "pause_size": "" if stops.size is None else str(stops.size),
            }
        moves = [(label, label) for label in choices]
        example = "*".join(snapshot.dataset.feature_names[:2])
        fields = (
            Field("pause_move", "menu", "Pause on an accepted", options=moves),
            Field("pause_feature", "text", "Pause when it enters or leaves", placeholder=example),
            Field("pause_size", "text", "Pause when |F| reaches", placeholder="20"),
        )
        return [
            field._replace(value=self.entries[field.name], error=self.errors.get(field.name, ""))
            for field in fields
        ]


def _move_choices(snapshot: Snapshot) -> dict[str, frozenset[str]]:
    choices: dict[str, frozenset[str]] = {"never": frozenset()}
    for kind in snapshot.moves:
        if len(kind.variants) > 1:
            choices[f"any {kind.name}"] = frozenset(kind.variants.values())
        choices |= {label: frozenset([label]) for label in kind.variants.values()}
    return choices
