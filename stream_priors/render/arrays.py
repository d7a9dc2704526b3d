"""Arrow arrays to and from their buffers, because `pa.array` and `to_numpy` import pandas wherever it is installed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray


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


def in_lists(items: pa.Array, sizes: ArrayLike) -> pa.Array:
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
