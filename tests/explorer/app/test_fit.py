"""The Fit view, and editing the points of a small problem."""

from types import SimpleNamespace

import numpy as np
import pytest
from bokeh.models import ColumnDataSource

from jumpforest.engine.storage.saved import read_run


def fit_of(page):
    return page._chain.live.views["fit"]


def data(page, name):
    return fit_of(page).model.select_one({"type": ColumnDataSource, "name": name}).data


def at(x, y, **modifiers):
    return SimpleNamespace(x=x, y=y, modifiers=modifiers)


def test_coal_shows_its_fall_a_trees_part_and_a_proposal_and_rewinds(open_page):
    page = open_page("data=coal&step=300")
    assert page._chain.views[0] == "fit"
    (years, _), (mean, now) = data(page, "fit curves")["xs"], data(page, "fit curves")["ys"]
    assert mean[years < 1880].mean() == pytest.approx(3.1, abs=0.3)
    assert mean[years > 1900].mean() == pytest.approx(0.9, abs=0.15)
    bars = data(page, "fit thresholds")
    heights = bars["top"] - bars["bottom"]
    assert heights[abs(bars["x"] - 1890) < 5].mean() > 2 * heights[abs(bars["x"] - 1910) < 5].mean()

    fit_of(page).actions.point_at(page.snapshot.picture.tree)
    assert len(np.unique(data(page.settle(), "fit curves")["ys"][2])) == 2
    fit_of(page).actions.point_at(None)
    refused = next(m for m in page.snapshot.proposals if m.removed and not (m.added or m.accepted))
    page.inspector.show_jump(refused)
    (before,), (proposed,) = (data(page.settle(), f"fit {n}")["ys"] for n in ("curves", "proposal"))
    assert len(np.unique(proposed)) <= len(np.unique(before))
    assert not np.allclose(before, proposed)

    page.inspector.open("")
    assert not np.array_equal(data(page.go_to(100), "fit curves")["ys"][1], now)
    np.testing.assert_array_equal(data(page.go_to(300), "fit curves")["ys"], [mean, now])


@pytest.mark.parametrize("objective", ["evidence", "subsets"])
def test_a_surface_follows_the_chosen_columns_under_both_objectives(open_page, objective):
    page = open_page(f"data=circle&objective={objective}&step=60&surface=mean")
    (image,) = data(page, "fit surface")["image"]
    assert (int(image[len(image) // 2, len(image) // 2]), int(image[0, 0])) == (1, 0)
    page._chain.controls.edit("fit_across", 1)
    assert page.settle().address["fit"] == "2"
    assert (data(page, "fit surface")["image"], fit_of(page)._fit.axes[0].name) == ([], "y")


def test_points_are_added_moved_and_removed_and_the_link_and_the_file_keep_them(open_page):
    page = open_page("data=coal&step=20")
    original = page.snapshot.dataset
    fit_of(page)._add_or_remove(at(1950.2, 5.8))
    fit_of(page.settle())._take(at(1950, 6))
    fit_of(page)._drop(at(1955, 5.2))
    fit_of(page.settle())._add_or_remove(at(1851, 4))
    edited = page.settle().snapshot
    assert (edited.dataset.X[[0, -1], 0].tolist(), edited.dataset.y[-1]) == ([1852, 1955], 5)
    assert (page.step, list(page.workspace.projects)) == (20, ["coal", "Coal, edited"])
    assert "shuffled" not in page.says

    again = open_page(page.link.query, "another").snapshot
    assert again.now.weights.tolist() == edited.now.weights.tolist()
    assert read_run(page.workspace.save()).dataset.y.tolist() == edited.dataset.y.tolist()
    assert page.choose("coal").snapshot.dataset is original
    page.navigator.start("data=coal&points=3:1:2:3")
    assert "has 2 numbers" in page.settle().says
