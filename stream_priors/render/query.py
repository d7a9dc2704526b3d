"""The rows of an SQL query, which can be of any shape."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from stream_priors.render.fields import BATCH
from stream_priors.render.json import array, plain, value
from stream_priors.render.views import Section, View, more, plural


def with_distinct_names(table: pa.Table) -> pa.Table:
    """A join can repeat a name, and readers of JSON and Parquet would lose a column."""
    names: dict[str, None] = {}
    for name in table.column_names:
        spellings = (f"{name}_{at}" if at else name for at in range(table.num_columns))
        names[next(spelling for spelling in spellings if spelling not in names)] = None
    return table.rename_columns(list(names))


def query_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(BATCH):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def query_json(table: pa.Table) -> Iterator[str]:
    names = table.column_names
    yield from array((value(dict(zip(names, row, strict=True))) for row in query_rows(table)), indent="")
    yield "\n"


def query_view(table: pa.Table, top: int) -> View:
    def is_number(kind: pa.DataType) -> bool:
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))

    def cell(item: object) -> str:
        return "NULL" if item is None else f"{item:.6g}" if isinstance(item, float) and abs(item) < 1e5 else plain(item)

    rows = [list(map(cell, row)) for row in query_rows(table.slice(0, top or None))]
    texts = [at for at, kind in enumerate(table.schema.types) if not is_number(kind)]
    section = Section("", rows, note=more(table.num_rows - len(rows), "row"))
    return View(table.column_names, texts, [section], [plural(table.num_rows, "row")])
