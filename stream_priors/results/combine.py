"""Merges and compares estimates, once it is clear that their counts mean the same thing."""

import os
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, cast

from stream_priors.errors import DataError, UsageError
from stream_priors.model.counts import ScanStats
from stream_priors.model.options import Options
from stream_priors.results.drift import Drift, Thresholds, compare_tables
from stream_priors.results.estimate import Estimate, check_enough
from stream_priors.results.load import read_estimate
from stream_priors.rules.add_tables import add_tables
from stream_priors.rules.class_order import with_classes
from stream_priors.rules.mistakes import likely_mistakes
from stream_priors.rules.option_checks import fraction, number, smoothing

LABEL_OPTIONS = ("missing", "map", "label_separator")
MERGE_OPTIONS = ("by", "weight", "count", *LABEL_OPTIONS, "classes")
COUNTS_TWICE = "so its rows would count twice; leave one out, or give --allow-overlap"
SHOWN = 80  # characters of an option's value in a message


class Part(NamedTuple):
    name: str  # for messages
    estimate: Estimate


def read_part(path: str) -> Part:
    return Part(path, read_estimate(path))


def merge_estimates(parts: Sequence[Part], alpha: object, confidence: object, allow_overlap: bool) -> Estimate:
    if not parts:
        raise UsageError("merge needs at least one result")
    for part in parts[1:]:
        for difference in differences(parts[0], part, MERGE_OPTIONS):
            raise DataError(f"{difference}; count them with the same options before merging")
    check_same_kind(parts)
    estimates = [part.estimate for part in parts]
    warnings = {warning for estimate in estimates for warning in estimate.warnings}
    if not allow_overlap:
        warnings.update(overlaps(parts))
        check_distinct(parts)
    alpha = inherited("alpha", estimates, warnings) if alpha is None else alpha
    confidence = inherited("confidence", estimates, warnings) if confidence is None else confidence
    first = estimates[0]
    table = add_tables([estimate.table for estimate in estimates])
    if "classes" in first.options:
        table = with_classes(table, first.options["classes"])
    elif table.label_type == "string":  # `Spam` in one shard and `spam` in another meet only here
        counts = table.overall.counts
        warnings.update(likely_mistakes(cast(list[str], table.labels), counts, counts, None, 0))
    check_enough(table.overall, first.label, min_rows=0)
    return Estimate(
        first.label,
        smoothing("--alpha", alpha),
        fraction("--confidence", confidence),
        {name: value for name, value in first.options.items() if all(e.options.get(name) == value for e in estimates)},
        table,
        sorted(input for estimate in estimates for input in estimate.inputs),
        ScanStats(*map(sum, zip(*(estimate.scan for estimate in estimates), strict=True))),
        sorted(warnings),
    )


def inherited(name: str, estimates: Sequence[Estimate], warnings: set[str]) -> Any:
    """The value that the estimates share, or else the default."""
    values = {getattr(estimate, name) for estimate in estimates}
    if len(values) == 1:
        return values.pop()
    default = Options._field_defaults[name]
    warnings.add(f"the results differ in --{name}, so the merge uses {default}; give --{name} to choose")
    return default


def differences(one: Part, other: Part, options: Sequence[str]) -> Iterator[str]:
    settings = [{"label": part.estimate.label, **part.estimate.options} for part in (one, other)]
    for name in ("label", *options):
        if settings[0].get(name) != settings[1].get(name):
            values = " and ".join(repr(side[name])[:SHOWN] if name in side else "none" for side in settings)
            yield f"{one.name} and {other.name} differ in --{name.replace('_', '-')} ({values})"


def check_same_kind(parts: Sequence[Part]) -> None:
    """A column of one name can hold lists in one place and single labels in another."""
    for kind, attribute in ("multi-label", "table.multi_label"), ("weighted", "weighted"):
        names = {attrgetter(attribute)(estimate): name for name, estimate in parts if estimate.table.overall.total}
        if len(names) > 1:
            raise DataError(f"{names[True]} is {kind} and {names[False]} is not, so their counts mean different things")


def overlaps(parts: Sequence[Part]) -> list[str]:
    """Refuses rows that were surely counted twice, and warns of those that may have been."""
    counted: dict[tuple[str, str, frozenset[str]], int] = {}
    first_seen: dict[str, tuple[int, str]] = {}
    doubts: dict[str, set[str]] = {"under different filters": set(), "in different versions": set()}
    for at, part in enumerate(parts):
        for path, version, filters in part.estimate.inputs:
            if not version:  # a pipe holds new rows each time
                continue
            if (earlier := counted.setdefault((path, version, frozenset(filters)), at)) != at:
                raise DataError(f"{parts[earlier].name} and {part.name} both counted {path}, {COUNTS_TWICE}")
            earlier, its_version = first_seen.setdefault(path, (at, version))
            if earlier != at:
                doubts["under different filters" if version == its_version else "in different versions"].add(path)
    return [
        f"several results counted {min(paths)}{f' (and {len(paths) - 1:,} more files)' * (len(paths) > 1)} {how}; "
        "where those overlap, rows count twice"
        for how, paths in doubts.items()
        if paths
    ]


def check_distinct(parts: Sequence[Part]) -> None:
    """A result of a pipe or a frame lists no file that would give a repeat away."""
    seen: dict[str, Part] = {}
    for part in parts:
        if seen.setdefault(os.path.realpath(part.name), part) is not part:
            raise DataError(f"{part.name} is given twice, {COUNTS_TWICE}")


def make_thresholds(ratio: object, difference: object, significance: object) -> Thresholds:
    usual = Thresholds()
    thresholds = Thresholds(
        usual.ratio if ratio is None else number("--ratio", ratio),
        usual.difference if difference is None else number("--difference", difference),
        usual.significance if significance is None else fraction("--significance", significance),
    )
    if thresholds.ratio < 1:
        raise UsageError(f"--ratio must be at least 1, not {thresholds.ratio:g}")
    if not 0 <= thresholds.difference <= 1:
        raise UsageError(f"--difference is a share between 0 and 1, not {thresholds.difference:g}")
    return thresholds


def compare_estimates(baseline: Part, current: Part, thresholds: Thresholds) -> Drift:
    warnings = [f"{text}, which can look like drift" for text in differences(baseline, current, LABEL_OPTIONS)]
    for name, estimate in baseline, current:
        if estimate.weighted:
            raise DataError(
                f"{name} is sample-weighted, and the drift test needs counts of rows; "
                "estimate it without --weight, or with --count if its rows are aggregated"
            )
        if not estimate.table.overall.total:
            warnings.append(f"{name} has no labelled rows, so no class was tested")
    check_same_kind([baseline, current])
    if set(baseline.estimate.table.by) != set(current.estimate.table.by):
        warnings.append(f"{baseline.name} and {current.name} differ in --by, so no group was tested")
    return compare_tables(baseline.estimate.table, current.estimate.table, thresholds)._replace(warnings=warnings)
