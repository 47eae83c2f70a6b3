import numpy as np
import pytest

from jumpforest.engine.tables.datasets.edges import edge_dataset, edge_features

# The dark and the bright pixel of a cell, for the arrows →↘↓↙←↖↑↗.
PAIRS = [((0, 0), (0, 1)), ((0, 0), (1, 1)), ((0, 0), (1, 0)), ((0, 1), (1, 0))]
PAIRS += [(bright, dark) for dark, bright in PAIRS]


def plain_edges(image, threshold, spread):
    height, width = image.shape

    def grey(point):
        return int(image[min(max(point[0], 0), height - 1), min(max(point[1], 0), width - 1)])

    def is_edge(u, v):
        along = v - u
        across = np.array([along[1], -along[0]])
        others = [(u, -along), (u, across), (u, -across), (v, along), (v, across), (v, -across)]
        changes = [abs(grey(point) - grey(point + step)) for point, step in others]
        return grey(v) - grey(u) >= max(threshold, *changes)

    features = []
    for u, v in np.array(PAIRS):
        cells = [[is_edge(u + cell, v + cell) for cell in row] for row in grid(height, width)]
        for row, column in np.ndindex(height - spread, width - spread):
            features.append(np.array(cells)[row : row + spread, column : column + spread].any())
    return features


def grid(height, width):
    return np.indices((height - 1, width - 1)).transpose(1, 2, 0)


@pytest.mark.parametrize(("height", "width", "spread"), [(7, 10, 3), (8, 8, 2), (5, 2, 1)])
@pytest.mark.parametrize("n_greys", [10, 256])
def test_edges_equal_a_plain_reference(height, width, spread, n_greys):
    images = np.random.default_rng(0).integers(n_greys, size=(3, height, width), dtype=np.uint8)
    expected = [plain_edges(image, 4, spread) for image in images]
    np.testing.assert_array_equal(edge_features(images, 4, spread), expected)


@pytest.mark.parametrize("spread", [1, 3])
@pytest.mark.parametrize(("axis", "arrow"), [(0, "→"), (1, "↓")])
def test_the_map_puts_edges_on_the_step_and_points_to_the_bright_side(axis, arrow, spread):
    step = np.zeros((12, 12))
    step[:, 5:] = 200
    image = step.T if axis else step
    images = np.stack([image, 200 - image])
    data = edge_dataset("s", images, np.arange(2), ("a", "b"), background=image, spread=spread)
    for row, sign in enumerate([1, -1]):
        is_on = data.X[row] == 1
        assert data.edges.centres[is_on, axis].mean() == pytest.approx(5)
        assert np.all(sign * data.edges.normals[is_on, axis] > 0.7)
    straight = data.edges.normals[:, axis] == 1
    assert {name[0] for name in np.array(data.feature_names)[straight]} == {arrow}
    np.testing.assert_allclose(np.linalg.norm(data.edges.normals, axis=1), 1)
    np.testing.assert_array_equal(data.edges.background, image / 200)
