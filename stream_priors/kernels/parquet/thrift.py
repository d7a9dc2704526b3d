"""Reads Thrift's compact protocol, in which Parquet writes footers and page headers.

Each function moves its cursor past what it reads. Malformed bytes raise nothing, but set `cursor.failed`. The smallest
functions are in thrift.pxd, so that other kernels can inline them.
"""

import cython
from cython.cimports.stream_priors.kernels.base.bits import CursorRef, advance, i64, next_byte, varint, zigzag
from cython.cimports.stream_priors.kernels.parquet.thrift import (
    BINARY,
    BYTE,
    DOUBLE,
    FALSE,
    I16,
    I64,
    LIST,
    MAP,
    SET,
    STRUCT,
    TRUE,
    UUID,
    first_field,
    next_field,
    read_list_size,
)

DEEPEST = cython.declare(cython.int, 32)  # values that are nested deeper are taken for damage


def skip(cursor: CursorRef, kind: cython.int, depth: cython.int) -> cython.int:
    """Move `cursor` past one value of type `kind`, which is nested `depth` deep."""
    if I16 <= kind <= I64:
        varint(cursor)
    elif kind == BINARY:
        advance(cursor, varint(cursor))
    elif depth > DEEPEST:
        cursor.failed = True
    elif kind == STRUCT:
        field = first_field()
        while next_field(cursor, cython.address(field)):
            if I16 <= field.kind <= I64:
                varint(cursor)
            else:
                skip(cursor, field.kind, depth + 1)
    elif kind in (LIST, SET):
        for _ in range(read_list_size(cursor, cython.address(kind))):
            skip(cursor, kind, depth + 1)
            if cursor.failed:
                break
    elif kind == MAP:
        size: i64 = varint(cursor)
        kinds: cython.int = next_byte(cursor) if size else 0  # of the keys and of the values; a boolean takes a byte
        while size and not cursor.failed:
            skip(cursor, max(kinds >> 4, BYTE), depth + 1)
            skip(cursor, max(kinds & 15, BYTE), depth + 1)
            size -= 1
    elif kind == BYTE:
        advance(cursor, 1)
    elif kind == DOUBLE:
        advance(cursor, 8)
    elif kind == UUID:
        advance(cursor, 16)
    elif kind not in (TRUE, FALSE):  # a boolean field's value is in its header
        cursor.failed = True
    return 0


def decode(cursor: CursorRef, kind: cython.int, depth: cython.int) -> object:
    """Read one value of type `kind` at `cursor`, and return it as a Python object.

    A struct becomes a dict by field id. A double, UUID, set or map is skipped, and gives None.
    """
    if I16 <= kind <= I64:
        return zigzag(cursor)
    if kind == BYTE:
        return next_byte(cursor)
    if kind in (TRUE, FALSE):
        return kind == TRUE
    if kind == BINARY:
        size: i64 = varint(cursor)
        start = advance(cursor, size)
        return b"" if cursor.failed else start[:size]
    if kind == STRUCT and depth <= DEEPEST:
        fields = {}
        field = first_field()
        while next_field(cursor, cython.address(field)):
            fields[field.id] = decode(cursor, field.kind, depth + 1)
        return fields
    if kind == LIST and depth <= DEEPEST:
        items: list[object] = []
        size = read_list_size(cursor, cython.address(kind))
        while len(items) < size and not cursor.failed:
            items.append(decode(cursor, kind, depth + 1))
        return items
    skip(cursor, kind, depth)
    return None
