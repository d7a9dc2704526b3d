"""Sorts counts by their ranked keys, and adds up the ones that the label rules have made equal."""

from array import array
from collections.abc import Sequence

import cython
from cython.cimports.stream_priors.kernels.bits import F64View, I64View, U32View, add_overflows, i64

from stream_priors.errors import count_overflow


def sorted_by(ranks: U32View, order: U32View) -> Sequence[int]:
    """A stable counting sort."""
    highest: i64 = 0
    for i in range(len(ranks)):
        highest = max(highest, ranks[i])
    starts: I64View = array("q", [0]) * (highest + 2)
    for i in range(len(ranks)):
        starts[ranks[i] + 1] += 1
    for i in range(highest):
        starts[i + 1] += starts[i]
    result = array("I", [0]) * len(order)
    places: U32View = result
    for i in range(len(order)):
        places[starts[ranks[order[i]]]] = order[i]
        starts[ranks[order[i]]] += 1
    return result


def collate(
    groups: Sequence[Sequence[int]], labels: U32View, counts: I64View, weights: F64View
) -> tuple[list[int], list[int], list[int], list[int], list[float]]:
    """Takes ranks and amounts side by side. Equal keys are added in the order given.

    Returns, for each group, one of the given positions that is in it, and where it starts in the last three lists:
    the label ranks, counts and weights.
    """
    size: i64 = len(labels)
    order: U32View = sorted_by(labels, array("I", range(size)))
    for column in reversed(groups):
        order = sorted_by(column, order)
    opens_group: U32View = array("I", [0]) * size
    ranks: U32View
    for ranks in groups:
        for i in range(1, size):
            opens_group[i] |= ranks[order[i]] != ranks[order[i - 1]]
    members, starts, found_labels, found_counts, found_weights = [], [], [], [], []  # type: ignore[var-annotated]
    at: i64 = 0
    while at < size:
        first = order[at]
        if at == 0 or opens_group[at]:
            members.append(first)
            starts.append(len(found_labels))
        count: i64 = counts[first]
        weight: cython.double = weights[first]
        at += 1
        while at < size and not opens_group[at] and labels[order[at]] == labels[first]:
            if add_overflows(count, counts[order[at]], cython.address(count)):
                raise count_overflow()
            weight += weights[order[at]]
            at += 1
        found_labels.append(labels[first])
        found_counts.append(count)
        found_weights.append(weight)
    return members, starts, found_labels, found_counts, found_weights
