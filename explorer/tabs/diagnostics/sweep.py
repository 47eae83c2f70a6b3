"""A sweep over one or two settings: which values mix best, and a click to adopt them."""

from typing import Any, NamedTuple

import panel as pn

from jumpforest.engine import Dataset
from jumpforest.engine.forest.chain.recipe import Recipe
from jumpforest.engine.forest.diagnostics.diagnosis import ChainDiagnosis
from jumpforest.engine.forest.diagnostics.ensemble import Ensemble, Tracked
from jumpforest.engine.forest.diagnostics.studies import grid_points, mixing
from jumpforest.engine.storage.exports import to_csv
from jumpforest.explorer.session.background import Background
from jumpforest.explorer.session.captions import describe_settings, file_stem
from jumpforest.explorer.session.history.snapshot import Snapshot
from jumpforest.explorer.session.limits import affordable
from jumpforest.explorer.tabs.base import AppContext, Tab
from jumpforest.explorer.tabs.diagnostics import plots
from jumpforest.explorer.views.knobs import KNOBS, odds_knob
from jumpforest.explorer.widgets.buttons import Download
from jumpforest.explorer.widgets.cards import CARD_STYLE, Arrangement, Card, CardGrid
from jumpforest.explorer.widgets.components import Lines
from jumpforest.explorer.widgets.drawing import canvas
from jumpforest.explorer.widgets.form import Field, Form
from jumpforest.explorer.widgets.style import CHAIN_STYLES, Theme

_MEASURES = {"ess_per_second": "ESS a second", "rhat": "Largest R-hat", "loss": "Mean loss"}
_N_CHAINS, _MOST_VALUES = 4, 8
_LENGTHS = [(f"{n:,}", n) for n in (200, 500, 1000, 2000, 4000, 10_000)]
_ROW = (
    "{ess_per_second:,.1f} ± {ess_per_second_error:,.1f} ESS/s, R-hat {rhat:.2f}, loss {loss:.3f}."
)
_MOVES_TIMED = 4
_ABOUT = (
    "Each combination runs a few chains. The best gives the most independent draws a second, "
    "with an R-hat near 1 and a low loss."
)


class SweepResult(NamedTuple):
    dataset: Dataset
    recipe: Recipe
    n_steps: int
    grid: dict[str, list[float]]
    rows: list[dict[str, Any]]
    """Those that are done, in the order of the grid."""


class SweepTab(Tab):
    def __init__(self, host: AppContext) -> None:
        self._player, self.worker = host.workspace.player, Background[SweepResult]("sweep")
        self._theme, self._models = Theme(), list[Any]()
        self._entries: dict[str, Any] = {
            "first": "jump_rate",
            "second": "",
            "track": "",
            "steps": 1000,
        }
        self._error, self._n_edits = "", 0
        self._drawn: object = None
        self._plotted: object = ()
        self.form = Form(self._edited)
        self._export = Download("Export the table", "sweep.csv", self._csv, margin=(4, 14))
        self.controls = pn.Column(self.form, self._export, sizing_mode="stretch_width")
        styles = CARD_STYLE | {"padding": "6px 12px", "overflow-y": "auto"}
        self.table = Lines(self._adopt, sizing_mode="stretch_both", margin=0, styles=styles)
        self._cards = [Card(title, canvas()) for title in _MEASURES.values()]
        self._grid = CardGrid(self._cards, n_columns=2)
        self._grid.add({len(self._cards): self.table})
        self._grid.arrange(Arrangement.in_rows(4, 2))
        self.layout = self._grid.layout

    @property
    def result(self) -> SweepResult | None:
        """Only that of the data and the objective on screen."""
        found, frame = self.worker.outcome, self._player.frame
        if not (found and frame and found.dataset is frame.snapshot.dataset):
            return None
        return (
            found if found.recipe.settings.objective == frame.snapshot.settings.objective else None
        )

    def is_stale(self, snapshot: Snapshot) -> bool:
        return self._drawn != self._state(snapshot)

    def draw(self, snapshot: Snapshot) -> None:
        self._drawn, result = self._state(snapshot), self.result
        self._show_form(snapshot)
        self._export.disabled = not result
        self.table.lines = _table(result, snapshot)
        if self._plotted is not result:
            self._plotted = result
            self._export.filename = f"{file_stem(snapshot.dataset.name)}-sweep.csv"
            self._models = [
                plots.swept(
                    result.grid,
                    [row[name] for row in result.rows],
                    [row.get(f"{name}_error", 0) for row in result.rows],
                )
                if result
                else plots.waiting()
                for name in _MEASURES
            ]
            second = list(result.grid.items())[1:] if result else []
            styles = [zip(CHAIN_STYLES, values, strict=False) for _, values in second]
            keys = [("", "", f"{name}:") for name, _ in second]
            keys += [
                (symbol, colour, f"{v:g}") for pairs in styles for (symbol, colour, _), v in pairs
            ]
            for card, model in zip(self._cards, self._models, strict=True):
                self._theme.apply(model)
                card.show(model)
                card.set_legend(keys)
        self._grid.mount()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        for model in self._models:
            theme.apply(model)

    def notices(self) -> list[list[str]]:
        if self._error or self.worker.error:
            return [["error", self._error or self.worker.error]]
        return (
            [["busy", self.worker.progress]]
            if self.worker.is_busy
            else [["note", "Space runs the sweep."]]
        )

    def press(self, key: str) -> None:
        if key == " " and self._player.frame:
            self._start(self._player.frame.snapshot)

    def pause(self) -> None:
        """A sweep goes on while its user looks at the chain."""

    def close(self) -> None:
        self.worker.close()

    def _state(self, snapshot: Snapshot) -> object:
        return (
            self.worker.outcome and len(self.worker.outcome.rows),
            self.worker.n_done,
            self._n_edits,
            snapshot.dataset,
            snapshot.settings,
        )

    def _show_form(self, snapshot: Snapshot) -> None:
        settings, entries = snapshot.settings, self._entries
        values, knobs = settings.as_dict(), [*KNOBS.values(), *map(odds_knob, snapshot.moves)]
        usable = {
            knob.name: knob
            for knob in knobs
            if type(values.get(knob.name)) in (int, float) and knob.name not in settings.unused
        }
        fields = []
        for which, label in (("first", "Setting"), ("second", "Second setting")):
            options = [("none", "")] * (which == "second") + [
                (k.label, n) for n, k in usable.items()
            ]
            if entries[which] not in dict(map(reversed, options)):  # type: ignore[arg-type]
                entries[which] = options[0][1]
                entries.pop(f"{which}_values", None)
            fields.append(Field(which, "menu", label, entries[which], options))
            if name := entries[which]:
                near = usable[name].stops_around(settings)
                text = entries.setdefault(f"{which}_values", " ".join(f"{v:g}" for v in near))
                fields.append(
                    Field(
                        f"{which}_values",
                        "text",
                        "Its values",
                        text,
                        help="With spaces between them",
                    )
                )
        fields.append(
            Field(
                "steps", "menu", f"Steps of each of {_N_CHAINS} chains", entries["steps"], _LENGTHS
            )
        )
        help_line = "Features or rules whose weight to follow, with ; between them"
        fields.append(Field("track", "text", "Also track", entries["track"], help=help_line))
        fields += [Field(name, "button", name, narrow=True) for name in ("Run the sweep", "Cancel")]
        self.form.show({"": fields})

    def _edited(self, name: str, value: Any) -> None:
        self._n_edits, self._error = self._n_edits + 1, ""
        if name == "Run the sweep":
            self.press(" ")
        elif name == "Cancel":
            self.worker.cancel()
        else:
            self._entries[name] = value
            self._entries.pop(f"{name}_values", None)

    def _start(self, snapshot: Snapshot) -> None:
        self._show_form(snapshot)
        dataset, recipe, entries = snapshot.dataset, snapshot.fresh_recipe, self._entries
        try:
            if entries["first"] == entries["second"]:
                raise ValueError("Choose two different settings.")
            grid = {
                entries[which]: _numbers(entries[f"{which}_values"])
                for which in ("first", "second")
                if entries[which]
            }
            points = grid_points(recipe, grid)
            typed = filter(None, map(str.strip, entries["track"].split(";")))
            track = {text: snapshot.typed(text).weight_in for text in typed}
            if any(affordable(own.settings) != own.settings for _, own in points):
                raise ValueError("A value asks for more work a step than the app allows.")
        except ValueError as error:
            self._error = str(error)
            return
        self._error, empty = "", SweepResult(dataset, recipe, entries["steps"], grid, [])
        self.worker.start(lambda: self._sweep(empty, points, track))

    def _sweep(
        self, result: SweepResult, points: list[tuple[dict[str, Any], Recipe]], track: Tracked
    ) -> SweepResult:
        for number, (values, recipe) in enumerate(points, 1):
            self.worker.progress = f"Sweeping {result.dataset.name}: {number} of {len(points)}…"
            ensemble = Ensemble(
                result.dataset, recipe, _N_CHAINS, result.n_steps, self.worker.interrupt, track
            )
            while not ensemble.is_finished:
                ensemble.advance()
            row = values | mixing(ChainDiagnosis(ensemble))
            self.worker.outcome = result = result._replace(rows=[*result.rows, row])
        return result

    def _adopt(self, link: str) -> None:
        if result := self.result:
            self._player.change({name: result.rows[int(link)][name] for name in result.grid})

    def _csv(self) -> bytes:
        if not (result := self.result):
            return b""
        origin = {"data": result.dataset.name, "other settings": describe_settings(result.recipe)}
        rows = [row | origin for row in result.rows]
        names = dict.fromkeys(name for row in rows for name in row)
        return to_csv([(name, [row.get(name, 0.0) for row in rows]) for name in names])


def _numbers(text: str) -> list[float]:
    try:
        numbers = sorted({float(part.rstrip(",;")) for part in text.split()})
    except ValueError:
        numbers = []
    if not 0 < len(numbers) <= _MOST_VALUES:
        raise ValueError(f"Give 1 to {_MOST_VALUES} numbers, such as 0.5 1 2, and not “{text}”.")
    return [int(number) if number.is_integer() else number for number in numbers]


def _table(result: SweepResult | None, snapshot: Snapshot) -> list[list[str]]:
    if not result:
        return [["heading", "Which settings mix best?"], ["plain", _ABOUT]]
    origin = f"{result.dataset.name}, {_N_CHAINS} chains of {result.n_steps:,} steps"
    lines = [
        ["heading", "Converged first, then the fastest"],
        ["note", f"{origin}: {describe_settings(result.recipe)}"],
    ]
    if not any(row["converged"] for row in result.rows):
        lines.append(["warning", "None converged, so the ESS is rough. Try longer chains."])
    present = snapshot.settings.as_dict()
    ranked = sorted(
        enumerate(result.rows), key=lambda pair: (-pair[1]["converged"], -pair[1]["ess_per_second"])
    )
    for number, row in ranked:
        values = ", ".join(f"{name} = {row[name]:g}" for name in result.grid)
        figures = (
            _ROW.format_map(row)
            if row["ess"]
            else "no effective draws, since the chains hardly moved."
        )
        text = f"{values}: {figures}" + " Converged." * row["converged"]
        is_used = all(present.get(name) == row[name] for name in result.grid)
        lines.append(
            ["plain", f"{text} In use."] if is_used else ["plain", text, "Adopt", str(number)]
        )
        lines.append(["help", _details(row)])
    return lines


def _details(row: dict[str, Any]) -> str:
    times = [f"{n[5:]} {share:.0%}" for n, share in row.items() if n.startswith("time_")]
    tracked = [
        f" P({name}): mean {row[f'mean_{name}']:.3f}, {row[f'ess_per_second_{name}']:,.1f} "
        f"± {row[f'ess_per_second_{name}_error']:,.1f} ESS/s."
        for name in (key[5:] for key in row if key.startswith("mean_"))
    ]
    return f"Time: {', '.join(times[:_MOVES_TIMED])}.{''.join(tracked)}"
