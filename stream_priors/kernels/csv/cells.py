"""The cells of one CSV column, and the way from a cell's bytes to its text."""

import cython
from cython.cimports.libc.string import memchr
from cython.cimports.stream_priors.kernels.base.bits import (
    BLOCK,
    Bytes,
    Span,
    Spans,
    U8s,
    U32s,
    i64,
    is_space,
    span_of,
    trimmed,
    u8,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import Column
from cython.cimports.stream_priors.kernels.csv.cells import cell_at
from cython.cimports.stream_priors.kernels.csv.separators import Separators


def is_blank(at: Bytes, end: Bytes, delimiter: u8) -> cython.bint:
    while at < end and (is_space(at[0]) or at[0] in (delimiter, 10, 13)):
        at += 1
    return at == end


def cleaned(cell: Span, dialect: Separators, scratch: U8s) -> Span:
    """Without the CR of a CRLF, quotes and outer spaces. `scratch` has room for the cell."""
    cell.size -= cell.size > 0 and cell.at[cell.size - 1] == 13
    start, quote = cell.at, dialect.quote
    cell = trimmed(cell)
    if not (dialect.quoting and cell.size and cell.at[0] == quote):
        return cell
    if cell.at != start and not dialect.closes_on_line(cell.at, cell.at + cell.size):
        return cell
    if memchr(cell.at + 1, quote, cell.size - 1) == cell.at + cell.size - 1:
        return trimmed(span_of(cell.at + 1, cell.size - 2))
    size: i64 = 0
    at: i64 = 1
    inside: cython.bint = True
    while at < cell.size:
        if inside and cell.at[at] == quote:
            at += 1
            inside = at < cell.size and cell.at[at] == quote
        if at < cell.size:
            scratch[size] = cell.at[at]
            size, at = size + 1, at + 1
    return trimmed(span_of(scratch, size))


class CsvColumn(Column):
    """A `lazy` one, for a key, gives cells as they are in the file, and cleans only the distinct ones."""

    def __init__(self, separators: Separators, position: i64, lazy: cython.bint) -> None:
        self.separators, self.position, self.lazy = separators, position, lazy
        self.span_memory, self.scratch = Buffer(cython.sizeof(Span) * BLOCK), Buffer()
        self.spans = self.span_memory.spans

    def load(self, data: Bytes, first_cells: U32s, rows: i64) -> cython.int:
        self.data, self.first_cells, self.left = data, first_cells, rows
        return 0

    def available(self) -> i64:
        return self.left

    def take(self, rows: i64) -> cython.int:
        data, bounds, first_cells, spans = (
            self.data,
            self.separators.bounds + self.position,
            self.first_cells,
            self.spans,
        )
        for row in range(rows):
            spans[row] = cell_at(data, bounds, first_cells[row])
        if rows and not self.lazy:
            start, quote = spans[0].at, self.separators.quote
            self.scratch.reserve(spans[rows - 1].at + spans[rows - 1].size - start)
            for row in range(rows):
                cell = spans[row]
                if cell.size and (cell.at[0] <= 32 or cell.at[0] == quote or cell.at[cell.size - 1] <= 32):
                    spans[row] = cleaned(cell, self.separators, self.scratch.u8s + (cell.at - start))
        self.cells = self.entries = rows
        self.first_cells, self.left, self.edition = first_cells + rows, self.left - rows, self.edition + 1
        return 0

    def tidy(self, raw: Spans) -> cython.int:
        if self.lazy:
            self.scratch.reserve(raw.size)
            raw[0] = cleaned(raw[0], self.separators, self.scratch.u8s)
        return 0
