"""Lets Iceberg skip partitions that are made from a column, as `day(ts)` and `bucket(id)` are.

The rows that remain are still tested, so a condition is handed over only where both sides must agree on its meaning.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta

from pyiceberg import expressions
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import IdentityTransform

from stream_priors.model.options import Condition
from stream_priors.sources.tables.columns import Column, name_of
from stream_priors.sources.tables.history import since_epoch

_PREDICATES: dict[str, type[expressions.LiteralPredicate]] = {
    "=": expressions.EqualTo,
    "<": expressions.LessThan,
    "<=": expressions.LessThanOrEqual,
    ">": expressions.GreaterThan,
    ">=": expressions.GreaterThanOrEqual,
}
_UNITS = {"date": timedelta(days=1), "timestamp": timedelta(microseconds=1), "timestamptz": timedelta(microseconds=1)}


def hidden_partition_filter(
    metadata: TableMetadata, columns: Mapping[str, Column], conditions: Sequence[Condition]
) -> expressions.BooleanExpression:
    fields = (field for spec in metadata.partition_specs for field in spec.fields)
    sources = {field.source_id for field in fields if not isinstance(field.transform, IdentityTransform)}
    schema = metadata.schema()
    result: expressions.BooleanExpression = expressions.AlwaysTrue()
    for condition in conditions:
        column = columns.get(condition.column)
        if column is None or column[-1].id not in sources or column[-1].default or condition.operator == "!=":
            continue
        # pyiceberg binds names to today's schema, even for a past snapshot.
        if schema.find_column_name(column[-1].id) != name_of(column):
            continue
        value = _literal(str(schema.find_type(column[-1].id)), condition)
        if value is not None:
            result = expressions.And(result, _PREDICATES[condition.operator](name_of(column), value))
    return result


def _literal(type_name: str, condition: Condition) -> int | str | None:
    text = condition.value
    if not text.isascii() or (condition.quoted and condition.operator == "="):
        return None
    if type_name in ("int", "long") and text.removeprefix("-").isdecimal():
        return int(text)
    if type_name in _UNITS and text[4:5] == "-" and not text.partition(".")[2][6:7].isdecimal():
        with suppress(ValueError):
            whole, rest = divmod(since_epoch(text), _UNITS[type_name])
            return None if rest else whole
    return None
