"""Counts a page's dictionary indices without unpacking them. This is where the speed of a lone label comes from.

A repeated run is one addition. A packed run is read in windows of up to 12 bits, each of which holds several indices,
and the windows are what is counted: with 4-bit indices, one addition counts three rows. Once for each column chunk,
`fold` turns the counts of windows into counts of indices.
"""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import Bytes, I64s, U32s, i64, load, low_bits, u32, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.parquet.histogram import GATHERED_BYTES, SHORT_RUN
from cython.cimports.stream_priors.kernels.parquet.runs import RunsRef, bits_at, count_ones, next_run

from stream_priors.errors import damage_error

FEWEST_FOR_WINDOWS = cython.declare(i64, 4096)  # values in a page; for fewer, folding costs more than it saves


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
        self.counts, self.windows, self.gathered = Buffer(), Buffer(), Buffer(GATHERED_BYTES + SHORT_RUN)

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
        runs, counts, gathered = stored[0], self.counts.i64s, self.gathered.u8s
        held: i64 = 0  # values, in `gathered`
        last: u64 = self.reach - 1  # past the dictionary, so an index that lands there is found out
        while count:
            next_run(cython.address(runs))
            size: i64 = min(count, runs.left)
            packed = runs.packed
            count -= size
            if not packed:
                counts[min(runs.value, last)] += size
            elif size * width > 8 * SHORT_RUN or count == 0:
                self.add_packed(packed, size, windowed, width)
            else:  # where one index is common, packed runs are too short for windows until they are joined
                memcpy(gathered + (held >> 3) * width, packed, SHORT_RUN)
                held += size
                if held * width > 8 * GATHERED_BYTES:
                    self.add_packed(gathered, held, windowed, width)
                    held = 0
        return self.add_packed(gathered, held, windowed, width)

    def add_packed(self, packed: Bytes, count: i64, windowed: cython.bint, width: cython.int) -> cython.int:
        counts, mask = self.counts.i64s, low_bits(width)
        last: u64 = self.reach - 1
        done: i64 = count_windows_of(packed, count, width, self.windows.u32s) if windowed else 0
        for i in range(done, count):
            counts[min(bits_at(packed, i * width) & mask, last)] += 1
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
                raise damage_error("a page refers to an entry that its dictionary lacks")
        return self.counts.i64s
