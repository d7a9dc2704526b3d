"""Reads a Parquet column as blocks of codes, for the counter (see count/column.py).

A block never crosses a page, so it has one dictionary: that of the column chunk, or else the block's own values. A page
that is in an encoding not handled here raises NotForKernel, which leaves the file to pyarrow.
"""

# build: also for AVX2

import cython
from cython.cimports.stream_priors.kernels.base.bits import (
    BLOCK,
    CursorRef,
    Span,
    bit_length,
    cursor_over,
    i64,
    load32,
    next_byte,
    span_of,
    u8,
    u32,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.count.column import Column
from cython.cimports.stream_priors.kernels.parquet.column import BOOLEAN_WIDTH, NO_DICTIONARY
from cython.cimports.stream_priors.kernels.parquet.headers import DATA_PAGE_V2, DICTIONARY_PAGE, PageRef
from cython.cimports.stream_priors.kernels.parquet.histogram import Histogram
from cython.cimports.stream_priors.kernels.parquet.nulls import count_values, mark_nulls, spread_codes
from cython.cimports.stream_priors.kernels.parquet.pages import (
    PLAIN,
    PLAIN_DICTIONARY,
    RLE,
    RLE_DICTIONARY,
    Pages,
)
from cython.cimports.stream_priors.kernels.parquet.runs import (
    STRIDE,
    WIDEST_IN_BYTES,
    RunsRef,
    count_ones,
    mark_zeros,
    open_packed_bits,
    open_runs,
    skip_repeats,
    unpack,
    unpack_bytes,
)
from cython.cimports.stream_priors.kernels.parquet.values import PageValues, read_fixed, read_strings

from stream_priors.errors import NotForKernel, damage_error
from stream_priors.kernels.parquet.pages import WRONG_ROWS

NO_SUCH_ENTRY = "a page refers to an entry that its dictionary lacks"


def open_prefixed_runs(body: CursorRef, encoding: i64, width: cython.int, runs: RunsRef) -> cython.int:
    """Point `runs` at the runs of `width` bits that follow a four-byte size at `body`, and move `body` past them."""
    if encoding != RLE:
        raise NotForKernel
    size: i64 = load32(read_fixed(body, 1, 4))
    runs[0] = open_runs(span_of(read_fixed(body, size, 1), size), width)
    return 0


class ParquetColumn(Column):
    """A column that has one cell for each row. The columns of lists, in lists.py, build on it."""

    def __init__(self, pages: Pages, width: i64, max_definition: u32) -> None:
        """`width` is the size of a value in bytes: 0 for byte arrays, and BOOLEAN_WIDTH for booleans."""
        self.pages, self.max_definition = pages, max_definition
        self.is_boolean = width == BOOLEAN_WIDTH
        self.width = 1 if self.is_boolean else width
        self.dictionary, self.dictionary_spans, self.values = Buffer(), Buffer(), PageValues(self.width)
        self.levels, self.nulls = Buffer(BLOCK), Buffer(BLOCK // 8)
        self.dense_codes, self.all_codes = Buffer(4 * (BLOCK + STRIDE)), Buffer(4 * BLOCK)
        self.histogram, self.level_histogram = Histogram(), Histogram()
        if self.is_boolean:
            self.dictionary_size = self.dictionary.put(0, b"\0\1", 2)

    def available(self) -> i64:
        """Return how many cells are left in the page, opening the next one if need be; 0 at the end of the column."""
        while self.left == 0:
            page: PageRef = self.pages.batch + self.pages.taken if self.pages.has_page() else cython.NULL
            if self.rows_left and (not page or page.opens_chunk):
                raise damage_error(WRONG_ROWS)
            if not page:
                break
            self.open_page(page)
        return self.left

    def open_page(self, page: PageRef) -> cython.int:
        """Take `page` from the batch: keep it if it is a dictionary, or else get ready to decode its cells."""
        self.pages.taken += 1
        if page.opens_chunk:
            self.rows_left = self.chunk_rows = page.chunk.rows if self.is_list else page.chunk.values
            self.dictionary_size = 2 if self.is_boolean else NO_DICTIONARY
            if not self.repetition_width and page.chunk.values != page.chunk.rows:
                raise damage_error(WRONG_ROWS)
        if page.kind == DICTIONARY_PAGE:
            return self.read_dictionary(page)
        body = cursor_over(page.body.at, page.body.size)
        self.open_levels(page, cython.address(body))
        self.open_values(page, cython.address(body))
        self.left = page.values
        return 0

    def read_dictionary(self, page: PageRef) -> cython.int:
        """Copy the values of the dictionary page `page` to `dictionary`, and list byte arrays in `dictionary_spans`."""
        if self.is_boolean or page.encoding not in (PLAIN, PLAIN_DICTIONARY):
            raise NotForKernel
        if not page.opens_chunk:
            raise damage_error("a dictionary page is not the first of its column chunk")
        self.dictionary.put(0, page.body.at, page.body.size)  # it outlives its batch of pages
        data = cursor_over(self.dictionary.u8s, page.body.size)
        read_fixed(cython.address(data), page.values, self.width or 4)  # a byte array takes at least 4 bytes
        if not self.width:
            data.at = self.dictionary.u8s
            self.dictionary_spans.reserve(cython.sizeof(Span) * page.values)
            read_strings(cython.address(data), page.values, self.dictionary_spans.spans)
        self.dictionary_size, self.is_coded = page.values, False
        return 0

    def open_levels(self, page: PageRef, body: CursorRef) -> cython.int:
        """Point `repetitions` and `definitions` at the levels of `page`. In a v1 page, move `body` past them."""
        width = bit_length(self.max_definition)
        if page.kind == DATA_PAGE_V2:
            self.repetitions = open_runs(span_of(page.stored, page.repetition_size), self.repetition_width)
            self.definitions = open_runs(span_of(page.stored + page.repetition_size, page.definition_size), width)
            return 0
        if self.repetition_width:
            open_prefixed_runs(body, page.repetition_encoding, self.repetition_width, cython.address(self.repetitions))
        if self.max_definition:
            open_prefixed_runs(body, page.definition_encoding, width, cython.address(self.definitions))
        return 0

    def open_values(self, page: PageRef, body: CursorRef) -> cython.int:
        """Point `indices` or `values`, as the encoding of `page` requires, at the rest of `body`."""
        self.indexed = self.is_boolean or page.encoding in (PLAIN_DICTIONARY, RLE_DICTIONARY)
        if self.is_boolean and (page.encoding == PLAIN or body.at == body.end):
            self.indices = open_packed_bits(span_of(body.at, body.end - body.at))
        elif self.is_boolean:
            open_prefixed_runs(body, page.encoding, 1, cython.address(self.indices))
        elif self.indexed:
            width = next_byte(body)
            if width > 32:
                raise damage_error("a page has indices of more than 32 bits")
            self.indices = open_runs(span_of(body.at, body.end - body.at), width)
        else:
            self.values.open(page.encoding, body[0])
        return 0

    def use_dictionary(self) -> cython.int:
        """Make the chunk's dictionary that of the block, as a new edition, unless it is so already."""
        if not self.is_coded or self.entries != max(self.dictionary_size, 0):
            self.base, self.spans = self.dictionary.u8s, self.dictionary_spans.spans
            self.entries, self.is_coded = max(self.dictionary_size, 0), True
            self.edition += 1
        return 0

    def consume_rows(self, rows: i64) -> cython.int:
        """Subtract `rows` from `rows_left`, and raise if the chunk should not have so many."""
        self.rows_left -= rows
        if self.rows_left < 0:
            raise damage_error(WRONG_ROWS)
        return 0

    def take(self, rows: i64) -> cython.int:
        """Make the next `rows` rows of the page the block."""
        self.consume_rows(rows)
        return self.take_cells(rows)

    def take_cells(self, cells: i64) -> cython.int:
        """Make the next `cells` cells of the page the block, with the null code for each that has no value.

        Writes `has_levels`. If that is true, a column of lists can find its definition levels in `levels`.
        """
        self.cells, self.left, self.byte_codes = cells, self.left - cells, cython.NULL
        levels, nulls, max_definition = self.levels.u8s, self.nulls.u8s, cython.cast(u8, self.max_definition)
        definitions = cython.address(self.definitions)
        self.has_levels = max_definition != 0 and not skip_repeats(definitions, cells, max_definition)
        if not self.has_levels:
            return self.take_values(cells)
        if max_definition == 1 and not self.repetition_width and fast_paths_on():
            mark_zeros(definitions, cells, nulls)
        else:
            unpack_bytes(definitions, cells, levels)
            mark_nulls(levels, cells, max_definition, nulls)
        present = count_values(nulls, cells)
        self.take_values(present)
        dense = self.dense_codes.u32s
        if not self.codes:
            for entry in range(present):
                dense[entry] = entry
        self.codes = self.all_codes.u32s
        return spread_codes(dense, nulls, cells, self.entries, self.codes)

    def take_indices(self, count: i64) -> cython.int:
        """Unpack the next `count` dictionary indices into `codes`, and raise if the dictionary lacks any."""
        self.use_dictionary()
        if self.entries < self.byte_code_limit and self.indices.width <= WIDEST_IN_BYTES and not self.has_levels:
            return self.take_small_indices(count)
        self.codes = codes = self.dense_codes.u32s
        unpack(cython.address(self.indices), count, codes)
        highest: u32 = 0
        for i in range(count):
            highest = max(highest, codes[i])
        if count and highest >= self.entries:
            raise damage_error(NO_SUCH_ENTRY)
        return 0

    def take_small_indices(self, count: i64) -> cython.int:
        """Do as `take_indices` does, but into `byte_codes`."""
        self.byte_codes = codes = self.dense_codes.u8s
        unpack_bytes(cython.address(self.indices), count, codes)
        highest: u8 = 0
        for i in range(count):
            highest = max(highest, codes[i])
        if highest >= self.entries:
            raise damage_error(NO_SUCH_ENTRY)
        return 0

    def take_values(self, count: i64) -> cython.int:
        """Decode the next `count` values, leaving nulls aside. Unless they are indices, they become the dictionary."""
        if self.indexed:
            return self.take_indices(count)
        self.codes, self.entries, self.is_coded = cython.NULL, count, False
        self.edition += 1
        if self.width:
            self.base = self.values.take_fixed(count)
        else:
            self.spans = self.values.take_strings(count)
        return 0

    def take_histogram(self, most: i64) -> cython.bint:
        """Count the codes of all the pages from here on that use this dictionary, into `totals`.

        Returns False, and counts nothing, at the end of the column or if the page does not hold indices.
        """
        if not (self.available() and self.indexed):
            return False
        self.use_dictionary()
        self.histogram.reset(self.entries)
        self.cells = 0
        nulls: i64 = 0
        while self.left and self.indexed:
            present = self.count_present()
            self.histogram.add(cython.address(self.indices), present)
            self.consume_rows(self.left)
            nulls, self.cells, self.left = nulls + self.left - present, self.cells + self.left, 0
            if self.rows_left:
                self.available()
        self.totals = self.histogram.finish()
        self.totals[self.entries] = nulls
        return True

    def count_present(self) -> i64:
        """Read the definition levels of the page, and return how many of its cells have a value."""
        if self.max_definition == 0:
            return self.left
        if self.max_definition == 1:
            return count_ones(cython.address(self.definitions), self.left)
        self.level_histogram.reset(self.max_definition + 1)
        self.level_histogram.add(cython.address(self.definitions), self.left)
        return self.level_histogram.finish()[self.max_definition]
