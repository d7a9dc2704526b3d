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
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import Column
from cython.cimports.stream_priors.kernels.csv.cells import cell_at
from cython.cimports.stream_priors.kernels.csv.names import Names
from cython.cimports.stream_priors.kernels.csv.separators import Separators


def holds_data(row: Bytes, end: Bytes, dialect: Separators) -> cython.bint:
    """Whether it is neither a comment nor just separators and spaces."""
    if dialect.is_comment(row):
        return False
    while row < end and (is_space(row[0]) or row[0] in (dialect.delimiter, 10, 13)):
        row += 1
    return row < end


def cleaned(cell: Span, dialect: Separators, scratch: U8s) -> Span:
    """Without the CR of a CRLF, quotes, escapes and outer spaces. May write to `scratch`, which has room for it."""
    cell.size -= cell.size > 0 and cell.at[cell.size - 1] == 13
    start, quote, escape = cell.at, dialect.quote, dialect.escape
    cell = trimmed(cell)
    inside: cython.bint = quote and cell.size and cell.at[0] == quote
    inside = inside and (cell.at == start or dialect.closes_on_line(cell.at, cell.at + cell.size))
    if not (escape and (inside or dialect.escapes_anywhere) and memchr(cell.at, escape, cell.size)):
        if not inside:
            return cell
        if memchr(cell.at + 1, quote, cell.size - 1) == cell.at + cell.size - 1:
            return trimmed(span_of(cell.at + 1, cell.size - 2))
    size: i64 = 0
    at: i64 = inside
    while at < cell.size:
        if inside and cell.at[at] == quote:
            at += 1
            inside = at < cell.size and cell.at[at] == quote
        elif escape and cell.at[at] == escape:
            at += dialect.escapes_anywhere or cell.at[at + 1] in (quote, escape)
        if at < cell.size:
            scratch[size] = cell.at[at]
            size, at = size + 1, at + 1
    return trimmed(span_of(scratch, size))


class CsvColumn(Column):
    """A `lazy` one, for a key, gives cells as they are in the file, and cleans only the distinct ones."""

    def __init__(self, separators: Separators, position: i64, lazy: cython.bint, nulls: Names | None) -> None:
        self.separators, self.position, self.lazy, self.nulls = separators, position, lazy, nulls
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
            cleans_all: cython.bint = self.nulls is not None or self.separators.escapes_anywhere
            for row in range(rows):
                cell = spans[row]
                first = cell.at[0]
                if cell.size and (cleans_all or first <= 32 or first in (quote, 92) or cell.at[cell.size - 1] <= 32):
                    spans[row] = self.value_of(cell, self.scratch.u8s + (cell.at - start))
        self.cells = self.entries = rows
        self.first_cells, self.left, self.edition = first_cells + rows, self.left - rows, self.edition + 1
        return 0

    def tidy(self, raw: Spans) -> cython.int:
        if self.lazy:
            self.scratch.reserve(raw.size)
            raw[0] = self.value_of(raw[0], self.scratch.u8s)
        return 0

    def value_of(self, raw: Span, scratch: U8s) -> Span:
        """Empty, and so missing, for a null."""
        bare = trimmed(span_of(raw.at, raw.size - (raw.size > 0 and raw.at[raw.size - 1] == 13)))
        text = cleaned(raw, self.separators, scratch)
        if (bare.size == 2 and bare.at[0] == 92 and bare.at[1] == 78) or (  # \N
            self.nulls is not None and (self.nulls.has(text) or self.nulls.has(bare))
        ):
            text.size = 0
        return text
