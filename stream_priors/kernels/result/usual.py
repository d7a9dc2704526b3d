"""Finds the usual share of each class in a group, from its peers: the groups that it should be like.

The counts come as a `ShareCounts`, from results/drift/pairs.py. Each function reads its arguments and returns new arrays.
"""

from typing import Any

import cython
from cython.cimports.stream_priors.kernels.base.bits import i64
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View, U32View
from cython.cimports.stream_priors.kernels.result.selection import median
from cython.cimports.stream_priors.kernels.result.usual import (
    FEWEST_EXPECTED,
    FEWEST_VOTERS,
    MOST_PEERS,
    ClassCounts,
    ClassCountsRef,
    PeerShares,
    PerGroup,
)

from stream_priors.kernels.result.collate import zeros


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
    capacity = count_pairs(starts, groups, peer_starts, peers, shares.class_count)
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
            usual_totals[size], own_counts[size], own_totals[size] = one.pooled_total, one.counts[own], one.totals[own]
            size += 1
        ends[pair + 1] = size
    return pair_starts, *[column[:size] for column in columns]


def count_pairs(starts: I64View, groups: U32View, peer_starts: I64View, peers: U32View, class_count: i64) -> i64:
    """Return the most classes that `pair_with_peers` can list. Raise if a group has more peers than it has room for."""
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
    """Return the class's usual share, as a count out of the peers' total, which it writes to `pooled_total`.

    That is the median share of the peers that expect enough rows of the class. If they are few, it is the share of all
    the peers together, since the median of small counts is too low.
    """
    pooled: i64 = 0
    holders: i64 = 0
    one.pooled_total = 0
    for at in range(one.peers):
        pooled, one.pooled_total = pooled + one.counts[at], one.pooled_total + one.totals[at]
        holders += one.counts[at] > 0
    if one.peers < FEWEST_VOTERS or not pooled:
        return pooled
    pooled_share = pooled / cython.cast(cython.double, one.pooled_total)
    shares = cython.declare(PeerShares)
    voters: i64 = 0
    for at in range(one.peers):
        if one.totals[at] * pooled_share >= FEWEST_EXPECTED:
            shares[voters] = one.counts[at] / cython.cast(cython.double, one.totals[at])
            voters += 1
    if voters >= FEWEST_VOTERS:
        share = median(shares, voters)
        return one.pooled_total if share >= 1 else cython.cast(i64, share * one.pooled_total + 0.5)
    if holders == 1 and not one.counts[one.peers]:  # or one peer's stray labels would seem to vanish from the others
        return 1
    return pooled


def find_expected(starts: I64View, a: I64View, b: I64View, total_a: I64View, total_b: I64View) -> Any:
    """Find the classes that a group has (`b`), or would have a row of at their usual share (`a` of `total_a`).

    Return where each group starts among those, and their positions.
    """
    result = zeros("q", len(starts)), zeros("I", len(a))
    ends: I64View = result[0]
    kept: U32View = result[1]
    size: i64 = 0
    for group in range(len(starts) - 1):
        for i in range(starts[group], starts[group + 1]):
            if b[i] or (a[i] and cython.cast(cython.double, a[i]) * total_b[i] >= total_a[i]):
                kept[size] = i
                size += 1
        ends[group + 1] = size
    return result[0], result[1][:size]
