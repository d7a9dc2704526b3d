"""Finds the delimiters and line ends that are outside quotes, 64 bytes at a time.

Each kind of byte becomes a bit mask. A running xor of the quotes marks what is between them. A quote that would open
a quoted cell anywhere but at the start of a cell is an ordinary character: it is taken out of the mask, which flips
the marks after it. So stray quotes need no second parser. Escaped bytes are taken out of the masks beforehand.
"""

# build: also for AVX2

import cython
from cython.cimports.bit_lanes import put_places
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
from cython.cimports.stream_priors.kernels.text.masks import escaped_bytes, matches, prefix_xor, spread_last

from stream_priors.model.csv_layout import Dialect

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
def list_bits(bits: u64, base: u32, into: U32s) -> i64:
    """Writes more places than there are bits, to spare a branch for each."""
    count: i64 = popcount(bits)
    if count <= 4:
        for i in range(4):
            into[i], bits = base + trailing_zeros(bits | cython.cast(u64, 1) << 63), bits & (bits - 1)
    else:
        put_places(bits, PLACES, base, into)
    return count


class Separators:
    def __init__(self, delimiter: str, dialect: Dialect, checks_quotes: cython.bint = False) -> None:
        self.delimiter, self.quote = ord(delimiter), ord(dialect.quote or "\0")
        self.escape, self.comment = ord(dialect.escape or "\0"), ord(dialect.comment or "\0")
        self.escapes_anywhere, self.is_lenient = dialect.escapes_anywhere, dialect.is_lenient
        self.checks_quotes, self.memory = checks_quotes, Buffer()

    def find(self, data: Bytes, size: i64) -> cython.int:
        """Reads `data`, which starts a row, and the byte after it, to tell a CR that ends a line from that of a CRLF.

        Writes the results that separators.pxd lists. A comment is given as a row of one cell.
        """
        self.memory.reserve(4 * (size + 1))
        self.bounds = self.memory.u32s
        self.bounds[0] = 0
        into = self.bounds + 1
        delimiter, quote, escape, comment = self.delimiter, self.quote, self.escape, self.comment
        # The C library looks for one byte with the widest instructions that the processor has.
        quoting: cython.bint = quote != 0 and memchr(data, quote, size) != cython.NULL
        has_returns: cython.bint = memchr(data, 13, size) != cython.NULL
        escaping: cython.bint = self.escapes_anywhere or (quoting and escape != 0)
        # What a block needs to know of the one before it.
        inside: u64 = 0  # all ones if it ended in quotes
        may_open: u64 = 1  # whether it ended in a separator or a quote
        starts_row: u64 = 1
        after_closer: u64 = 0
        after_escape: u64 = 0
        rows: i64 = 0
        lines: i64 = 0
        base: i64 = 0
        if not (quoting or has_returns or escaping or comment):  # all that the second loop would come to
            while base + 64 <= size:
                line_ends = matches(data + base, 10)
                rows += popcount(line_ends)
                into += list_bits(line_ends | matches(data + base, delimiter), base + 1, into)
                base += 64
            lines = rows
        while base < size:
            at = data + base
            line_ends = matches(at, 10)
            returns: u64 = matches(at, 13) if has_returns else 0
            quotes: u64 = matches(at, quote) if quoting else 0
            if returns:
                line_ends |= returns & ~(line_ends >> 1 | cython.cast(u64, at[64] == 10) << 63)
            ends = line_ends | matches(at, delimiter)
            if unlikely(escaping):
                escaped = escaped_bytes(matches(at, escape), cython.address(after_escape))
                quotes &= ~escaped
                if self.escapes_anywhere:  # MySQL leaves a CR in a cell as it is
                    ends &= ~(escaped | returns)
            kept: u64 = low_bits(size - base) if unlikely(size - base < 64) else ~cython.cast(u64, 0)
            overruns: u64 = 0  # text after a closing quote
            if quoting:
                quotes &= kept
                quoted = prefix_xor(quotes) ^ inside
                doubtful = quotes & ~((ends | quotes) << 1 | may_open)
                while unlikely(doubtful & quoted != 0):
                    stray = doubtful & quoted & -(doubtful & quoted)
                    doubtful ^= stray
                    if not self.opens_padded_cell(data, base + trailing_zeros(stray), size):
                        quotes, quoted = quotes ^ stray, quoted ^ -stray
                        doubtful |= quotes & stray << 1
                ends &= ~quoted
                overruns = ((quotes & ~quoted) << 1 | after_closer) & ~(quotes | ends | returns)
                inside, may_open, after_closer = spread_last(quoted), (ends | quotes) >> 63, (quotes & ~quoted) >> 63
            comments: u64 = 0
            if unlikely(comment):
                comments = matches(at, comment) & ((line_ends & ends) << 1 | starts_row) & kept
                kept &= (comments & -comments) - 1
                starts_row = (line_ends & ends) >> 63
            while unlikely(overruns & kept != 0):
                if self.checks_quotes and self.is_malformed(data, base + trailing_zeros(overruns), size):
                    size, kept, comments = base + trailing_zeros(overruns), (overruns & -overruns) - 1, 0
                overruns &= overruns - 1
            lines += popcount(line_ends & kept)
            if ends | ~inside:  # most blocks of a long quoted text have none
                rows += popcount(line_ends & ends & kept)
                into += list_bits(ends & kept, base + 1, into)
            base += 64
            if unlikely(comments != 0):  # begin anew on the line after the first
                base += trailing_zeros(comments) - 64
                while base < size and not count_lines(data + base, data + base + 1):
                    base += 1
                base += 1
                if base <= size:
                    into[0], into, rows, lines = base, into + 1, rows + 1, lines + 1
                inside, may_open, starts_row, after_closer, after_escape = 0, 1, 1, 0, 0
        self.cells, self.rows, self.lines, self.scanned = into - self.bounds - 1, rows, lines, size
        self.in_quotes = inside != 0
        self.has_seen_quote |= quoting
        return 0

    def is_comment(self, row: Bytes) -> cython.bint:
        return self.comment != 0 and row[0] == self.comment

    def after_spaces(self, at: Bytes, end: Bytes) -> Bytes:
        while at < end and is_space(at[0]) and at[0] != self.delimiter:
            at += 1
        return at

    def opens_padded_cell(self, data: Bytes, quote: i64, size: i64) -> cython.bint:
        """People type a space after the comma, and then a quoted cell."""
        at = quote
        while at and is_space(data[at - 1]) and data[at - 1] != self.delimiter:
            at -= 1
        starts_cell: cython.bint = at < quote and (at == 0 or data[at - 1] in (self.delimiter, 10, 13))
        return starts_cell and self.closes_on_line(data + quote, data + size)

    def closes_on_line(self, quote: Bytes, end: Bytes) -> cython.bint:
        """Whether a quote's partner ends a cell on the same line. If not, taking it for a quote could hide rows."""
        at = quote + 1
        while at < end and at[0] not in (10, 13) and (at[0] != self.quote or (at + 1 < end and at[1] == self.quote)):
            at += 2 if at[0] == self.quote or (self.escape and at[0] == self.escape) else 1
        if at >= end or at[0] != self.quote:
            return False
        at = self.after_spaces(at + 1, end)
        return at == end or at[0] in (self.delimiter, 10, 13)

    def is_malformed(self, data: Bytes, after_quote: i64, size: i64) -> cython.bint:
        """Whether the text after a closing quote shows that the file is not in this dialect."""
        text = self.after_spaces(data + after_quote, data + size)
        if text == data + size or text[0] in (self.delimiter, 10, 13):
            return False
        at = after_quote - 2
        if not self.is_lenient or data[at] == 92:  # a backslash was meant to escape the quote
            return True
        while data[at] != self.quote or (at and data[at - 1] == self.quote):  # back to the opening quote
            if data[at] in (10, 13):
                return True
            at = max(at - 2, 0) if data[at] == self.quote else at - 1
        return False
