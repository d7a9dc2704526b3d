"""Finds the delimiters and line ends that are outside quotes, 64 bytes at a time.

Each kind of byte becomes a bit mask. A running xor of the quotes marks what is between them. A quote that would open
a quoted cell anywhere but at the start of a cell is an ordinary character: it is taken out of the mask, which flips
the marks after it. So stray quotes need no second parser. Escaped bytes are taken out of the masks beforehand.
"""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memchr
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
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
from cython.cimports.stream_priors.kernels.base.positions import fill_bit_positions, write_positions
from cython.cimports.stream_priors.kernels.csv.characters import BACKSLASH, CR, LF
from cython.cimports.stream_priors.kernels.text.masks import escaped_bytes, matches, prefix_xor, spread_last

from stream_priors.model.csv_layout import Dialect

BIT_POSITIONS = cython.declare(u32[8 * 256])  # for each possible byte, the positions of its set bits
fill_bit_positions(BIT_POSITIONS)


def count_line_ends(at: Bytes, end: Bytes) -> i64:
    """Return the number of line ends (LF, CRLF or a lone CR) from `at` up to `end`. Also reads the byte at `end`."""
    lines: i64 = 0
    for i in range(end - at):
        lines += (at[i] == LF) | ((at[i] == CR) & (at[i + 1] != LF))
    return lines


class Separators:
    """Finds where the cells of a text start and end, in one dialect."""

    def __init__(self, delimiter: str, dialect: Dialect, checks_quotes: cython.bint = False) -> None:
        self.delimiter, self.quote = ord(delimiter), ord(dialect.quote or "\0")
        self.escape, self.comment = ord(dialect.escape or "\0"), ord(dialect.comment or "\0")
        self.escapes_anywhere, self.is_lenient = dialect.escapes_anywhere, dialect.is_lenient
        self.checks_quotes, self.memory = checks_quotes, Buffer()

    def find(self, data: Bytes, size: i64) -> cython.int:
        """Find the cells and rows in `size` bytes of `data`, and write the results that separators.pxd lists.

        `data` must start a row. The byte after it is read too, to tell a CR that ends a line from that of a CRLF. A
        comment is given as a row of one cell.
        """
        self.memory.reserve(4 * (size + 1))
        self.bounds = self.memory.u32s
        self.bounds[0] = 0
        into = self.bounds + 1
        delimiter, quote, escape, comment = self.delimiter, self.quote, self.escape, self.comment
        # The C library looks for one byte with the widest instructions that the processor has.
        quoting: cython.bint = quote != 0 and memchr(data, quote, size) != cython.NULL
        has_returns: cython.bint = memchr(data, CR, size) != cython.NULL
        escaping: cython.bint = self.escapes_anywhere or (quoting and escape != 0)
        # What a block needs to know of the one before it.
        inside: u64 = 0  # all ones if it ended in quotes
        may_open: u64 = 1  # whether it ended in a separator or a quote
        starts_row: u64 = 1  # whether it ended a row
        after_closer: u64 = 0  # whether it ended in a closing quote
        after_escape: u64 = 0  # whether it ended in an escape
        rows: i64 = 0
        lines: i64 = 0
        base: i64 = 0
        if not (quoting or has_returns or escaping or comment):  # plain text needs only this part of the loop below
            while base + 64 <= size:
                line_ends = matches(data + base, LF)
                rows += popcount(line_ends)
                into += write_positions(line_ends | matches(data + base, delimiter), BIT_POSITIONS, base + 1, into)
                base += 64
            lines = rows
        while base < size:
            at = data + base
            line_ends = matches(at, LF)
            returns: u64 = matches(at, CR) if has_returns else 0
            quotes: u64 = matches(at, quote) if quoting else 0
            if returns:  # a CR ends a line, unless an LF follows it
                line_ends |= returns & ~(line_ends >> 1 | cython.cast(u64, at[64] == LF) << 63)
            ends = line_ends | matches(at, delimiter)
            if unlikely(escaping):
                escaped = escaped_bytes(matches(at, escape), cython.address(after_escape))
                quotes &= ~escaped
                if self.escapes_anywhere:  # MySQL leaves a CR in a cell as it is
                    ends &= ~(escaped | returns)
            # The bytes of the block that count: those before the end of the data, a comment or a fault.
            kept: u64 = low_bits(size - base) if unlikely(size - base < 64) else ~cython.cast(u64, 0)
            overruns: u64 = 0  # text after a closing quote
            if quoting:
                quotes &= kept
                quoted = prefix_xor(quotes) ^ inside
                # The quotes that follow neither a separator nor a quote. One of them that would open a cell is stray.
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
                into += write_positions(ends & kept, BIT_POSITIONS, base + 1, into)
            base += 64
            if unlikely(comments != 0):  # skip the first comment, and start a new block on the line after it
                base += trailing_zeros(comments) - 64
                while base < size and not count_line_ends(data + base, data + base + 1):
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
        """Return whether the row that starts at `row` is a comment."""
        return self.comment != 0 and row[0] == self.comment

    def skip_spaces(self, at: Bytes, end: Bytes) -> Bytes:
        """Return the first byte from `at` that is the delimiter, or is not a space or a tab; `end` if there is none."""
        while at < end and is_space(at[0]) and at[0] != self.delimiter:
            at += 1
        return at

    def opens_padded_cell(self, data: Bytes, quote: i64, size: i64) -> cython.bint:
        """Return whether the quote at `data[quote]` opens a cell although spaces come before it.

        People often type a space after the comma, and then a quoted cell.
        """
        at = quote
        while at and is_space(data[at - 1]) and data[at - 1] != self.delimiter:
            at -= 1
        starts_cell: cython.bint = at < quote and (at == 0 or data[at - 1] in (self.delimiter, LF, CR))
        return starts_cell and self.closes_on_line(data + quote, data + size)

    def closes_on_line(self, quote: Bytes, end: Bytes) -> cython.bint:
        """Return whether the quote at `quote` is closed on the same line, at the end of a cell.

        If it is not, taking it for an opening quote could hide rows.
        """
        at = quote + 1
        while at < end and at[0] not in (LF, CR) and (at[0] != self.quote or (at + 1 < end and at[1] == self.quote)):
            at += 2 if at[0] == self.quote or (self.escape and at[0] == self.escape) else 1
        if at >= end or at[0] != self.quote:
            return False
        at = self.skip_spaces(at + 1, end)
        return at == end or at[0] in (self.delimiter, LF, CR)

    def is_malformed(self, data: Bytes, after_quote: i64, size: i64) -> cython.bint:
        """Return whether the text at `data[after_quote]`, after a closing quote, does not fit this dialect."""
        text = self.skip_spaces(data + after_quote, data + size)
        if text == data + size or text[0] in (self.delimiter, LF, CR):
            return False
        at = after_quote - 2
        if not self.is_lenient or data[at] == BACKSLASH:  # a backslash was meant to escape the quote
            return True
        while data[at] != self.quote or (at and data[at - 1] == self.quote):  # back to the opening quote
            if data[at] in (LF, CR):
                return True
            at = max(at - 2, 0) if data[at] == self.quote else at - 1
        return False
