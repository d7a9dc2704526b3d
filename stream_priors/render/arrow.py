"""Rows as Arrow batches, and as Parquet."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from stream_priors.model.columns import Coded, Columns
from stream_priors.render.arrays import from_floats, from_integers, from_numbers, from_texts
from stream_priors.rules.values import spelling
from stream_priors.threads import Threads

TYPES: dict[type | None, pa.DataType] = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def record_batches(batches: Iterable[Columns]) -> Iterator[pa.RecordBatch]:
    known: dict[str, tuple[Sequence[Any], pa.Array]] = {}  # batches share their labels and keys
    for columns in batches:
        for name, (values, _, kind) in columns.items():
            if name not in known or known[name][0] is not values:
                known[name] = values, from_values(values, kind)
        yield pa.record_batch([taken(known[name][1], one.positions) for name, one in columns.items()], list(columns))


def taken(values: pa.Array, positions: Sequence[int] | None) -> pa.Array:
    return values if positions is None else values.take(from_numbers(np.asarray(positions)))


def arrow_column(column: Coded) -> pa.Array:
    return taken(from_values(column.values, column.kind), column.positions)


def from_values(values: Sequence[Any], if_empty: type | None) -> pa.Array:
    """Integers take the first type that holds them all: a CSV label can have any number of digits."""
    if isinstance(values, array):
        return from_floats(values) if values.typecode == "d" else from_numbers(np.asarray(values))
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return from_texts(values)
    if not kinds:
        return pa.nulls(len(values), TYPES.get(if_empty, pa.string()))
    if kinds != {int}:
        return from_floats(values) if kinds <= {float, int} else pa.array(values)
    present = [value for value in values if value is not None]
    low, high = min(present), max(present)
    for kind, least, bound in (np.int64, -(2**63), 2**63), (np.uint64, 0, 2**64):
        if least <= low and high < bound:
            return from_integers(values, kind)
    if max(-low, high) < 10**38:
        return pa.array(values, pa.decimal128(38))
    return from_texts(spelled(values))


def spelled(values: Sequence[Any]) -> Any:
    return values if set(map(type, values)) == {str} else [None if one is None else spelling(one) for one in values]


def parquet(parts: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    parts, sink = iter(parts), pa.BufferOutputStream()
    first = next(parts)
    ranged = [field.name for field in first.schema if not pa.types.is_floating(field.type)]  # nobody prunes by a prior
    with pq.ParquetWriter(sink, first.schema, write_statistics=ranged) as writer, Threads(1) as thread:
        writing = thread.submit(writer.write, first)
        try:
            for part in parts:  # each is made while the one before it is written
                writing.result()
                writing = thread.submit(writer.write, part)
        finally:
            writing.result()
    yield sink.getvalue().to_pybytes()
