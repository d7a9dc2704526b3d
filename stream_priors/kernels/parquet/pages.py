"""Reads the pages of one column, chunk after chunk, and verifies and decompresses them a batch at a time.

Writers make small pages, and a call to a codec takes the GIL, so one call serves a whole batch. Frames of zstd and gzip
can be joined, and so can Snappy streams, without the size that each starts with.
"""

from collections.abc import Callable
from typing import Protocol

import cython
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    Span,
    advance,
    cursor_over,
    i64,
    load32,
    low_bits,
    next_byte,
    span_of,
    varint,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer, view
from cython.cimports.stream_priors.kernels.base.window import Loaded, Window
from cython.cimports.stream_priors.kernels.parquet.footer import OVERRUN, Chunk, ChunkRef
from cython.cimports.stream_priors.kernels.parquet.headers import (
    DATA_PAGE,
    DATA_PAGE_V2,
    DICTIONARY_PAGE,
    Page,
    PageRef,
    check_header,
    parse_header,
)
from cython.cimports.stream_priors.kernels.parquet.pages import (
    GZIP,
    MOST_PAGES,
    SNAPPY,
    SNAPPY_LITERAL,
    SNAPPY_LONG_LITERAL,
    SNAPPY_SIZE_BYTES,
    UNCOMPRESSED,
    ZSTD,
)

from stream_priors.errors import DataError, damage_error
from stream_priors.model.files import OpenFile

WRONG_ROWS = "a column chunk does not hold the rows that its row group states"
READ_SIZE = cython.declare(i64, 256 << 10)  # with its batch, this stays in the second-level cache
BATCH_BYTES = cython.declare(i64, 256 << 10)  # once decompressed
HEADER_READ = cython.declare(i64, 256)  # bytes to ask for when only a page's header is wanted
LARGEST_HEADER = cython.declare(i64, 16 << 20)
MOST_EXPANSION = cython.declare(i64, 1 << 15)  # zstd can do no better


def open_snappy(page: PageRef) -> cython.int:
    """Check the size that starts the Snappy body of `page`, and point `page.stream` at what follows it.

    Packed indices seldom compress. If the stream is a single literal, `page.body` is pointed at that, and the page is
    marked as not compressed.
    """
    cursor = cursor_over(page.body.at, page.body.size)
    if cython.cast(i64, varint(cython.address(cursor))) != page.raw_size or page.raw_size > 32 * page.body.size:
        raise damage_error("a page does not decompress to its stated size")
    page.stream = span_of(cursor.at, cursor.end - cursor.at)
    tag: i64 = next_byte(cython.address(cursor))
    size: i64 = tag >> 2
    if size >= SNAPPY_LONG_LITERAL:
        size_bytes: i64 = size - SNAPPY_LONG_LITERAL + 1
        size = load32(advance(cython.address(cursor), size_bytes)) & low_bits(8 * size_bytes)
    if tag & 3 == SNAPPY_LITERAL and not cursor.failed and size + 1 == page.raw_size == cursor.end - cursor.at:
        page.body, page.compressed = span_of(cursor.at, page.raw_size), False
    return 0


class Codecs(Protocol):
    """What `Pages` needs from the compression libraries."""

    def inflate(self, codec: int, packed: memoryview, into: memoryview) -> None:
        """Decompress `packed` into `into`, and raise unless that fills it exactly."""

    def crc32(self) -> Callable[[memoryview], int]:
        """Return the function that computes a CRC-32."""


class Pages:
    """The dictionary and data pages of one column, in order."""

    def __init__(self, source: OpenFile | Loaded, chunks: bytes, place: i64, stride: i64, codecs: Codecs) -> None:
        """Take every `stride`th Chunk of `chunks`, starting at `place`. `chunks` is from `Footer.find_chunks`."""
        self.window, self.codecs = Window(source), codecs
        self.chunk_memory, self.joined, self.inflated = Buffer(1), Buffer(), Buffer()
        size: i64 = cython.sizeof(Chunk)
        self.chunk_count, self.chunk = len(chunks) // size // stride, -1
        listed = cython.cast(Bytes, chunks)
        for i in range(self.chunk_count):
            self.chunk_memory.put(i * size, listed + (i * stride + place) * size, size)
        self.chunks = cython.cast(ChunkRef, self.chunk_memory.u8s)
        self.read_limits = Buffer(8 * self.chunk_count)
        for i in range(self.chunk_count - 1, -1, -1):
            touches = i + 1 < self.chunk_count and self.chunks[i].end == self.chunks[i + 1].start
            self.read_limits.i64s[i] = self.read_limits.i64s[i + 1] if touches else self.chunks[i].end

    def keep_rows(self, first: i64, end: i64) -> range:
        """Leave out the data pages that do not start in rows `first` to `end`, and return the rows of those kept.

        The column must be flat and have one chunk. Its dictionary page is always kept. Ranges that cover the chunk thus
        share its pages out exactly.
        """
        chunk = self.chunks
        if self.chunk_count != 1 or chunk.values != chunk.rows:
            raise damage_error(WRONG_ROWS)
        with cython.nogil:
            self.offset = chunk.start
            first = self.skip_pages(0, first)
            self.gap_end = self.offset
            end = chunk.rows if end >= chunk.rows else self.skip_pages(first, end)
        if first == 0:
            self.gap_start = 0
        chunk.values = chunk.rows = end - first
        return range(first, end)

    def skip_pages(self, row: i64, end: i64) -> i64:
        """Move `offset`, which is at `row`, past the pages that start before row `end`. Return the row after them.

        Only headers are read. The offset of the first data page ever skipped is written to `gap_start`.
        """
        page = cython.declare(Page)
        while row < end:
            size = self.read_header(cython.address(page), self.chunks, HEADER_READ, False)
            if page.kind in (DATA_PAGE, DATA_PAGE_V2):
                if not self.gap_start:
                    self.gap_start = self.offset
                row += page.values
            self.offset += size
        if row > self.chunks.values:
            raise damage_error("a column chunk has more values than its footer states")
        return row

    def has_page(self) -> cython.bint:
        """Return whether there is another page, which is then `batch[taken]`.

        The caller adds one to `taken` to move on. This may read a new batch, after which earlier pages are not valid.
        """
        if self.taken == self.batch_size:
            self.refill()
        return self.taken < self.batch_size

    def refill(self) -> cython.int:
        """Replace `batch` with the next pages, verified and decompressed. It is empty at the end of the column."""
        self.taken = self.batch_size = 0
        to_inflate: i64 = 0
        any_checksum: cython.bint = False
        while self.batch_size < MOST_PAGES and to_inflate < BATCH_BYTES:
            if self.values_left == 0:
                if self.chunk + 1 == self.chunk_count:
                    break
                self.chunk, self.opens_chunk = self.chunk + 1, True
                self.offset, self.values_left = self.chunks[self.chunk].start, self.chunks[self.chunk].values
            if self.offset == self.gap_start:
                self.offset = self.gap_end
            codec = self.chunks[self.chunk].codec
            if to_inflate and (codec != self.codec or codec not in (SNAPPY, GZIP, ZSTD)):
                break
            page = cython.address(self.batch[self.batch_size])
            if not self.read_page(page):
                break
            if page.kind == DICTIONARY_PAGE or (page.kind in (DATA_PAGE, DATA_PAGE_V2) and page.values):
                page.opens_chunk, self.opens_chunk = self.opens_chunk, False
                any_checksum |= page.has_checksum
                to_inflate += page.raw_size if page.compressed else 0
                self.batch_size, self.codec = self.batch_size + 1, codec
        if any_checksum:
            with cython.gil:
                self.verify_checksums()
        return self.inflate() if to_inflate else 0

    def read_header(self, page: PageRef, chunk: ChunkRef, ahead: i64, with_body: cython.bint) -> i64:
        """Fill `page` from the header at `offset` in `chunk`, and return the size of the header and body together.

        If `with_body`, the body is loaded too. A read from the file asks for `ahead` bytes. It would move the pages
        that are already in the batch, so if there are any, this returns 0 instead of reading.
        """
        room = chunk.end + OVERRUN - self.offset
        while True:
            start, held = self.window.pointer(self.offset), min(self.window.held(self.offset), room)
            cursor = cursor_over(start, held)
            parse_header(cython.address(cursor), page, chunk.codec != UNCOMPRESSED)
            size: i64 = min(2 * held + 16, room, LARGEST_HEADER)  # to try next, if the header is cut short
            if not cursor.failed:
                check_header(page, room - (cursor.at - start))
                page.stored, size = cursor.at, cursor.at - start + page.stored_size
                if size <= held or not with_body:
                    return size
            if self.batch_size:
                return 0
            most = min(max(ahead, size + 64), self.read_limits.i64s[chunk - self.chunks] - self.offset)
            wanted = most if cursor.failed and most > held else max(most, size)
            if size <= held or self.window.fetch(self.offset, wanted) <= held:
                raise damage_error(
                    "a page header cannot be read" if cursor.failed else "it ends in the middle of a page"
                )

    def read_page(self, page: PageRef) -> cython.bint:
        """Load the page at `offset` into `page`, and move past it. Return False if it must wait for the next batch."""
        chunk = self.chunks + self.chunk
        size = self.read_header(page, chunk, READ_SIZE, True)
        if size == 0:
            return False
        self.offset += size
        if page.kind in (DATA_PAGE, DATA_PAGE_V2):
            self.values_left -= page.values
            if self.values_left < 0:
                raise damage_error("a column chunk has more values than its footer states")
        levels = page.definition_size + page.repetition_size
        page.chunk, page.raw_size = chunk, page.raw_size - levels
        page.body = page.stream = span_of(page.stored + levels, page.stored_size - levels)
        if page.compressed and (page.raw_size == 0 or page.body.size == 0):
            page.body.size, page.compressed = 0, False
        if page.compressed and page.raw_size > max(LARGEST_HEADER, page.body.size * MOST_EXPANSION):
            raise DataError("a page claims to expand over 32,768 times, which is past the limit; it may be damaged")
        if page.compressed and chunk.codec == SNAPPY:
            open_snappy(page)
        return True

    def verify_checksums(self) -> cython.int:
        """Raise if a page of the batch has a checksum that does not match its bytes."""
        crc32 = self.codecs.crc32()
        for i in range(self.batch_size):
            page = cython.address(self.batch[i])
            if page.has_checksum and crc32(view(page.stored, page.stored_size)) != page.checksum:
                raise damage_error(f"a page of row group {page.chunk.row_group} fails its checksum")
        return 0

    def inflate(self) -> cython.int:
        """Decompress the batch's compressed pages into `inflated` with one call, and point their `body` there."""
        packed: Span = span_of(cython.NULL, 0)
        raw_size: i64 = 0
        pages: i64 = 0
        for i in range(self.batch_size):
            if self.batch[i].compressed:
                packed, raw_size, pages = self.batch[i].body, raw_size + self.batch[i].raw_size, pages + 1
        if pages > 1:
            packed.size = self.join_streams(raw_size)
            packed.at = self.joined.u8s
        self.inflated.reserve(raw_size)
        with cython.gil:
            self.codecs.inflate(self.codec, view(packed.at, packed.size), view(self.inflated.u8s, raw_size))
        at = self.inflated.u8s
        for i in range(self.batch_size):
            if self.batch[i].compressed:
                self.batch[i].body = span_of(at, self.batch[i].raw_size)
                at += self.batch[i].raw_size
        return 0

    def join_streams(self, raw_size: i64) -> i64:
        """Copy the batch's compressed streams into `joined`, as one stream of `raw_size` bytes once decompressed.

        Returns the size of the copy.
        """
        size: i64 = SNAPPY_SIZE_BYTES if self.codec == SNAPPY else 0
        self.joined.reserve(size)
        for i in range(size):  # a varint: seven bits to a byte, with the top bit set in all but the last
            self.joined.u8s[i] = (raw_size >> 7 * i & 127) | (128 if i < size - 1 else 0)
        for i in range(self.batch_size):
            if self.batch[i].compressed:
                size = self.joined.put(size, self.batch[i].stream.at, self.batch[i].stream.size)
        return size
