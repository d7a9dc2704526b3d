"""Reads a CSV in chunks of whole rows, each small enough to stay in the first-level cache."""

import cython
from cython.cimports.stream_priors.kernels.base.bits import i64
from cython.cimports.stream_priors.kernels.base.window import Window
from cython.cimports.stream_priors.kernels.csv.characters import BACKSLASH, CTRL_Z, LF
from cython.cimports.stream_priors.kernels.csv.separators import Separators, count_line_ends

from stream_priors.errors import RowError
from stream_priors.model.files import OpenFile

CHUNK_SIZE = cython.declare(i64, 16 << 10)
LONGEST_ROW = 64 << 20
LONGEST_EXCERPT = cython.declare(i64, 64 << 10)
UNCLOSED = "a quote is never closed"
TOO_LONG = "a row is over the limit of 64 MiB, or a quote is left open"


class MalformedRow(RowError):
    """A row that does not fit the dialect in which the file is being read."""

    def __init__(self, reason: str, offset: int, excerpt: bytes = b"", follows_backslash: bool = False) -> None:
        super().__init__(reason, offset)
        self.excerpt = excerpt  # from the start of a row of the wrong width; empty if the fault is in its quotes
        self.follows_backslash = follows_backslash  # whether the line before ends in one


class TextAfterQuote(MalformedRow):
    def __init__(self, offset: int) -> None:
        super().__init__("a quoted cell has text after its closing quote", offset)


class EndsInEscape(MalformedRow):
    def __init__(self, offset: int) -> None:
        super().__init__("the last line ends in an escape", offset)


class Chunks:
    """The current chunk of a file, starting at `offset`. `separators` holds the bounds of its cells."""

    def __init__(self, source: OpenFile, separators: Separators, offset: i64, read_size: i64) -> None:
        self.window, self.separators, self.offset, self.read_size = Window(source), separators, offset, read_size

    def advance(self, stop: i64, longest_row: i64) -> cython.bint:
        """Move to the next chunk of rows that start before offset `stop`, and find their separators.

        Returns False if there are none. A chunk grows until it holds a whole row. Raises MalformedRow if the row is
        over `longest_row` bytes, or does not fit the dialect.
        """
        self.offset, self.lines = self.offset + self.size, self.lines + self.own_lines
        self.follows_backslash = self.size >= 2 and self.data[self.size - 2] == BACKSLASH
        self.size = self.own_lines = 0
        wanted: i64 = CHUNK_SIZE
        while self.offset < stop:
            held = self.window.held(self.offset)
            if held <= wanted and not (self.window.at_file_end and self.window.end <= self.offset + wanted):
                held = self.window.fetch(self.offset, max(wanted + 1, min(self.read_size, stop - self.offset)))
            if held == 0:
                break
            # From here on, `held <= wanted` means that the file ends within this chunk.
            self.data, scanned = self.window.pointer(self.offset), min(held, wanted)
            if held <= wanted and self.data[held - 1] == CTRL_Z:
                self.data[held - 1] = LF
            if held <= wanted and self.data[held - 1] != LF:
                self.data[held], scanned = LF, held + 1  # the last line end, written into the window's padding
            self.separators.find(self.data, scanned)
            if self.separators.rows:
                self.keep_whole_rows(stop - self.offset)
                self.size = min(self.size, held)
                return True
            if self.separators.scanned < scanned:
                raise TextAfterQuote(self.lines)
            if held <= wanted:
                if self.separators.in_quotes:
                    raise MalformedRow(UNCLOSED, self.lines)
                raise EndsInEscape(self.lines)
            if wanted > longest_row:
                raise MalformedRow(TOO_LONG, self.lines)
            wanted = min(2 * wanted, longest_row + 2)  # with room for a CRLF
        return False

    def keep_whole_rows(self, stop: i64) -> cython.int:
        """Drop from `separators` the cells after the last whole row, and the rows that start at or after `stop`.

        `stop` is an offset in the chunk. Writes `size` and `own_lines`.
        """
        bounds, delimiter = self.separators.bounds, self.separators.delimiter
        cells = self.separators.cells
        while self.data[bounds[cells] - 1] == delimiter:
            cells -= 1
        cell = cells - 1
        while cell > 0 and bounds[cell] >= stop:
            if self.data[bounds[cell] - 1] != delimiter:
                cells = cell
                self.separators.rows -= 1
            cell -= 1
        self.separators.cells, self.size = cells, bounds[cells]
        self.own_lines = self.separators.lines - count_line_ends(
            self.data + self.size, self.data + self.separators.scanned
        )
        return 0

    def line_of(self, cell: i64) -> i64:
        """Return how many lines there are before the one that a cell of the chunk starts on."""
        return self.lines + count_line_ends(self.data, self.data + self.separators.bounds[cell])

    def refuse_row(self, cell: i64, reason: str) -> cython.int:
        """Raise MalformedRow for the row that starts with `cell`, with an excerpt of the text from there on."""
        start: i64 = self.separators.bounds[cell]
        excerpt = self.data[start : min(self.separators.scanned, start + LONGEST_EXCERPT)]
        follows_backslash = self.data[start - 2] == BACKSLASH if start >= 2 else self.follows_backslash
        raise MalformedRow(reason, self.line_of(cell), excerpt, follows_backslash)

    def skip_to(self, stop: i64, longest_row: i64) -> None:
        """Move to the first row that starts at or after offset `stop`, and count lines from there."""
        self.separators.checks_quotes = False  # it may have begun inside a cell
        with cython.nogil:
            while self.advance(stop, longest_row):
                pass
        self.separators.checks_quotes, self.lines = True, 0
