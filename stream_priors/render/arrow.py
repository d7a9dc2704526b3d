"""Arrow tables and Parquet, with a row for each class."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_priors.kernels.result.collate import Shares
from stream_priors.model.counts import Strata
from stream_priors.render.arrays import from_floats, from_integers, from_numbers, from_texts
from stream_priors.render.fields import batches, column_names, new_fields
from stream_priors.results.estimate import Estimate
from stream_priors.results.formulas import Fields, Formulas
from stream_priors.rules.values import spelling

ROW_GROUP = 262_144
TYPES = {"string": pa.string(), "integer": pa.int64(), "float": pa.float64(), "boolean": pa.bool_()}


def column(values: Sequence[Any], if_empty: pa.DataType = TYPES["string"]) -> pa.Array:
    """Integers take the first type that holds them all: a CSV label can have any number of digits."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return from_texts(values)
    if not kinds:
        return pa.nulls(len(values), if_empty)
    if kinds != {int}:
        return from_floats(values) if kinds == {float} else pa.array(values)
    present = [value for value in values if value is not None]
    low, high = min(present), max(present)
    for kind, least, bound in (np.int64, -(2**63), 2**63), (np.uint64, 0, 2**64):
        if least <= low and high < bound:
            return from_integers(values, kind)
    if max(-low, high) < 10**38:
        return pa.array(values, pa.decimal128(38))
    return text_column(values)


def text_column(values: Sequence[Any], _: object = None) -> pa.Array:
    is_text = set(map(type, values)) == {str}
    return from_texts(values if is_text else [None if value is None else spelling(value) for value in values])


def estimate_batches(estimate: Estimate, as_text: bool = False) -> Iterator[pa.RecordBatch]:
    """At least one batch, so that there is always a schema. With `as_text`, labels and keys are plain spellings."""
    table, formulas, names = estimate.table, estimate.formulas(), column_names(estimate)
    convert = text_column if as_text else column
    heads = [convert(table.labels, TYPES[table.label_type]), *([] if table.names is None else [column(table.names)])]
    if not table.groups:
        rows = pa.record_batch([*heads, *field_columns(formulas, Strata.of([table.overall]))], names[len(table.by) :])
        yield pa.record_batch([*[convert([])] * len(table.by), *rows[:0].columns], names) if table.by else rows
        return
    keys = list(map(convert, Strata.of(table.groups).keys))
    done = 0
    for strata in batches(estimate, ROW_GROUP):
        groups = from_numbers(np.arange(done, done + len(strata)).repeat(np.diff(strata.starts)))
        classes, values = from_numbers(np.asarray(strata.classes)), field_columns(formulas, strata)
        yield pa.record_batch([*(key.take(groups) for key in keys), *(h.take(classes) for h in heads), *values], names)
        done += len(strata)


def field_columns(formulas: Formulas, strata: Strata) -> list[pa.Array]:
    rows, positions = new_fields(formulas, strata, Shares())
    floats = float_columns(rows, len(formulas.names), np.asarray(positions, np.int64))
    return [from_numbers(np.asarray(strata.counts)), *floats]


def float_columns(rows: Sequence[Fields], width: int, order: NDArray[np.int64]) -> list[pa.Array]:
    """The fields after the count, of the `rows` at the positions in `order`."""
    floats = np.array(rows, np.float64).reshape(len(rows), width)
    return [from_floats(floats[:, at][order]) for at in range(1, width)]


def rows_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
    return pa.table([column([row[at] for row in rows]) for at in range(len(names))], names=list(names))


def parquet(parts: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    parts, sink = iter(parts), pa.BufferOutputStream()
    first = next(parts)
    with pq.ParquetWriter(sink, first.schema) as writer:
        for part in chain([first], parts):
            writer.write(part)
    yield sink.getvalue().to_pybytes()
