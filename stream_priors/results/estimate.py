"""An estimate as plain values: the counts, and the settings that turn them into priors."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from stream_priors.errors import DataError
from stream_priors.model.counts import Input, ScanStats, Stratum, Table
from stream_priors.model.options import Options
from stream_priors.results.formulas import Formulas, Summary
from stream_priors.rules.strata import filled
from stream_priors.rules.tabulate import tabulate
from stream_priors.rules.totals import Totals

FORMAT = "stream-priors"
VERSION = 1
RAW = "surrogateescape"
MOST_WEIGHT = 1e300  # the log-likelihood of any more could overflow


class Estimate(NamedTuple):
    label: str
    alpha: float
    confidence: float
    options: dict[str, Any]  # see `recorded_options`
    table: Table
    inputs: Sequence[Input] = ()
    scan: ScanStats = ScanStats()
    warnings: Sequence[str] = ()

    @property
    def weighted(self) -> bool:
        return self.table.overall.weights is not None

    def formulas(self) -> Formulas:
        k, multi_label = len(self.table.labels), self.table.multi_label
        return Formulas(k, self.alpha, self.confidence, multi_label=multi_label, weighted=self.weighted)

    def summary(self) -> Summary:
        overall = self.table.overall
        return self.formulas().summary(masses(overall), overall.total_weight or overall.total)

    @property
    def lists_unseen(self) -> bool:
        """A group lists all of the classes when they are smoothed or fixed, or else those that it has seen."""
        return bool(self.alpha) or "classes" in self.options

    def listed(self, groups: Iterable[Stratum]) -> Iterable[Stratum]:
        return (filled(group, len(self.table.labels)) for group in groups) if self.lists_unseen else groups


def masses(stratum: Stratum) -> Sequence[float]:
    """What stands for N_k in the formulas."""
    return stratum.counts if stratum.weights is None else stratum.weights


def make_estimate(
    totals: Totals,
    options: Options,
    inputs: Sequence[Input] = (),
    scan: ScanStats = ScanStats(),  # noqa: B008
    warnings: Sequence[str] = (),
) -> Estimate:
    """Every interface comes through here, so all of them refuse the same counts."""
    table, label_warnings = tabulate(totals, options)
    check_enough(table.overall, options.read.label, options.min_rows)
    if sys.getfilesystemencoding() == "ascii":  # `merge` must know a file by one name, whatever the locale
        inputs = [i._replace(path=i.path.encode(errors=RAW).decode(errors=RAW)) for i in inputs]
    settings = options.read.label, options.alpha, options.confidence, recorded_options(options)
    return Estimate(*settings, table, inputs, scan, [*warnings, *label_warnings])


def check_enough(overall: Stratum, label: str, min_rows: int) -> None:
    if overall.total < min_rows:
        if overall.total:
            raise DataError(
                f"only {overall.total:,} rows have a label in {label!r}, and --min-rows asks for {min_rows:,}; "
                "check that all of the data has arrived"
            )
        if overall.missing:
            raise DataError(
                f"no labelled rows: {label!r} is missing in all {overall.missing:,} rows; check --label and --missing"
            )
        raise DataError("no rows to count: the input is empty, or no row passes --where")
    if overall.total and overall.total_weight == 0:
        raise DataError("the weights of the labelled rows are all 0, so there are no priors; check --weight")
    if not (overall.total_weight or 0) <= MOST_WEIGHT:
        raise DataError(f"the weights add up to more than {MOST_WEIGHT:g}; scale them down")


def recorded_options(options: Options) -> dict[str, Any]:
    """The options that give the counts their meaning, as JSON values. Those that were not used are left out."""
    read = options.read
    recorded = {
        "by": list(read.by),
        "weight": read.weight,
        "count": read.count_column,
        "where": sorted(map(str, read.where)),
        "missing": list(read.missing),
        "map": dict(read.renames),
        "label_separator": read.label_separator,
        "classes": list(options.classes or ()),
    }
    return {name: value for name, value in recorded.items() if value}
