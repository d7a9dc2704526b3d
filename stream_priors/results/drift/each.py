"""Runs `compare --each`: holds each value of a group key to its reference, and to the usual variation."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate, batched
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.kernels.result.changes import DriftTest
from stream_priors.kernels.result.collate import take, zeros
from stream_priors.kernels.result.usual import choose_listed, count_entries
from stream_priors.kernels.result.variation import Variation
from stream_priors.messages import option, quote, quote_some
from stream_priors.model.counts import CountTable, GroupCounts, Integers, Label
from stream_priors.results.drift import references
from stream_priors.results.drift.growth import find_growth_factors
from stream_priors.results.drift.pairs import (
    NO_CHANGES,
    Changes,
    GroupChanges,
    Pairing,
    ShareCounts,
    concatenate_changes,
    find_tail_p_values,
    list_class_shares,
    list_missing_shares,
    list_row_shares,
    pair_shares,
)
from stream_priors.results.drift.references import KeyValues, Pair, Plan, Reference, Value
from stream_priors.results.drift.series import are_of_one_kind, arrange_values, list_values
from stream_priors.results.drift.timeline import Timeline
from stream_priors.results.entries import concatenate
from stream_priors.results.named import MOST_PAIRS, NamedEstimate
from stream_priors.results.regroup import SIDE, regroup
from stream_priors.rules.columns import find_column

MOST_ENTRIES = 20 * MOST_PAIRS  # pairs of value and class to go through
BATCH_ENTRIES = 1 << 18  # that are listed at once, before those of no interest are dropped
# A change is unusual only if it is this many times the greatest change of most values: see `find_limit`.
PEAK_FACTOR = 2.5


class EachMethod(NamedTuple):
    """What the values of `--each` were held to."""

    column: str
    since: str | None
    reference: Reference
    largest: Label | None  # the value that is the reference, if that is the largest
    has_variation: bool


class EachValue(NamedTuple):
    """The changes of the values of `--each`, not yet judged."""

    tested: GroupChanges
    history: GroupChanges | None  # the same result's values before `--since`, if they are the reference
    method: EachMethod


def pair_each_value(parts: Sequence[NamedEstimate], wanted: str, since: str | None, test: DriftTest) -> EachValue:
    """Return the changes of each value of the key `wanted`, from `since` on. `parts` ends in the current result."""
    column = find_key(parts[-1], wanted)
    table = regroup_by_key(parts, column)
    current = list_values(table.groups, len(parts) - 1)
    baseline: Sequence[Value] = list_values(table.groups, 0) if len(parts) == 2 else []
    series, baseline = arrange_values(current, baseline, table.groups.size, since)
    absent = sum(not value.is_present for value in (*series.earlier, *series.tested, *baseline))
    groups = add_empty_groups(table.groups, absent)
    plan, row_plan = choose_plans(series, baseline)

    shares, timeline = list_class_shares(groups, len(table.labels)), series.timeline
    starts, classes, changes, tails = pair_classes(shares, plan, test, table.multi_label)
    changes, tail_is_unusual = apply_variation(starts, classes, changes, len(table.labels), plan, timeline, test)
    missing = pair_lone_share(list_missing_shares(groups), plan, timeline, test)
    rows = pair_row_counts(groups, row_plan, timeline, test) if row_plan and timeline else NO_CHANGES
    keys = {column: [pair.value.key for pair in plan.pairs]}
    pairs = GroupChanges(keys, starts, classes, changes, missing, tails, tail_is_unusual, rows)

    tested = pairs.part(plan.first_tested, len(plan.pairs))
    if row_plan:  # beside a baseline, its history may not be that of the shares
        tested = tested._replace(rows=rows.part(row_plan.first_tested, len(row_plan.pairs)))
    history = pairs.part(0, plan.first_tested) if plan.reference == "typical" else None
    largest = series.find_largest().key if plan.reference == "largest" and series.tested else None
    return EachValue(tested, history, EachMethod(column, since, plan.reference, largest, bool(plan.history)))


def find_key(part: NamedEstimate, wanted: str) -> str:
    """Return the result's own name for the group key `wanted`. Raise if it has no such key."""
    by = part.estimate.table.by
    if (at := find_column(wanted, by)) is None:
        keys = f"its keys are {quote_some(by)}" if by else t"estimate it with {option('by')}"
        raise DataError(t"{part.name} has no group key {quote(wanted)} for {option('each')}; {keys}")
    return by[at]


def regroup_by_key(parts: Sequence[NamedEstimate], column: str) -> CountTable:
    """Return one table of the results, by SIDE and `column`.

    A baseline is one group if it has few values of that key, or values of another kind, such as hours beside days.
    """
    tables = [(name, estimate.table) for name, estimate in parts]
    if len(parts) == 2:
        before, now = (table.groups.keys[table.by.index(column)] if column in table.by else [] for _, table in tables)
        if len(set(before) - {None}) < references.FEWEST_VALUES or not are_of_one_kind(before, now):
            tables[0] = parts[0].name, parts[0].estimate.table._replace(by=())
    return regroup(tables, (SIDE, column))


def add_empty_groups(groups: GroupCounts, count: int) -> GroupCounts:
    """Return the groups and then `count` more with no rows, for the absent times."""
    sums = groups.missing_length_sums
    return groups._replace(
        totals=groups.totals + zeros("q", count),
        missing=groups.missing + zeros("q", count),
        starts=groups.starts + groups.starts[-1:] * count,
        missing_length_sums=None if sums is None else sums + zeros("d", count),
    )


def choose_plans(series: KeyValues, baseline: Sequence[Value]) -> tuple[Plan, Plan | None]:
    """Return the plan for the shares and, if the values are times, the plan for their numbers of rows."""
    if len(baseline) > 1:
        plan = references.plan_against_values(series, baseline)
    elif baseline:
        plan = references.plan_against_whole(series, baseline[0].group)
    else:
        plan = references.plan_against_itself(series)
    if not series.timeline:
        return plan, None
    row_plan = plan
    if len(baseline) == 1:  # a baseline taken whole has no days to say how many rows are usual
        row_plan = references.plan_against_itself(series)
    if not row_plan.history:
        row_plan = references.hold_rows_to_median(row_plan, series)
    # Rows with no time are no day, so they have no usual number.
    pairs = [pair if pair.value.time else Pair(pair.value, array("I")) for pair in row_plan.pairs]
    return plan, row_plan._replace(pairs=pairs)


def make_pairing(pairs: Sequence[Pair]) -> Pairing:
    peers = [pair.peers for pair in pairs]
    groups = array("I", [pair.value.group for pair in pairs])
    return Pairing(groups, array("q", accumulate(map(len, peers), initial=0)), concatenate("I", peers))


def pair_classes(
    shares: ShareCounts, plan: Plan, test: DriftTest, multi_label: bool
) -> tuple[Integers, Integers, Changes, list[float]]:
    """Return the `starts`, the `classes` and the changes of all the plan's pairs, and the p-values of their tails.

    Among many values, a class is left out of one that neither has a row of it nor expects one. So sparse groups cost
    no more than their own classes.
    """
    entries = count_entries(shares, *make_pairing(plan.pairs))
    if entries > MOST_ENTRIES:
        raise DataError(
            t"{option('each')} would test more than {MOST_ENTRIES:,} pairs of value and class; use a coarser key"
        )
    all_starts, all_classes, parts, tails = array("q", [0]), array("I"), [NO_CHANGES], list[float]()
    for batch in batched(plan.pairs, 1 + len(plan.pairs) * BATCH_ENTRIES // (entries + 1), strict=False):
        pairing = make_pairing(batch)
        starts, classes, changes = pair_shares(shares, pairing)
        tails += find_tail_p_values(shares, pairing, starts, changes, test, multi_label)
        if plan.history:
            starts, kept = choose_listed(starts, *changes.counts_and_totals)
            classes, changes = take(classes, kept), changes.pick(kept)
        all_starts.extend([len(all_classes) + end for end in starts[1:]])
        all_classes += classes
        parts.append(changes)
    return all_starts, all_classes, concatenate_changes(parts), tails


def pair_lone_share(shares: ShareCounts, plan: Plan, timeline: Timeline | None, test: DriftTest) -> Changes:
    """Return the change of each of the plan's pairs in a share that has one class, such as that of the missing rows."""
    starts, classes, changes = pair_shares(shares, make_pairing(plan.pairs))
    changes, _ = apply_variation(starts, classes, changes, 1, plan, timeline, test)
    return changes


def pair_row_counts(groups: GroupCounts, plan: Plan, timeline: Timeline, test: DriftTest) -> Changes:
    """Return the change of each of the plan's pairs in its number of rows. A baseline's growth is not carried on."""
    values = [pair.value for pair in plan.pairs]
    history = [values[at] for at in plan.history] if plan.reference == "typical" else []
    factors = find_growth_factors(history, values, groups.all_rows(), timeline)
    return pair_lone_share(list_row_shares(groups, factors), plan, timeline, test)


def apply_variation(
    starts: Integers,
    classes: Integers,
    changes: Changes,
    class_count: int,
    plan: Plan,
    timeline: Timeline | None,
    test: DriftTest,
) -> tuple[Changes, list[bool]]:
    """Add how each change stands to the usual variation. Also return whether each pair's bulk of changes is unusual.

    If the plan has no history, the changes stay as they are, and the list is empty.
    """
    if not plan.history:
        return changes, []
    variation = Variation(test, starts, classes, changes, class_count)
    variation.fit(array("I", drop_unmatched_weekends(plan, timeline)))
    history = set(plan.history)
    for stratum in list_strata(plan, timeline):
        variation.widen(array("I", filter(history.__contains__, stratum)), array("I", stratum))
    if plan.recent:
        variation.discount_lasting_changes(
            array("I", plan.recent), array("I", range(plan.first_tested, len(plan.pairs)))
        )
    rises, falls, moves, bulks = variation.find_peaks()
    rise_limit, fall_limit, move_limit, bulk_limit = (
        find_limit([peaks[at] for at in plan.history]) for peaks in (rises, falls, moves, bulks)
    )
    standings, spreads = variation.mark(rise_limit, fall_limit, move_limit)
    return changes._replace(standings=standings, spreads=spreads), [bulk > bulk_limit for bulk in bulks]


def drop_unmatched_weekends(plan: Plan, timeline: Timeline | None) -> Sequence[int]:
    """Return the plan's history without the weekends that were held to weekdays, unless too little would be left.

    Their residuals show how weekends differ, which is no part of a weekday's variation.
    """
    pairs = ((at, plan.pairs[at]) for at in plan.history)
    kept = [
        at for at, pair in pairs if pair.is_like_for_like or not (timeline and timeline.is_weekend(pair.value.time))
    ]
    return kept if 2 * len(kept) > len(plan.history) else plan.history


def list_strata(plan: Plan, timeline: Timeline | None) -> list[list[int]]:
    """Return the positions of the plan's pairs, in a list for each kind of time that may vary more than the others."""
    strata: dict[Hashable, list[int]] = defaultdict(list)
    for at, pair in enumerate(plan.pairs):
        if timeline and pair.value.time:
            strata[timeline.stratum(pair.value.time)].append(at)
    return list(strata.values()) if len(strata) > 1 else []


def find_limit(peaks: Sequence[float]) -> float:
    """Return the limit beyond which a value's greatest change is unusual, given those of the history's values.

    Among thousands of classes some class does something odd every day, so a value must stand out from that.
    """
    upper_quartile = sorted(peaks, reverse=True)[max(1, len(peaks) // 4)]
    return PEAK_FACTOR * upper_quartile
