"""The views of any run draw a record that was made from plain arrays."""

import numpy as np
import pytest
from bokeh.models import ColumnDataSource

from jumpforest.engine import RunRecord
from jumpforest.engine.runs.curves import Axis, Curves, Points
from jumpforest.engine.runs.diagnosis import Diagnosis
from jumpforest.engine.runs.events import Draw, RecordedJump
from jumpforest.engine.runs.layout import Layout, MoveInfo
from jumpforest.engine.runs.record import ChainRecord
from jumpforest.engine.runs.recorder import Recorder
from jumpforest.engine.runs.timeline import Timeline
from jumpforest.explorer.session.snapshot import RunSnapshot
from jumpforest.explorer.tabs.diagnostics import plots
from jumpforest.explorer.views.any_run.base import Actions
from jumpforest.explorer.views.any_run.terms import TermBars
from jumpforest.explorer.views.any_run.timelines import Timelines
from jumpforest.explorer.views.catalogue import KEYS, VIEWS, drawable

X = np.linspace(0, 1, 50)
RNG = np.random.default_rng(0)
CHAINS = [[RNG.random((k, 2)) for k in RNG.poisson(2, 128)] for _ in range(4)]
RECORD = RunRecord.from_draws(CHAINS, parameters=["place", "height"])


def staircase(parameters):
    return (X[:, np.newaxis] > parameters[:, 0]) @ parameters[:, 1]


def layer(model, name):
    (source,) = model.select({"type": ColumnDataSource, "name": name})
    return {column: np.asarray(values).tolist() for column, values in source.data.items()}


def drawn(key, snapshot):
    view = VIEWS[KEYS.index(key)](Actions.none())
    view.draw(snapshot)
    assert view.legend(snapshot)
    return view.model


def test_cardinality_and_fit_draw_change_points():
    points = Points(np.arange(50), X[np.newaxis], X)
    fit = Curves([Axis("x", X)], points, lambda draw: staircase(draw.parameters)[np.newaxis])
    snapshot = RunSnapshot(record=RECORD.chains[0], furthest=128, fit=fit)
    assert drawable(KEYS, snapshot) == ("cardinality", "fit")

    sizes, model = [len(draw) for draw in CHAINS[0]], drawn("cardinality", snapshot)
    assert layer(model, "sizes")["size"] == sizes
    visits = layer(model, "size visits")
    assert visits["top"] == pytest.approx([sizes[1:].count(k) / 127 for k in visits["x"]])

    mean, now = layer(drawn("fit", snapshot), "fit curves")["ys"]
    assert now == pytest.approx(staircase(CHAINS[0][-1]), abs=1e-4)
    assert mean == pytest.approx(np.mean([staircase(d) for d in CHAINS[0][1:]], axis=0), abs=1e-4)


def test_jump_events_and_the_bars_draw_reported_proposals():
    birth, death = (MoveInfo(a, a, b, a) for a, b in (("birth", "death"), ("death", "birth")))
    layout = Layout(np.dtype([]), moves=(birth, death), terms=("prior", "odds"))
    recorder = Recorder(ChainRecord.empty(layout))
    recorder.add(Draw(0, (), np.zeros(0), np.zeros((0, 0)), {}))
    for step, (move, accepted) in enumerate([(birth, True), (death, False), (birth, False)], 1):
        jump = RecordedJump(step, 0, move, accepted, terms=(-1.0, 0.25), log_uniform=-2.0)
        recorder.add(Draw(step, (), np.ones(1), np.zeros((1, 0)), {}), [jump])
    snapshot = RunSnapshot(record=recorder.record, furthest=3)
    assert drawable(KEYS, snapshot) == ("jumps", "cardinality")
    model = drawn("jumps", snapshot)
    assert layer(model, "accepted")["x"] == [-2]
    rejected = layer(model, "rejected")
    assert sorted(zip(rejected["lane"], rejected["x"], strict=True)) == [(0, 0), (1, -1)]
    assert layer(model, "rates")["text"][1:] == ["50% of 2", "0% of 1"]

    bars, jump = TermBars(), snapshot.proposals[0]
    bars.draw(dict(zip(layout.terms, jump.terms, strict=True)), jump.log_uniform)
    assert layer(bars.plot, "terms")["value"] == [-1, 0.25, -0.75]


def test_compare_and_diagnostics_draw_several_chains():
    both = Timelines("k", ["red", "blue"])
    both.draw([Timeline(chain) for chain in RECORD.chains[:2]], 128, 5)
    assert layer(both.plot, "k 1")["y"] == [len(draw) for draw in CHAINS[1]]
    diagnosis = Diagnosis(RECORD)
    assert diagnosis.worst.rhat < 1.1
    table = plots.convergence(diagnosis)
    cells = [cell for own in table.select(ColumnDataSource) for cell in own.data["text"]]
    assert f"{diagnosis.worst.rhat:.3f}" in [cell.lstrip("▲") for cell in cells]
    apart = RunRecord.from_draws([*CHAINS[:3], [np.ones((9, 2))] * 128], ["place", "height"])
    assert Diagnosis(apart).worst.rhat > 1.2
