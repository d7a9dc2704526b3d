"""Converts output columns to Arrow arrays and batches, and writes those as Parquet.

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

ARROW_TYPES: dict[type | None, pa.DataType] = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def to_record_batches(batches: Iterable[Columns]) -> Iterator[pa.RecordBatch]:
    """Convert each batch to Arrow. Values that the batches share, such as labels and keys, are converted once."""
    converted: dict[str, tuple[Sequence[Any], pa.Array]] = {}  # each column's latest values, and their array
    for columns in batches:
        arrays = []
        for name, column in columns.items():
            if name not in converted or converted[name][0] is not column.values:
                converted[name] = column.values, from_values(column.values, column.kind)
            arrays.append(take_rows(converted[name][1], column.positions))
        yield pa.record_batch(arrays, list(columns))


def take_rows(values: pa.Array, positions: Sequence[int] | None) -> pa.Array:
    """Return the values at `positions`, or all of them if that is None."""
    return values if positions is None else values.take(from_numbers(np.asarray(positions)))


def to_arrow_column(column: Coded) -> pa.Array:
    return take_rows(from_values(column.values, column.kind), column.positions)


def from_values(values: Sequence[Any], if_empty: type | None) -> pa.Array:
    """Return Python values as an Arrow array. `if_empty` gives its type if there is no value other than None.

    Integers take the first of int64, uint64, decimal and text that holds them all, because a CSV label can have any
    number of digits.
    """
    if isinstance(values, array):
        return from_floats(values) if values.typecode == "d" else from_numbers(np.asarray(values))
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return from_texts(values)
    if not kinds:
        return pa.nulls(len(values), ARROW_TYPES.get(if_empty, pa.string()))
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
    """Return the labels as text. None stays None."""
    if set(map(type, values)) == {str}:
        return values
    return [None if value is None else spell_label(value) for value in values]


def render_parquet(parts: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    """Yield the bytes of a Parquet file that holds the parts, of which there must be at least one."""
    import pyarrow.parquet as pq

    parts, sink = iter(parts), pa.BufferOutputStream()
    first = next(parts)
    # Floats get no statistics, because nobody prunes row groups by a prior.
    with_statistics = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(sink, first.schema, write_statistics=with_statistics) as writer, Threads(1) as thread:
        writing = thread.submit(writer.write, first)
        try:
            for part in parts:  # each is made while the one before it is written
                writing.result()
                writing = thread.submit(writer.write, part)
        finally:
            writing.result()
    yield sink.getvalue().to_pybytes()


def make_validity_bitmap(is_null: NDArray[np.bool_] | None) -> pa.Buffer | None:
    """Return Arrow's bitmap of the values that are not null, or None if no value is null."""
    if is_null is None or not is_null.any():
        return None
    return pa.py_buffer(np.packbits(~is_null, bitorder="little"))


def find_nulls(values: Sequence[object]) -> NDArray[np.bool_] | None:
    """Return a mask of the values that are None, or None if there are none."""
    return np.array([value is None for value in values]) if None in values else None


def from_numbers(numbers: NDArray[Any], is_null: NDArray[np.bool_] | None = None) -> pa.Array:
    buffers = [make_validity_bitmap(is_null), pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def from_floats(values: Any) -> pa.Array:
    """Return a float64 array, in which None and NaN are null."""
    floats = np.asarray(values, np.float64)
    return from_numbers(floats, np.isnan(floats))


def from_integers(values: Sequence[int | None], kind: type[np.integer[Any]]) -> pa.Array:
    is_null = find_nulls(values)
    return from_numbers(np.array(values if is_null is None else [value or 0 for value in values], kind), is_null)


def from_texts(values: Sequence[str | None]) -> pa.Array:
    is_null = find_nulls(values)
    texts: Any = values if is_null is None else [value or "" for value in values]
    joined = "".join(texts)
    sizes = map(len, texts if joined.isascii() else map(str.encode, texts))
    data = joined.encode()
    kind, offset_type = (pa.string(), np.int32) if len(data) < 2**31 else (pa.large_string(), np.int64)
    starts = make_offsets(np.fromiter(sizes, np.int64, len(texts)), offset_type)
    return pa.Array.from_buffers(kind, len(texts), [make_validity_bitmap(is_null), starts, pa.py_buffer(data)])


def wrap_in_lists(items: pa.Array, sizes: ArrayLike) -> pa.Array:
    """Return a list array that cuts `items` into consecutive lists of these sizes."""
    buffers = [None, make_offsets(sizes, np.int32)]
    return pa.Array.from_buffers(pa.list_(items.type), np.size(sizes), buffers, children=[items])


def make_offsets(sizes: ArrayLike, kind: type[np.integer[Any]]) -> pa.Buffer:
    """Return Arrow's buffer of offsets for values of these sizes."""
    return pa.py_buffer(np.concatenate([[0], np.cumsum(sizes)]).astype(kind))


def to_numbers(array: pa.Array, if_null: float) -> NDArray[Any]:
    """Return an Arrow array of signed integers or floats as a NumPy array, with `if_null` for each null."""
    kind = np.dtype(f"{'f' if pa.types.is_floating(array.type) else 'i'}{array.type.byte_width}")
    valid, data = array.buffers()
    end = array.offset + len(array)
    numbers = np.frombuffer(data or b"", kind, end)[array.offset :]
    if not array.null_count:
        return numbers
    is_valid = np.unpackbits(np.frombuffer(valid, np.uint8), count=end, bitorder="little")[array.offset :]
    return np.where(is_valid, numbers, kind.type(if_null))
