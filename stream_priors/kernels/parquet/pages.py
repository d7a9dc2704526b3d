"""Walks the pages of one column through its chunks, and verifies and decompresses them a batch at a time.

Writers cut small pages, and a call to a codec takes the GIL, so one call serves a whole batch: frames of zstd and
gzip can be joined, and so can Snappy streams, less the size that each starts with.
"""

from typing import Any

import cython
from cython.cimports.libc.string import memset
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    CursorRef,
    Span,
    advance,
    cursor_over,
    i64,
    load32,
    low_bits,
    next_byte,
    span_of,
    u32,
    varint,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer, view
from cython.cimports.stream_priors.kernels.base.window import Window
from cython.cimports.stream_priors.kernels.parquet.footer import OVERRUN, Chunk, Chunks
from cython.cimports.stream_priors.kernels.parquet.pages import (
    DATA_PAGE,
    DATA_PAGE_V2,
    DICTIONARY_PAGE,
    GZIP,
    MOST_PAGES,
    SNAPPY,
    UNCOMPRESSED,
    ZSTD,
    Page,
    PageRef,
)
from cython.cimports.stream_priors.kernels.parquet.thrift import STRUCT, TRUE, first_field, integer, next_field, skip

from stream_priors.errors import DataError, damaged
from stream_priors.model.files import OpenFile

WINDOW = cython.declare(i64, 256 << 10)  # with its batch, this stays in the second-level cache
BATCH = cython.declare(i64, 256 << 10)
LARGEST_HEADER = cython.declare(i64, 16 << 20)
MOST_EXPANSION = cython.declare(i64, 1 << 15)  # zstd can do no better
LARGEST_PAGE = cython.declare(i64, 1 << 30)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_header(cursor: CursorRef, page: PageRef, parent: i64) -> cython.int:
    """`place` is a field's number in parquet.thrift, plus 100 times the number of the struct that it is in."""
    field = first_field()
    while next_field(cursor, cython.address(field)):
        place = parent * 100 + field.id if 0 < field.id < 100 else 0
        if place in (5, 7, 8) and field.kind == STRUCT:
            page.has_details |= place == (5 if page.kind == DATA_PAGE else 7 if page.kind == DICTIONARY_PAGE else 8)
            read_header(cursor, page, place)
        elif place == 1:
            page.kind = integer(cursor, field.kind)
        elif place == 2:
            page.raw_size = integer(cursor, field.kind)
        elif place == 3:
            page.stored_size = integer(cursor, field.kind)
        elif place == 4:
            page.has_checksum, page.checksum = True, cython.cast(u32, integer(cursor, field.kind))
        elif place in (501, 701, 801):
            page.values = integer(cursor, field.kind)
        elif place in (502, 702, 804):
            page.encoding = integer(cursor, field.kind)
        elif place == 503:
            page.definition_encoding = integer(cursor, field.kind)
        elif place == 504:
            page.repetition_encoding = integer(cursor, field.kind)
        elif place == 805:
            page.definition_size = integer(cursor, field.kind)
        elif place == 806:
            page.repetition_size = integer(cursor, field.kind)
        else:
            page.compressed &= place != 807 or field.kind == TRUE
            skip(cursor, field.kind, 0)
    return 0


@cython.cfunc
@cython.nogil
def check_header(page: PageRef, room: i64) -> cython.int:
    if page.kind != DATA_PAGE_V2:
        page.definition_size = page.repetition_size = 0
    if not 0 <= page.stored_size <= room:
        raise damaged("a page runs past the end of its column chunk")
    if max(page.raw_size, page.stored_size) > LARGEST_PAGE:
        raise DataError("a page is over the limit of 1 GiB; the file may be damaged")
    smaller = min(page.raw_size, page.stored_size)
    if (
        not (0 <= page.definition_size <= smaller and 0 <= page.repetition_size <= smaller - page.definition_size)
        or page.values >> 31
        or not (page.has_details or page.kind not in (DATA_PAGE, DICTIONARY_PAGE, DATA_PAGE_V2))
    ):
        raise damaged("a page header makes no sense")
    return 0


@cython.cfunc
@cython.nogil
def open_snappy(page: PageRef) -> cython.int:
    """Takes the size off the stream. Packed indices seldom compress, and a lone literal is read where it lies."""
    cursor = cursor_over(page.body.at, page.body.size)
    if cython.cast(i64, varint(cython.address(cursor))) != page.raw_size or page.raw_size > 32 * page.body.size:
        raise damaged("a page does not decompress to its stated size")
    page.stream = span_of(cursor.at, cursor.end - cursor.at)
    tag: i64 = next_byte(cython.address(cursor))
    size: i64 = tag >> 2
    if size >= 60:
        size = load32(advance(cython.address(cursor), size - 59)) & low_bits(8 * (size - 59))
    if tag & 3 == 0 and not cursor.failed and size + 1 == page.raw_size == cursor.end - cursor.at:
        page.body, page.compressed = span_of(cursor.at, page.raw_size), False
    return 0


class Pages:
    def __init__(self, source: OpenFile, chunks: bytes, place: i64, stride: i64, codecs: Any) -> None:
        """Reads every `stride`th of `chunks`, from `place`."""
        self.window, self.codecs = Window(source), codecs
        self.chunk_memory, self.gathered, self.inflated = Buffer(1), Buffer(), Buffer()
        size: i64 = cython.sizeof(Chunk)
        self.chunk_count, self.chunk = len(chunks) // size // stride, -1
        listed = cython.cast(Bytes, chunks)
        for i in range(self.chunk_count):
            self.chunk_memory.put(i * size, listed + (i * stride + place) * size, size)
        self.chunks = cython.cast(Chunks, self.chunk_memory.u8s)
        self.reaches = Buffer(8 * self.chunk_count)  # how far one read may go, through chunks that touch
        for i in range(self.chunk_count - 1, -1, -1):
            touches = i + 1 < self.chunk_count and self.chunks[i].end == self.chunks[i + 1].start
            self.reaches.i64s[i] = self.reaches.i64s[i + 1] if touches else self.chunks[i].end

    def has_page(self) -> cython.bint:
        """It is `batch[taken]`. Add one to `taken` to move on; the pages before it are then no longer valid."""
        if self.taken == self.batch_size:
            self.refill()
        return self.taken < self.batch_size

    def refill(self) -> cython.int:
        self.taken = self.batch_size = 0
        to_inflate: i64 = 0
        any_checksum: cython.bint = False
        while self.batch_size < MOST_PAGES and to_inflate < BATCH:
            if self.values_left == 0:
                if self.chunk + 1 == self.chunk_count:
                    break
                self.chunk, self.opens_chunk = self.chunk + 1, True
                self.offset, self.values_left = self.chunks[self.chunk].start, self.chunks[self.chunk].values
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
                self.verify()
        return self.inflate() if to_inflate else 0

    def read_page(self, page: PageRef) -> cython.bint:
        """False if that would take a read, which would move the pages that are already in the batch."""
        chunk = self.chunks + self.chunk
        room = chunk.end + OVERRUN - self.offset
        while True:
            start, held = self.window.pointer(self.offset), min(self.window.held(self.offset), room)
            cursor = cursor_over(start, held)
            memset(page, 0, cython.sizeof(Page))
            page.kind, page.stored_size, page.compressed = -1, -1, chunk.codec != UNCOMPRESSED
            read_header(cython.address(cursor), page, 0)
            size: i64 = min(2 * held + 16, room, LARGEST_HEADER)
            if not cursor.failed:
                check_header(page, room - (cursor.at - start))
                size = cursor.at - start + page.stored_size
                if size <= held:
                    break
            if self.batch_size:
                return False
            ahead = min(max(WINDOW, size + 64), self.reaches.i64s[self.chunk] - self.offset)
            wanted = ahead if cursor.failed and ahead > held else max(ahead, size)
            if size <= held or self.window.fetch(self.offset, wanted) <= held:
                raise damaged("a page header cannot be read" if cursor.failed else "it ends in the middle of a page")
        self.offset += size
        if page.kind in (DATA_PAGE, DATA_PAGE_V2):
            self.values_left -= page.values
            if self.values_left < 0:
                raise damaged("a column chunk has more values than its footer states")
        levels = page.definition_size + page.repetition_size
        page.chunk, page.stored, page.raw_size = chunk, cursor.at, page.raw_size - levels
        page.body = page.stream = span_of(cursor.at + levels, page.stored_size - levels)
        if page.compressed and (page.raw_size == 0 or page.body.size == 0):
            page.body.size, page.compressed = 0, False
        if page.compressed and page.raw_size > max(LARGEST_HEADER, page.body.size * MOST_EXPANSION):
            raise DataError("a page claims to expand over 32,768 times, which is past the limit; it may be damaged")
        if page.compressed and chunk.codec == SNAPPY:
            open_snappy(page)
        return True

    def verify(self) -> cython.int:
        crc32 = self.codecs.crc32()
        for i in range(self.batch_size):
            page = cython.address(self.batch[i])
            if page.has_checksum and crc32(view(page.stored, page.stored_size)) != page.checksum:
                raise damaged(f"a page of row group {page.chunk.row_group} fails its checksum")
        return 0

    def inflate(self) -> cython.int:
        packed: Span = span_of(cython.NULL, 0)
        raw_size: i64 = 0
        pages: i64 = 0
        for i in range(self.batch_size):
            if self.batch[i].compressed:
                packed, raw_size, pages = self.batch[i].body, raw_size + self.batch[i].raw_size, pages + 1
        if pages > 1:
            packed.size = self.gather(raw_size)
            packed.at = self.gathered.u8s
        self.inflated.reserve(raw_size)
        with cython.gil:
            self.codecs.inflate(self.codec, view(packed.at, packed.size), view(self.inflated.u8s, raw_size))
        at = self.inflated.u8s
        for i in range(self.batch_size):
            if self.batch[i].compressed:
                self.batch[i].body = span_of(at, self.batch[i].raw_size)
                at += self.batch[i].raw_size
        return 0

    def gather(self, raw_size: i64) -> i64:
        size: i64 = 5 if self.codec == SNAPPY else 0
        self.gathered.reserve(size)
        for i in range(size):
            self.gathered.u8s[i] = raw_size >> 7 * i & 127 | (128 if i < 4 else 0)
        for i in range(self.batch_size):
            if self.batch[i].compressed:
                size = self.gathered.put(size, self.batch[i].stream.at, self.batch[i].stream.size)
        return size
