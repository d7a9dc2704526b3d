"""Decides which rows of a CSV are data, and hands their cells to the counter."""

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.string import memchr, memcmp
from cython.cimports.stream_priors.kernels.base.bits import Span, Spans, i64, load, popcount, u8, u64, unlikely
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.counter import Counter, Objects
from cython.cimports.stream_priors.kernels.count.roles import Coder
from cython.cimports.stream_priors.kernels.csv.cells import CsvColumn, cell_at, clean_cell, holds_data
from cython.cimports.stream_priors.kernels.csv.characters import BACKSLASH
from cython.cimports.stream_priors.kernels.csv.chunks import Chunks
from cython.cimports.stream_priors.kernels.csv.names import Names
from cython.cimports.stream_priors.kernels.csv.rows import LONGEST_LAST_TEXT, NOT_COUNTING
from cython.cimports.stream_priors.kernels.csv.separators import Separators, count_line_ends

from stream_priors.errors import RowError
from stream_priors.model.csv_layout import CsvLayout

# Flags for what a row may be, other than data, to judge by its first byte.
MAY_BE_BLANK = cython.declare(u8, 1)
MAY_BE_HEADER = cython.declare(u8, 2)

OTHER_HEADER = (
    "the row looks like the header, in another order or case. If files were joined, give them as separate sources"
)


class CsvRows:
    """Counts the rows of `chunks`, without blank rows, comments, repeats of the header and, if `skip_bad`, bad rows."""

    def __init__(self, chunks: Chunks, layout: CsvLayout, skip_bad: cython.bint, unquoted: Separators | None) -> None:
        """`unquoted` splits the text with no quoting. It is given if quotes that join lines may be plain characters."""
        self.chunks, self.separators, self.skip_bad = chunks, chunks.separators, skip_bad
        self.unquoted, self.needs_quotes, self.joined_line = unquoted, unquoted is None, -1
        self.doubted_quote = ord(layout.dialect.doubted_quote or "\0")
        self.width, self.fewest, self.most, self.fillable = layout.widths
        self.first_cells, self.scratch, self.last_text = Buffer(), Buffer(), Buffer(1)
        self.names = Names(layout.header if len(layout.header) > 1 else ())
        for i in range(2):
            head = layout.header_starts[i][:8] if self.names.size else b"\n"
            self.header_heads[i] = int.from_bytes(head, "little")
            self.header_masks[i] = int.from_bytes(b"\xff" * len(head))
            self.suspect_starts[self.header_heads[i] & 255] = MAY_BE_HEADER
        for byte in b" \t\r\n\xef":  # a row that starts so may be blank, or a header after a byte order mark
            self.suspect_starts[byte] |= MAY_BE_BLANK
        self.suspect_starts[self.separators.delimiter] |= MAY_BE_BLANK
        if self.separators.comment:
            self.suspect_starts[self.separators.comment] |= MAY_BE_BLANK

    def count_into(self, counter: Counter, columns: tuple[CsvColumn, ...], stop: i64, longest_row: i64) -> None:
        """Count the rows that start before offset `stop` into `counter`, which reads them through `columns`.

        A RowError from the counter is raised again with the line of its row.
        """
        items, size = PySequence_Fast_ITEMS(columns), len(columns)
        try:
            with cython.nogil:
                self.count_chunks(counter, items, size, stop, longest_row)
        except RowError as error:
            if self.counted_before == NOT_COUNTING:
                raise
            row: i64 = error.offset - self.counted_before  # the counter knows rows, not lines
            raise RowError(error.message, self.chunks.line_of(self.first_cells.u32s[row])) from None

    def count_chunks(self, counter: Counter, columns: Objects, size: i64, stop: i64, longest_row: i64) -> cython.int:
        """Do the work of `count_into` without the GIL. `columns` holds `size` CsvColumns."""
        self.counted_before = NOT_COUNTING
        while self.chunks.advance(stop, longest_row):
            self.first_cells.reserve(4 * self.separators.rows)
            bad_rows = self.bad_rows
            if not self.list_regular_rows():
                self.list_rows_singly()
            if self.chunks.own_lines > self.separators.rows and not self.needs_quotes:
                self.check_joined_lines(self.bad_rows - bad_rows)
            if self.skip_bad and not self.has_seen_backslash:
                self.has_seen_backslash = memchr(self.chunks.data, BACKSLASH, self.chunks.size) != cython.NULL
            for i in range(size):
                cython.cast(CsvColumn, columns[i]).load(self.chunks.data, self.first_cells.u32s, self.data_rows)
            self.has_rows |= self.data_rows > 0
            self.keep_last_row()
            self.counted_before = counter.rows
            counter.count_rows(self.data_rows)
            self.counted_before = NOT_COUNTING
            if self.names.size:
                self.refuse_other_headers(counter.labels)
        return 0

    def confirm_blanks(self) -> cython.int:
        """Move `last_blanks` to `blank_rows`, since a row has come after them.

        In a file of one column, blank lines are missing labels, unless they are at its end.
        """
        self.blank_rows, self.last_blanks = self.blank_rows + self.last_blanks, 0
        return 0

    def keep_last_row(self) -> cython.int:
        """Keep the text and position of the first cell that is not empty in the chunk's last row of data.

        The reader uses them to warn of a closing row of totals.
        """
        if not self.data_rows:
            return 0
        text = cython.declare(Span)
        for position in range(self.fewest):
            self.read_cell(self.first_cells.u32s[self.data_rows - 1] + position, cython.address(text), False)
            if text.size:
                self.last_position = position
                self.last_size = self.last_text.put(0, text.at, min(text.size, LONGEST_LAST_TEXT))
                break
        return 0

    def findings(self) -> tuple[bool, bool, bool, int, int, int, int, int, int, tuple[int, bytes] | None]:
        """Return what the rows have shown, as the fields of the reader's `Findings` after the first."""
        return (
            self.separators.has_seen_quote,
            self.has_seen_backslash,
            self.needs_quotes,
            self.joined_line,
            self.bad_rows,
            self.bad_lines,
            self.repeated_headers,
            self.blank_rows,
            self.last_blanks,
            (self.last_position, self.last_text.u8s[: self.last_size]) if self.has_rows else None,
        )

    def list_regular_rows(self) -> cython.bint:
        """Write `first_cells` and `data_rows` if every row of the chunk has `width` cells, and return whether so.

        This is the usual case, and is quick to check: there is a line end after every `width` cells, and so, by their
        number, nowhere else. Only rows that may not be data are looked at more closely.
        """
        data, bounds, delimiter = self.chunks.data, self.separators.bounds, self.separators.delimiter
        width, rows, first_cells = self.width, self.separators.rows, self.first_cells.u32s
        if self.separators.cells != rows * width:
            return False
        head, mask = self.header_heads[0], self.header_masks[0]
        quoted_head, quoted_mask = self.header_heads[1], self.header_masks[1]
        ragged: cython.bint = False
        any_suspect: u8 = self.suspect_starts[data[0]]
        suspect_starts = self.suspect_starts
        for row in range(1, rows + 1):
            start = data + bounds[row * width]
            ragged |= (start - 1)[0] == delimiter
            any_suspect |= suspect_starts[start[0]]
        if ragged:
            return False
        if not any_suspect and self.fillable >= width:
            for row in range(self.regular_rows, rows):
                first_cells[row] = row * width
            self.data_rows, self.regular_rows = rows, max(self.regular_rows, rows)
            self.confirm_blanks()
            return True
        self.regular_rows = 0
        count: i64 = 0
        has_spare_cell: cython.bint = self.fillable < width
        for row in range(rows):
            first = row * width
            word = load(data + bounds[first])
            suspect: cython.bint = (
                (suspect_starts[word & 255] & MAY_BE_BLANK)
                | (word & mask == head)
                | (word & quoted_mask == quoted_head)
            )
            if not unlikely(suspect | has_spare_cell) or self.accept_row(first, width):
                first_cells[count] = first
                count += 1
                if width == 1:
                    self.confirm_blanks()
        self.data_rows = count
        return True

    def list_rows_singly(self) -> cython.int:
        """Write `first_cells` and `data_rows` for a chunk whose rows may have any width, by checking each row."""
        data, bounds, delimiter = self.chunks.data, self.separators.bounds, self.separators.delimiter
        first: i64 = 0
        self.data_rows = self.regular_rows = 0
        for end in range(1, self.separators.cells + 1):
            if data[bounds[end] - 1] != delimiter:
                if self.accept_row(first, end - first):
                    self.first_cells.u32s[self.data_rows] = first
                    self.data_rows += 1
                first = end
        return 0

    def accept_row(self, first: i64, width: i64) -> cython.bint:
        """Return whether the row of `width` cells from cell `first` is data.

        A blank row, a repeat of the header or a bad row is added to the findings. A bad row is one of the wrong width,
        and raises MalformedRow unless it can be skipped.
        """
        data, bounds = self.chunks.data, self.separators.bounds
        start, end = data + bounds[first], data + bounds[first + width]
        if not holds_data(start, end, self.separators):
            if self.most == 1 and not self.separators.is_comment(start):
                self.last_blanks += 1
            return False
        self.confirm_blanks()
        if self.names.size and self.is_header(first, width):
            self.repeated_headers += 1
            return False
        fits: cython.bint = self.fewest <= width <= self.most
        spare = cython.declare(Span)
        if fits and width < self.width:  # it may lack the trailing separator, but not a cell
            self.read_cell(first + width - 1, cython.address(spare), False)
            fits = spare.size != 0
        if fits:
            for cell in range(first + self.fillable, first + width):
                self.read_cell(cell, cython.address(spare), False)
                fits &= spare.size == 0
        if not fits:
            if not self.skip_bad or (self.doubted_quote and memchr(start, self.doubted_quote, end - start)):
                with cython.gil:
                    self.chunks.refuse_row(first, describe_wrong_width(width, min(self.width, self.fillable)))
            self.bad_rows, self.bad_lines = self.bad_rows + 1, self.bad_lines + count_line_ends(start, end)
        return fits

    def is_header(self, first: i64, width: i64) -> cython.bint:
        """Return whether the row of `width` cells from cell `first` repeats the header."""
        text = cython.declare(Span)
        for i in range(max(width, self.names.size)):
            text.size = 0
            if i < width:
                self.read_cell(first + i, cython.address(text), i == 0)
            if not self.names.has_at(i, text):
                return False
        return True

    def refuse_other_headers(self, labels: Coder) -> cython.int:
        """Raise if a row of the chunk holds the header's names in another order or case.

        Below such a row, the wrong column would be counted. Rows are searched only once one of the names has turned up
        in `labels`.
        """
        text = cython.declare(Span)
        if self.labels_seen > labels.keys.size:  # the counter has cleared its labels
            self.labels_seen = 0
        for id in range(max(self.labels_seen, 1), labels.keys.size):
            labels.write_value(id, cython.address(text))
            self.has_name_as_label |= self.names.find(text) != 0
        self.labels_seen = labels.keys.size
        if not self.has_name_as_label:
            return 0
        for row in range(self.data_rows):
            first = self.first_cells.u32s[row]
            found: i64 = 0
            seen: u64 = 0
            while found < min(self.names.size, self.fewest):
                self.read_cell(first + found, cython.address(text), found == 0)
                name = self.names.find(text)
                if not name:
                    break
                found += 1
                seen |= cython.cast(u64, 1) << (name & 63)
            if found == self.names.size and popcount(seen) == min(found, 64):  # each name once
                raise RowError(OTHER_HEADER, self.chunks.line_of(first))
        return 0

    def read_cell(self, cell: i64, found: Spans, may_have_mark: cython.bint) -> cython.int:
        """Write the text of `cell` to `found`, without a byte order mark if it `may_have_mark`.

        The text may be in `scratch`, so it is valid only until the next call.
        """
        raw = cell_at(self.chunks.data, self.separators.bounds, cell)
        if may_have_mark and raw.size >= 3 and memcmp(raw.at, b"\xef\xbb\xbf", 3) == 0:
            raw.at, raw.size = raw.at + 3, raw.size - 3
        self.scratch.reserve(raw.size)
        found[0] = clean_cell(raw, self.separators, self.scratch.u8s)
        return 0

    def check_joined_lines(self, bad_rows: i64) -> cython.int:
        """Find out whether a chunk in which quotes join lines needs its quotes, by splitting it without quoting.

        It does if that gives more rows of the wrong width than the `bad_rows` that it has with quoting. Writes
        `needs_quotes` and `joined_line`.
        """
        data = self.chunks.data
        self.unquoted.find(data, self.separators.bounds[self.separators.cells])
        if self.unquoted.rows == self.separators.rows:
            return 0
        bounds = self.unquoted.bounds
        first: i64 = 0
        for end in range(1, self.unquoted.cells + 1):
            if data[bounds[end] - 1] != self.unquoted.delimiter:
                if not self.fewest <= end - first <= self.most:
                    bad_rows -= holds_data(data + bounds[first], data + bounds[end], self.unquoted)
                if self.joined_line < 0 and bounds[end] != self.separators.bounds[end]:
                    self.joined_line = self.chunks.line_of(first)
                first = end
        self.needs_quotes = bad_rows < 0
        return 0


def describe_wrong_width(found: int, expected: int) -> str:
    return f"the row has {found} {'cell' if found == 1 else 'cells'}, not {expected}"
