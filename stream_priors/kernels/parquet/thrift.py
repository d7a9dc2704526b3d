"""Thrift's compact protocol, in which Parquet writes footers and page headers. A fault sets `cursor.failed`."""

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
    list_size,
    next_field,
)

DEEPEST = cython.declare(cython.int, 32)


def skip(cursor: CursorRef, kind: cython.int, depth: cython.int) -> cython.int:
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
        for _ in range(list_size(cursor, cython.address(kind))):
            skip(cursor, kind, depth + 1)
            if cursor.failed:
                break
    elif kind == MAP:
        size: i64 = varint(cursor)
        kinds: cython.int = next_byte(cursor) if size else 0
        while size and not cursor.failed:
            skip(cursor, max(kinds >> 4, BYTE), depth + 1)
            skip(cursor, max(kinds & 15, BYTE), depth + 1)
            size -= 1
    elif kind in (BYTE, DOUBLE, UUID):
        advance(cursor, 1 if kind == BYTE else 8 if kind == DOUBLE else 16)
    elif kind not in (TRUE, FALSE):
        cursor.failed = True
    return 0


def decode(cursor: CursorRef, kind: cython.int, depth: cython.int) -> object:
    """A struct comes as a dict by field id."""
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
        size = list_size(cursor, cython.address(kind))
        while len(items) < size and not cursor.failed:
            items.append(decode(cursor, kind, depth + 1))
        return items
    skip(cursor, kind, depth)
    return None
