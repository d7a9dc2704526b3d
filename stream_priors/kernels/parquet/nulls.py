"""Puts nulls back among a page's values, since Parquet stores no value for a null.

The null cells of a block are kept as a bitmap, in which each is a 1.
"""

# build: also for AVX2

import cython
from cython.cimports.byte_lanes import matches
from cython.cimports.code_lanes import pick_eight
from cython.cimports.libc.string import memcpy
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    U8s,
    U32s,
    i64,
    load,
    low_bits,
    popcount,
    u8,
    u32,
    u64,
)
from cython.cimports.stream_priors.kernels.parquet.nulls import NULL_POSITION

from stream_priors.errors import damage_error

# For each possible byte of a bitmap: which of the next values goes to each of its eight cells.
VALUE_POSITIONS = cython.declare(u8[8 * 256])


def fill_value_positions() -> cython.int:
    byte: i64
    cell: i64
    for byte in range(256):
        for cell in range(8):
            VALUE_POSITIONS[8 * byte + cell] = NULL_POSITION if byte >> cell & 1 else popcount(~byte & low_bits(cell))
    return 0


fill_value_positions()


def mark_nulls(levels: Bytes, cells: i64, max_definition: u8, nulls: U8s) -> cython.int:
    """Write the bitmap `nulls` from the definition `levels` of `cells` cells. Those below `max_definition` are null."""
    highest: u8 = 0
    for cell in range(cells):
        highest = max(highest, levels[cell])
    if highest > max_definition:
        raise damage_error("a page has a definition level that its schema does not allow")
    for cell in range(0, cells, 64):
        word: u64 = ~matches(levels + cell, max_definition)
        memcpy(nulls + cell // 8, cython.address(word), 8)
    return 0


def count_values(nulls: Bytes, cells: i64) -> i64:
    """Return how many of the first `cells` cells of the bitmap `nulls` are not null."""
    values: i64 = popcount(~load(nulls + 8 * (cells // 64)) & low_bits(cells % 64))
    for word in range(cells // 64):
        values += popcount(~load(nulls + 8 * word))
    return values


def spread_codes(dense: U32s, nulls: Bytes, cells: i64, null: u32, into: U32s) -> cython.int:
    """Write a code for each cell to `into`: `null` if the bitmap `nulls` marks it, or else the next of `dense`.

    The number of codes written is `cells`, rounded up to a multiple of eight.
    """
    for byte in range((cells + 7) // 8):
        marks: u32 = nulls[byte]
        pick_eight(dense, VALUE_POSITIONS + 8 * marks, null, into + 8 * byte)
        dense += 8 - popcount(marks)
    return 0
