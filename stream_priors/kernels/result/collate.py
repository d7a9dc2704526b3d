"""The loops over all of a result's counts: sorting them, and adding up those that the label rules have made equal."""

from array import array
from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.stream_priors.kernels.base.bits import F64View, I64View, U32View, add_overflows, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys

from stream_priors.errors import count_overflow


def zeros(code: str, size: int) -> Any:
    return array(code, [0]) * size


def take(values: U32View, positions: U32View) -> Any:
    result = zeros("I", len(positions))
    taken: U32View = result
    for i in range(len(positions)):
        taken[i] = values[positions[i]]
    return result


def add_by_rank(size: int, ranks: U32View, counts: I64View, weights: F64View) -> tuple[Any, Any]:
    """The sums for each of `size` ranks, added in the order given."""
    sums = zeros("q", size), zeros("d", size)
    count_sums: I64View = sums[0]
    weight_sums: F64View = sums[1]
    for i in range(len(ranks)):
        weight_sums[ranks[i]] += weights[i]
        if add_overflows(count_sums[ranks[i]], counts[i], cython.address(count_sums[ranks[i]])):
            raise count_overflow()
    return sums


def sorted_by(ranks: U32View, order: U32View) -> Any:
    """A stable counting sort."""
    highest: i64 = 0
    for i in range(len(ranks)):
        highest = max(highest, ranks[i])
    starts: I64View = zeros("q", highest + 2)
    for i in range(len(ranks)):
        starts[ranks[i] + 1] += 1
    for i in range(highest):
        starts[i + 1] += starts[i]
    keys: U32View = take(ranks, order)
    result = zeros("I", len(order))
    places: U32View = result
    for i in range(len(order)):
        places[starts[keys[i]]] = order[i]
        starts[keys[i]] += 1
    return result


def sort_groups(groups: Sequence[Any], labels: U32View) -> tuple[Any, Any]:
    """The order of the entries by their groups' ranks and then their label's; and where each group starts in it."""
    size: i64 = len(labels)
    order = zeros("I", size)
    positions: U32View = order
    for i in range(size):
        positions[i] = i
    for column in [labels, *reversed(groups)]:
        order = sorted_by(column, order)
    opens_group: U32View = zeros("I", size)
    for column in groups:
        ranks: U32View = take(column, order)
        for i in range(1, size):
            opens_group[i] |= ranks[i] != ranks[i - 1]
    return order, array("I", [i for i in range(size) if opens_group[i] or i == 0])


def collate(order: U32View, firsts: U32View, labels: U32View, counts: I64View, weights: F64View, size: i64) -> Any:
    """Takes what `sort_groups` gives. After the `size` classes come the ranks for missing and for labelled rows.

    Returns where each group starts, and its classes' ranks, counts and weights; then each group's missing rows, its
    labelled rows and their weight, which only a multi-label count has.
    """
    entries, groups = len(order), len(firsts)
    columns = zeros("q", groups + 1), zeros("I", entries), zeros("q", entries), zeros("d", entries)
    whole_rows = zeros("q", groups), zeros("q", groups), zeros("d", groups)
    starts: I64View = columns[0]
    classes: U32View = columns[1]
    class_counts: I64View = columns[2]
    class_weights: F64View = columns[3]
    missing: I64View = whole_rows[0]
    labelled: I64View = whole_rows[1]
    labelled_weights: F64View = whole_rows[2]
    for i in range(entries):  # apart from the loop below, whose branches would keep these reads from overlapping
        classes[i], class_counts[i], class_weights[i] = labels[order[i]], counts[order[i]], weights[order[i]]
    kept: i64 = 0
    for group in range(groups):
        for i in range(firsts[group], firsts[group + 1] if group + 1 < groups else entries):
            if classes[i] == size:
                missing[group] += class_counts[i]
            elif classes[i] == size + 1:
                labelled[group] += class_counts[i]
                labelled_weights[group] += class_weights[i]
            elif kept > starts[group] and classes[i] == classes[kept - 1]:
                class_counts[kept - 1] += class_counts[i]
                class_weights[kept - 1] += class_weights[i]
            elif classes[i] < size:
                classes[kept], class_counts[kept], class_weights[kept] = classes[i], class_counts[i], class_weights[i]
                kept += 1
        starts[group + 1] = kept
    return (columns[0], *[column[:kept] for column in columns[1:]]), whole_rows


def sum_each(starts: I64View, counts: I64View) -> Any:
    result = zeros("q", len(starts) - 1)
    sums: I64View = result
    for group in range(len(sums)):
        for i in range(starts[group], starts[group + 1]):
            sums[group] += counts[i]
    return result


class Shares:
    """Numbers the distinct pairs of a count and its group's total, from 0."""

    def __init__(self) -> None:
        self.keys = Keys()

    def number(self, starts: I64View, counts: I64View, totals: I64View) -> tuple[Any, list[int], list[int]]:
        """The number of each count; and the counts and totals of the pairs that are new."""
        keys: Keys = self.keys
        pairs: Buffer = Buffer(16 * len(counts) + 1)
        for group in range(len(totals)):
            for i in range(starts[group], starts[group + 1]):
                pairs.i64s[2 * i], pairs.i64s[2 * i + 1] = counts[i], totals[group]
        result, known = zeros("I", len(counts) + 1), keys.size
        numbers: U32View = result
        keys.intern_fixed(pairs.u8s, 16, len(counts), cython.address(numbers[0]))
        for i in range(len(counts)):
            numbers[i] -= 1
        new = range(known - 1, keys.size - 1)
        return (
            result[: len(counts)],
            [keys.arena.i64s[2 * at] for at in new],
            [keys.arena.i64s[2 * at + 1] for at in new],
        )
