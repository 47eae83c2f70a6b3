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


@inner_kernel
def _hamming_shares(
    codes: Ints,
    queries: Ints,
    query: int,
    labels: Ints,
    rank: int,
    hidden: bool,
    distances: Ints,
    shares: Floats,
) -> None:
    distances[:] = 0
    for feature in range(len(codes)):
        own = queries[feature, query]
        for place in range(len(distances)):
            distances[place] += codes[feature, place] != own
    if hidden:
        distances[query] = 255
    radius = 0
    while _count_within(distances, np.uint8(radius)) < rank:
        radius += 1
    _vote(distances, np.uint8(radius), labels, shares)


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


@inner_kernel
def _euclidean_shares(
    features: Floats,
    queries: Floats,
    query: int,
    labels: Ints,
    rank: int,
    hidden: bool,
    distances: Floats,
    shares: Floats,
) -> None:
    distances[:] = 0
    for feature in range(len(features)):
        own = queries[feature, query]
        for place in range(len(distances)):
            gap = features[feature, place] - own
            distances[place] += gap * gap
    if hidden:
        distances[query] = np.inf
    radius = _euclidean_radius(distances, rank, 0.7 * len(features))
    _vote(distances, np.float32(radius * (1 + _TIE)), labels, shares)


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
    codes = np.empty((subset_size, n_rows), dtype=np.int8)
    counts, lengths = np.empty(n_rows, dtype=np.uint8), np.empty(n_rows, dtype=np.float32)
    labels, shares = np.empty(n_rows, dtype=np.int32), np.empty(n_classes)
    losses = np.zeros((n_groups, group_size))
    for group in range(n_groups):
        for place in range(n_rows):
            labels[place] = all_labels[rows[group, place]]
        queries = query_places(rows[group], every_row)
        for member in range(group_size):
            count = gather(columns, leaves, subsets[group, member], rows[group], features)
            for feature in range(count):
                if hamming:
                    _round(features[feature], codes[feature])
                else:
                    standardise(features[feature])
            used_codes, used = codes[:count], features[:count]
            for query in queries:
                if hamming:
                    _hamming_shares(
                        used_codes, used_codes, query, labels, rank, leave_one_out, counts, shares
                    )
                else:
                    _euclidean_shares(
                        used, used, query, labels, rank, leave_one_out, lengths, shares
                    )
                losses[group, member] += score_row(shares, labels[query], zero_one)
            losses[group, member] /= len(queries)
    return losses


@kernel
def neighbour_shares(
    known: Floats, labels: Ints, n_classes: int, queries: Floats, rank: int, hamming: bool
) -> Floats:
    """Each class's share of the neighbours of new rows. Both tables are (n_features, n_rows)."""
    n_rows = known.shape[1]
    shares = np.empty((queries.shape[1], n_classes))
    known_codes, codes = np.empty(known.shape, np.int8), np.empty(queries.shape, np.int8)
    for feature in range(len(known)):
        _round(known[feature], known_codes[feature])
        _round(queries[feature], codes[feature])
    counts, lengths = np.empty(n_rows, dtype=np.uint8), np.empty(n_rows, dtype=np.float32)
    for query in range(len(shares)):
        if hamming:
            _hamming_shares(known_codes, codes, query, labels, rank, False, counts, shares[query])
        else:
            _euclidean_shares(known, queries, query, labels, rank, False, lengths, shares[query])
    return shares


@inner_kernel
def _round(values: Floats, codes: Ints) -> None:
    limit = np.float32(100)
    for place in range(len(values)):
        codes[place] = np.int32(np.rint(min(max(values[place], -limit), limit)))
