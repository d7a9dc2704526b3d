"""One column, from any library or as a list, as an Arrow array."""

import sys
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa

from stream_priors.errors import UsageError
from stream_priors.rules.values import plain_spelling

NOT_ONE_TYPE = pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError, TypeError
LOSSY = {pa.float64().id, pa.date32().id, pa.timestamp("us").id}


def to_arrow(column: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(column, list | tuple):
        return from_objects(column)
    if isinstance(column, np.ndarray):
        return from_numpy(column)
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    library = type(column).__module__.partition(".")[0]
    if isinstance(column, str | bytes | Mapping) or hasattr(column, "columns"):
        raise UsageError(f"expected a column of values, such as a list, not a {type(column).__name__}")
    if library == "pandas":
        return from_pandas(column)
    if library == "polars" and str(column.dtype) in ("Object", "Int128", "UInt128"):  # Arrow has no such types
        return from_objects(column.to_list())
    if hasattr(column, "__arrow_c_stream__"):
        return pa.chunked_array(column)
    if hasattr(column, "__array__"):
        return from_numpy(np.asarray(column))
    if isinstance(column, Iterable):
        return from_objects(list(column))
    raise UsageError(f"expected a column of values, such as a list, not a {type(column).__name__}")


def from_pandas(column: Any) -> pa.Array | pa.ChunkedArray:
    """Periods and intervals count as the text that pandas shows. Arrow would make ordinals and structs of them."""
    pandas, dtype = sys.modules["pandas"], column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return from_numpy(column.to_numpy())
    inner = dtype.categories.dtype if isinstance(dtype, pandas.CategoricalDtype) else dtype
    if isinstance(inner, pandas.PeriodDtype | pandas.IntervalDtype):
        column = pandas.Categorical(column).rename_categories(str)
    return from_objects(column)


def from_numpy(column: Any) -> pa.Array | pa.ChunkedArray:
    if column.ndim == 2 and column.shape[1] == 1:
        column = (column if np.ma.isMaskedArray(column) else np.asarray(column))[:, 0]
    if column.ndim != 1:
        raise UsageError(f"expected a column of values, not an array of shape {column.shape}")
    if column.dtype.kind in "iuf" and column.dtype.isnative and column.itemsize <= 8 and type(column) is np.ndarray:
        values = pa.py_buffer(np.ascontiguousarray(column))  # `pa.array` would import pandas
        return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, values])
    return from_objects(column)


def wide_text(column: Any) -> pa.Array | None:
    """NumPy's fixed-width strings as they lie, so that only the distinct ones are decoded."""
    if type(column) is not np.ndarray or column.ndim != 1 or column.dtype.str[:2] != "<U" or not column.itemsize:
        return None
    values = pa.py_buffer(np.ascontiguousarray(column).view(np.uint8))
    return pa.Array.from_buffers(pa.binary(column.itemsize), len(column), [None, values])


def from_objects(values: Any) -> pa.Array | pa.ChunkedArray:
    try:
        return inferred(values)
    except UnicodeEncodeError as error:
        raise UsageError(f"{error.object[:60]!r} is not valid Unicode") from None
    except NOT_ONE_TYPE:
        values = [unboxed(value) for value in values]
    for kind in None, pa.uint64():
        try:
            if kind is None or all(value is None or type(value) is int for value in values):
                return inferred(values, kind)
        except NOT_ONE_TYPE:
            continue
    try:
        return pa.array(map(spelled, values))  # as across files, values of several types meet as text
    except NOT_ONE_TYPE:
        raise UsageError("the column mixes lists with single values") from None


def inferred(values: Any, kind: pa.DataType | None = None) -> pa.Array | pa.ChunkedArray:
    """Raises TypeError where Arrow would quietly turn True into 1.0, or cut a datetime to its date."""
    array = pa.array(values, kind, from_pandas=True)  # which makes NaN, NaT and NA null
    if array.type.id in LOSSY and (isinstance(values, list | tuple) or str(values.dtype) == "object"):
        kinds = set(map(type, values))
        if kinds & {bool, np.bool_} or (date in kinds and any(issubclass(kind, datetime) for kind in kinds)):
            raise TypeError
    return array


def unboxed(value: Any) -> Any:
    if "pandas" in sys.modules and (value is sys.modules["pandas"].NA or value is sys.modules["pandas"].NaT):
        return None
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(unboxed, value))
    return value.as_py() if isinstance(value, pa.Scalar) else value.tolist() if hasattr(value, "tolist") else value


def spelled(value: Any) -> Any:
    return list(map(spelled, value)) if isinstance(value, list) else plain_spelling(value)
