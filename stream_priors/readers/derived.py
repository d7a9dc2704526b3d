"""Builds the kernel's filters and derived columns from their rules."""

from typing import TYPE_CHECKING

from stream_priors.kernels.count.column import Column
from stream_priors.kernels.count.numbers import Numbers
from stream_priors.kernels.count.roles import Filter
from stream_priors.model.options import Condition
from stream_priors.rules.derived import Period
from stream_priors.rules.filters import ClassIdTest, FilterRule, filter_rule
from stream_priors.rules.values import ColumnType

if TYPE_CHECKING:
    from stream_priors.kernels.count.derived import Derived

# By a column's name and how it is read: tests share them, and the decimal marks in each are checked afterwards.
NumberColumns = dict[tuple[str, object], Numbers]


def filter_on(column: Column, rule: FilterRule, numbers: NumberColumns) -> Filter:
    how = rule.storage, rule.divisor, rule.marks
    return Filter(column, numbers.setdefault((rule.condition.column, how), Numbers(*how)), rule)


def derived_column(
    source: Column, source_type: ColumnType, how: Period | Condition, marks: str, numbers: NumberColumns
) -> Derived:
    from stream_priors.kernels.count.derived import Outcomes, Periods

    if isinstance(how, Condition):
        rule = (ClassIdTest if source_type.names else filter_rule)(how, source_type, marks)
        return Outcomes(filter_on(source, rule, numbers))

    def complain(raw: bytes) -> str:
        return how.complaint(raw.decode(errors="replace") if source_type.storage == "text" else source_type.spell(raw))

    per_day = {"date": 1, "hour": 24, "timestamp": 86_400 * 10**source_type.scale}.get(source_type.meaning)
    if per_day is None:
        return Periods(source, complain, how.unit, "iso_text" if source_type.meaning == "text" else "none", 1)
    return Periods(source, complain, how.unit, "int96" if source_type.storage == "int96" else "ticks", per_day)
