"""Adds estimates up, once it is clear that their counts mean the same thing."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple, Unpack, cast

from stream_priors.errors import DataError, UsageError
from stream_priors.model.counts import ScanStats, Table
from stream_priors.model.options import Options
from stream_priors.results.class_order import with_classes
from stream_priors.results.estimate import Estimate, check_enough, smoothable
from stream_priors.results.overlaps import check_overlaps
from stream_priors.results.regroup import regroup
from stream_priors.rules.mistakes import likely_mistakes
from stream_priors.rules.option_checks import switch
from stream_priors.rules.options import Formulas, Option, checked, flag, options_of

LABEL_OPTIONS = ("missing", "map", "label_separator", "lists")
MERGE_OPTIONS = ("by", "weight", "count", *LABEL_OPTIONS, "classes")
MOST_PAIRS = Options._field_defaults["max_classes"]  # of group and class, where a command lists more than it was given
SHOWN = 80  # characters of an option's value in a message


class MergeKeywords(Formulas, total=False):
    """options (alpha and confidence are by default the results' own)"""

    allow_overlap: Annotated[bool | None, Option(None, switch, "add results that counted the same rows")]


class Named(NamedTuple):
    """An estimate, and what messages call it."""

    name: str
    estimate: Estimate


def tables_of(parts: Sequence[Named]) -> list[tuple[str, Table]]:
    return [(name, estimate.table) for name, estimate in parts]


def merge_estimates(parts: Sequence[Named], **keywords: Unpack[MergeKeywords]) -> Estimate:
    def setting(name: str) -> Any:
        """The one that was given, or that the estimates share, or else the default."""
        values = {given[name]} if name in given else {getattr(estimate, name) for estimate in estimates}
        if len(values) == 1:
            return values.pop()
        default = Options._field_defaults[name]
        warnings.add(f"the results differ in --{name}, so the merge uses {default}; give --{name} to choose")
        return default

    given = checked(options_of(MergeKeywords), keywords)
    if not parts:
        raise UsageError("merge needs at least one result")
    for part in parts[1:]:
        for difference in differences(parts[0], part, MERGE_OPTIONS):
            raise DataError(f"{difference}; count them with the same options before merging")
    check_same_kind(parts)
    estimates = [part.estimate for part in parts]
    warnings = {warning for estimate in estimates for warning in estimate.warnings}
    if not given.get("allow_overlap"):
        warnings.update(check_overlaps(parts))

    first, alpha, confidence = estimates[0], setting("alpha"), setting("confidence")
    table = regroup(tables_of(parts), first.table.by)
    limit = max(MOST_PAIRS, sum(len(estimate.table.groups.classes) for estimate in estimates))
    if "classes" in first.options:
        table = with_classes(table, first.options["classes"], limit)
    elif "label_columns" in first.options:
        table = with_classes(table, [*{str(label): 0 for one in estimates for label in one.table.labels}], limit)
    elif table.label_type == "string":  # `Spam` in one shard and `spam` in another meet only here
        counts = table.overall.counts
        warnings.update(likely_mistakes(cast(list[str], table.labels), counts, counts, None, 0))
    check_enough(table.overall, first.label, min_rows=0)
    return Estimate(
        first.label,
        alpha,
        confidence,
        {name: value for name, value in first.options.items() if all(e.options.get(name) == value for e in estimates)},
        smoothable(table, alpha, limit),
        sorted(input for estimate in estimates for input in estimate.inputs),
        ScanStats(*map(sum, zip(*(estimate.scan for estimate in estimates), strict=True))),
        sorted(warnings),
        sorted({version for estimate in estimates for version in estimate.tables}, key=str),
    )


def as_one(parts: Sequence[Named]) -> Named:
    """Where a command takes one result, those that a glob matches are merged."""
    return parts[0] if len(parts) == 1 else Named(f"the merge of {parts[0].name} and others", merge_estimates(parts))


def differences(one: Named, other: Named, options: Sequence[str]) -> Iterator[str]:
    settings = [{"label": part.estimate.label, **part.estimate.options} for part in (one, other)]
    for side in settings:
        if side.get("lists") == "set":  # which is what a list is anyway
            del side["lists"]
    for name in ("label", *options):
        if settings[0].get(name) != settings[1].get(name):
            values = " and ".join(repr(side[name])[:SHOWN] if name in side else "none" for side in settings)
            yield f"{one.name} and {other.name} differ in {flag(name)} ({values})"


def check_same_kind(parts: Sequence[Named]) -> None:
    """A column of one name can hold lists in one place and single labels in another."""
    for kind in "multi_label", "weighted":
        names = {getattr(table, kind): name for name, table in tables_of(parts) if table.overall.totals[0]}
        if len(names) > 1:
            kind = kind.replace("_", "-")
            raise DataError(f"{names[True]} is {kind} and {names[False]} is not, so their counts mean different things")


def refuse_weighted(part: Named, purpose: str) -> None:
    if part.estimate.table.weighted:
        raise DataError(
            f"{part.name} is sample-weighted, and {purpose} needs counts of rows; "
            "estimate it without --weight, or with --count if its rows are aggregated"
        )
