"""Converts one column, from any library or as a plain list, to an Arrow array."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa

from stream_priors.errors import UsageError
from stream_priors.messages import option
from stream_priors.rules.values import spell_value

# What pyarrow raises for values that do not fit one type.
CONVERSION_ERRORS = pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError, TypeError


def to_arrow(column: Any, has_lists: bool = False) -> pa.Array | pa.ChunkedArray:
    """Convert a column to an Arrow array, or raise if it is not a column.

    With `has_lists`, all that lies behind the first axis of an array is one row's list.
    """
    if isinstance(column, list | tuple):
        return from_objects(column)
    if isinstance(column, np.ndarray):
        return from_numpy(column, has_lists)
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    library = type(column).__module__.partition(".")[0]
    if isinstance(column, str | bytes | Mapping) or hasattr(column, "columns"):
        raise UsageError(f"expected a column of values, such as a list, not a {type(column).__name__}")
    if library == "scipy":
        raise UsageError("a sparse matrix cannot be counted as it is; give its toarray(), some rows at a time")
    if library == "pandas":
        return from_pandas(column)
    if library == "polars" and str(column.dtype) in ("Object", "Int128", "UInt128"):  # Arrow has no such types
        return from_objects(column.to_list())
    if hasattr(column, "__arrow_c_stream__"):
        return pa.chunked_array(column)
    if hasattr(column, "__array__"):
        return from_numpy(np.asarray(column), has_lists)
    if isinstance(column, Iterable):
        return from_objects(list(column))
    raise UsageError(f"expected a column of values, such as a list, not a {type(column).__name__}")


def from_pandas(column: Any) -> pa.Array | pa.ChunkedArray:
    """Convert a pandas Series or Index.

    Periods and intervals become the text that pandas shows. Arrow would make ordinals and structs of them.
    """
    pandas, dtype = sys.modules["pandas"], column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return from_numpy(column.to_numpy())
    inner = dtype.categories.dtype if isinstance(dtype, pandas.CategoricalDtype) else dtype
    if isinstance(inner, pandas.PeriodDtype | pandas.IntervalDtype):
        column = pandas.Categorical(column).rename_categories(str)
    return from_objects(column)


def from_numpy(column: Any, has_lists: bool = False) -> pa.Array | pa.ChunkedArray:
    """Convert a NumPy array, without a copy if it holds plain, contiguous numbers."""
    if has_lists and column.ndim > 1:
        items = from_numpy(np.ravel(column))
        items_per_row = len(items) // max(len(column), 1)
        offsets = from_numpy(np.arange(len(column) + 1) * items_per_row)
        return pa.LargeListArray.from_arrays(offsets, items)
    if column.ndim == 2 and column.shape[1] == 1:
        if not np.ma.isMaskedArray(column):
            column = np.asarray(column)  # a column of an `np.matrix` would still have two dimensions
        column = column[:, 0]
    if column.ndim != 1:
        error = UsageError(f"expected a column of values, not an array of shape {column.shape}")
        if column.ndim:
            error.with_advice(t"if each row is a list, pass {option('lists', 'items')} or {option('lists', 'vector')}")
        raise error
    if column.dtype.kind in "iuf" and column.dtype.isnative and column.itemsize <= 8 and type(column) is np.ndarray:
        values = pa.py_buffer(np.ascontiguousarray(column))  # `pa.array` would import pandas
        return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, values])
    return from_objects(column)


def view_wide_text(column: Any) -> pa.Array | None:
    """Return NumPy's fixed-width strings as binary values, or None for any other column.

    They stay in UTF-32, so that only the distinct ones need to be decoded.
    """
    if type(column) is not np.ndarray or column.ndim != 1 or column.dtype.str[:2] != "<U" or not column.itemsize:
        return None
    values = pa.py_buffer(np.ascontiguousarray(column).view(np.uint8))
    return pa.Array.from_buffers(pa.binary(column.itemsize), len(column), [None, values])


def from_objects(values: Any) -> pa.Array | pa.ChunkedArray:
    """Convert any Python values. If they share no Arrow type, they become text."""
    try:
        return convert_exactly(values)
    except UnicodeEncodeError as error:
        raise UsageError(f"{error.object[:60]!r} is not valid Unicode") from None
    except CONVERSION_ERRORS:
        values = [unbox(value) for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {list, dict}:
        return from_nested(values, kinds)
    with suppress(*CONVERSION_ERRORS):
        return convert_exactly(values)
    if kinds == {int}:  # some may be too large for int64
        with suppress(*CONVERSION_ERRORS):
            return convert_exactly(values, pa.uint64())
    return pa.array(map(spell_value, values))  # as across files, values of several types meet as text


def from_nested(values: list[Any], kinds: set[type]) -> pa.Array:
    """Convert lists or dicts. The items of the lists, or each field of the dicts, are converted as a column."""
    if len(kinds) > 1:
        raise UsageError(f"the column mixes {'lists' if list in kinds else 'dicts'} with single values")
    nulls = pa.array([value is None for value in values])
    if list in kinds:
        items = from_objects([item for value in values for item in value or ()])
        ends = [0, *accumulate(len(value or ()) for value in values)]
        return pa.LargeListArray.from_arrays(ends, items, mask=nulls)
    names = dict.fromkeys(name for value in values for name in value or ())
    fields = [from_objects([value.get(name) if value else None for value in values]) for name in names]
    return pa.StructArray.from_arrays(fields, list(map(str, names)), mask=nulls)


def convert_exactly(values: Any, kind: pa.DataType | None = None) -> pa.Array | pa.ChunkedArray:
    """Convert values with `pa.array`, but raise TypeError where that would quietly change one."""
    array = pa.array(values, kind, from_pandas=True)  # which makes NaN, NaT and NA null
    if (isinstance(values, list | tuple) or str(values.dtype) == "object") and is_coerced(values, array.type):
        raise TypeError
    return array


def is_coerced(values: Iterable[Any], kind: pa.DataType) -> bool:
    """Return whether Arrow changed any of these values to give them the type `kind`.

    Among floats it takes True for 1.0. Among dates it takes 5 for a day, and cuts a datetime to its date.
    """
    if pa.types.is_struct(kind):
        rows = [value for value in values if isinstance(value, dict)]
        return any(is_coerced((row.get(field.name) for row in rows), field.type) for field in kind)
    if pa.types.is_list(kind):
        lists = (value for value in values if isinstance(value, Iterable))
        return is_coerced(chain.from_iterable(lists), kind.value_type)
    if pa.types.is_floating(kind):
        return not {bool, np.bool_}.isdisjoint(map(type, values))
    if pa.types.is_temporal(kind):
        present = (value for value in values if not is_missing(value))
        return len({(type(value), getattr(value, "tzinfo", None) is None) for value in present}) > 1
    return False


def is_missing(value: Any) -> bool:
    """Return whether a value is None, NaN, or pandas' NA or NaT."""
    pandas = sys.modules.get("pandas")
    is_pandas_null = pandas is not None and (value is pandas.NA or value is pandas.NaT)
    return value is None or is_pandas_null or (isinstance(value, float) and value != value)


def unbox(value: Any) -> Any:
    """Return a value as a plain Python value, list or dict. The items of a list or a dict are left as they are."""
    if is_missing(value):
        return None
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, pa.Scalar):
        return value.as_py()
    return value.tolist() if hasattr(value, "tolist") else value
