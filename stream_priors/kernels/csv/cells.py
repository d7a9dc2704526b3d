"""Turns the bytes of CSV cells into their text, and gives the cells of one column to the counter."""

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
    trim,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import Column
from cython.cimports.stream_priors.kernels.csv.cells import cell_at, drop_final_cr
from cython.cimports.stream_priors.kernels.csv.characters import BACKSLASH, CR, LF, SPACE
from cython.cimports.stream_priors.kernels.csv.names import Names
from cython.cimports.stream_priors.kernels.csv.separators import Separators


def holds_data(row: Bytes, end: Bytes, dialect: Separators) -> cython.bint:
    """Return whether the row from `row` to `end` is neither a comment nor just separators and spaces."""
    if dialect.is_comment(row):
        return False
    while row < end and (is_space(row[0]) or row[0] in (dialect.delimiter, LF, CR)):
        row += 1
    return row < end


def clean_cell(cell: Span, dialect: Separators, scratch: U8s) -> Span:
    """Return the text of `cell`, without a final CR, quotes, escapes or outer spaces.

    The text is either part of `cell`, or written to `scratch`, which must have room for the whole cell.
    """
    cell = drop_final_cr(cell)
    start, quote, escape = cell.at, dialect.quote, dialect.escape
    cell = trim(cell)
    inside: cython.bint = quote and cell.size and cell.at[0] == quote
    inside = inside and (cell.at == start or dialect.closes_on_line(cell.at, cell.at + cell.size))
    if not (escape and (inside or dialect.escapes_anywhere) and memchr(cell.at, escape, cell.size)):
        if not inside:
            return cell
        if memchr(cell.at + 1, quote, cell.size - 1) == cell.at + cell.size - 1:
            return trim(span_of(cell.at + 1, cell.size - 2))
    # Copy the text, without its quotes and escapes. Inside quotes, a doubled quote stands for one.
    size: i64 = 0
    at: i64 = 1 if inside else 0
    while at < cell.size:
        if inside and cell.at[at] == quote:
            at += 1
            inside = at < cell.size and cell.at[at] == quote
        elif escape and cell.at[at] == escape:
            at += dialect.escapes_anywhere or cell.at[at + 1] in (quote, escape)
        if at < cell.size:
            scratch[size] = cell.at[at]
            size, at = size + 1, at + 1
    return trim(span_of(scratch, size))


class CsvColumn(Column):
    """The cells at one position of each row (see count/column.py).

    A column that `is_lazy`, as for a key, gives cells as they are in the file. Only the distinct ones are cleaned, by
    `clean_entry`.
    """

    def __init__(self, separators: Separators, position: i64, is_lazy: cython.bint, nulls: Names | None) -> None:
        self.separators, self.position, self.is_lazy, self.nulls = separators, position, is_lazy, nulls
        self.span_memory, self.scratch = Buffer(cython.sizeof(Span) * BLOCK), Buffer()
        self.spans = self.span_memory.spans

    def load(self, data: Bytes, first_cells: U32s, rows: i64) -> cython.int:
        """Start on `rows` rows of `data`. `first_cells` has the index of each first cell in `separators.bounds`."""
        self.data, self.first_cells, self.left = data, first_cells, rows
        return 0

    def available(self) -> i64:
        return self.left

    def take(self, rows: i64) -> cython.int:
        """Make the next `rows` rows the block, with each cell as its own entry. Clean them, unless it `is_lazy`."""
        data, bounds = self.data, self.separators.bounds + self.position
        first_cells, spans = self.first_cells, self.spans
        for row in range(rows):
            spans[row] = cell_at(data, bounds, first_cells[row])
        if rows and not self.is_lazy:
            start, quote = spans[0].at, self.separators.quote
            self.scratch.reserve(spans[rows - 1].at + spans[rows - 1].size - start)
            cleans_all: cython.bint = self.nulls is not None or self.separators.escapes_anywhere
            for row in range(rows):
                cell = spans[row]
                first = cell.at[0]
                if cell.size and (
                    cleans_all or first <= SPACE or first in (quote, BACKSLASH) or cell.at[cell.size - 1] <= SPACE
                ):
                    spans[row] = self.read_value(cell, self.scratch.u8s + (cell.at - start))
        self.cells = self.entries = rows
        self.first_cells, self.left, self.edition = first_cells + rows, self.left - rows, self.edition + 1
        return 0

    def clean_entry(self, raw: Spans) -> cython.int:
        """Replace the entry at `raw` with its text, if `take` did not."""
        if self.is_lazy:
            self.scratch.reserve(raw.size)
            raw[0] = self.read_value(raw[0], self.scratch.u8s)
        return 0

    def read_value(self, raw: Span, scratch: U8s) -> Span:
        """Return the text of the cell `raw`, which may be written to `scratch`.

        A null gives empty text, which counts as missing. That is one of `nulls`, or a backslash and an N, as databases
        write it.
        """
        bare = trim(drop_final_cr(raw))
        text = clean_cell(raw, self.separators, scratch)
        is_sql_null: cython.bint = bare.size == 2 and bare.at[0] == BACKSLASH and bare.at[1] == ord("N")
        if is_sql_null or (self.nulls is not None and (self.nulls.has(text) or self.nulls.has(bare))):
            text.size = 0
        return text
