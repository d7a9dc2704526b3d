"""Decodes Parquet's hybrid encoding, in which it stores levels and dictionary indices.

The values all have one width in bits, and come in runs. A run's header is a varint. If it is even, one value follows,
repeated header / 2 times. If it is odd, header // 2 groups of eight values follow, packed bit against bit.

`Runs` (see runs.pxd) is a position in such a stream. A function whose argument is called `stored` works on a copy of
it, which the C compiler can keep in registers.
"""

# build: also for AVX2

import cython
from cython.cimports.code_lanes import WIDEST_IN_EIGHTS, unpack_eights
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.small_lanes import unpack_sixty_four
from cython.cimports.stream_priors.kernels.base.bits import (
    Span,
    U8s,
    U32s,
    cursor_over,
    i64,
    load,
    low_bits,
    popcount,
    u32,
    u64,
)
from cython.cimports.stream_priors.kernels.parquet.runs import (
    STRIDE,
    WIDEST_IN_STRIDES,
    Runs,
    RunsRef,
    bits_at,
    next_run,
    peek_pair,
    unpack_pairs,
    unpack_short_runs,
)

from stream_priors.errors import damage_error


def open_runs(data: Span, width: cython.int) -> Runs:
    """Return the position before the first run in `data`, whose values have `width` bits."""
    runs = cython.declare(Runs)
    runs.cursor, runs.width = cursor_over(data.at, data.size), width
    runs.left = runs.bit = runs.value = 0
    runs.packed = cython.NULL
    return runs


def open_packed_bits(data: Span) -> Runs:
    """Return the position at the start of PLAIN booleans, which are one packed run without a header."""
    runs = open_runs(data, 1)
    runs.packed, runs.left, runs.cursor.at = data.at, 8 * data.size, runs.cursor.end
    return runs


def refuse_run() -> cython.int:
    """Raise the error for a damaged run. It is apart from `next_run` so that the inlined code stays small."""
    raise damage_error("a page has fewer values than it states, or a value that is too wide")


def unpack_bytes(stored: RunsRef, count: i64, into: U8s) -> cython.int:
    """Write the next `count` values to `into`, a byte each, and move `stored` past them.

    The width must be at most WIDEST_IN_BYTES, as that of all levels is.
    Up to STRIDE values too many may be written.
    """
    runs = stored[0]
    width = runs.width
    while count:
        if runs.left == 0:
            if width == 1:
                done = unpack_pairs(cython.address(runs), count, into)
            else:
                done = unpack_short_runs(cython.address(runs), count, into)
            into, count = into + done, count - done
            if count == 0:
                break
            next_run(cython.address(runs))
        size: i64 = min(count, runs.left)
        for stride in range((size + STRIDE - 1) // STRIDE):
            if runs.packed:
                bit: i64 = runs.bit + stride * STRIDE * width
                unpack_sixty_four(runs.packed + (bit >> 3), bit & 7, width, into + stride * STRIDE)
            else:
                memset(into + stride * STRIDE, runs.value, STRIDE)
        runs.bit, runs.left = runs.bit + size * width, runs.left - size
        into, count = into + size, count - size
    stored[0] = runs
    return 0


def unpack(stored: RunsRef, count: i64, into: U32s) -> cython.int:
    """Write the next `count` values to `into`, and move `stored` past them.

    Up to STRIDE values too many may be written.
    """
    runs = stored[0]
    width = runs.width
    mask: u64 = low_bits(width)
    while count:
        if runs.left == 0:
            next_run(cython.address(runs))
        size, packed, bit, value = min(count, runs.left), runs.packed, runs.bit, runs.value
        if not packed:
            for stride in range((size + STRIDE - 1) // STRIDE):
                for i in range(STRIDE):
                    into[stride * STRIDE + i] = value
        elif size <= STRIDE and width <= WIDEST_IN_STRIDES:
            unpack_eights(packed + (bit >> 3), bit & 7, width, STRIDE, into)
        elif width <= WIDEST_IN_EIGHTS:
            unpack_eights(packed + (bit >> 3), bit & 7, width, size, into)
        else:
            for i in range(size):
                into[i] = bits_at(packed, bit + i * width) & mask
        runs.bit, runs.left = runs.bit + size * width, runs.left - size
        into, count = into + size, count - size
    stored[0] = runs
    return 0


def skip_repeats(runs: RunsRef, count: i64, value: u32) -> cython.bint:
    """Move `runs` past the next `count` values if one run repeats `value` for all of them, and return whether so."""
    if count and runs.left == 0:
        next_run(runs)
    if count and (runs.packed or runs.value != value or runs.left < count):
        return False
    runs.left -= count
    return True


def count_ones(stored: RunsRef, count: i64) -> i64:
    """Return how many of the first `count` values are 1. `stored` is not moved.

    The runs must be one bit wide, and none of them may have been read yet.
    """
    runs = stored[0]
    runs.width = 1
    ones: i64 = 0
    while count:
        if runs.left == 0:
            pair = peek_pair(cython.address(runs), count)
            if pair.size:
                ones += pair.repeats * pair.value + popcount(pair.bits)
                runs.cursor.at, count = runs.cursor.at + pair.size, count - pair.repeats - pair.bit_count
                continue
            next_run(cython.address(runs))
        size, packed = min(count, runs.left), runs.packed
        count, runs.left = count - size, 0
        if packed:
            while size > 63:
                ones, packed, size = ones + popcount(load(packed)), packed + 8, size - 64
            ones += popcount(load(packed) & low_bits(size))  # the last run's padding need not be zero
        else:
            ones += size * runs.value
    return ones


def mark_zeros(stored: RunsRef, count: i64, marks: U8s) -> cython.int:
    """Write the bitmap `marks`, with a 1 for each of the next `count` values that is 0, and move `stored` past them.

    The runs must be one bit wide.
    """
    runs = stored[0]
    runs.width = 1
    memset(marks, 0, count // 8 + 1)
    done: i64 = 0
    word: u64
    while done < count:
        if runs.left == 0:
            pair = peek_pair(cython.address(runs), count - done)
            if pair.size and pair.value and pair.repeats >= 8:  # so the byte written over holds no earlier mark
                done += pair.repeats
                word = (pair.bits ^ low_bits(pair.bit_count)) << (done & 7)
                memcpy(marks + (done >> 3), cython.address(word), 8)
                runs.cursor.at, done = runs.cursor.at + pair.size, done + pair.bit_count
                continue
            next_run(cython.address(runs))
        size: i64 = min(count - done, runs.left)
        if runs.packed or not runs.value:
            size = min(size, 56)  # so that they fit in a word after a shift of up to 7
            word = low_bits(size) & ~(bits_at(runs.packed, runs.bit) if runs.packed else 0)
            word = word << (done & 7) | marks[done >> 3]
            memcpy(marks + (done >> 3), cython.address(word), 8)
        runs.bit, runs.left, done = runs.bit + size, runs.left - size, done + size
    stored[0] = runs
    return 0
