"""Rows as Arrow batches, and as Parquet.

Arrays are made from their buffers, because `pa.array` and `to_numpy` import pandas wherever it is installed.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from stream_priors.model.columns import Coded, Columns
from stream_priors.rules.values import spell_label
from stream_priors.threads import Threads

TYPES: dict[type | None, pa.DataType] = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def to_record_batches(batches: Iterable[Columns]) -> Iterator[pa.RecordBatch]:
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
    return from_texts(spell_labels(values))


def spell_labels(values: Sequence[Any]) -> Any:
    return values if set(map(type, values)) == {str} else [None if one is None else spell_label(one) for one in values]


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


def validity(is_null: NDArray[np.bool_] | None) -> pa.Buffer | None:
    return pa.py_buffer(np.packbits(~is_null, bitorder="little")) if is_null is not None and is_null.any() else None


def nones(values: Sequence[object]) -> NDArray[np.bool_] | None:
    return np.array([value is None for value in values]) if None in values else None


def from_numbers(numbers: NDArray[Any], is_null: NDArray[np.bool_] | None = None) -> pa.Array:
    buffers = [validity(is_null), pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def from_floats(values: Any) -> pa.Array:
    """None and NaN become null."""
    floats = np.asarray(values, np.float64)
    return from_numbers(floats, np.isnan(floats))


def from_integers(values: Sequence[int | None], kind: type[np.integer[Any]]) -> pa.Array:
    is_null = nones(values)
    return from_numbers(np.array(values if is_null is None else [value or 0 for value in values], kind), is_null)


def from_texts(values: Sequence[str | None]) -> pa.Array:
    is_null = nones(values)
    texts: Any = values if is_null is None else [value or "" for value in values]
    joined = "".join(texts)
    sizes = map(len, texts if joined.isascii() else map(str.encode, texts))
    data = joined.encode()
    kind, offset_type = (pa.string(), np.int32) if len(data) < 2**31 else (pa.large_string(), np.int64)
    starts = offsets(np.fromiter(sizes, np.int64, len(texts)), offset_type)
    return pa.Array.from_buffers(kind, len(texts), [validity(is_null), starts, pa.py_buffer(data)])


def wrap_in_lists(items: pa.Array, sizes: ArrayLike) -> pa.Array:
    buffers = [None, offsets(sizes, np.int32)]
    return pa.Array.from_buffers(pa.list_(items.type), np.size(sizes), buffers, children=[items])


def offsets(sizes: ArrayLike, kind: type[np.integer[Any]]) -> pa.Buffer:
    return pa.py_buffer(np.concatenate([[0], np.cumsum(sizes)]).astype(kind))


def to_numbers(array: pa.Array, if_null: float) -> NDArray[Any]:
    """Of signed integers or floats."""
    kind = np.dtype(f"{'f' if pa.types.is_floating(array.type) else 'i'}{array.type.byte_width}")
    valid, data = array.buffers()
    end = array.offset + len(array)
    numbers = np.frombuffer(data or b"", kind, end)[array.offset :]
    if not array.null_count:
        return numbers
    is_valid = np.unpackbits(np.frombuffer(valid, np.uint8), count=end, bitorder="little")[array.offset :]
    return np.where(is_valid, numbers, kind.type(if_null))
