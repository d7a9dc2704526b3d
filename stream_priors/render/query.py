"""Renders the rows of an SQL query, whose columns can have any names and types."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa

from stream_priors.model.columns import Coded, Columns, JsonObjects
from stream_priors.readers.arrow_types import column_type
from stream_priors.render.arrow import render_parquet
from stream_priors.render.csv import render_csv
from stream_priors.render.html import render_page
from stream_priors.render.json import render_objects, value_to_text
from stream_priors.render.output import render_view
from stream_priors.render.report import Screen, Section, TextTable, View, format_count, format_omitted

BATCH_ROWS = 4096


def render_query(table: pa.Table, format: str, screen: Screen) -> Iterator[bytes]:
    """Return the table's bytes in pieces, as HTML, JSON, CSV, Parquet or a text table."""
    table = make_names_distinct(table)
    if format == "html":
        return iter([render_page(make_query_view(table, screen.top)).encode()])
    if format == "json":
        objects = JsonObjects(to_column_batches(table) if table.num_columns else ())
        return chain(render_objects(objects, "\n"), [b"\n"])
    if format == "csv":
        return render_csv(to_column_batches(table))
    if format == "parquet":
        return render_parquet([table])
    return render_view(make_query_view(table, screen.top), screen)


def make_names_distinct(table: pa.Table) -> pa.Table:
    """Number the columns whose name repeats, as it can after a join. Readers of JSON and Parquet would lose them."""
    names: dict[str, None] = {}
    for name in table.column_names:
        spellings = (f"{name}_{at}" if at else name for at in range(table.num_columns))
        names[next(spelling for spelling in spellings if spelling not in names)] = None
    return table.rename_columns(list(names))


def to_column_batches(table: pa.Table) -> Iterator[Columns]:
    """Yield the rows as Python values, in at least one batch."""
    for batch in table.to_batches(BATCH_ROWS) or [table]:
        columns = zip(table.column_names, batch.columns, strict=True)
        yield {name: Coded(to_python_values(column)) for name, column in columns}


def to_python_values(column: pa.Array) -> list[Any]:
    """Return a column's values, with times spelled as they are in labels.

    `datetime` lacks nanoseconds and far years, and `to_pylist` needs pandas for some times.
    """
    kind = column.type
    if not has_times(kind) or not len(column):
        return list(column.to_pylist())
    values: list[Any]
    if pa.types.is_struct(kind):
        names = [field.name for field in kind]
        rows = zip(*map(to_python_values, column.flatten()), strict=True)
        values = [dict(zip(names, row, strict=True)) for row in rows]
    elif pa.types.is_nested(kind):
        values = [to_python_values(cell.values) if cell.is_valid else None for cell in column]
    elif time_type := column_type(kind):
        spell = cache(time_type.spell)
        values = [None if raw is None else spell(raw) for raw in column.view(pa.binary(kind.byte_width)).to_pylist()]
    else:  # intervals, which are written as ISO 8601 durations
        values = [
            None if span is None else f"P{span.months}M{span.days}DT{span.nanoseconds / 1e9:.15g}S"
            for span in column.to_pylist()
        ]
    if column.null_count:
        values = [
            value if is_valid else None for value, is_valid in zip(values, column.is_valid().to_pylist(), strict=True)
        ]
    return values


def has_times(kind: pa.DataType) -> bool:
    """Return whether the type is temporal, or holds such a type at any depth outside a union."""
    if pa.types.is_union(kind):
        return False
    return bool(pa.types.is_temporal(kind)) or any(has_times(kind.field(at).type) for at in range(kind.num_fields))


def make_query_view(table: pa.Table, top: int) -> View:
    """Return a view of the first `top` rows, or of all if `top` is 0."""

    def is_number(kind: pa.DataType) -> bool:
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))

    def format_cell(item: object) -> str:
        if item is None:
            return "NULL"
        return f"{item:.6g}" if isinstance(item, float) and abs(item) < 1e5 else value_to_text(item)

    rows = []
    for batch in to_column_batches(table.slice(0, top or None)):
        columns = [column.values for column in batch.values()]
        rows += [list(map(format_cell, row)) for row in zip(*columns, strict=True)]
    text_columns = [at for at, kind in enumerate(table.schema.types) if not is_number(kind)]
    section = Section("", rows, note=format_omitted(table.num_rows - len(rows), "row"))
    return View([TextTable(table.column_names, text_columns, [section])], [format_count(table.num_rows, "row")])
