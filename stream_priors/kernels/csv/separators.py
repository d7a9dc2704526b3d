"""Finds the delimiters and line ends that are outside quotes, 64 bytes at a time.

Each kind of byte becomes a bit mask. A running xor of the quotes marks what is between them. A quote that would open
a quoted cell anywhere but at the start of a cell is an ordinary character: it is taken out of the mask, which flips
the marks after it. So stray quotes need no second parser.
"""

import cython
from cython.cimports.libc.string import memchr
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    U32s,
    i64,
    is_space,
    low_bits,
    popcount,
    trailing_zeros,
    u32,
    u64,
    unlikely,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.text.masks import matches, prefix_xor, spread_last

PLACES = cython.declare(u32[8 * 256])  # of the bits in each byte


@cython.cfunc
def fill_places() -> cython.int:
    byte: i64
    bit: i64
    for byte in range(256):
        for bit in range(8):
            if byte >> bit & 1:
                PLACES[8 * byte + popcount(byte & low_bits(bit))] = bit
    return 0


fill_places()


def count_lines(at: Bytes, end: Bytes) -> i64:
    lines: i64 = 0
    for i in range(end - at):
        lines += (at[i] == 10) | ((at[i] == 13) & (at[i + 1] != 10))
    return lines


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_four(places: U32s, base: u32, into: U32s) -> cython.int:
    """Written so that the C compiler makes it one vector addition."""
    a, b, c, d = places[0], places[1], places[2], places[3]
    into[0], into[1], into[2], into[3] = base + a, base + b, base + c, base + d
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def list_bits(bits: u64, base: u32, into: U32s) -> i64:
    """Writes more places than there are bits, to spare a branch for each."""
    count: i64 = popcount(bits)
    if count <= 4:
        for i in range(4):
            into[i], bits = base + trailing_zeros(bits | cython.cast(u64, 1) << 63), bits & (bits - 1)
        return count
    for lane in range(8):
        byte: u64 = bits >> 8 * lane & 255
        put_four(PLACES + 8 * byte, base + 8 * lane, into)
        if unlikely(popcount(byte) > 4):
            put_four(PLACES + 8 * byte + 4, base + 8 * lane, into + 4)
        into += popcount(byte)
    return count


class Separators:
    def __init__(self, delimiter: str, quote: str) -> None:
        self.delimiter, self.quoting, self.quote = ord(delimiter), bool(quote), ord(quote or '"')
        self.memory = Buffer()

    def find(self, data: Bytes, size: i64) -> cython.int:
        """`data` starts a row. The byte at `size` is looked at, to tell a CR that ends a line from that of a CRLF."""
        self.memory.reserve(4 * (size + 1))
        self.bounds = self.memory.u32s
        self.bounds[0] = 0
        into = self.bounds + 1
        delimiter, quote = self.delimiter, self.quote
        # The C library looks for one byte with the widest instructions that the processor has.
        quoting: cython.bint = self.quoting and memchr(data, quote, size) != cython.NULL
        has_returns: cython.bint = memchr(data, 13, size) != cython.NULL
        inside: u64 = 0  # all ones if the last block ended in quotes
        may_open: u64 = 1  # whether a quote may open at the block's first byte
        rows: i64 = 0
        quoted_lines: i64 = 0
        base: i64 = 0
        while base < size:
            at = data + base
            line_ends = matches(at, 10)
            returns: u64 = matches(at, 13) if has_returns else 0
            quotes: u64 = matches(at, quote) if quoting else 0
            if returns:
                line_ends |= returns & ~(line_ends >> 1 | cython.cast(u64, at[64] == 10) << 63)
            ends = line_ends | matches(at, delimiter)
            if unlikely(size - base < 64):
                line_ends, ends = line_ends & low_bits(size - base), ends & low_bits(size - base)
                quotes &= low_bits(size - base)
            if quoting and quotes | inside:
                quoted = prefix_xor(quotes) ^ inside
                doubtful = quotes & ~((ends | quotes) << 1 | may_open)
                while unlikely(doubtful & quoted != 0):
                    stray = doubtful & quoted & -(doubtful & quoted)
                    doubtful ^= stray
                    if not self.opens_padded_cell(data, base + trailing_zeros(stray), size):
                        quotes, quoted = quotes ^ stray, quoted ^ -stray
                        doubtful |= quotes & stray << 1
                inside = spread_last(quoted)
                quoted_lines += popcount(line_ends & quoted)
                line_ends, ends = line_ends & ~quoted, ends & ~quoted
            may_open = (ends | quotes) >> 63
            rows += popcount(line_ends)
            into += list_bits(ends, base + 1, into)
            base += 64
        self.cells, self.rows, self.lines = into - self.bounds - 1, rows, rows + quoted_lines
        self.in_quotes = inside != 0
        return 0

    def opens_padded_cell(self, data: Bytes, quote: i64, size: i64) -> cython.bint:
        """People type a space after the comma, and then a quoted cell."""
        at = quote
        while at and is_space(data[at - 1]) and data[at - 1] != self.delimiter:
            at -= 1
        return (at == 0 or data[at - 1] in (self.delimiter, 10, 13)) and self.closes_on_line(data + quote, data + size)

    def closes_on_line(self, quote: Bytes, end: Bytes) -> cython.bint:
        """Whether a quote's partner ends a cell on the same line. If not, taking it for a quote could hide rows."""
        at = quote + 1
        while at < end and at[0] not in (10, 13) and (at[0] != self.quote or (at + 1 < end and at[1] == self.quote)):
            at += 2 if at[0] == self.quote else 1
        if at == end or at[0] != self.quote:
            return False
        at += 1
        while at < end and is_space(at[0]) and at[0] != self.delimiter:
            at += 1
        return at == end or at[0] in (self.delimiter, 10, 13)
