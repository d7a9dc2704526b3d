"""Brings an Arrow column of any type to a form that the kernel reads."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import types

from stream_priors.readers.count_plan import Shape
from stream_priors.rules.columns import MAP, ColumnPath
from stream_priors.rules.values import ColumnType

PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}
LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType
FORMS = {
    pa.bool_().id: "bits",
    pa.string().id: "offsets",
    pa.binary().id: "offsets",
    pa.large_string().id: "large_offsets",
    pa.large_binary().id: "large_offsets",
    pa.string_view().id: "views",
    pa.binary_view().id: "views",
}


class ArrowLeaf(NamedTuple):
    path: ColumnPath
    steps: tuple[int, ...]  # the position of each name in `path`, among its siblings
    shape: Shape | str  # or why it cannot be counted


def leaves_of(fields: Any, path: ColumnPath = (), steps: tuple[int, ...] = (), lists: int = 0) -> Iterator[ArrowLeaf]:
    for at, field in enumerate(fields):
        kind, depth = unwrapped(field.type), lists
        while isinstance(kind, LISTS):
            kind, depth = unwrapped(kind.value_type), depth + 1
        if types.is_struct(kind):
            yield from leaves_of(kind, (*path, field.name), (*steps, at), depth)
        else:
            yield ArrowLeaf((*path, field.name), (*steps, at), shape_of(kind, depth))


def unwrapped(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.DictionaryType | pa.RunEndEncodedType):
        return unwrapped(kind.value_type)
    is_wrapped = isinstance(kind, pa.BaseExtensionType) and not isinstance(kind, pa.UuidType | pa.Bool8Type)
    return unwrapped(kind.storage_type) if is_wrapped else kind


def shape_of(kind: pa.DataType, lists: int) -> Shape | str:
    if types.is_map(kind):
        return MAP
    found = column_type(kind)
    return f"its type is {kind}; cast it to text or a number" if found is None else Shape(found, lists)


def column_type(kind: pa.DataType) -> ColumnType | None:
    if types.is_boolean(kind) or isinstance(kind, pa.Bool8Type):
        return ColumnType("boolean", "boolean", "unsigned")
    if kind.id in FORMS or types.is_fixed_size_binary(kind) or types.is_null(kind):
        return ColumnType("string")
    if types.is_integer(kind) or types.is_duration(kind):
        return ColumnType("integer", "integer", "unsigned" if types.is_unsigned_integer(kind) else "signed")
    if types.is_floating(kind):
        return ColumnType("float", "float", "half" if types.is_float16(kind) else "float")
    if types.is_decimal(kind) and kind.scale >= 0:
        return ColumnType("string", "decimal", "big_endian", kind.scale)
    if types.is_date(kind):
        return ColumnType("string", "date", "signed")
    if types.is_time(kind):
        return ColumnType("string", "time", "signed", PLACES[kind.unit])
    if types.is_timestamp(kind):
        return ColumnType("string", "timestamp", "signed", PLACES[kind.unit], kind.tz is not None)
    return ColumnType("string", "uuid") if isinstance(kind, pa.UuidType) else None


def descend(array: pa.Array, steps: tuple[int, ...]) -> tuple[pa.Array, pa.Array | None]:
    """A leaf's values; and if they are in lists, how many of them each row has, -1 for null."""
    sizes = None
    while True:
        kind = array.type
        if isinstance(kind, pa.BaseExtensionType):
            array = array.storage
        elif isinstance(kind, pa.RunEndEncodedType):
            from pyarrow.compute import run_end_decode

            array = run_end_decode(array)
        elif isinstance(kind, pa.DictionaryType) and not is_worth_keeping(array):
            array = array.dictionary_decode()
        elif isinstance(kind, LISTS):
            from pyarrow.compute import list_value_length

            lengths = list_value_length(array).cast(pa.int64()).fill_null(-1)
            array, sizes = array.flatten(), lengths if sizes is None else summed(lengths, sizes)
        elif steps:
            array, steps = array.flatten()[steps[0]], steps[1:]  # unlike `field`, it keeps the struct's nulls
        else:
            return array, sizes


def summed(lengths: pa.Array, sizes: pa.Array) -> pa.Array:
    """The sum of each run of `lengths`, where `sizes` says how long the runs are. In both, -1 is a null list."""
    import numpy as np

    inner, outer = (np.frombuffer(one.buffers()[1], np.int64, len(one), 8 * one.offset) for one in (lengths, sizes))
    ends = np.concatenate([[0], inner.clip(0).cumsum()])[outer.clip(0).cumsum()]
    sums = np.where(outer < 0, -1, np.diff(ends, prepend=0))
    return pa.Array.from_buffers(pa.int64(), len(sums), [None, pa.py_buffer(sums)])


def is_worth_keeping(array: pa.DictionaryArray) -> bool:
    kind = array.type.value_type
    if kind.id in FORMS and FORMS[kind.id] == "views":  # pyarrow cannot take from these
        return True
    is_flat = not types.is_nested(kind) and unwrapped(kind) == kind and not isinstance(kind, pa.BaseExtensionType)
    return is_flat and not array.dictionary.null_count and len(array.dictionary) <= max(4 * len(array), 1024)


def for_kernel(array: pa.Array) -> tuple[pa.Array, str, pa.Array | None]:
    """The values, their form, and the indices into them if there are any."""
    kind = array.type
    if isinstance(kind, pa.DictionaryType):
        if array.dictionary.null_count:
            return for_kernel(array.dictionary.cast(pa.large_binary()).take(array.indices))
        indices = array.indices if kind.index_type.byte_width == 4 else array.indices.cast(pa.int32())
        return *for_kernel(array.dictionary)[:2], indices
    if types.is_null(kind):
        return pa.nulls(len(array), pa.string()), "offsets", None
    if types.is_date64(kind):
        return array.cast(pa.date32(), safe=False), "fixed", None
    if types.is_decimal(kind) and len(array):
        import numpy as np

        validity, values = array.buffers()
        size = (array.offset + len(array)) * kind.byte_width
        big_endian = np.frombuffer(values, np.uint8, size).reshape(-1, kind.byte_width)[:, ::-1].copy()
        array = pa.Array.from_buffers(kind, len(array), [validity, pa.py_buffer(big_endian)], offset=array.offset)
    return array, FORMS.get(kind.id, "fixed"), None
