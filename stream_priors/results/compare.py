"""Runs `compare`: tests estimates for drift. docs/method.md describes the tests.

A share has drifted when its change is both large and too big for chance. Groups are compared in pairs, one "before" and
one "after". A pair's tail is its rare classes, which are also tested together.
"""

from array import array
from collections.abc import Mapping, Sequence
from itertools import compress
from math import exp, isnan
from operator import eq
from typing import Annotated, NamedTuple, TypedDict, Unpack

from stream_priors.errors import DataError, UsageError
from stream_priors.kernels.result.changes import DriftTest, distances, pair_classes, shares_and_status, subtract
from stream_priors.kernels.result.collate import group_of_each_class, sum_each, take
from stream_priors.messages import Message, Text, option, quote, quote_some
from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, GroupCounts, Integers, Key, Label
from stream_priors.results.entries import fill_classes
from stream_priors.results.named import (
    LABEL_OPTIONS,
    MOST_PAIRS,
    NamedEstimate,
    check_same_kind,
    describe_differences,
    named_tables,
    refuse_weighted,
)
from stream_priors.results.regroup import SIDE, regroup
from stream_priors.rules import option_checks as check
from stream_priors.rules.columns import find_column
from stream_priors.rules.options import Option, check_keywords, list_options

MOST_LABELS = 100  # the tail test assumes no more labels in a row than this, or four times the mean if that is more


class CompareKeywords(TypedDict, total=False):
    """the tests"""

    each: Annotated[
        str | None, Option("COL", check.column, "test each value of this group key; in one result, against the others")
    ]
    ratio: Annotated[
        float | None,
        Option("R", check.between(1), "a share that grows or shrinks R times is a large change (default: 1.5)"),
    ]
    difference: Annotated[
        float | None, Option("D", check.between(0, 1), "so is a share that moves by D (default: 0.05)")
    ]
    significance: Annotated[float | None, Option("P", check.fraction, "the chance of any false alarm (default: 0.001)")]


class Thresholds(NamedTuple):
    """What counts as a large change, and as too big for chance."""

    ratio: float = 1.5
    difference: float = 0.05
    significance: float = 0.001  # shared by all of the tests


class Changes(NamedTuple):
    """The counts and totals of some shares before and after, in columns. `judge_pairs` adds the verdicts."""

    before: Integers
    after: Integers
    before_totals: Integers
    after_totals: Integers
    p_values: Sequence[float] = ()  # upper bounds
    drifted: Sequence[int] = ()

    @property
    def counts_and_totals(self) -> tuple[Integers, Integers, Integers, Integers]:
        """The columns that the kernels take, in their order."""
        return self.before, self.after, self.before_totals, self.after_totals

    def part(self, start: int, end: int) -> Changes:
        return Changes._make(column[start:end] for column in self)


class GroupChanges(NamedTuple):
    """The changes within some pairs of groups. As in GroupCounts, the pairs' classes lie end to end."""

    keys: Mapping[str, Sequence[Label | None]]
    starts: Integers
    classes: Integers
    shares: Changes  # of the classes
    missing: Changes  # of the missing rows, for each pair
    tail_p_values: Sequence[float] = ()  # of the rare classes together; NaN where there are too few
    tail_drifted: Sequence[int] = ()
    drifted: Sequence[int] = ()  # 1 for each pair in which anything drifted

    def key(self, group: int) -> Key:
        return {name: column[group] for name, column in self.keys.items()}


class Drift(NamedTuple):
    """The outcome of a comparison."""

    table: CountTable  # the results' common labels, and the names of their classes and keys
    thresholds: Thresholds
    tests: int  # how many share the significance
    overall: GroupChanges
    groups: GroupChanges  # those that both results have
    each: GroupChanges  # a pair for each value of `--each`
    new_groups: list[Key]
    vanished_groups: list[Key]
    untested_groups: int
    distances: dict[str, float | None]  # None if a side has no labelled rows
    has_baseline: bool
    warnings: Sequence[Text]

    @property
    def drifted(self) -> bool:
        return any(1 in part.drifted for part in (self.overall, self.groups, self.each))


def compare_estimates(parts: Sequence[NamedEstimate], **keywords: Unpack[CompareKeywords]) -> Drift:
    """Test for drift. `parts` are the baseline and the current result, or with `each` perhaps just the latter."""
    given = check_keywords(list_options(CompareKeywords), keywords)
    column = given.pop("each", None)
    thresholds = Thresholds(**given)
    if len(parts) == 1 and column is None:
        raise UsageError(t"give two results to compare, or one and {option('each')}")
    baseline, current = parts[0], parts[-1]
    warnings: list[Text] = [
        Message(t"{text}, which can look like drift") for text in describe_differences(baseline, current, LABEL_OPTIONS)
    ]
    for part in parts:
        refuse_weighted(part, "the drift test")
        if not part.estimate.table.overall.totals[0]:
            warnings.append(f"{part.name} has no labelled rows, so no class was tested")
    check_same_kind(parts)

    tables, by = named_tables([baseline, current]), current.estimate.table.by
    table = regroup(tables, (SIDE,))
    overall = pair_groups(fill_classes(table.groups, len(table.labels)), {}, [0], [1])
    groups = each = pair_groups(table.groups, {}, [], [])  # no pairs
    new: list[Key] = []
    vanished: list[Key] = []
    untested = 0
    if column is not None:
        each = pair_each_value(parts, column)
    elif set(by) != set(baseline.estimate.table.by):
        untested = (current.estimate.table if by else baseline.estimate.table).groups.size
        warnings.append(f"{baseline.name} and {current.name} differ in their group keys, so no group was tested")
    elif by:
        groups, vanished, new = pair_common_groups(regroup(tables, (*by, SIDE)))
        untested = len(new) + len(vanished)

    # Every test gets an equal part of the significance, so that all together have no more.
    test, pairs = DriftTest(thresholds.ratio, thresholds.difference), (overall, groups, each)
    tails = [find_tail_p_values(one, test, table.multi_label) for one in pairs]
    tests = sum(len(one.classes) + len(one.missing.after) for one in pairs) - table.overall.counts.count(0)
    tests += sum(len(tail) - sum(map(isnan, tail)) for tail in tails)
    overall, groups, each = (
        judge_pairs(one, tail, test, thresholds.significance / tests) for one, tail in zip(pairs, tails, strict=True)
    )
    if not current.estimate.table.overall.totals[0]:  # a result with no labelled rows must not pass
        overall = overall._replace(drifted=array("I", [1]))
    psi = js_distance = l_infinity = None
    if all(table.groups.totals):
        psi, js_distance, l_infinity = distances(*overall.shares.counts_and_totals, table.multi_label)
    return Drift(
        table=table._replace(key_info=current.estimate.table.key_info),
        thresholds=thresholds,
        tests=tests,
        overall=overall,
        groups=groups,
        each=each,
        new_groups=new,
        vanished_groups=vanished,
        untested_groups=untested,
        distances={"psi": psi, "js_distance": js_distance, "l_infinity": l_infinity},
        has_baseline=len(parts) == 2,
        warnings=warnings,
    )


def pair_common_groups(table: CountTable) -> tuple[GroupChanges, list[Key], list[Key]]:
    """Pair the groups that two results share. Also return the keys that only the first has, and only the second.

    `table` holds both results, with SIDE as its last key, so a group's two sides are neighbours.
    """
    *columns, sides = table.groups.keys
    keys = list(zip(*columns, strict=True))
    befores = list(compress(range(len(keys)), map(eq, keys, keys[1:], strict=False)))
    afters = [at + 1 for at in befores]
    alone = sorted(set(range(len(keys))).difference(befores, afters))
    vanished = [dict(zip(table.by, keys[at], strict=False)) for at in alone if sides[at] == 0]
    new = [dict(zip(table.by, keys[at], strict=False)) for at in alone if sides[at] == 1]
    common = {name: [column[at] for at in befores] for name, column in zip(table.by, columns, strict=False)}
    return pair_groups(table.groups, common, befores, afters), vanished, new


def pair_each_value(parts: Sequence[NamedEstimate], wanted: str) -> GroupChanges:
    """Pair the rows of each value of the key `wanted` with all of the baseline's rows.

    If there is no baseline, pair them with the other rows of the same result.
    """
    name, estimate = parts[-1]
    by = estimate.table.by
    if (at := find_column(wanted, by)) is None:
        keys = f"its keys are {quote_some(by)}" if by else t"estimate it with {option('by')}"
        raise DataError(t"{name} has no group key {quote(wanted)} for {option('each')}; {keys}")
    whole = parts[0].name, parts[0].estimate.table._replace(by=())
    groups = regroup([whole, (name, estimate.table)], (SIDE, by[at])).groups
    values = groups.size - 1  # group 0 is `whole`, and each later one is a value of the key
    if values * groups.starts[1] > 4 * MOST_PAIRS:
        raise DataError(
            t"{option('each')} would test more than {4 * MOST_PAIRS:,} pairs of value and class; use a coarser key"
        )
    pairs = pair_groups(groups, {by[at]: groups.keys[1][1:]}, [0] * values, range(1, values + 1))
    if len(parts) == 2:
        return pairs
    shares, missing = (
        one._replace(
            before=subtract(one.before, one.after), before_totals=subtract(one.before_totals, one.after_totals)
        )
        for one in (pairs.shares, pairs.missing)
    )
    return pairs._replace(shares=shares, missing=missing)


def pair_groups(
    groups: GroupCounts, keys: Mapping[str, Sequence[Label | None]], befores: Sequence[int], afters: Sequence[int]
) -> GroupChanges:
    """Pair group `befores[i]` with group `afters[i]`, over the classes that either has. `keys` name the pairs."""
    before_groups, after_groups = array("I", befores), array("I", afters)
    starts, classes, before_places, after_places = pair_classes(
        groups.starts, groups.classes, before_groups, after_groups
    )
    class_pairs, rows = group_of_each_class(starts), groups.all_rows()
    zero = array("q", [0])  # a class that a group lacks has the place after the last

    def take_totals(side: Integers, places: Integers) -> Integers:
        totals: Integers = take(take(groups.totals, side), class_pairs)
        if groups.class_missing is not None:
            totals = subtract(totals, take(groups.class_missing + zero, places))
        return totals

    shares = Changes(
        before=take(groups.counts + zero, before_places),
        after=take(groups.counts + zero, after_places),
        before_totals=take_totals(before_groups, before_places),
        after_totals=take_totals(after_groups, after_places),
    )
    missing = Changes(
        before=take(groups.missing, before_groups),
        after=take(groups.missing, after_groups),
        before_totals=take(rows, before_groups),
        after_totals=take(rows, after_groups),
    )
    return GroupChanges(keys, starts, classes, shares, missing)


def find_tail_p_values(pairs: GroupChanges, test: DriftTest, multi_label: bool) -> array[float]:
    """Return a bound on the p-value of each pair's rare classes together, or NaN where there are too few."""
    rows_before = subtract(pairs.missing.before_totals, pairs.missing.before)  # the labelled rows of each pair
    rows_after = subtract(pairs.missing.after_totals, pairs.missing.after)
    evidence = test.together(pairs.starts, *pairs.shares.counts_and_totals, rows_before, rows_after)
    if multi_label:  # labels that come in one row are one piece of evidence
        labels_before = sum_each(pairs.starts, pairs.shares.before)
        labels_after = sum_each(pairs.starts, pairs.shares.after)
        sums = zip(labels_before, labels_after, rows_before, rows_after, strict=True)
        per_row = (max(MOST_LABELS, 4 * (a + b) / (rows_a + rows_b or 1)) for a, b, rows_a, rows_b in sums)
        evidence = [one / labels for one, labels in zip(evidence, per_row, strict=True)]
    return array("d", [exp(-one) for one in evidence])


def judge_pairs(pairs: GroupChanges, tails: Sequence[float], test: DriftTest, significance: float) -> GroupChanges:
    """Return the pairs with their p-values and verdicts. `significance` is that of a single test."""

    def judge(changes: Changes) -> Changes:
        p_values, drifted = test.each(*changes.counts_and_totals, significance)
        return changes._replace(p_values=p_values, drifted=drifted)

    shares, missing = judge(pairs.shares), judge(pairs.missing)
    tail_drifted = array("I", [p_value <= significance for p_value in tails])
    flags = take(array("q", [0, 1]), shares.drifted)  # widened to the 64 bits that `sum_each` takes
    drifted_classes = sum_each(pairs.starts, flags)
    drifted = array("I", map(any, zip(drifted_classes, missing.drifted, tail_drifted, strict=True)))
    return pairs._replace(
        shares=shares, missing=missing, tail_p_values=tails, tail_drifted=tail_drifted, drifted=drifted
    )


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
    }
