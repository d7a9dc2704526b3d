"""Defines Estimate: the counts, and the settings that turn them into priors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from stream_priors.errors import DataError
from stream_priors.messages import Text, option
from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, GroupCounts, Input, ScanStats
from stream_priors.model.files import TableVersion
from stream_priors.model.options import Options
from stream_priors.results.class_order import list_every_class
from stream_priors.results.formulas import class_fields
from stream_priors.rules.class_names import list_class_names

FORMAT = "stream-priors"
VERSION = 1
MOST_WEIGHT = 1e300  # the log-likelihood of any more could overflow
NO_SCAN = ScanStats()


class Estimate(NamedTuple):
    """What a result file holds, and all that the commands on results take."""

    label: str
    alpha: float
    confidence: float
    options: dict[str, Any]  # see `recorded_options`
    table: CountTable
    inputs: Sequence[Input] = ()
    scan: ScanStats = NO_SCAN
    warnings: Sequence[Text] = ()
    table_versions: Sequence[TableVersion] = ()  # of the Delta and Iceberg tables that were counted

    def fields(self, groups: GroupCounts) -> dict[str, Coded]:
        """Return the output columns for the classes of `groups`: `table.overall`, or some of `table.groups`."""
        table = self.table
        numbers = class_fields(groups, len(table.labels), self.alpha, self.confidence, table.multi_label)
        return make_label_fields(table, groups.classes) | numbers


def make_label_fields(table: CountTable, classes: Sequence[int]) -> dict[str, Coded]:
    """Return the output columns "label", and "name" if there are class names, for these positions in the labels."""
    kind = {"string": str, "integer": int, "float": float, "boolean": bool}[table.label_type]
    columns = {"label": Coded(table.labels, classes, kind)}
    if (names := list_class_names(table)) is not None:
        columns["name"] = Coded(names, classes)
    return columns


def fill_for_smoothing(table: CountTable, alpha: float, limit: int) -> CountTable:
    """List every class in every group if `alpha` is not 0, since smoothing gives each of them a prior."""
    return table._replace(groups=list_every_class(table.groups, len(table.labels), limit)) if alpha else table


def check_totals(overall: GroupCounts, label: str, min_rows: int) -> None:
    """Raise if fewer than `min_rows` rows have a label, or if their weights add up to 0 or to too much."""
    [total], [missing], [weight] = overall.totals, overall.missing, overall.total_weights or [1]
    if total < min_rows:
        if total:
            raise DataError(
                t"only {total:,} rows have a label in {label!r}, and {option('min_rows')} asks for {min_rows:,}",
                "check that all of the data has arrived",
            )
        if missing:
            raise DataError(
                f"no labelled rows: {label!r} is missing in all {missing:,} rows",
                t"check {option('label')} and {option('missing')}",
            )
        if overall.length_sums is not None:
            raise DataError(f"no items to count: there are no rows, or {label!r} is null or empty in all of them")
        raise DataError(
            "no rows to count", (t"the input is empty, or no row passes {option('where')}", "the input is empty")
        )
    if total and not weight:
        raise DataError(
            "the weights of the labelled rows are all 0, so there are no priors", t"check {option('weight')}"
        )
    if not weight <= MOST_WEIGHT:
        raise DataError(f"the weights add up to more than {MOST_WEIGHT:g}; scale them down")


def recorded_options(options: Options) -> dict[str, Any]:
    """Return the options that give the counts their meaning, as JSON values. Leave out those that were not used."""
    read = options.read
    recorded = {
        "by": list(read.by),
        "weight": read.weight,
        "count": read.count_column,
        "where": sorted(map(str, read.where)),
        "missing": list(read.missing),
        "map": dict(read.renames),
        "label_separator": read.label_separator,
        "lists": read.lists,
        "label_columns": list(read.label_columns),
        "classes": list(options.classes or ()),
    }
    return {name: value for name, value in recorded.items() if value}
