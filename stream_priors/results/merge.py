"""Runs `merge`: checks that the counts of several estimates mean the same thing, and adds them up."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Unpack, cast

from stream_priors.errors import DataError, UsageError
from stream_priors.messages import Message, Text, option, quote_some
from stream_priors.model.counts import ScanStats
from stream_priors.model.options import Options
from stream_priors.results.class_order import apply_class_list
from stream_priors.results.estimate import Estimate, check_totals, fill_for_smoothing
from stream_priors.results.named import (
    LABEL_OPTIONS,
    MOST_PAIRS,
    NamedEstimate,
    check_same_kind,
    describe_differences,
    named_tables,
)
from stream_priors.results.overlaps import check_overlaps
from stream_priors.results.regroup import regroup
from stream_priors.rules import option_checks as check
from stream_priors.rules.mistakes import find_likely_mistakes
from stream_priors.rules.options import Formulas, Option, check_keywords, list_options

MERGE_OPTIONS = ("by", "weight", "count", *LABEL_OPTIONS, "classes")  # the results must agree on these


class MergeKeywords(Formulas, total=False):
    """the sum (alpha and confidence are by default the results' own)"""

    allow_overlap: Annotated[bool | None, Option(None, check.switch, "add results that counted the same rows")]


def merge_estimates(parts: Sequence[NamedEstimate], **keywords: Unpack[MergeKeywords]) -> Estimate:
    """Add estimates up. Raise if they were counted in different ways, or if they surely counted the same rows."""

    def choose_setting(name: str) -> Any:
        """Return the value that was given, or that the estimates share, or else warn and return the default."""
        values = {given[name]} if name in given else {getattr(estimate, name) for estimate in estimates}
        if len(values) == 1:
            return values.pop()
        default = Options._field_defaults[name]
        cause = f"the results differ in {name}, so the merge uses {default}"
        warnings.append(Message(cause, t"give {option(name)} to choose"))
        return default

    given = check_keywords(list_options(MergeKeywords), keywords)
    if not parts:
        raise UsageError("merge needs at least one result")
    for part in parts[1:]:
        for difference in describe_differences(parts[0], part, MERGE_OPTIONS):
            raise DataError(difference, "count them with the same options before merging")
    check_same_kind(parts)
    check_same_cells(parts)
    estimates = [part.estimate for part in parts]
    warnings = [warning for estimate in estimates for warning in estimate.warnings]
    if not given.get("allow_overlap"):
        warnings += check_overlaps(parts)

    first, alpha, confidence = estimates[0], choose_setting("alpha"), choose_setting("confidence")
    table = regroup(named_tables(parts), first.table.by)
    limit = max(MOST_PAIRS, sum(len(estimate.table.groups.classes) for estimate in estimates))
    if "classes" in first.options:
        table = apply_class_list(table, first.options["classes"], limit)
    elif "label_columns" in first.options:
        columns = dict.fromkeys(str(label) for estimate in estimates for label in estimate.table.labels)
        table = apply_class_list(table, list(columns), limit)
    elif table.label_type == "string":  # `Spam` in one shard and `spam` in another meet only here
        counts = table.overall.counts
        known = set(map(str, warnings))
        for mistake in find_likely_mistakes(cast(list[str], table.labels), counts, counts, summed=None, csv_files=0):
            if str(mistake) not in known:  # its advice is for an option of `estimate`
                warnings.append(Message(t"{mistake} when you estimate") if mistake.advice else mistake)
    check_totals(table.overall, first.label, min_rows=0)
    common_options = {
        name: value
        for name, value in first.options.items()
        if all(estimate.options.get(name) == value for estimate in estimates)
    }
    return Estimate(
        label=first.label,
        alpha=alpha,
        confidence=confidence,
        options=common_options,
        table=fill_for_smoothing(table, alpha, limit),
        inputs=sorted(input for estimate in estimates for input in estimate.inputs),
        scan=ScanStats(*map(sum, zip(*(estimate.scan for estimate in estimates), strict=True))),
        warnings=sorted({str(warning): warning for warning in warnings}.values(), key=str),
        table_versions=sorted({version for estimate in estimates for version in estimate.table_versions}, key=str),
    )


def find_new_warnings(merged: Estimate, parts: Sequence[NamedEstimate]) -> list[Text]:
    """Return the warnings that the merge itself raised, and that none of its parts had."""
    known = {str(message) for part in parts for message in part.estimate.warnings}
    return [message for message in merged.warnings if str(message) not in known]


def check_same_cells(parts: Sequence[NamedEstimate]) -> None:
    """Raise if results of 0/1 columns or vectors differ in their classes.

    A class that one result has no cell for would count as 0 in all of that result's rows.
    """
    options = parts[0].estimate.options
    if "label_columns" in options or options.get("lists") == "vector":
        classes = [(name, set(table.labels)) for name, table in named_tables(parts) if table.overall.totals[0]]
        for (one, own), (other, others) in pairwise(classes):
            if own != others:
                odd = quote_some(sorted(map(str, own ^ others)))
                raise DataError(
                    f"only one of {one} and {other} has a column or position for {odd}; count the same classes in both"
                )


def merge_into_one(parts: Sequence[NamedEstimate]) -> NamedEstimate:
    """Merge the results that a glob matched, for a command that takes just one."""
    if len(parts) == 1:
        return parts[0]
    return NamedEstimate(f"the merge of {parts[0].name} and others", merge_estimates(parts))
