"""Decodes integers in Parquet's DELTA_BINARY_PACKED encoding.

A header holds the first value. Blocks of the differences between values follow. A block stores its smallest difference,
and then by how much each one exceeds that, bit-packed in miniblocks that each have their own width.
"""

import cython
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    Cursor,
    I64s,
    i64,
    load,
    low_bits,
    u64,
    varint,
    zigzag,
)
from cython.cimports.stream_priors.kernels.parquet.deltas import Deltas, DeltasRef, next_miniblock

from stream_priors.errors import damage_error


def refuse_deltas() -> cython.int:
    """Raise the error for a damaged stream."""
    raise damage_error("a page's delta encoding makes no sense")


def open_deltas(deltas: DeltasRef, data: Cursor) -> cython.int:
    """Read and check the header at `data`, and set `deltas` to the first value."""
    deltas.cursor, deltas.left, deltas.left_in_miniblock = data, 0, 0
    if data.at == data.end:  # a page of nulls
        return 0
    cursor = cython.address(deltas.cursor)
    per_block: u64 = varint(cursor)
    miniblocks: u64 = varint(cursor)
    deltas.left = varint(cursor)
    deltas.value, deltas.at_first = zigzag(cursor), True
    if cursor.failed or deltas.left >> 31 or per_block >> 31 or not 0 < miniblocks <= per_block:
        refuse_deltas()
    if per_block % (8 * miniblocks):
        refuse_deltas()
    deltas.per_miniblock, deltas.miniblocks, deltas.miniblock = per_block // miniblocks, miniblocks, miniblocks
    return 0


def unpack_deltas(deltas: DeltasRef, count: i64, into: I64s) -> cython.int:
    """Write the next `count` values to `into`, and move `deltas` past them."""
    if count > deltas.left:
        raise damage_error("a page has fewer values than it states")
    if count and deltas.at_first:
        into[0], deltas.at_first = deltas.value, False
        into, count, deltas.left = into + 1, count - 1, deltas.left - 1
    while count:
        if deltas.left_in_miniblock == 0:
            next_miniblock(deltas)
        size: i64 = min(count, deltas.left_in_miniblock)
        packed, width, bit, min_delta, value = deltas.packed, deltas.width, deltas.bit, deltas.min_delta, deltas.value
        mask: u64 = low_bits(width) if width < 64 else ~cython.cast(u64, 0)
        for i in range(size):
            word: u64 = load(packed + (bit >> 3)) >> (bit & 7)
            if width > 57:  # one load holds only 57 bits for sure
                word |= load(packed + (bit >> 3) + 1) << (8 - (bit & 7))
            value += min_delta + (word & mask)
            into[i], bit = value, bit + width
        deltas.bit, deltas.value = bit, value
        deltas.left, deltas.left_in_miniblock = deltas.left - size, deltas.left_in_miniblock - size
        into, count = into + size, count - size
    return 0


def find_deltas_end(deltas: Deltas) -> Bytes:
    """Return where the stream ends. `deltas` is a copy, and must be as `open_deltas` left it."""
    deltas.left -= 1
    while deltas.left > 0:
        next_miniblock(cython.address(deltas))
        deltas.left -= deltas.left_in_miniblock
    return deltas.cursor.at
