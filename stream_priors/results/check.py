"""Runs `check`: tests an estimate against a contract, such as a least count for each class, and lists every breach."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

from stream_priors.errors import DataError, UsageError
from stream_priors.kernels.result.collate import group_of_each_class
from stream_priors.messages import any_of, option
from stream_priors.model.counts import GroupCounts, Key, Label
from stream_priors.results.class_order import list_every_class
from stream_priors.results.entries import fill_classes
from stream_priors.results.estimate import Estimate
from stream_priors.results.named import MOST_PAIRS, NamedEstimate, named_tables
from stream_priors.results.regroup import SIDE, match_sides, regroup
from stream_priors.rules import option_checks as check
from stream_priors.rules.options import Option, check_keywords, list_options


class CheckKeywords(TypedDict, total=False):
    """the contract (the first three hold overall and in every group)"""

    min_count: Annotated[int | None, Option("N", check.whole, "every class has at least N rows")]
    min_prior: Annotated[float | None, Option("P", check.between(0, 1), "every class has a prior of at least P")]
    max_missing: Annotated[
        float | None, Option("SHARE", check.between(0, 1), "at most this share of rows lack a label")
    ]
    same_classes: Annotated[Any, Option("BASELINE", check.as_given, "no class is new or gone since this result")]
    same_groups: Annotated[Any, Option("BASELINE", check.as_given, "no group is new or gone since this result")]


class Breach(NamedTuple):
    """One way in which an estimate breaks the contract."""

    rule: str  # the keyword
    key: Key | None  # of the group; None for all rows
    label: Label | None  # None where it is not about one class
    status: str | None = None  # "new" or "gone"
    value: float | None = None  # the count, prior or share
    limit: float | None = None


class Verdict(NamedTuple):
    """The outcome of a check: the rules that were tested, and their breaches."""

    estimate: Estimate
    rules: Sequence[str]
    breaches: list[Breach]


def check_estimate(
    part: NamedEstimate, load: Callable[[Any], NamedEstimate], **keywords: Unpack[CheckKeywords]
) -> Verdict:
    """Test an estimate against the rules in `keywords`. `load` reads a baseline that a rule names."""
    rules = check_keywords(list_options(CheckKeywords), keywords)
    if not rules:
        raise UsageError(t"give at least one of {any_of(map(option, list_options(CheckKeywords)))}")
    table, groups = part.estimate.table, part.estimate.table.groups
    if "min_count" in rules or "min_prior" in rules:
        groups = list_every_class(groups, len(table.labels), MOST_PAIRS)
    breaches = [
        *find_limit_breaches(part.estimate, table.overall, rules),
        *find_limit_breaches(part.estimate, groups, rules),
    ]
    if "same_classes" in rules:
        both = regroup(named_tables([load(rules["same_classes"]), part]), (SIDE,))
        counts = fill_classes(both.groups, len(both.labels)).counts  # the baseline's, and then the estimate's
        for label, before, after in zip(both.labels, counts, counts[len(both.labels) :], strict=False):
            if bool(before) != bool(after):
                breaches.append(Breach("same_classes", None, label, "new" if after else "gone"))
    if "same_groups" in rules:
        baseline = load(rules["same_groups"])
        by = tuple(key for key in table.by if key in baseline.estimate.table.by)
        if not by:
            raise DataError(
                t"{baseline.name} and {part.name} have no group key in common; estimate both with {option('by')}"
            )
        _, gone, new = match_sides(regroup(named_tables([baseline, part]), (*by, SIDE)))
        for status, keys in ("new", new), ("gone", gone):
            breaches += [Breach("same_groups", key, None, status) for key in keys]
    return Verdict(part.estimate, list(rules), breaches)


def find_limit_breaches(estimate: Estimate, groups: GroupCounts, rules: dict[str, Any]) -> Iterator[Breach]:
    """Yield the breaches of `min_count`, `min_prior` and `max_missing` in these groups of the estimate."""
    table, fields, class_groups = estimate.table, estimate.fields(groups), group_of_each_class(groups.starts)

    def make_breach(rule: str, group: int, at: int | None, value: float | None) -> Breach:
        key = table.key(group) if groups.keys else None
        label = None if at is None else table.labels[groups.classes[at]]
        return Breach(rule, key, label, value=value, limit=rules[rule])

    for rule, field in ("min_count", "count"), ("min_prior", "prior"):
        if limit := rules.get(rule):
            values = fields[field].to_list()
            for at in compress(range(len(values)), [(value or 0) < limit for value in values]):
                yield make_breach(rule, class_groups[at], at, values[at])
            if not table.labels:  # or else an empty result would pass
                yield from (make_breach(rule, group, None, 0) for group in range(groups.size))
    if (limit := rules.get("max_missing")) is not None:
        for group, missing in enumerate(groups.missing):
            if missing and missing / groups.rows(group) > limit:
                yield make_breach("max_missing", group, None, missing / groups.rows(group))
        for at, cells in enumerate(groups.class_missing or ()):
            group = class_groups[at]
            if cells and (share := (cells + groups.missing[group]) / groups.rows(group)) > limit:
                yield make_breach("max_missing", group, at, share)
