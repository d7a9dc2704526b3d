"""Finds the requested columns in a table's schema, and spells the values that its log holds."""

import struct
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.model.files import Constant, Meaning, TableColumn
from stream_priors.rules.derived import stored_names
from stream_priors.rules.names import find_column, unknown_column
from stream_priors.rules.values import KINDS, ColumnType, plain_spelling
from stream_priors.sources.partitions import Constants

MEANINGS: dict[str, Meaning] = {"Decimal": "decimal", "date": "date", "datetime": "timestamp", "time": "time"}


class Field(NamedTuple):
    name: str
    id: int | None  # None if files are matched by name
    stored_names: tuple[str, ...]  # what a file without ids may call it
    children: tuple["Field", ...] = ()  # of a struct
    default: Constant | None = None
    refusal: str | None = None  # why it cannot be counted
    is_double: bool = False  # or a list of doubles


Column = tuple[Field, ...]  # from the root, through structs


def resolve(wanted: Sequence[str], schema: Sequence[Field], outer: Constants) -> tuple[dict[str, Column], Constants]:
    """The requested columns that the table has, and the keys of outer folders that stand for the rest."""
    columns = [(field,) for field in schema] + [column for field in schema for column in _below((field,))]
    names = [name_of(column) for column in columns]
    found = {}
    for name in stored_names(wanted, [*names, *dict(outer)]):
        at = names.index(name) if name in names else find_column(name, names)  # a whole name comes before a field
        if at is None and name not in dict(outer):
            raise unknown_column(name, names)
        if at is not None:
            found[name] = column = columns[at]
            if column[-1].children:
                raise DataError(f"{name!r} is a struct; name one of its fields, as {name_of(next(_below(column)))!r}")
            if column[-1].refusal:
                raise DataError(f"{name!r} cannot be counted: {column[-1].refusal}")
    return found, tuple((name, constant) for name, constant in outer if name not in found)


def _below(column: Column) -> Iterator[Column]:
    for child in column[-1].children:
        yield *column, child
        yield from _below((*column, child))


def name_of(column: Column) -> str:
    return ".".join(field.name for field in column)


def stored(column: Column) -> TableColumn:
    # A field that no name maps to is absent from every file without ids.
    path = tuple(field.stored_names[0] if field.stored_names else "" for field in column)
    return TableColumn(path, column[-1].id, column[-1].default, column[-1].is_double)


def constant(name: str, value: object, type_name: str) -> Constant:
    """Spelled as the same value in a file would be. Both formats call a float32 "float"."""
    if isinstance(value, float) and type_name == "float":
        text = ColumnType("float", "float", "float").spell(struct.pack("<f", value))
    else:
        text = format(value, "f") if isinstance(value, Decimal) else plain_spelling(value)
    kind, meaning = KINDS.get(type(value), "string"), MEANINGS.get(type(value).__name__, "text")
    return Constant(name, None) if text is None else Constant(name, text, kind, meaning)
