"""Splits the start of a CSV into rows with one delimiter, so that the reader can find the header."""

import cython
from cython.cimports.stream_priors.kernels.base.bits import copy_of, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.csv.cells import cell_at, clean_cell, holds_data
from cython.cimports.stream_priors.kernels.csv.separators import Separators, count_line_ends


class FirstRows:
    """Up to `most_rows` rows of a sample. A cell becomes a Python object only when it is asked for.

    Blank rows and comments are left out, and so is a last row that has no line end.
    """

    def __init__(self, sample: bytes, separators: Separators, most_rows: i64) -> None:
        self.sample, self.scratch, self.separators = Buffer(), Buffer(len(sample) + 1), separators
        self.sample.put(0, sample, len(sample) + 1)
        separators.find(self.sample.u8s, len(sample))
        self.in_quotes = separators.in_quotes
        self.first_cells, self.widths = [], []
        data, bounds = self.sample.u8s, separators.bounds
        first: i64 = 0
        for end in range(1, separators.cells + 1):
            if data[bounds[end] - 1] != separators.delimiter:
                if holds_data(data + bounds[first], data + bounds[end], separators):
                    self.first_cells.append(first)
                    self.widths.append(end - first)
                    if len(self.widths) == most_rows:
                        break
                first = end

    def cells(self, row: i64) -> list[bytes]:
        """Return the text of each cell of a row."""
        return [self.cell(row, position) for position in range(self.widths[row])]

    def cell(self, row: i64, position: i64) -> bytes:
        """Return the text of one cell, without its quotes, escapes and outer spaces."""
        raw = cell_at(self.sample.u8s, self.separators.bounds, self.first_cells[row] + position)
        return copy_of(clean_cell(raw, self.separators, self.scratch.u8s))

    def column(self, position: i64, start: i64, stop: i64) -> list[bytes]:
        """Return the text at `position` in each row from `start` up to `stop` that has a cell there."""
        rows = range(start, min(stop, len(self.widths)))
        return [self.cell(row, position) for row in rows if position < self.widths[row]]

    def raw_cell(self, row: i64, position: i64) -> bytes:
        """Return one cell as it is in the file."""
        return copy_of(cell_at(self.sample.u8s, self.separators.bounds, self.first_cells[row] + position))

    def extent(self, row: i64) -> tuple[int, int]:
        """Return the offsets of the row's start and of the byte after its line end."""
        first: i64 = self.first_cells[row]
        return self.separators.bounds[first], self.separators.bounds[first + cython.cast(i64, self.widths[row])]

    def lines_before(self, offset: i64) -> int:
        """Return the number of line ends before `offset` in the sample."""
        return count_line_ends(self.sample.u8s, self.sample.u8s + offset)
