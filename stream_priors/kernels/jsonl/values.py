"""Holds the values that the parser finds for one column, and converts their text to what Parquet would store."""

from collections.abc import Callable

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memchr, memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import PADDING, Bytes, Span, copy_of, i64, span_of, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.count.column import NO_LIST, STARTS_ROW, Column
from cython.cimports.stream_priors.kernels.jsonl.tokens import BOOLEAN, FLOAT, INTEGER, LONG, OBJECT, STRING
from cython.cimports.stream_priors.kernels.jsonl.values import parse_digits
from cython.cimports.stream_priors.kernels.text.values import Notation, notation_of, read_double

from stream_priors.errors import RowError

KINDS = {
    0: "null",
    STRING: "string",
    INTEGER: "integer",
    LONG: "long",
    FLOAT: "float",
    BOOLEAN: "boolean",
    OBJECT: "object",
}
MOST_RARE_BYTES = cython.declare(i64, 4 << 20)
NOTATION = cython.declare(Notation, notation_of("plain"))


class Values:
    """One column's cells in a batch of lines (see values.pxd).

    `decode` gives the text of a rare value: a string with escapes, or a float in a list of mixed kinds. Without
    `has_integers`, integers are read as floats, so that weights such as 1 and 0.5 make one run.
    """

    def __init__(self, decode: Callable[[bytes], bytes], has_integers: cython.bint) -> None:
        self.decode, self.has_integers = decode, has_integers
        self.span_memory, self.kind_memory, self.mark_memory = Buffer(), Buffer(), Buffer()
        self.swept_spans, self.swept_kinds = Buffer(), Buffer()
        self.numbers, self.decoded, self.rare = Buffer(), Buffer(), Keys()
        self.rare_texts: list[bytes] = []

    def run_type(self) -> tuple[str, int]:
        """Return the name of the run's kind of value, and how deep its lists go."""
        return KINDS[self.run_kind], self.run_depth

    def start_batch(self, size: i64, lines: i64) -> cython.int:
        """Drop all the cells, and make room for those of `lines` lines in `size` bytes."""
        most = size // 2 + 2  # a value and the byte after it take two at least
        self.span_memory.reserve(cython.sizeof(Span) * most)
        self.kind_memory.reserve(most)
        self.mark_memory.reserve(most)
        self.swept_spans.reserve(cython.sizeof(Span) * lines)
        self.swept_kinds.reserve(lines)
        self.spans, self.kinds, self.marks = self.span_memory.spans, self.kind_memory.u8s, self.mark_memory.u8s
        self.cells = self.row_start = self.run_start = 0
        if self.rare.size > 1 and self.rare.footprint() > MOST_RARE_BYTES:
            self.rare.clear()
            with cython.gil:
                self.rare_texts.clear()
        return 0

    def sweep_nulls(self, lines: i64) -> cython.int:
        """Make the swept cells of the first `lines` lines null."""
        spans, nothing = self.swept_spans.spans, span_of(self.marks, 0)
        for line in range(lines):
            spans[line] = nothing
        memset(self.swept_kinds.u8s, 0, lines)
        return 0

    def append_swept(self, first: i64, end: i64) -> cython.int:
        """Add the swept cell of each line from `first` up to `end`, as a row."""
        memcpy(self.spans + self.cells, self.swept_spans.spans + first, cython.sizeof(Span) * (end - first))
        memcpy(self.kinds + self.cells, self.swept_kinds.u8s + first, end - first)
        memset(self.marks + self.cells, STARTS_ROW | NO_LIST, end - first)
        self.cells = self.row_start = self.cells + end - first
        return 0

    def convert_run(self, has_escapes: cython.bint) -> cython.int:
        """Convert the run's cells from their text, and write `has_nulls`.

        Numbers and booleans are written to `numbers`, eight bytes each. Strings stay where they are, but the spans of
        rare values are pointed at their decoded text. `has_escapes` says whether the batch has a backslash.
        """
        first, end, spans, kinds = self.run_start, self.row_start, self.spans, self.kinds
        self.has_nulls = memchr(kinds + first, 0, end - first) != cython.NULL
        self.numbers.reserve(8 * end)
        if self.run_kind == INTEGER:
            for cell in range(first, end):
                self.numbers.i64s[cell] = self.parse_integer(cell) if kinds[cell] else 0
        elif self.run_kind == BOOLEAN:
            for cell in range(first, end):
                self.numbers.i64s[cell] = spans[cell].at[0] == ord("t")
        elif self.run_kind == FLOAT:
            notation = NOTATION
            for cell in range(first, end):
                number = read_double(spans[cell], cython.address(notation)) if kinds[cell] else 0
                if number != number:  # read_double gives NaN for Infinity
                    number = -INFINITY if spans[cell].at[0] == ord("-") else INFINITY
                self.numbers.f64s[cell] = number
        elif self.run_kind == STRING and (has_escapes or self.run_depth):
            for cell in range(first, end):
                if kinds[cell] == FLOAT or (has_escapes and memchr(spans[cell].at, ord("\\"), spans[cell].size)):
                    self.decode_rare(cell)
        return 0

    def parse_integer(self, cell: i64) -> i64:
        """Return the value of a cell whose kind is INTEGER."""
        at: Bytes = self.spans[cell].at
        is_negative: cython.bint = at[0] == ord("-")
        at, size = at + is_negative, self.spans[cell].size - is_negative
        value: i64 = 0
        if size > 8:
            value, at, size = parse_digits(at, size - 8) * 100_000_000, at + size - 8, 8
        value += parse_digits(at, size)
        return -value if is_negative else value

    def decode_rare(self, cell: i64) -> cython.int:
        """Point the span of `cell` at its decoded text. Python is asked once for each distinct value."""
        quote_size: i64 = 1 if self.kinds[cell] == STRING else 0
        known = self.rare.size
        id = self.rare.intern(span_of(self.spans[cell].at - quote_size, self.spans[cell].size + 2 * quote_size))
        if id == known:
            with cython.gil:
                self.add_rare(id, cell)
        self.spans[cell] = self.decoded.spans[id]
        return 0

    def add_rare(self, id: i64, cell: i64) -> cython.int:
        """Decode the rare value `id` into `decoded`. If that fails, raise RowError for the row of `cell`."""
        try:
            text: bytes = self.decode(copy_of(self.rare.key(id))) + bytes(PADDING)
        except ValueError as error:
            # Find the cell's row in the run: only a cell that starts a row has a mark.
            marks: bytes = self.marks[self.run_start + 1 : cell + 1]
            raise RowError(str(error), len(marks) - marks.count(0)) from None
        self.rare_texts.append(text)
        self.decoded.reserve(cython.sizeof(Span) * (id + 1))
        self.decoded.spans[id] = span_of(text, len(text) - PADDING)
        return 0


class JsonColumn(Column):
    """Gives a counter the runs of `values` (see count/column.py). They must have the type that its run has now."""

    def __init__(self, values: Values) -> None:
        self.values, self.is_list, self.code_memory = values, values.run_depth > 0, Buffer()
        self.width = 8 if values.run_kind & (INTEGER | FLOAT | BOOLEAN) else 0

    def load(self, rows: i64) -> cython.int:
        """Start on the current run, which has `rows` rows."""
        self.next, self.left = self.values.run_start, rows
        return 0

    def available(self) -> i64:
        return self.left

    def take(self, rows: i64) -> cython.int:
        """Make the next `rows` rows the block, with each cell as its own entry."""
        first, end, marks = self.next, self.next + rows, self.values.marks
        if self.is_list:
            self.marks, end, started = marks + first, first, 0
            while end < self.values.row_start and started + (marks[end] & STARTS_ROW) <= rows:
                end, started = end + 1, started + (marks[end] & STARTS_ROW)
        self.spans = cython.NULL if self.width else self.values.spans + first
        self.base, self.codes = self.values.numbers.u8s + 8 * first, cython.NULL
        self.cells = self.entries = end - first
        if self.is_list or self.values.has_nulls:
            self.code_memory.reserve(4 * self.cells)
            self.codes = codes = self.code_memory.u32s
            kinds = self.values.kinds + first
            null: u32 = self.entries
            for cell in range(null):
                codes[cell] = cell if kinds[cell] else null
        self.rows, self.next, self.left, self.edition = rows, end, self.left - rows, self.edition + 1
        return 0
