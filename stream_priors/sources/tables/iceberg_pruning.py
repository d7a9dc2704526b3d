"""Lets Iceberg skip partitions that are made from a column, as `day(ts)` and `bucket(id)` are.

The rows that remain are still tested, so a condition is handed over only where both sides must agree on its meaning.
"""

from collections.abc import Mapping, Sequence

from pyiceberg import expressions
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import IdentityTransform

from stream_priors.kernels.text.values import exact_moment
from stream_priors.model.options import Condition
from stream_priors.sources.tables.columns import FieldPath, dotted_name

_PREDICATES: dict[str, type[expressions.LiteralPredicate]] = {
    "=": expressions.EqualTo,
    "<": expressions.LessThan,
    "<=": expressions.LessThanOrEqual,
    ">": expressions.GreaterThan,
    ">=": expressions.GreaterThanOrEqual,
}
_NANOSECONDS_PER_UNIT = {"date": 86_400 * 10**9, "timestamp": 1000, "timestamptz": 1000}


def hidden_partition_filter(
    metadata: TableMetadata, columns: Mapping[str, FieldPath], conditions: Sequence[Condition]
) -> expressions.BooleanExpression:
    """Return a pyiceberg filter from the conditions on columns that partitions are derived from."""
    fields = (field for spec in metadata.partition_specs for field in spec.fields)
    source_ids = {field.source_id for field in fields if not isinstance(field.transform, IdentityTransform)}
    schema = metadata.schema()
    result: expressions.BooleanExpression = expressions.AlwaysTrue()
    for condition in conditions:
        column = columns.get(condition.column)
        if not column or column[-1].id not in source_ids or column[-1].default:
            continue
        # pyiceberg binds names to today's schema, even for a past snapshot.
        if schema.find_column_name(column[-1].id) != dotted_name(column):
            continue
        values = [_parse_literal(str(schema.find_type(column[-1].id)), operand.text) for operand in condition.operands]
        if None in values or condition.operator in ("!=", "not in"):
            continue
        if condition.operator == "in":
            result = expressions.And(result, expressions.In(dotted_name(column), values))  # type: ignore[call-arg, arg-type]
        else:
            result = expressions.And(result, _PREDICATES[condition.operator](dotted_name(column), *values))
    return result


def _parse_literal(type_name: str, text: str) -> int | None:
    """Return an operand as the integer that Iceberg stores for this type, or None if there is no exact one."""
    if type_name in ("int", "long") and text.isascii() and text.removeprefix("-").isdecimal():
        return int(text)
    if type_name in _NANOSECONDS_PER_UNIT and (moment := exact_moment(text)):
        nanoseconds, has_date = moment
        units, remainder = divmod(nanoseconds, _NANOSECONDS_PER_UNIT[type_name])
        if has_date and not remainder:
            return units
    return None
