"""Finds the usual share of each class in a group, from its peers: the groups that it should be like.

The counts come as a `ShareCounts`, from results/drift/pairs.py. Each function reads its arguments, and returns
new arrays.
"""

from typing import Any

import cython
from cython.cimports.stream_priors.kernels.base.bits import i64
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View, U32View
from cython.cimports.stream_priors.kernels.result.selection import median, select
from cython.cimports.stream_priors.kernels.result.usual import (
    FEWEST_EXPECTED,
    FEWEST_LACKED,
    FEWEST_VOTERS,
    LACKED_PER_CLASS,
    MOST_PEERS,
    ClassCounts,
    ClassCountsRef,
    PerGroup,
    PerPeer,
)

from stream_priors.kernels.result.collate import zeros

SPLIT_VOTE = cython.declare(cython.double, 1.5)  # the ratio of two middle shares that are too far apart to average


def pair_with_peers(shares: Any, groups: U32View, peer_starts: I64View, peers: U32View) -> Any:
    """List the classes that each of `groups` or any of its peers has. `peer_starts` has where its `peers` start.

    Return where each group starts in that list, and six columns: the class, its usual count, its count in the group,
    the totals that those two are shares of, and the greatest design effect that it has in the group or in a peer. The
    last is empty if the rows are independent.
    """
    starts: I64View = shares.starts
    classes: U32View = shares.classes
    counts: I64View = shares.counts
    class_missing: I64View = shares.class_missing
    totals: I64View = shares.totals
    effects: F64View = shares.effects
    unlisted_effects: F64View = shares.unlisted_effects
    has_effects: cython.bint = len(unlisted_effects) > 0
    capacity: i64 = count_entries(shares, groups, peer_starts, peers)
    pair_starts = zeros("q", len(groups) + 1)
    columns = [*[zeros(code, capacity) for code in "Iqqqq"], zeros("d", capacity if has_effects else 0)]
    ends: I64View = pair_starts
    listed: U32View = columns[0]
    usual_counts: I64View = columns[1]
    own_counts: I64View = columns[2]
    usual_totals: I64View = columns[3]
    own_totals: I64View = columns[4]
    pair_effects: F64View = columns[5]
    one = cython.declare(ClassCounts)
    members, cursors = cython.declare(PerGroup), cython.declare(PerGroup)
    size: i64 = 0
    past_all_classes: i64 = 1 << 32
    for pair in range(len(groups)):
        own: i64 = peer_starts[pair + 1] - peer_starts[pair]  # the group itself comes after its peers
        one.peers = own
        for at in range(own + 1):
            members[at] = groups[pair] if at == own else peers[peer_starts[pair] + at]
            cursors[at] = starts[members[at]]
        while size < capacity:  # merge the members' classes, which ascend
            lowest = past_all_classes
            for at in range(own + 1):
                if cursors[at] < starts[members[at] + 1]:
                    lowest = min(lowest, classes[cursors[at]])
            if lowest == past_all_classes:
                break
            for at in range(own + 1):
                cursor = cursors[at]
                is_listed: cython.bint = cursor < starts[members[at] + 1] and classes[cursor] == lowest
                one.counts[at], one.totals[at] = 0, totals[members[at]]
                if is_listed:
                    one.counts[at], cursors[at] = counts[cursor], cursor + 1
                    one.totals[at] -= class_missing[cursor] if len(class_missing) else 0
                if has_effects:
                    effect = effects[cursor] if is_listed else unlisted_effects[members[at]]
                    pair_effects[size] = max(pair_effects[size], effect)
            listed[size], usual_counts[size] = lowest, find_usual_count(cython.address(one))
            usual_totals[size], own_counts[size], own_totals[size] = one.usual_total, one.counts[own], one.totals[own]
            size += 1
        ends[pair + 1] = size
    return pair_starts, *[column[:size] for column in columns]


def count_entries(shares: Any, groups: U32View, peer_starts: I64View, peers: U32View) -> i64:
    """Return the most classes that `pair_with_peers` can list. Raise if a group has more peers than it has room for."""
    starts: I64View = shares.starts
    class_count: i64 = shares.class_count
    total: i64 = 0
    for pair in range(len(groups)):
        if peer_starts[pair + 1] - peer_starts[pair] > MOST_PEERS:
            raise ValueError("too many peers")
        most: i64 = starts[groups[pair] + 1] - starts[groups[pair]]
        for at in range(peer_starts[pair], peer_starts[pair + 1]):
            most += starts[peers[at] + 1] - starts[peers[at]]
        total += min(most, class_count)
    return total


def find_usual_count(one: ClassCountsRef) -> i64:
    """Return the class's usual share, as a count out of `usual_total`, which it writes.

    That is the median share of the peers that expect enough rows of the class. If they are few, it is the share of all
    the peers together, since the median of small counts is too low.
    """
    pooled: i64 = 0
    holders: i64 = 0
    one.usual_total = 0
    for at in range(one.peers):
        pooled, one.usual_total = pooled + one.counts[at], one.usual_total + one.totals[at]
        holders += one.counts[at] > 0
    if one.peers < FEWEST_VOTERS or not pooled:
        return pooled
    pooled_share = pooled / cython.cast(cython.double, one.usual_total)
    shares, sizes = cython.declare(PerPeer), cython.declare(PerPeer)
    voters: i64 = 0
    smallest: cython.double = one.usual_total
    for at in range(one.peers):
        if one.totals[at] * pooled_share >= FEWEST_EXPECTED:
            shares[voters], sizes[voters] = one.counts[at] / cython.cast(cython.double, one.totals[at]), one.totals[at]
            smallest, voters = min(smallest, sizes[voters]), voters + 1
    if voters < FEWEST_VOTERS:
        is_stray: cython.bint = holders == 1 and not one.counts[one.peers]
        return 1 if is_stray else pooled  # or one peer's stray labels would seem to vanish from the others
    # A median is only as precise as its middling voter, however large the others are.
    if 2 * voters * smallest < one.usual_total and 2 * voters * median(sizes, voters) < one.usual_total:
        one.usual_total = cython.cast(i64, 2 * voters * median(sizes, voters))
    low, high = select(shares, voters, (voters - 1) // 2), select(shares, voters, voters // 2)
    share = (low + high) / 2
    if high > SPLIT_VOTE * low and one.totals[one.peers]:  # half of the peers may be bad, and either half may be
        share = min(max(one.counts[one.peers] / cython.cast(cython.double, one.totals[one.peers]), low), high)
    return one.usual_total if share >= 1 else cython.cast(i64, share * one.usual_total + 0.5)


def choose_listed(starts: I64View, a: I64View, b: I64View, total_a: I64View, total_b: I64View) -> Any:
    """Choose the classes worth listing in each group, which has `b` of `total_b` rows where `a` of `total_a` are usual.

    They are those that it has, and those that it lacks but should have a row of. If the latter are very many, only the
    commonest are listed. Return where each group starts among the chosen classes, and their positions.
    """
    result = zeros("q", len(starts)), zeros("I", len(a))
    ends: I64View = result[0]
    chosen: U32View = result[1]
    lacked: F64View = zeros("d", len(a))  # the usual counts of one group's lacked classes
    size: i64 = 0
    for group in range(len(starts) - 1):
        own_count: i64 = 0
        lacked_count: i64 = 0
        for i in range(starts[group], starts[group + 1]):
            own_count += b[i] > 0
            if is_lacked(a[i], b[i], total_a[i], total_b[i]):
                lacked[lacked_count] = a[i]
                lacked_count += 1
        room = max(FEWEST_LACKED, LACKED_PER_CLASS * own_count)
        least: cython.double = 0  # the usual count of the last lacked class that fits, and `room` is for its equals
        if lacked_count > room:
            least = select(cython.address(lacked[0]), lacked_count, lacked_count - room)
            for at in range(lacked_count):
                room -= lacked[at] > least
        for i in range(starts[group], starts[group + 1]):
            is_chosen: cython.bint = b[i] > 0
            if is_lacked(a[i], b[i], total_a[i], total_b[i]):
                is_chosen = a[i] > least or (a[i] == least and room > 0)
                room -= a[i] == least
            if is_chosen:
                chosen[size] = i
                size += 1
        ends[group + 1] = size
    return result[0], result[1][:size]


def is_lacked(a: i64, b: i64, total_a: i64, total_b: i64) -> cython.bint:
    """Return whether a group has no row of a class, though it expects at least one."""
    return not b and a > 0 and cython.cast(cython.double, a) * total_b >= total_a
