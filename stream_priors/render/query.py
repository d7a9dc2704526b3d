"""The rows of an SQL query, which can be of any shape."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa

from stream_priors.model.columns import Coded, Columns, Objects
from stream_priors.readers.arrow_types import column_type
from stream_priors.render.arrow import parquet
from stream_priors.render.csv import csv_lines
from stream_priors.render.html import page_html
from stream_priors.render.json import objects, plain
from stream_priors.render.output import view_bytes
from stream_priors.render.report import Screen, Section, TextTable, View, more, plural

BATCH = 4096  # rows


def query_bytes(table: pa.Table, format: str, screen: Screen) -> Iterator[bytes]:
    table = with_distinct_names(table)
    if format == "html":
        return iter([page_html(query_view(table, screen.top)).encode()])
    if format == "json":
        return chain(objects(Objects(query_batches(table) if table.num_columns else ()), "\n"), [b"\n"])
    if format == "csv":
        return csv_lines(query_batches(table))
    return parquet([table]) if format == "parquet" else view_bytes(query_view(table, screen.top), screen)


def with_distinct_names(table: pa.Table) -> pa.Table:
    """A join can repeat a name, and readers of JSON and Parquet would lose a column."""
    names: dict[str, None] = {}
    for name in table.column_names:
        spellings = (f"{name}_{at}" if at else name for at in range(table.num_columns))
        names[next(spelling for spelling in spellings if spelling not in names)] = None
    return table.rename_columns(list(names))


def query_batches(table: pa.Table) -> Iterator[Columns]:
    for batch in table.to_batches(BATCH) or [table]:
        yield {
            name: Coded(python_values(column)) for name, column in zip(table.column_names, batch.columns, strict=True)
        }


def python_values(column: pa.Array) -> list[Any]:
    """Times are spelled as labels are: `datetime` lacks nanoseconds and far years, and `to_pylist` needs pandas."""
    kind = column.type
    if not has_times(kind) or not len(column):
        return list(column.to_pylist())
    values: list[Any]
    if pa.types.is_struct(kind):
        names = [field.name for field in kind]
        rows = zip(*map(python_values, column.flatten()), strict=True)
        values = [dict(zip(names, row, strict=True)) for row in rows]
    elif pa.types.is_nested(kind):
        values = [python_values(cell.values) if cell.is_valid else None for cell in column]
    elif time_type := column_type(kind):
        spelled = cache(time_type.spell)
        values = [raw and spelled(raw) for raw in column.view(pa.binary(kind.byte_width)).to_pylist()]
    else:
        values = [span and f"P{span.months}M{span.days}DT{span.nanoseconds / 1e9:.15g}S" for span in column.to_pylist()]
    if column.null_count:
        values = [
            value if is_valid else None for value, is_valid in zip(values, column.is_valid().to_pylist(), strict=True)
        ]
    return values


def has_times(kind: pa.DataType) -> bool:
    if pa.types.is_union(kind):
        return False
    return bool(pa.types.is_temporal(kind)) or any(has_times(kind.field(at).type) for at in range(kind.num_fields))


def query_view(table: pa.Table, top: int) -> View:
    def is_number(kind: pa.DataType) -> bool:
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))

    def cell(item: object) -> str:
        return "NULL" if item is None else f"{item:.6g}" if isinstance(item, float) and abs(item) < 1e5 else plain(item)

    shown = query_batches(table.slice(0, top or None))
    rows = [list(map(cell, row)) for batch in shown for row in zip(*(c.values for c in batch.values()), strict=True)]
    texts = [at for at, kind in enumerate(table.schema.types) if not is_number(kind)]
    section = Section("", rows, note=more(table.num_rows - len(rows), "row"))
    return View([TextTable(table.column_names, texts, [section])], [plural(table.num_rows, "row")])
