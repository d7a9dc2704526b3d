"""Tests estimates for drift. A share has drifted when its change is both large and too big for chance."""

from array import array
from collections.abc import Mapping, Sequence
from itertools import compress
from math import exp, isnan
from operator import eq
from typing import Annotated, NamedTuple, TypedDict, Unpack

from stream_priors.errors import DataError, UsageError
from stream_priors.kernels.result.changes import DriftTest, distances, minus, pair_classes, shares_and_status
from stream_priors.kernels.result.collate import owners, sum_each, take
from stream_priors.messages import Message, Text, option, quote, quote_some
from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, GroupCounts, Integers, Key, Label
from stream_priors.results.entries import fill_classes
from stream_priors.results.named import (
    LABEL_OPTIONS,
    MOST_PAIRS,
    NamedEstimate,
    check_same_kind,
    differences,
    refuse_weighted,
    tables_of,
)
from stream_priors.results.regroup import SIDE, regroup
from stream_priors.rules import option_checks as check
from stream_priors.rules.columns import find_column
from stream_priors.rules.options import Option, check_keywords, options_of

MOST_LABELS = 100  # that a row is taken to have, or four times the mean if that is more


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
    ratio: float = 1.5
    difference: float = 0.05
    significance: float = 0.001  # shared by all of the tests


class Changes(NamedTuple):
    """Shares before and after, in columns, with their verdicts once they are judged."""

    before: Integers
    after: Integers
    before_totals: Integers
    after_totals: Integers
    p_values: Sequence[float] = ()  # upper bounds
    drifted: Sequence[int] = ()

    def part(self, start: int, end: int) -> Changes:
        return Changes._make(column[start:end] for column in self)


class GroupChanges(NamedTuple):
    """Pairs of groups. As in GroupCounts, their classes lie end to end."""

    keys: Mapping[str, Sequence[Label | None]]
    starts: Integers
    classes: Integers
    shares: Changes  # of the classes
    missing: Changes  # of the missing rows, for each pair
    tail_p_values: Sequence[float] = ()  # of the rare classes together; NaN where there are too few
    tail_drifted: Sequence[int] = ()
    drifted: Sequence[int] = ()

    def key(self, group: int) -> Key:
        return {name: column[group] for name, column in self.keys.items()}


class Drift(NamedTuple):
    """A comparison as plain values."""

    table: CountTable  # the results' common labels, and the names of their classes and keys
    thresholds: Thresholds
    tests: int
    overall: GroupChanges
    groups: GroupChanges  # those that both results have
    each: GroupChanges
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
    """`parts` are the baseline and the current result, or with `each` just the latter."""
    given = check_keywords(options_of(CompareKeywords), keywords)
    column, thresholds = given.pop("each", None), Thresholds(**given)
    if len(parts) == 1 and column is None:
        raise UsageError(t"give two results to compare, or one and {option('each')}")
    baseline, current = parts[0], parts[-1]
    warnings: list[Text] = [
        Message(t"{text}, which can look like drift") for text in differences(baseline, current, LABEL_OPTIONS)
    ]
    for part in parts:
        refuse_weighted(part, "the drift test")
        if not part.estimate.table.overall.totals[0]:
            warnings.append(f"{part.name} has no labelled rows, so no class was tested")
    check_same_kind(parts)

    tables, by = tables_of([baseline, current]), current.estimate.table.by
    table = regroup(tables, (SIDE,))
    overall = paired(fill_classes(table.groups, len(table.labels)), {}, [0], [1])
    groups = each = paired(table.groups, {}, [], [])
    new: list[Key] = []
    vanished: list[Key] = []
    untested = 0
    if column is not None:
        each = each_value(parts, column)
    elif set(by) != set(baseline.estimate.table.by):
        untested = (current.estimate.table if by else baseline.estimate.table).groups.size
        warnings.append(f"{baseline.name} and {current.name} differ in their group keys, so no group was tested")
    elif by:
        groups, vanished, new = common_groups(regroup(tables, (*by, SIDE)))
        untested = len(new) + len(vanished)

    # Every test gets an equal part of the significance, so that all together have no more.
    test, pairs = DriftTest(thresholds.ratio, thresholds.difference), (overall, groups, each)
    tails = [tail_p_values(one, test, table.multi_label) for one in pairs]
    tests = sum(len(one.classes) + len(one.missing.after) for one in pairs) - table.overall.counts.count(0)
    tests += sum(len(tail) - sum(map(isnan, tail)) for tail in tails)
    overall, groups, each = (
        judged(one, tail, test, thresholds.significance / tests) for one, tail in zip(pairs, tails, strict=True)
    )
    if not current.estimate.table.overall.totals[0]:
        overall = overall._replace(drifted=array("I", [1]))
    apart = distances(*overall.shares[:4], table.multi_label) if all(table.groups.totals) else [None] * 3
    return Drift(
        table._replace(key_info=current.estimate.table.key_info),
        *(thresholds, tests, overall, groups, each, new, vanished, untested),
        dict(zip(("psi", "js_distance", "l_infinity"), apart, strict=True)),
        len(parts) == 2,
        warnings,
    )


def common_groups(table: CountTable) -> tuple[GroupChanges, list[Key], list[Key]]:
    """In a table whose last key is the side, a group's two sides are neighbours. Also gives each side's other keys."""
    *columns, sides = table.groups.keys
    keys = list(zip(*columns, strict=True))
    befores = list(compress(range(len(keys)), map(eq, keys, keys[1:], strict=False)))
    afters = [at + 1 for at in befores]
    alone = sorted(set(range(len(keys))).difference(befores, afters))
    others = [[dict(zip(table.by, keys[at], strict=False)) for at in alone if sides[at] == side] for side in (0, 1)]
    common = {name: [column[at] for at in befores] for name, column in zip(table.by, columns, strict=False)}
    return paired(table.groups, common, befores, afters), others[0], others[1]


def each_value(parts: Sequence[NamedEstimate], wanted: str) -> GroupChanges:
    name, estimate = parts[-1]
    by = estimate.table.by
    if (at := find_column(wanted, by)) is None:
        keys = f"its keys are {quote_some(by)}" if by else t"estimate it with {option('by')}"
        raise DataError(t"{name} has no group key {quote(wanted)} for {option('each')}; {keys}")
    whole = parts[0].name, parts[0].estimate.table._replace(by=())
    groups = regroup([whole, (name, estimate.table)], (SIDE, by[at])).groups
    values = groups.size - 1
    if values * groups.starts[1] > 4 * MOST_PAIRS:
        raise DataError(
            t"{option('each')} would test more than {4 * MOST_PAIRS:,} pairs of value and class; use a coarser key"
        )
    pairs = paired(groups, {by[at]: groups.keys[1][1:]}, [0] * values, range(1, values + 1))
    if len(parts) == 2:
        return pairs
    shares, missing = (
        one._replace(before=minus(one.before, one.after), before_totals=minus(one.before_totals, one.after_totals))
        for one in (pairs.shares, pairs.missing)
    )
    return pairs._replace(shares=shares, missing=missing)


def paired(
    groups: GroupCounts, keys: Mapping[str, Sequence[Label | None]], befores: Sequence[int], afters: Sequence[int]
) -> GroupChanges:
    sides = array("I", befores), array("I", afters)
    starts, classes, *places = pair_classes(groups.starts, groups.classes, *sides)
    none, pairs = array("q", [0]), owners(starts)
    counts = [take(groups.counts + none, own) for own in places]
    totals = [take(take(groups.totals, side), pairs) for side in sides]
    if groups.class_missing is not None:
        totals = [
            minus(total, take(groups.class_missing + none, own)) for total, own in zip(totals, places, strict=True)
        ]
    rows = groups.all_rows()
    missing = [take(column, side) for column in (groups.missing, rows) for side in sides]
    return GroupChanges(keys, starts, classes, Changes(*counts, *totals), Changes(*missing))


def tail_p_values(pairs: GroupChanges, test: DriftTest, multi_label: bool) -> array[float]:
    totals = (
        minus(pairs.missing.before_totals, pairs.missing.before),
        minus(pairs.missing.after_totals, pairs.missing.after),
    )
    evidence = test.together(pairs.starts, *pairs.shares[:4], *totals)
    if multi_label:  # labels that come in one row are one piece of evidence
        labels = zip(*(sum_each(pairs.starts, side) for side in pairs.shares[:2]), *totals, strict=True)
        spread = (max(MOST_LABELS, 4 * (a + b) / (total_a + total_b or 1)) for a, b, total_a, total_b in labels)
        evidence = [one / together for one, together in zip(evidence, spread, strict=True)]
    return array("d", [exp(-one) for one in evidence])


def judged(pairs: GroupChanges, tails: Sequence[float], test: DriftTest, significance: float) -> GroupChanges:
    shares, missing = (Changes(*one[:4], *test.each(*one[:4], significance)) for one in (pairs.shares, pairs.missing))
    tail_drifted = array("I", [p_value <= significance for p_value in tails])
    classes = sum_each(pairs.starts, take(array("q", [0, 1]), shares.drifted))
    drifted = array("I", map(any, zip(classes, missing.drifted, tail_drifted, strict=True)))
    return GroupChanges(*pairs[:3], shares, missing, tails, tail_drifted, drifted)


def flag_column(values: Sequence[int]) -> Coded:
    return Coded([False, True], values)


def change_columns(changes: Changes) -> dict[str, Coded]:
    before, after, status = shares_and_status(*changes[:4])
    return {
        "baseline_count": Coded(changes.before),
        "current_count": Coded(changes.after),
        "baseline_share": Coded(before),
        "current_share": Coded(after),
        "status": Coded([None, "new", "vanished"], status),
        "p_value": Coded(changes.p_values),
        "drifted": flag_column(changes.drifted),
    }
