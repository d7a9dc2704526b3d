"""Counts a page's dictionary indices without unpacking them. This is where the speed of a lone label comes from.

A repeated run is one addition. A packed run is read in windows of up to 12 bits, each of which holds several indices,
and the windows are what is counted: with 4-bit indices, one addition counts three rows. Once for each column chunk,
`fold` turns the counts of windows into counts of indices.
"""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import Bytes, I64s, i64, low_bits, u32, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.parquet.histogram import (
    JOINED_BYTES,
    SHORT_RUN,
    WINDOW_BITS,
    count_windows_by_width,
)
from cython.cimports.stream_priors.kernels.parquet.runs import RunsRef, bits_at, count_ones, next_run

from stream_priors.errors import damage_error

FEWEST_FOR_WINDOWS = cython.declare(i64, 4096)  # values in a page; for fewer, folding costs more than it saves


class Histogram:
    """Counts how often each entry of one dictionary is used. Call `reset`, then `add` for each page, then `finish`."""

    def __init__(self) -> None:
        self.counts, self.windows, self.joined = Buffer(), Buffer(), Buffer(JOINED_BYTES + SHORT_RUN)

    def reset(self, entries: i64) -> cython.int:
        """Start from zero, for a dictionary of `entries` entries."""
        self.entries, self.slots = entries, 0
        return self.grow(entries + 2)

    def grow(self, slots: i64) -> cython.int:
        """Extend `counts` with zeros, to at least `slots` slots."""
        if slots > self.slots:
            self.counts.reserve(8 * slots)
            memset(self.counts.i64s + self.slots, 0, 8 * (slots - self.slots))
            self.slots = slots
        return 0

    def add(self, stored: RunsRef, count: i64) -> cython.int:
        """Count the first `count` indices of the runs at `stored`, without moving it.

        None of the runs may have been read yet.
        """
        width = stored.width
        if width == 1:
            ones = count_ones(stored, count)
            both = self.counts.i64s
            both[0], both[1] = both[0] + count - ones, both[1] + ones
            return 0
        windowed: cython.bint = 1 < width <= WINDOW_BITS and count >= FEWEST_FOR_WINDOWS
        if width <= WINDOW_BITS:
            self.grow(1 << width)
        if windowed:
            if width != self.width or self.pending >> 30:  # a window's count has 32 bits
                self.fold()
            self.windows.reserve_zeroed(4 << WINDOW_BITS)
            self.width, self.pending = width, self.pending + count
        runs, counts, joined = stored[0], self.counts.i64s, self.joined.u8s
        held: i64 = 0  # values, in `joined`
        last: u64 = self.slots - 1  # past the dictionary, so an index that lands there is found out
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
                memcpy(joined + (held >> 3) * width, packed, SHORT_RUN)
                held += size
                if held * width > 8 * JOINED_BYTES:
                    self.add_packed(joined, held, windowed, width)
                    held = 0
        return self.add_packed(joined, held, windowed, width)

    def add_packed(self, packed: Bytes, count: i64, windowed: cython.bint, width: cython.int) -> cython.int:
        """Count `count` indices of `width` bits from `packed`: through `windows` if `windowed`, and the rest singly."""
        counts, mask = self.counts.i64s, low_bits(width)
        last: u64 = self.slots - 1
        done: i64 = count_windows_by_width(packed, count, width, self.windows.u32s) if windowed else 0
        for i in range(done, count):
            counts[min(bits_at(packed, i * width) & mask, last)] += 1
        return 0

    def fold(self) -> cython.int:
        """Move the counts in `windows` to `counts`.

        It counts the top index of each window, then adds together the windows that differ only in that, and so on.
        """
        if self.pending:
            windows, counts = self.windows.u32s, self.counts.i64s
            for place in range(WINDOW_BITS // self.width - 1, -1, -1):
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
            memset(windows, 0, 4 << (WINDOW_BITS // self.width * self.width))
        self.pending = 0
        return 0

    def finish(self) -> I64s:
        """Return the count of each entry, and raise if any index was past the dictionary. `add` does not check that."""
        self.fold()
        for index in range(self.entries, self.slots):
            if self.counts.i64s[index]:
                raise damage_error("a page refers to an entry that its dictionary lacks")
        return self.counts.i64s
