"""Nearest-neighbour losses. All rows that tie with the last neighbour vote too."""

import numpy as np

from jumpforest.engine.arrays import Floats, Ints
from jumpforest.engine.compiling.kernels import inner_array_kernel, inner_kernel, kernel
from jumpforest.engine.forest.subsets.losses.batch import gather, score_row, standardise

Radius = np.uint8 | np.float32
"""Of the same type as the distances, so that comparisons fill a vector register."""

QUERIES = 64
"""About this many rows of a minibatch are classified, evenly spread over it."""

_BISECTIONS = 100
_TIE = 2e-6  # Equal distances differ by about this share, once rounded to 32 bits.


@inner_kernel
def neighbour_rank(n_neighbours: int, n_rows: int, n_classes: int) -> int:
    """No more neighbours than half of an average class."""
    return max(1, min(n_neighbours, n_rows // (2 * n_classes)))


@inner_array_kernel
def query_places(rows: Ints, every_row: bool) -> Ints:
    """The offset follows the rows drawn, so that every row is sometimes a query."""
    stride = 1 if every_row else max(1, len(rows) // QUERIES)
    return np.arange(rows.sum() % stride, len(rows), stride)


@inner_kernel
def _count_within(distances: Floats | Ints, radius: Radius) -> int:
    count = np.int32(0)
    for place in range(len(distances)):
        count = np.int32(count + (distances[place] <= radius))
    return int(count)


@inner_kernel
def _vote(distances: Floats | Ints, radius: Radius, labels: Ints, shares: Floats) -> None:
    """Fill `shares` with each class's share of the rows within the radius."""
    total = 0
    for label in range(len(shares)):
        wanted, count = np.int32(label), np.int32(0)
        for place in range(len(distances)):
            count = np.int32(count + ((distances[place] <= radius) & (labels[place] == wanted)))
        shares[label] = count
        total += int(count)
    for label in range(len(shares)):
        shares[label] /= total


@inner_array_kernel
def _rounded(values: Floats) -> Ints:
    flat, limit = values.reshape(-1), np.float32(100)
    codes = np.empty(len(flat), dtype=np.int8)
    for place in range(len(flat)):
        codes[place] = np.int32(np.rint(min(max(flat[place], -limit), limit)))
    return codes.reshape(values.shape)


@inner_kernel
def _hamming_distances(known: Ints, table: Ints, query: int, distances: Ints) -> None:
    distances[:] = 0
    for feature in range(len(known)):
        own = table[feature, query]
        for place in range(len(distances)):
            distances[place] += known[feature, place] != own


@inner_kernel
def _squared_distances(known: Floats, table: Floats, query: int, distances: Floats) -> None:
    distances[:] = 0
    for feature in range(len(known)):
        own = table[feature, query]
        for place in range(len(distances)):
            gap = known[feature, place] - own
            distances[place] += gap * gap


@inner_kernel
def _euclidean_radius(distances: Floats, rank: int, typical: float) -> float:
    """A radius that holds the nearest `rank` rows and their ties, by bisection."""
    if _count_within(distances, np.float32(0)) >= rank:
        return 0.0
    low, high, radius = 0.0, np.inf, typical
    for _ in range(_BISECTIONS):
        count = _count_within(distances, np.float32(radius))
        if count == rank:
            return radius
        low, high = (radius, high) if count < rank else (low, radius)
        if low > high * (1 - _TIE):
            break
        radius = min(2 * radius, (low + high) / 2)
    return min(high, 1e30)


@kernel
def neighbour_shares(
    known: Floats,
    labels: Ints,
    n_classes: int,
    table: Floats,
    queries: Ints,
    rank: int,
    hamming: bool,
    leave_one_out: bool,
) -> Floats:
    """Each class's share of the `known` neighbours of the rows `queries` of `table`.

    Both are (n_features, n_rows). With `leave_one_out` they are one, and no row votes on itself.
    """
    shares, n_rows = np.empty((len(queries), n_classes)), known.shape[1]
    if hamming:
        known_codes, counts = _rounded(known), np.empty(n_rows, dtype=np.uint8)
        codes = known_codes if leave_one_out else _rounded(table)
        for number, query in enumerate(queries):
            _hamming_distances(known_codes, codes, query, counts)
            if leave_one_out:
                counts[query] = 255
            most = 0
            while _count_within(counts, np.uint8(most)) < rank:
                most += 1
            _vote(counts, np.uint8(most), labels, shares[number])
        return shares
    lengths = np.empty(n_rows, dtype=np.float32)
    for number, query in enumerate(queries):
        _squared_distances(known, table, query, lengths)
        if leave_one_out:
            lengths[query] = np.inf
        radius = _euclidean_radius(lengths, rank, 0.7 * len(known))
        _vote(lengths, np.float32(radius * (1 + _TIE)), labels, shares[number])
    return shares


@kernel
def neighbour_losses(
    columns: Floats,
    all_labels: Ints,
    n_classes: int,
    leaves: Ints,
    subsets: Ints,
    rows: Ints,
    n_neighbours: int,
    hamming: bool,
    leave_one_out: bool,
    zero_one: bool,
    every_row: bool,
) -> Floats:
    """g for each subset of each group, on that group's `rows`.

    The Hamming distance (8.1.1) compares values rounded to whole numbers. The Euclidean
    distance is between features standardised on the minibatch.
    """
    n_groups, group_size, subset_size = subsets.shape
    n_rows = rows.shape[1]
    rank = neighbour_rank(n_neighbours, n_rows, n_classes)
    features = np.empty((subset_size, n_rows), dtype=np.float32)
    labels = np.empty(n_rows, dtype=np.int32)
    losses = np.zeros((n_groups, group_size))
    for group in range(n_groups):
        for place in range(n_rows):
            labels[place] = all_labels[rows[group, place]]
        queries = query_places(rows[group], every_row)
        for member in range(group_size):
            count = gather(columns, leaves, subsets[group, member], rows[group], features)
            used = features[:count]
            if not hamming:
                for feature in range(count):
                    standardise(used[feature])
            shares = neighbour_shares(
                used, labels, n_classes, used, queries, rank, hamming, leave_one_out
            )
            for number, query in enumerate(queries):
                losses[group, member] += score_row(shares[number], labels[query], zero_one)
            losses[group, member] /= len(queries)
    return losses
