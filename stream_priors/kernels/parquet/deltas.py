"""DELTA_BINARY_PACKED: a first value, then blocks of differences, each less its block's least, in packed miniblocks."""

import cython
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    Cursor,
    I64s,
    advance,
    i64,
    load,
    low_bits,
    u64,
    varint,
    zigzag,
)
from cython.cimports.stream_priors.kernels.parquet.deltas import Deltas, DeltasRef

from stream_priors.errors import damage_error

BAD_DELTAS = "a page's delta encoding makes no sense"


def open_deltas(deltas: DeltasRef, data: Cursor) -> cython.int:
    deltas.cursor, deltas.left, deltas.left_in_miniblock = data, 0, 0
    if data.at == data.end:  # a page of nulls
        return 0
    cursor = cython.address(deltas.cursor)
    per_block: u64 = varint(cursor)
    miniblocks: u64 = varint(cursor)
    deltas.left = varint(cursor)
    deltas.value, deltas.at_first = zigzag(cursor), True
    if cursor.failed or deltas.left >> 31 or per_block >> 31 or not 0 < miniblocks <= per_block:
        raise damage_error(BAD_DELTAS)
    if per_block % (8 * miniblocks):
        raise damage_error(BAD_DELTAS)
    deltas.per_miniblock, deltas.miniblocks, deltas.miniblock = per_block // miniblocks, miniblocks, miniblocks
    return 0


@cython.cfunc
@cython.nogil
def next_miniblock(deltas: DeltasRef) -> cython.int:
    cursor = cython.address(deltas.cursor)
    if deltas.miniblock == deltas.miniblocks:
        deltas.least = zigzag(cursor)
        deltas.widths, deltas.miniblock = advance(cursor, deltas.miniblocks), 0
    deltas.width = 0 if cursor.failed else deltas.widths[deltas.miniblock]
    deltas.miniblock, deltas.bit = deltas.miniblock + 1, 0
    deltas.left_in_miniblock = min(deltas.per_miniblock, deltas.left)
    needed: i64 = (deltas.left_in_miniblock * deltas.width + 7) // 8
    padded: i64 = min(deltas.per_miniblock * deltas.width // 8, cursor.end - cursor.at)
    deltas.packed = advance(cursor, max(needed, padded))
    if cursor.failed or deltas.width > 64:
        raise damage_error(BAD_DELTAS)
    return 0


def unpack_deltas(deltas: DeltasRef, count: i64, into: I64s) -> cython.int:
    if count > deltas.left:
        raise damage_error("a page has fewer values than it states")
    if count and deltas.at_first:
        into[0], deltas.at_first = deltas.value, False
        into, count, deltas.left = into + 1, count - 1, deltas.left - 1
    while count:
        if deltas.left_in_miniblock == 0:
            next_miniblock(deltas)
        size: i64 = min(count, deltas.left_in_miniblock)
        packed, width, bit, least, value = deltas.packed, deltas.width, deltas.bit, deltas.least, deltas.value
        mask: u64 = low_bits(width) if width < 64 else ~cython.cast(u64, 0)
        for i in range(size):
            word: u64 = load(packed + (bit >> 3)) >> (bit & 7)
            if width > 57:
                word |= load(packed + (bit >> 3) + 1) << (8 - (bit & 7))
            value += least + (word & mask)
            into[i], bit = value, bit + width
        deltas.bit, deltas.value = bit, value
        deltas.left, deltas.left_in_miniblock = deltas.left - size, deltas.left_in_miniblock - size
        into, count = into + size, count - size
    return 0


def end_of_deltas(deltas: Deltas) -> Bytes:
    """Of deltas that are open, but not yet begun."""
    deltas.left -= 1
    while deltas.left > 0:
        next_miniblock(cython.address(deltas))
        deltas.left -= deltas.left_in_miniblock
    return deltas.cursor.at
