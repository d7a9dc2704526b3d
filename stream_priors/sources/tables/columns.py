"""Finds the requested columns in a table's schema, and turns the values in its log into partition values."""

import struct
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from stream_priors.model.files import Meaning, PartitionValue, PartitionValues, TableColumn
from stream_priors.model.options import ReadSpec
from stream_priors.rules.columns import MAP_REASON, VARIANT_REASON, find_path, has_column, uncountable_error
from stream_priors.rules.derived import choose_stored_columns
from stream_priors.rules.values import KINDS, ColumnType, spell_value

# By the name of a value's Python type.
MEANINGS: dict[str, Meaning] = {"Decimal": "decimal", "date": "date", "datetime": "timestamp", "time": "time"}


class SchemaField(NamedTuple):
    """A field of a table's schema, in one form for both Delta and Iceberg."""

    name: str
    id: int | None  # None if files are matched by name
    stored_names: tuple[str, ...]  # what a file without ids may call it
    type: str  # as in `TableColumn`
    children: tuple[SchemaField, ...] = ()  # of a struct, or of the structs in a list
    default: PartitionValue | None = None  # its value in a file that lacks it
    refusal: str | None = None  # why it cannot be counted


FieldPath = tuple[SchemaField, ...]  # from the root to a value, through structs
REFUSALS = {"map": MAP_REASON, "variant": VARIANT_REASON}


def resolve_columns(
    spec: ReadSpec, schema: Sequence[SchemaField], outer: PartitionValues
) -> tuple[dict[str, FieldPath], PartitionValues]:
    """Return the path of each requested column in the schema, and the values of those that folders give instead.

    `outer` has the keys of the folders around the table. A column that is allowed to be missing gets an empty path.
    """
    columns = list(_leaves(schema))
    paths = [tuple(field.name for field in column) for column in columns]
    names, found = [".".join(path) for path in paths], {}
    for name in choose_stored_columns(spec.columns, [*names, *dict(outer)]):
        if has_column(name, names) or not (name in dict(outer) or spec.allow_missing_columns):
            found[name] = column = columns[find_path(name, paths)]
            if refusal := column[-1].refusal or REFUSALS.get(column[-1].type):
                raise uncountable_error(name, refusal)
        elif name not in dict(outer):
            found[name] = ()
    return found, tuple((name, key._replace(is_from_path=False)) for name, key in outer if name not in found)


def _leaves(fields: Sequence[SchemaField], above: FieldPath = ()) -> Iterator[FieldPath]:
    """Yield the path to each field that has no children."""
    for field in fields:
        if field.children:
            yield from _leaves(field.children, (*above, field))
        else:
            yield (*above, field)


def dotted_name(column: FieldPath) -> str:
    return ".".join(field.name for field in column)


def make_table_column(column: FieldPath, ignores_case: bool = False) -> TableColumn:
    """Return what a reader needs to find this column in a data file. An empty path is a missing column."""
    if not column:
        return TableColumn(())
    names = tuple(field.stored_names for field in column)
    return TableColumn(names, column[-1].id, column[-1].default, column[-1].type, ignores_case)


def make_partition_value(name: str, value: object, type_name: str) -> PartitionValue:
    """Return a value from a table's log, spelled as the same value in a data file would be."""
    if isinstance(value, float) and type_name == "float":  # both formats call a float32 "float"
        text = ColumnType("float", "float", "float").spell(struct.pack("<f", value))
    else:
        text = format(value, "f") if isinstance(value, Decimal) else spell_value(value)
    kind, meaning = KINDS.get(type(value), "string"), MEANINGS.get(type(value).__name__, "text")
    return PartitionValue(name, None) if text is None else PartitionValue(name, text, kind, meaning)
