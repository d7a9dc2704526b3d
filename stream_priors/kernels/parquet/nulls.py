"""A page stores no value for a null. These loops put the gaps back, from a bitmap in which each null cell is a 1."""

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

from stream_priors.errors import damage_error

PLACES = cython.declare(u8[8 * 256])  # for each byte of a bitmap: which of the next values goes to each of its cells


@cython.cfunc
def fill_places() -> cython.int:
    byte: i64
    cell: i64
    for byte in range(256):
        for cell in range(8):
            PLACES[8 * byte + cell] = 255 if byte >> cell & 1 else popcount(~byte & low_bits(cell))
    return 0


fill_places()


def mark_nulls(levels: Bytes, cells: i64, defined: u8, nulls: U8s) -> cython.int:
    """Writes the bitmap `nulls` from definition levels, of which `defined` is that of a value."""
    highest: u8 = 0
    for cell in range(cells):
        highest = max(highest, levels[cell])
    if highest > defined:
        raise damage_error("a page has a definition level that its schema does not allow")
    for cell in range(0, cells, 64):
        word: u64 = ~matches(levels + cell, defined)
        memcpy(nulls + cell // 8, cython.address(word), 8)
    return 0


def count_values(nulls: Bytes, cells: i64) -> i64:
    values: i64 = popcount(~load(nulls + 8 * (cells // 64)) & low_bits(cells % 64))
    for word in range(cells // 64):
        values += popcount(~load(nulls + 8 * word))
    return values


def spread_codes(dense: U32s, nulls: Bytes, cells: i64, null: u32, into: U32s) -> cython.int:
    """Writes a code for each cell, rounded up to eights: `null`, or else the next of `dense`."""
    for byte in range((cells + 7) // 8):
        marks: u32 = nulls[byte]
        pick_eight(dense, PLACES + 8 * marks, null, into + 8 * byte)
        dense += 8 - popcount(marks)
    return 0
