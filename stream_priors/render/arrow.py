"""Rows as Arrow batches, and as Parquet."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from stream_priors.model.columns import Coded, Columns
from stream_priors.render.arrays import from_floats, from_integers, from_numbers, from_texts
from stream_priors.rules.values import spelling

TYPES = {None: pa.string(), str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def record_batches(batches: Iterable[Columns]) -> Iterator[pa.RecordBatch]:
    return (pa.record_batch(list(map(arrow_column, columns.values())), list(columns)) for columns in batches)


def arrow_column(column: Coded) -> pa.Array:
    values, positions, kind = column
    if isinstance(values, array):
        numbers = np.asarray(values)
        converted = from_floats(numbers) if values.typecode == "d" else from_numbers(numbers)
    else:
        converted = from_values(values, kind)
    return converted if positions is None else converted.take(from_numbers(np.asarray(positions)))


def from_values(values: Sequence[Any], if_empty: type | None) -> pa.Array:
    """Integers take the first type that holds them all: a CSV label can have any number of digits."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return from_texts(values)
    if not kinds:
        return pa.nulls(len(values), TYPES[if_empty])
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


def spelled(values: Sequence[Any]) -> Sequence[str | None]:
    return values if set(map(type, values)) == {str} else [None if one is None else spelling(one) for one in values]


def parquet(parts: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    parts, sink = iter(parts), pa.BufferOutputStream()
    first = next(parts)
    with pq.ParquetWriter(sink, first.schema) as writer:
        for part in chain([first], parts):
            writer.write(part)
    yield sink.getvalue().to_pybytes()
