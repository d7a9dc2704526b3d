"""Finds the leaves of an Arrow schema, and brings a column of any type to a form that the kernel reads."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import types

from stream_priors.readers.count_plan import Shape
from stream_priors.rules.columns import MAP_REASON, ColumnPath
from stream_priors.rules.values import ColumnType

SECOND_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}  # the decimal places of a second in each unit
NULL_LIST = -1  # the length that the kernel takes for a null list
LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType
# The kernel's names for the ways in which values lie in memory. Any other type is "fixed".
LAYOUTS = {
    pa.bool_().id: "bits",
    pa.string().id: "offsets",
    pa.binary().id: "offsets",
    pa.large_string().id: "large_offsets",
    pa.large_binary().id: "large_offsets",
    pa.string_view().id: "views",
    pa.binary_view().id: "views",
}


class ArrowLeaf(NamedTuple):
    """A column of values at the end of a path through structs and lists."""

    path: ColumnPath
    positions: tuple[int, ...]  # the position of each name in `path`, among its siblings
    shape: Shape | str  # or why it cannot be counted


def iter_leaves(
    fields: Any, path: ColumnPath = (), positions: tuple[int, ...] = (), lists: int = 0
) -> Iterator[ArrowLeaf]:
    """Yield the leaves of a schema or a struct. The other arguments say where that struct itself lies."""
    for at, field in enumerate(fields):
        arrow_type, depth = unwrap_type(field.type), lists
        while isinstance(arrow_type, LISTS):
            arrow_type, depth = unwrap_type(arrow_type.value_type), depth + 1
        if types.is_struct(arrow_type):
            yield from iter_leaves(arrow_type, (*path, field.name), (*positions, at), depth)
        else:
            yield ArrowLeaf((*path, field.name), (*positions, at), shape_of(arrow_type, depth))


def unwrap_type(arrow_type: pa.DataType) -> pa.DataType:
    """Return the type of the values inside any dictionary, run-end encoding or extension type.

    UUIDs and 8-bit booleans are extension types too, but they are kept, since they say what the values mean.
    """
    if isinstance(arrow_type, pa.DictionaryType | pa.RunEndEncodedType):
        return unwrap_type(arrow_type.value_type)
    is_wrapped = isinstance(arrow_type, pa.BaseExtensionType) and not isinstance(arrow_type, pa.UuidType | pa.Bool8Type)
    return unwrap_type(arrow_type.storage_type) if is_wrapped else arrow_type


def shape_of(arrow_type: pa.DataType, lists: int) -> Shape | str:
    """Return the Shape of values that lie `lists` deep, or else the reason why they cannot be counted."""
    if types.is_map(arrow_type):
        return MAP_REASON
    found = column_type(arrow_type)
    return f"its type is {arrow_type}; cast it to text or a number" if found is None else Shape(found, lists)


def column_type(arrow_type: pa.DataType) -> ColumnType | None:
    """Return the ColumnType for an Arrow type, or None if its values cannot be counted."""
    if types.is_boolean(arrow_type) or isinstance(arrow_type, pa.Bool8Type):
        return ColumnType("boolean", "boolean", "unsigned")
    if arrow_type.id in LAYOUTS or types.is_fixed_size_binary(arrow_type) or types.is_null(arrow_type):
        return ColumnType("string")
    if types.is_integer(arrow_type) or types.is_duration(arrow_type):
        return ColumnType("integer", "integer", "unsigned" if types.is_unsigned_integer(arrow_type) else "signed")
    if types.is_floating(arrow_type):
        return ColumnType("float", "float", "half" if types.is_float16(arrow_type) else "float")
    if types.is_decimal(arrow_type) and arrow_type.scale >= 0:
        return ColumnType("string", "decimal", "big_endian", arrow_type.scale)
    if types.is_date(arrow_type):
        return ColumnType("string", "date", "signed")
    if types.is_time(arrow_type):
        return ColumnType("string", "time", "signed", SECOND_DIGITS[arrow_type.unit])
    if types.is_timestamp(arrow_type):
        return ColumnType("string", "timestamp", "signed", SECOND_DIGITS[arrow_type.unit], arrow_type.tz is not None)
    return ColumnType("string", "uuid") if isinstance(arrow_type, pa.UuidType) else None


def extract_leaf(array: pa.Array, positions: tuple[int, ...]) -> tuple[pa.Array, pa.Array | None]:
    """Return the values of the leaf at `positions` in a column, and how many of them each row has.

    The second array is None unless the values are in lists. It holds NULL_LIST for a row whose list is null.
    """
    sizes = None
    while True:
        arrow_type = array.type
        if isinstance(arrow_type, pa.BaseExtensionType):
            array = array.storage
        elif isinstance(arrow_type, pa.RunEndEncodedType):
            from pyarrow.compute import run_end_decode

            array = run_end_decode(array)
        elif isinstance(arrow_type, pa.DictionaryType) and not should_keep_dictionary(array):
            array = array.dictionary_decode()
        elif isinstance(arrow_type, LISTS):
            from pyarrow.compute import list_value_length

            lengths = list_value_length(array).cast(pa.int64()).fill_null(NULL_LIST)
            sizes = lengths if sizes is None else sum_inner_lengths(lengths, sizes)
            array = array.flatten()
        elif positions:
            # Unlike `field`, `flatten` keeps the struct's nulls.
            array, positions = array.flatten()[positions[0]], positions[1:]
        else:
            return array, sizes


def sum_inner_lengths(lengths: pa.Array, sizes: pa.Array) -> pa.Array:
    """Return how many values each row has in a list of lists.

    `lengths` has the length of each inner list, and `sizes` how many inner lists each row has. Either may hold
    NULL_LIST.
    """
    import numpy as np

    def view_as_numpy(array: pa.Array) -> Any:
        return np.frombuffer(array.buffers()[1], np.int64, len(array), 8 * array.offset)

    inner, outer = view_as_numpy(lengths), view_as_numpy(sizes)
    values_before = np.concatenate([[0], inner.clip(0).cumsum()])  # for each inner list, and for the end
    ends = values_before[outer.clip(0).cumsum()]
    sums = np.where(outer < 0, NULL_LIST, np.diff(ends, prepend=0))
    return pa.Array.from_buffers(pa.int64(), len(sums), [None, pa.py_buffer(sums)])


def should_keep_dictionary(array: pa.DictionaryArray) -> bool:
    """Return whether to give the kernel the dictionary and its indices, and not the decoded values.

    That pays if the dictionary has plain values, no nulls, and is not much longer than the array.
    """
    arrow_type = array.type.value_type
    if LAYOUTS.get(arrow_type.id) == "views":  # pyarrow cannot decode a dictionary of these
        return True
    is_flat = (
        not types.is_nested(arrow_type)
        and unwrap_type(arrow_type) == arrow_type
        and not isinstance(arrow_type, pa.BaseExtensionType)
    )
    return is_flat and not array.dictionary.null_count and len(array.dictionary) <= max(4 * len(array), 1024)


def prepare_for_kernel(array: pa.Array) -> tuple[pa.Array, str, pa.Array | None]:
    """Return the arguments of `ArrowColumn.load`: the values, their layout, and any indices into them."""
    arrow_type = array.type
    if isinstance(arrow_type, pa.DictionaryType):
        if array.dictionary.null_count:
            return prepare_for_kernel(array.dictionary.cast(pa.large_binary()).take(array.indices))
        indices = array.indices if arrow_type.index_type.byte_width == 4 else array.indices.cast(pa.int32())
        dictionary, layout, _ = prepare_for_kernel(array.dictionary)
        return dictionary, layout, indices
    if types.is_null(arrow_type):
        return pa.nulls(len(array), pa.string()), "offsets", None
    if types.is_date64(arrow_type):
        return array.cast(pa.date32(), safe=False), "fixed", None
    if types.is_decimal(arrow_type) and len(array):
        import numpy as np

        validity, values = array.buffers()
        size = (array.offset + len(array)) * arrow_type.byte_width
        big_endian = np.frombuffer(values, np.uint8, size).reshape(-1, arrow_type.byte_width)[:, ::-1].copy()
        array = pa.Array.from_buffers(arrow_type, len(array), [validity, pa.py_buffer(big_endian)], offset=array.offset)
    return array, LAYOUTS.get(arrow_type.id, "fixed"), None
