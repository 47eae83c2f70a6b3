"""What the six views draw."""

import pytest

from jumpforest.explorer.app.scene import parse_query
from jumpforest.explorer.session.history.run import Run
from jumpforest.explorer.session.history.watcher import Watcher
from jumpforest.explorer.session.snapshot import Focus


def watch(query):
    opening = parse_query(query)[0].opening()
    return Watcher(Run(opening.dataset, opening.recipe), Focus())


def test_the_forest_shows_the_eight_heaviest_at_every_step():
    watcher = watch("data=synthetic")
    for step in range(3, 700, 3):
        watcher.run.seek(step)
        snapshot = watcher.snapshot()
        shown = sorted(map(snapshot.now.weight_of, snapshot.ranking))
        assert shown == sorted(snapshot.now.weights)[-8:]


@pytest.mark.parametrize(("query", "warns"), [("data=toy", False), ("data=toy&sigma=1", True)])
def test_the_toy_is_called_noise_only_when_it_is_heated(query, warns):
    watcher = watch(query)
    faults = set()
    for step in range(150, 1000, 50):
        watcher.run.seek(step)
        faults |= {warning.fault for warning in watcher.snapshot().warnings}
    assert ("noise" in faults) == warns
