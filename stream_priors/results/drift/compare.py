"""Runs `compare`: tests estimates for drift. docs/method.md describes the tests.

A share has drifted when its change is large and too big for chance. With `--each`, it must also be unusual.
"""

from array import array
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

from stream_priors.errors import UsageError
from stream_priors.kernels.result.changes import DriftTest, distances
from stream_priors.kernels.result.collate import zeros
from stream_priors.messages import Message, Text, option
from stream_priors.model.counts import CountTable, GroupCounts, Key, Label
from stream_priors.results.drift.each import EachMethod, pair_each_value
from stream_priors.results.drift.pairs import GroupChanges, Pairing, judge_pairs, pair_groups, pair_one_to_one
from stream_priors.results.entries import fill_classes
from stream_priors.results.named import (
    LABEL_OPTIONS,
    NamedEstimate,
    check_same_kind,
    describe_differences,
    named_tables,
    require_draws,
)
from stream_priors.results.regroup import SIDE, match_sides, regroup
from stream_priors.rules import option_checks as check
from stream_priors.rules.options import Option, check_keywords, list_options


class CompareKeywords(TypedDict, total=False):
    """the tests"""

    each: Annotated[
        str | None, Option("COL", check.column, "test each value of this group key against what is usual for them")
    ]
    since: Annotated[
        Any, Option("VALUE", check.spelling, "test only the values from this one on; finding none is drift")
    ]
    ratio: Annotated[
        float | None,
        Option("R", check.between(1), "a share that grows or shrinks R times is a large change (default: 1.5)"),
    ]
    difference: Annotated[
        float | None, Option("D", check.between(0, 1), "so is a share that moves by D (default: 0.05)")
    ]
    significance: Annotated[
        float | None, Option("P", check.fraction, "how rarely sampling alone may explain a change (default: 0.001)")
    ]


class Thresholds(NamedTuple):
    """What counts as a large change, and as too big for chance."""

    ratio: float = 1.5
    difference: float = 0.05
    significance: float = 0.001  # shared by all of the tests


class Drift(NamedTuple):
    """The outcome of a comparison."""

    table: CountTable  # the results' common labels, and the names of their classes and keys
    thresholds: Thresholds
    tests: int  # how many share the significance
    overall: GroupChanges
    groups: GroupChanges  # those that both results have
    each: GroupChanges  # a pair for each value of `--each`
    each_history: GroupChanges | None  # the values before `--since`, which are not judged
    each_method: EachMethod | None
    new_groups: list[Key]
    vanished_groups: list[Key]
    untested_groups: int
    distances: dict[str, float | None]  # None if a side has no labelled rows
    has_baseline: bool
    warnings: Sequence[Text]

    @property
    def tested_groups(self) -> GroupChanges:
        """The values of `--each`, or else the groups that both results have."""
        return self.each if self.each_method else self.groups

    @property
    def tests_all_rows(self) -> bool:
        """Whether the overall changes are worth showing: there is a baseline, and no `--since`."""
        return self.has_baseline and not (self.each_method and self.each_method.since is not None)

    @property
    def lacks_values(self) -> bool:
        """Whether `--since` found no value to test."""
        return self.each_method is not None and self.each_method.since is not None and not self.each.drifted

    @property
    def drifted(self) -> bool:
        return self.lacks_values or any(1 in part.drifted for part in (self.overall, self.groups, self.each))


def compare_estimates(parts: Sequence[NamedEstimate], **keywords: Unpack[CompareKeywords]) -> Drift:
    """Test for drift. `parts` are the baseline and the current result, or with `each` perhaps just the latter."""

    def pair(counts: GroupCounts, keys: Mapping[str, Sequence[Label | None]], pairing: Pairing) -> GroupChanges:
        return pair_groups(counts, len(table.labels), keys, pairing, test, table.multi_label)

    given = check_keywords(list_options(CompareKeywords), keywords)
    column, since = given.pop("each", None), given.pop("since", None)
    if len(parts) == 1 and column is None:
        raise UsageError(t"give two results to compare, or one and {option('each')}")
    if since is not None and column is None:
        raise UsageError(t"{option('since')} needs {option('each')}, to say which group key it is a value of")
    thresholds, warnings = Thresholds(**given), check_comparable(parts)
    test = DriftTest(thresholds.ratio, thresholds.difference)
    baseline, current = parts[0], parts[-1]
    tables, by = named_tables([baseline, current]), current.estimate.table.by
    table = regroup(tables, (SIDE,))
    overall = pair(fill_classes(table.groups, len(table.labels)), {}, pair_one_to_one([0], [1]))
    groups = each = pair(table.groups, {}, pair_one_to_one([], []))
    new: list[Key] = []
    vanished: list[Key] = []
    each_history, each_method, untested = None, None, 0
    if column is not None:
        each, each_history, each_method = pair_each_value(parts, column, since, test)
    elif set(by) != set(baseline.estimate.table.by):
        untested = (current.estimate.table if by else baseline.estimate.table).groups.size
        warnings.append(f"{baseline.name} and {current.name} differ in their group keys, so no group was tested")
    elif by:
        both = regroup(tables, (*by, SIDE))
        befores, vanished, new = match_sides(both)
        keys = {name: [values[at] for at in befores] for name, values in zip(by, both.groups.keys, strict=False)}
        groups = pair(both.groups, keys, pair_one_to_one(befores, [at + 1 for at in befores]))
        untested = len(new) + len(vanished)
    if since is not None:  # all rows include those of an old incident, which must not ring again
        overall = excuse_changes(overall)

    # Every test gets an equal part of the significance, so that all together have no more.
    tests = sum(pairs.count_tests() for pairs in (overall, groups, each)) - table.overall.counts.count(0)
    overall, groups, each = (
        judge_pairs(pairs, test, thresholds.significance / tests) for pairs in (overall, groups, each)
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
        each_history=each_history,
        each_method=each_method,
        new_groups=new,
        vanished_groups=vanished,
        untested_groups=untested,
        distances={"psi": psi, "js_distance": js_distance, "l_infinity": l_infinity},
        has_baseline=len(parts) == 2,
        warnings=warnings,
    )


def check_comparable(parts: Sequence[NamedEstimate]) -> list[Text]:
    """Raise if the results cannot be tested for drift. Return warnings about what could mislead the test."""
    differences = describe_differences(parts[0], parts[-1], LABEL_OPTIONS)
    warnings: list[Text] = [Message(t"{text}, which can look like drift") for text in differences]
    for part in parts:
        require_draws(part, "the drift test")
        if not part.estimate.table.overall.totals[0]:
            warnings.append(f"{part.name} has no labelled rows, so no class was tested")
    check_same_kind(parts)
    return warnings


def excuse_changes(pairs: GroupChanges) -> GroupChanges:
    """Return the pairs with every change marked as usual, so that none is drift."""
    return pairs._replace(
        shares=pairs.shares._replace(standings=zeros("I", len(pairs.classes))),
        missing=pairs.missing._replace(standings=zeros("I", len(pairs.missing.after))),
        tail_is_unusual=[False] * len(pairs.tail_p_values),
    )
