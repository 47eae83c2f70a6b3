"""The Hamming loss on packed bits, for features whose values are −1, 0 and 1.

A word holds 64 rows of a minibatch. The distances from a query to those rows are kept as binary
numbers, one word for each digit, so every operation serves 64 rows and loops over the queries.
"""

import numpy as np

from jumpforest.engine.arrays import Floats, Ints, Words
from jumpforest.engine.compiling.intrinsics import count_bits
from jumpforest.engine.compiling.kernels import inner_array_kernel, inner_kernel, kernel
from jumpforest.engine.forest.subsets.losses.batch import gather, is_repeat, score_row
from jumpforest.engine.forest.subsets.losses.neighbours import neighbour_rank, query_places

_NONE, _ONE, _ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)
_KEPT_TREES = 32


@inner_kernel
def _pack(values: Floats, wanted: float, word: int) -> np.uint64:
    """The rows of one word that have the value `wanted`."""
    part, target, bits = values[64 * word : 64 * word + 64], np.float32(wanted), _NONE
    for place in range(len(part)):
        bits |= np.uint64(part[place] == target) << np.uint64(place)
    return bits


@inner_kernel
def _mismatches(values: Floats, queries: Ints, signs: Words, differing: Words) -> None:
    """Fill `differing`, shape (n_words, n_queries), with the rows unlike each query."""
    for query in range(len(queries)):
        own = values[np.uint64(queries[query])]
        signs[0, query], signs[1, query] = _ALL if own > 0 else _NONE, _ALL if own < 0 else _NONE
    for word in range(len(differing)):
        plus, minus = _pack(values, 1.0, word), _pack(values, -1.0, word)
        for query in range(len(queries)):
            differing[word, query] = (plus ^ signs[0, query]) | (minus ^ signs[1, query])


@inner_kernel
def _add(digits: Words, n_digits: int, carry: Words) -> None:
    """Add one bit to each of many binary numbers. `carry` is used up."""
    for digit in range(n_digits):
        for place in range(len(carry)):
            old = digits[digit, place]
            digits[digit, place] = old ^ carry[place]
            carry[place] &= old


@inner_array_kernel
def _keep_nearest(digits: Words, rank: int, rows: Words, tallies: Ints) -> None:
    """Leave in `rows` the nearest `rank` of them and their ties, by selection digit by digit."""
    n_words, n_queries = rows.shape
    nearer, missing = np.zeros_like(rows), np.full(n_queries, rank)
    for digit in range(len(digits) - 1, -1, -1):
        tallies[:] = 0
        for word in range(n_words):
            for query in range(n_queries):
                tallies[query] += count_bits(rows[word, query] & ~digits[digit, word, query])
        for word in range(n_words):
            for query in range(n_queries):
                # With too few zeros, they all count and the search goes on among the ones.
                too_few = _ALL if tallies[query] < missing[query] else _NONE
                zeros = rows[word, query] & ~digits[digit, word, query]
                nearer[word, query] |= zeros & too_few
                rows[word, query] = zeros ^ (rows[word, query] & too_few)
        for query in range(n_queries):
            missing[query] -= tallies[query] * (tallies[query] < missing[query])
    rows |= nearer


@inner_array_kernel
def _mean_score(near: Words, classes: Words, labels: Ints, zero_one: bool) -> float:
    votes = np.zeros((len(classes), len(labels)), dtype=np.int64)
    for label in range(len(classes)):
        for word in range(len(near)):
            members = classes[label, word]
            for query in range(len(labels)):
                votes[label, query] += count_bits(near[word, query] & members)
    total, shares = 0.0, np.empty(len(classes))
    for query in range(len(labels)):
        n_votes = 0
        for label in range(len(classes)):
            n_votes += votes[label, query]
        for label in range(len(classes)):
            shares[label] = votes[label, query] * (1 / n_votes)
        total += score_row(shares, labels[query], zero_one)
    return total / len(labels)


@inner_array_kernel
def _voters(classes: Words, queries: Ints, leave_one_out: bool) -> Words:
    """The rows that may vote on each query, shape (n_words, n_queries)."""
    voters = np.zeros((classes.shape[1], len(queries)), dtype=np.uint64)
    for word in range(len(voters)):
        voters[word] = classes[:, word].sum()
    if leave_one_out:
        for query, place in enumerate(queries):
            voters[place // 64, query] ^= _ONE << np.uint64(place % 64)
    return voters


@inner_kernel
def _digits_of(number: int) -> int:
    count = 1
    while number >> count:
        count += 1
    return count


@kernel
def packed_losses(
    columns: Floats,
    all_labels: Ints,
    n_classes: int,
    leaves: Ints,
    subsets: Ints,
    rows: Ints,
    n_neighbours: int,
    leave_one_out: bool,
    zero_one: bool,
    every_row: bool,
) -> Floats:
    """The same as `neighbour_losses` with the Hamming distance."""
    n_groups, group_size, subset_size = subsets.shape
    n_rows = rows.shape[1]
    n_words, rank = (n_rows + 63) // 64, neighbour_rank(n_neighbours, n_rows, n_classes)
    features = np.empty((1, n_rows), dtype=np.float32)
    slots = np.empty(subset_size, dtype=np.int64)
    classes, labels = np.empty((n_classes, n_words), dtype=np.uint64), np.empty_like(features[0])
    losses = np.empty((n_groups, group_size))
    for group in range(n_groups):
        for place in range(n_rows):
            labels[place] = all_labels[rows[group, place]]
        for label in range(n_classes):
            for word in range(n_words):
                classes[label, word] = _pack(labels, float(label), word)
        queries = query_places(rows[group], every_row)
        voters, truths = _voters(classes, queries, leave_one_out), labels[queries].astype(np.int64)
        carry, tallies = np.empty_like(voters), np.empty_like(queries)
        signs = np.empty((2, len(queries)), dtype=np.uint64)
        # The subsets of a group share most of their trees, whose mismatches are kept.
        kept = np.empty((_KEPT_TREES, voters.size), dtype=np.uint64)
        owners = np.full(_KEPT_TREES, -1)
        for member in range(group_size):
            subset, count = subsets[group, member], 0
            for slot in range(subset_size):
                if not is_repeat(leaves, subset, slot):
                    slots[count] = slot
                    count += 1
            digits = np.zeros((_digits_of(count), n_words, len(queries)), dtype=np.uint64)
            flat_digits, flat_carry = digits.reshape(len(digits), -1), carry.reshape(-1)
            for feature in range(count):
                slot = slots[feature]
                place = subset[slot] % _KEPT_TREES
                if owners[place] != subset[slot]:
                    owners[place] = subset[slot]
                    gather(columns, leaves, subset[slot : slot + 1], rows[group], features)
                    _mismatches(features[0], queries, signs, kept[place].reshape(voters.shape))
                own = kept[place]
                for word in range(len(own)):
                    flat_carry[word] = own[word]
                _add(flat_digits, _digits_of(feature + 1), flat_carry)
            near = voters.copy()
            _keep_nearest(digits, rank, near, tallies)
            losses[group, member] = _mean_score(near, classes, truths, zero_one)
    return losses
