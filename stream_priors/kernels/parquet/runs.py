"""Parquet's mix of repeated and bit-packed runs: unpacked for a joint count, or counted without unpacking.

This is where the speed comes from. A repeated run is one addition. A packed run is counted through windows of up to
12 bits, several indices at a time, and the windows are folded into indices once for each column chunk.
"""

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    I64s,
    Span,
    U8s,
    U32s,
    cursor_over,
    i64,
    load,
    load32,
    low_bits,
    popcount,
    u32,
    u64,
    unlikely,
    varint,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.parquet.runs import Runs, RunsRef

from stream_priors.errors import damaged

FEWEST_FOR_WINDOWS = cython.declare(i64, 4096)  # values in a page; for fewer, folding costs more than it saves


def runs_over(data: Span, width: cython.int) -> Runs:
    runs = cython.declare(Runs)
    runs.cursor, runs.width = cursor_over(data.at, data.size), width
    runs.left = runs.bit = runs.value = 0
    runs.packed = cython.NULL
    return runs


def packed_bits(data: Span) -> Runs:
    """PLAIN booleans are one packed run without a header."""
    runs = runs_over(data, 1)
    runs.packed, runs.left, runs.cursor.at = data.at, 8 * data.size, runs.cursor.end
    return runs


@cython.cfunc
@cython.nogil
def refuse(sign: cython.p_const_char) -> cython.int:
    raise damaged(sign.decode())


@cython.cfunc
@cython.inline
@cython.nogil
def next_run(runs: RunsRef) -> cython.int:
    cursor = cython.address(runs.cursor)
    header = varint(cursor)
    room: i64 = cursor.end - cursor.at
    runs.left = min(header >> 1, low_bits(40))
    if header & 1 and runs.width:
        size = runs.left * runs.width
        runs.packed, runs.bit, runs.left = cursor.at, 0, runs.left * 8
        if unlikely(size > room):  # some writers cut the last run's padding off
            size, runs.left = room, room * 8 // runs.width
    else:
        size = (runs.width + 7) >> 3
        runs.packed, runs.value = cython.NULL, load32(cursor.at) & low_bits(8 * size)
        runs.left <<= 3 * (header & 1)
        cursor.failed |= size > room or cython.cast(u64, runs.value) >> runs.width != 0
    if unlikely(cursor.failed):
        refuse("a page has fewer values than it states, or a value that is too wide")
    cursor.at += size
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bits_at(packed: Bytes, bit: i64) -> u64:
    """At least 57 bits."""
    return load(packed + (bit >> 3)) >> (bit & 7)


def unpack_bytes(stored: RunsRef, count: i64, into: U8s) -> cython.int:
    """For widths up to 7, which all levels have. May write up to 16 values too many."""
    runs = stored[0]  # a copy stays in registers
    width = runs.width
    fours: u64 = low_bits(4 * width)
    twos: u64 = low_bits(2 * width) << 32 | low_bits(2 * width)
    ones: u64 = low_bits(width) * cython.cast(u64, 0x1000100010001)
    while count:
        if runs.left == 0:
            next_run(cython.address(runs))
        size: i64 = min(count, runs.left)
        if runs.packed:
            packed, shift = runs.packed + (runs.bit >> 3), runs.bit & 7
            for i in range(0, size, 8):  # halves, quarters and eighths move apart, until each value has a byte
                word: u64 = load(packed) >> shift
                word = word & fours | (word >> 4 * width & fours) << 32
                word = word & twos | (word >> 2 * width & twos) << 16
                word = word & ones | (word >> width & ones) << 8
                memcpy(into + i, cython.address(word), 8)
                packed += width
        else:
            for i in range(0, size, 16):
                memset(into + i, runs.value, 16)
        runs.bit, runs.left = runs.bit + size * width, runs.left - size
        into, count = into + size, count - size
    stored[0] = runs
    return 0


def unpack(runs: RunsRef, count: i64, into: U32s) -> cython.int:
    """May write up to 8 values too many."""
    width = runs.width
    mask: u64 = low_bits(width)
    while count:
        if runs.left == 0:
            next_run(runs)
        size, packed, bit, value = min(count, runs.left), runs.packed, runs.bit, runs.value
        if not packed:
            for i in range(size):
                into[i] = value
        elif width <= 14:
            for i in range(0, size, 4):
                word = bits_at(packed, bit + i * width)
                for lane in range(4):
                    into[i + lane], word = word & mask, word >> width
        else:
            for i in range(size):
                into[i] = bits_at(packed, bit + i * width) & mask
        runs.bit, runs.left = runs.bit + size * width, runs.left - size
        into, count = into + size, count - size
    return 0


def skip_repeats(runs: RunsRef, count: i64, value: u32) -> cython.bint:
    """Steps over the next `count` values, if one run repeats `value` for all of them."""
    if count and runs.left == 0:
        next_run(runs)
    if count and (runs.packed or runs.value != value or runs.left < count):
        return False
    runs.left -= count
    return True


def count_ones(stored: RunsRef, count: i64) -> i64:
    """Of runs that are one bit wide and not yet begun."""
    runs = stored[0]  # a copy stays in registers
    runs.width = 1
    ones: i64 = 0
    while count:
        if runs.left == 0:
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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_windows(packed: Bytes, count: i64, width: cython.int, windows: U32s) -> i64:
    """Counts whole steps of 8 windows, which start on a byte, and returns how many values that was."""
    per_window: cython.int = 12 // width
    bits: cython.int = per_window * width
    steps: i64 = count // (8 * per_window)
    for _ in range(steps):
        low, high = load(packed), load(packed + bits // 2) >> 4 * (bits & 1)
        for lane in range(4):
            windows[low >> lane * bits & low_bits(bits)] += 1
            windows[high >> lane * bits & low_bits(bits)] += 1
        packed += bits
    return steps * 8 * per_window


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_windows_of(packed: Bytes, count: i64, width: cython.int, windows: U32s) -> i64:
    """A call for each width lets the C compiler work the shifts out in advance."""
    if width <= 6:
        if width == 2:
            return count_windows(packed, count, 2, windows)
        if width == 3:
            return count_windows(packed, count, 3, windows)
        if width == 4:
            return count_windows(packed, count, 4, windows)
        return count_windows(packed, count, 5, windows) if width == 5 else count_windows(packed, count, 6, windows)
    if width <= 9:
        if width == 7:
            return count_windows(packed, count, 7, windows)
        return count_windows(packed, count, 8, windows) if width == 8 else count_windows(packed, count, 9, windows)
    if width == 10:
        return count_windows(packed, count, 10, windows)
    return count_windows(packed, count, 11, windows) if width == 11 else count_windows(packed, count, 12, windows)


class Histogram:
    """How often each entry of one dictionary is used. Narrow indices are checked only at the end, all at once."""

    def __init__(self) -> None:
        self.counts, self.windows = Buffer(), Buffer()

    def reset(self, entries: i64) -> cython.int:
        self.entries, self.reach = entries, 0
        return self.widen(entries + 2)

    def widen(self, reach: i64) -> cython.int:
        if reach > self.reach:
            self.counts.reserve(8 * reach)
            memset(self.counts.i64s + self.reach, 0, 8 * (reach - self.reach))
            self.reach = reach
        return 0

    def add(self, stored: RunsRef, count: i64) -> cython.int:
        width = stored.width
        if width == 1:
            ones = count_ones(stored, count)
            both = self.counts.i64s
            both[0], both[1] = both[0] + count - ones, both[1] + ones
            return 0
        windowed: cython.bint = 1 < width <= 12 and count >= FEWEST_FOR_WINDOWS
        if width <= 12:
            self.widen(1 << width)
        if windowed:
            if width != self.width or self.pending >> 30:  # a window's count has 32 bits
                self.fold()
            self.windows.reserve_zeroed(4 * 4096)
            self.width, self.pending = width, self.pending + count
        runs, counts, mask = stored[0], self.counts.i64s, low_bits(width)
        last: u64 = self.reach - 1  # past the dictionary, so an index that lands there is found out
        while count:
            next_run(cython.address(runs))
            size: i64 = min(count, runs.left)
            packed = runs.packed
            count -= size
            if packed:
                done: i64 = count_windows_of(packed, size, width, self.windows.u32s) if windowed else 0
                for i in range(done, size):
                    counts[min(bits_at(packed, i * width) & mask, last)] += 1
            else:
                counts[min(runs.value, last)] += size
        return 0

    def fold(self) -> cython.int:
        """Counts the top index of each window, then adds together the windows that differ only in it, and so on."""
        if self.pending:
            windows, counts = self.windows.u32s, self.counts.i64s
            for place in range(12 // self.width - 1, -1, -1):
                stride: i64 = 1 << place * self.width
                for index in range(1 << self.width):
                    part = windows + index * stride
                    total: u32 = 0
                    for i in range(stride):
                        total += part[i]
                    counts[index] += total
                    if index:
                        for i in range(stride):
                            windows[i] += part[i]
            memset(windows, 0, 4 << 12 // self.width * self.width)
        self.pending = 0
        return 0

    def totals(self) -> I64s:
        self.fold()
        for index in range(self.entries, self.reach):
            if self.counts.i64s[index]:
                refuse("a page refers to an entry that its dictionary lacks")
        return self.counts.i64s
