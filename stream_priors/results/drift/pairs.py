"""Pairs groups of rows with their references, and judges how each share changed.

A reference is one other group, or the typical shares of several: the group's peers. A pair's tail is its rare classes,
which are also tested together.
"""

from array import array
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import exp, isnan
from typing import NamedTuple

from stream_priors.kernels.result.changes import DriftTest, shares_and_status
from stream_priors.kernels.result.collate import sum_each, take, zeros
from stream_priors.kernels.result.usual import pair_with_peers
from stream_priors.model.columns import Coded
from stream_priors.model.counts import Floats, GroupCounts, Integers, Key, Label
from stream_priors.results.design_effects import class_design_effects, missing_design_effects, unlisted_design_effects
from stream_priors.results.entries import concatenate

MOST_LABELS = 100  # the tail test assumes no more labels in a row than this, or four times the mean if that is more
# A number of rows is tested as a share of this vast total, of which a logit is a logarithm.
ROW_SCALE = 1 << 56
NO_INTEGERS, NO_FLAGS, NO_FLOATS = array("q"), array("I"), array("d")


class ShareCounts(NamedTuple):
    """The counts and totals of some groups' shares. The columns are laid out as in GroupCounts."""

    class_count: int
    starts: Integers
    classes: Integers
    counts: Integers
    totals: Integers
    class_missing: Integers = NO_INTEGERS
    # The design effects of items: of each count, and in each group of a class that it lacks.
    effects: Floats = NO_FLOATS
    unlisted_effects: Floats = NO_FLOATS


def list_class_shares(groups: GroupCounts, class_count: int) -> ShareCounts:
    return ShareCounts(
        class_count,
        groups.starts,
        groups.classes,
        groups.counts,
        groups.totals,
        groups.class_missing or NO_INTEGERS,
        class_design_effects(groups) or NO_FLOATS,
        unlisted_design_effects(groups) or NO_FLOATS,
    )


def list_missing_shares(groups: GroupCounts) -> ShareCounts:
    """Return each group's missing rows, as one class, out of all its rows."""
    effects = missing_design_effects(groups) or NO_FLOATS
    starts, classes = array("q", range(groups.size + 1)), zeros("I", groups.size)
    return ShareCounts(1, starts, classes, groups.missing, groups.all_rows(), NO_INTEGERS, effects, effects)


def list_row_shares(groups: GroupCounts, factors: Mapping[int, float]) -> ShareCounts:
    """Return each group's rows, as one class, out of ROW_SCALE times the group's factor of growth, if it has one."""
    missing = list_missing_shares(groups)
    effects = array("d", map(max, missing.effects, unlisted_design_effects(groups) or (), strict=True))
    totals = array("q", [int(ROW_SCALE * factors.get(group, 1)) for group in range(groups.size)])
    return missing._replace(counts=missing.totals, totals=totals, effects=effects, unlisted_effects=effects)


class Pairing(NamedTuple):
    """Some groups, each with its peers."""

    groups: Integers
    peer_starts: Integers  # where each group's peers start, and then where the last one's end
    peers: Integers


def pair_one_to_one(befores: Sequence[int], afters: Sequence[int]) -> Pairing:
    return Pairing(array("I", afters), array("q", range(len(afters) + 1)), array("I", befores))


class Changes(NamedTuple):
    """Some shares in a reference ("before") and in a group ("after"), in columns. An optional column may be empty."""

    before: Integers
    after: Integers
    before_totals: Integers
    after_totals: Integers
    effects: Floats = NO_FLOATS  # for items: how many of them count as one draw
    # Where the usual variation is known: how each change stands to it, and its standard deviation in logits.
    standings: Integers = NO_FLAGS
    spreads: Floats = NO_FLOATS
    # `judge_pairs` adds these.
    p_values: Floats = NO_FLOATS  # upper bounds
    drifted: Integers = NO_FLAGS
    too_few_rows: Integers = NO_FLAGS

    @property
    def counts_and_totals(self) -> tuple[Integers, Integers, Integers, Integers]:
        """The columns that the kernels take, in their order."""
        return self.before, self.after, self.before_totals, self.after_totals

    def part(self, start: int, end: int) -> Changes:
        return Changes._make(column[start:end] for column in self)

    def pick(self, positions: Integers) -> Changes:
        return Changes._make(column and take(column, positions) for column in self)


def concatenate_changes(parts: Sequence[Changes]) -> Changes:
    return Changes._make(concatenate(columns[0].typecode, columns) for columns in zip(*parts, strict=True))


NO_CHANGES = Changes(NO_INTEGERS, NO_INTEGERS, NO_INTEGERS, NO_INTEGERS)


class GroupChanges(NamedTuple):
    """The changes within some pairs. As in GroupCounts, the pairs' classes lie end to end."""

    keys: Mapping[str, Sequence[Label | None]]
    starts: Integers
    classes: Integers
    shares: Changes  # of the classes
    # These have one item for each pair.
    missing: Changes  # of the missing rows
    tail_p_values: Sequence[float]  # of the rare classes together; NaN where there are too few
    tail_is_unusual: Sequence[bool] = ()  # empty if the usual variation is unknown
    rows: Changes = NO_CHANGES  # of the number of rows, if the groups are times
    tail_drifted: Sequence[int] = ()
    drifted: Sequence[int] = ()  # 1 if anything drifted

    def key(self, group: int) -> Key:
        return {name: column[group] for name, column in self.keys.items()}

    def part(self, first: int, end: int) -> GroupChanges:
        """Return the pairs from `first` up to `end`, before they are judged."""
        start, stop = self.starts[first], self.starts[end]
        return GroupChanges(
            keys={name: column[first:end] for name, column in self.keys.items()},
            starts=array("q", [at - start for at in self.starts[first : end + 1]]),
            classes=self.classes[start:stop],
            shares=self.shares.part(start, stop),
            missing=self.missing.part(first, end),
            tail_p_values=self.tail_p_values[first:end],
            tail_is_unusual=self.tail_is_unusual[first:end],
            rows=self.rows.part(first, end),
        )

    def count_tests(self) -> int:
        tails = len(self.tail_p_values) - sum(map(isnan, self.tail_p_values))
        return len(self.classes) + len(self.missing.after) + len(self.rows.after) + tails


def pair_shares(shares: ShareCounts, pairing: Pairing) -> tuple[Integers, Integers, Changes]:
    """Return the changes of the classes that each group or its peers have, after their `starts` and `classes`."""
    starts, classes, *columns = pair_with_peers(shares, *pairing)
    return starts, classes, Changes(*columns)


def pair_groups(
    groups: GroupCounts,
    class_count: int,
    keys: Mapping[str, Sequence[Label | None]],
    pairing: Pairing,
    test: DriftTest,
    multi_label: bool,
) -> GroupChanges:
    """Return the changes of the classes and of the missing rows, not yet judged. `keys` name the pairs."""
    shares = list_class_shares(groups, class_count)
    starts, classes, changes = pair_shares(shares, pairing)
    _, _, missing = pair_shares(list_missing_shares(groups), pairing)
    tails = find_tail_p_values(shares, pairing, starts, changes, test, multi_label)
    return GroupChanges(keys, starts, classes, changes, missing, tails)


def find_tail_p_values(
    shares: ShareCounts, pairing: Pairing, starts: Integers, changes: Changes, test: DriftTest, multi_label: bool
) -> Floats:
    """Return a bound on the p-value of each pair's rare classes together, or NaN where there are too few."""
    rows_before = sum_each(pairing.peer_starts, take(shares.totals, pairing.peers))
    rows_after = take(shares.totals, pairing.groups)
    evidence = test.test_rare(starts, *changes.counts_and_totals, rows_before, rows_after)
    # Labels or items that come in one row are one piece of evidence.
    if multi_label:
        sums = zip(
            sum_each(starts, changes.before), sum_each(starts, changes.after), rows_before, rows_after, strict=True
        )
        per_row = (max(MOST_LABELS, 4 * (a + b) / (rows_a + rows_b or 1)) for a, b, rows_a, rows_b in sums)
        evidence = [one / labels for one, labels in zip(evidence, per_row, strict=True)]
    elif changes.effects:
        per_row = (max(changes.effects[start:end], default=1) for start, end in pairwise(starts))
        evidence = [one / items for one, items in zip(evidence, per_row, strict=True)]
    return array("d", [exp(-one) for one in evidence])


def judge_pairs(pairs: GroupChanges, test: DriftTest, significance: float) -> GroupChanges:
    """Return the pairs with their p-values and verdicts. `significance` is that of a single test."""

    def judge(changes: Changes) -> Changes:
        p_values, drifted, too_few_rows = test.test_each(changes, significance)
        return changes._replace(p_values=p_values, drifted=drifted, too_few_rows=too_few_rows)

    size = len(pairs.tail_p_values)
    shares, missing, rows = judge(pairs.shares), judge(pairs.missing), judge(pairs.rows)
    tails = zip(pairs.tail_p_values, pairs.tail_is_unusual or [True] * size, strict=True)
    tail_drifted = array("I", [p_value <= significance and is_unusual for p_value, is_unusual in tails])
    flags = take(array("q", [0, 1]), shares.drifted)  # widened to the 64 bits that `sum_each` takes
    verdicts = sum_each(pairs.starts, flags), missing.drifted, tail_drifted, rows.drifted or zeros("I", size)
    drifted = array("I", map(any, zip(*verdicts, strict=True)))
    return pairs._replace(shares=shares, missing=missing, rows=rows, tail_drifted=tail_drifted, drifted=drifted)


def flag_column(values: Sequence[int]) -> Coded:
    """Return 0s and 1s as an output column of booleans."""
    return Coded([False, True], values)


def change_columns(changes: Changes) -> dict[str, Coded]:
    """Return the output columns of some judged changes, by name."""
    before, after, status = shares_and_status(*changes.counts_and_totals)
    return {
        "baseline_count": Coded(changes.before),
        "current_count": Coded(changes.after),
        "baseline_share": Coded(before),
        "current_share": Coded(after),
        "status": Coded([None, "new", "vanished"], status),
        "p_value": Coded(changes.p_values),
        "drifted": flag_column(changes.drifted),
        "too_few_rows": flag_column(changes.too_few_rows),
    }


def row_columns(pairs: GroupChanges) -> dict[str, Coded]:
    """Return the output columns of the judged pairs' numbers of rows. Only times have a usual number."""
    rows, size = pairs.rows, len(pairs.drifted)
    sums = zip(rows.before, rows.before_totals, rows.after_totals, strict=True)
    usual = [round(count * scale / total) if total else 0 for count, total, scale in sums]
    return {
        "usual": Coded(usual or [None] * size, kind=int),
        "current": Coded(pairs.missing.after_totals),
        "drifted": flag_column(rows.drifted or zeros("I", size)),
    }
