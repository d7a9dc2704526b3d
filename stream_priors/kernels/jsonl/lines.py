"""Reads a file in batches of whole lines, and marks their line ends and quotes, 64 bytes at a time.

JSON cannot have a line feed inside a string, so every line feed ends a row, and a split can start after any.
"""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memchr
from cython.cimports.stream_priors.kernels.base.bits import U8s, i64, low_bits, popcount, trailing_zeros, u64, unlikely
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.window import Window
from cython.cimports.stream_priors.kernels.text.masks import escaped_bytes, matches

from stream_priors.errors import DataError
from stream_priors.model.files import OpenFile

BATCH_SIZE = cython.declare(i64, 16 << 10)  # it stays in the first-level cache
READ_SIZE = cython.declare(i64, 256 << 10)
LONGEST_LINE = cython.declare(i64, 64 << 20)


class Lines:
    """The lines that start from offset `start` up to `stop`, a batch at a time."""

    def __init__(self, source: OpenFile, start: i64, stop: i64) -> None:
        self.window, self.offset, self.stop = Window(source), max(start - 1, 0), stop
        self.ends, self.quotes = Buffer(), Buffer()
        if start:  # skip to the first line feed from the byte before `start`
            with cython.nogil:
                self.offset += self.load_lines(1)

    def load_lines(self, least: i64) -> i64:
        """Load `least` bytes from `offset` and the rest of their last line, and return how many bytes that is.

        Points `data` at them. If the file ends without a line feed, one is added.
        """
        held, searched = self.window.held(self.offset), least - 1
        while True:
            self.data = self.window.pointer(self.offset)
            if held > searched:
                end = cython.cast(U8s, memchr(self.data + searched, ord("\n"), held - searched))
                if end:
                    return end + 1 - self.data
                searched = held
            if searched - least > LONGEST_LINE:
                raise DataError("a line is over the limit of 64 MiB")
            wanted = max(min(READ_SIZE, self.stop - self.offset), held + min(held, LONGEST_LINE // 8) + 4096)
            if self.window.fetch(self.offset, wanted) == held:
                self.data = self.window.pointer(self.offset)
                if held and self.data[held - 1] != ord("\n"):
                    self.data[held] = ord("\n")  # the last line's end, written into the window's padding
                    return held + 1
                return held
            held = self.window.held(self.offset)

    def advance(self) -> cython.bint:
        """Move to the next batch, and return whether there is one."""
        is_last: cython.bint = self.size > self.window.held(self.offset)  # its line feed was not in the file
        self.offset, self.before, self.size, self.count = self.offset + self.size, self.before + self.count, 0, 0
        if self.offset < self.stop and not is_last:
            self.size = self.load_lines(min(BATCH_SIZE, self.stop - self.offset))
            self.mark_batch()
        return self.size > 0

    def mark_batch(self) -> cython.int:
        """Read `size` bytes of `data`, and write `ends`, `quotes`, `count` and `has_escapes`."""
        data, size = self.data, self.size
        self.ends.reserve(4 * size + 8)
        self.quotes.reserve(size // 8 + 16)
        ends, quotes = self.ends.u32s, self.quotes.i64s
        has_escapes: cython.bint = memchr(data, ord("\\"), size) != cython.NULL
        carry: u64 = 0
        base: i64 = 0
        while base < size:
            found, line_ends = matches(data + base, ord('"')), matches(data + base, ord("\n"))
            if has_escapes:
                found &= ~escaped_bytes(matches(data + base, ord("\\")), cython.address(carry))
            if unlikely(size - base < 64):
                line_ends &= low_bits(size - base)
            quotes[base >> 6] = found
            count: i64 = popcount(line_ends)
            for i in range(2):  # whether or not there are two, which spares a branch
                ends[i] = base + trailing_zeros(line_ends | cython.cast(u64, 1) << 63)
                line_ends &= line_ends - 1
            if unlikely(count > 2):
                for i in range(2, count):
                    ends[i], line_ends = base + trailing_zeros(line_ends), line_ends & (line_ends - 1)
            ends, base = ends + count, base + 64
        quotes[base >> 6] = -1  # all ones, so that a search for a closing quote always ends
        self.count, self.has_escapes = ends - self.ends.u32s, has_escapes
        return 0
