"""Reads the few fields of a Parquet footer that counting needs, and steps over the rest.

The numbers of the fields are those of parquet.thrift.
"""

from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.libc.string import memcmp, memset
from cython.cimports.stream_priors.kernels.base.bits import (
    Bytes,
    CursorRef,
    add_overflows,
    advance,
    copy_of,
    cursor_over,
    i64,
    load32,
    span_of,
    varint,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.window import Window
from cython.cimports.stream_priors.kernels.parquet.footer import Chunk, Chunks
from cython.cimports.stream_priors.kernels.parquet.thrift import (
    BINARY,
    LIST,
    STRUCT,
    decode,
    first_field,
    integer,
    list_size,
    next_field,
    skip,
)

from stream_priors.errors import DataError, damage_error
from stream_priors.model.files import OpenFile

CHUNK_FIELDS = cython.sizeof(Chunk) // 8
LARGEST_FOOTER = cython.declare(i64, 1 << 30)
LARGEST_ROW_GROUP = cython.declare(i64, 2**40)
ENCRYPTED = "it is encrypted, and encrypted Parquet is not supported"
NOT_PARQUET = "it does not end as a Parquet file does; it is truncated, still being written, or not Parquet"


def decode_schema(schema: bytes) -> Any:
    cursor = cursor_over(schema, len(schema))
    return decode(cython.address(cursor), LIST, 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def struct_count(cursor: CursorRef) -> i64:
    kind: cython.int = 0
    size = list_size(cursor, cython.address(kind))
    cursor.failed |= size > 0 and kind != STRUCT
    return 0 if cursor.failed else size


class Footer:
    def __init__(self, source: OpenFile, file_size: i64) -> None:
        self.window = Window(source)
        with cython.nogil:
            self.locate(file_size, 8)
        self.schema = copy_of(self.schema_span)

    def locate(self, file_size: i64, tail: i64) -> cython.int:
        """Loads the footer of the window's file, starting with its last `tail` bytes, and finds the schema in it."""
        tail = min(tail, file_size)
        if file_size < 12 or self.window.fetch(file_size - tail, tail) < tail:
            raise DataError("it is too short to be a Parquet file; it may be truncated")
        trailer = self.window.pointer(file_size - 8)
        if memcmp(trailer + 4, b"PAR1", 4):
            raise DataError(ENCRYPTED if memcmp(trailer + 4, b"PARE", 4) == 0 else NOT_PARQUET)
        self.size = load32(trailer)
        self.data_end = file_size - 8 - self.size
        if self.data_end < 4:
            raise damage_error("its footer claims more bytes than the file has")
        if self.size > LARGEST_FOOTER:
            raise DataError("its footer is over the limit of 1 GiB")
        held = min(self.window.fetch(self.data_end, self.size), self.size)
        self.whole = cursor_over(self.window.pointer(self.data_end), held)
        cursor, field = self.whole, first_field()
        self.schema_span.size = 0
        while not self.schema_span.size and next_field(cython.address(cursor), cython.address(field)):
            start = cursor.at
            skip(cython.address(cursor), field.kind, 0)
            if field.id == 2 and field.kind == LIST:
                self.schema_span = span_of(start, cursor.at - start)
        if cursor.failed or not self.schema_span.size:
            raise damage_error("its footer cannot be read")
        return 0

    def find_chunks(self, leaves: i64, wanted: Sequence[tuple[int, int]]) -> bytes:
        """For each row group with rows, a Chunk for each wanted (leaf, physical type); or one with only the rows."""
        self.leaves, self.wanted = leaves, len(wanted)
        self.chunks, self.places, self.physical_types = Buffer(1), Buffer(), Buffer(8 * self.wanted)
        self.places.reserve_zeroed(8 * leaves)
        for place, (leaf, physical_type) in enumerate(wanted):
            self.places.i64s[leaf], self.physical_types.i64s[place] = place + 1, physical_type
        if self.size < 1 << 16:  # quicker than handing the GIL over
            self.read_chunks()
        else:
            with cython.nogil:
                self.read_chunks()
        self.annotations = copy_of(self.annotations_span) if self.annotations_span.size else None
        return self.chunks.u8s[: self.row_groups * max(self.wanted, 1) * cython.sizeof(Chunk)]

    def read_chunks(self) -> cython.int:
        self.rows = self.row_groups = self.row_groups_seen = self.annotations_span.size = 0
        has_row_groups: cython.bint = False
        cursor, field = self.whole, first_field()
        stated_rows: i64 = 0
        while next_field(cython.address(cursor), cython.address(field)):
            if field.id == 3:
                stated_rows = integer(cython.address(cursor), field.kind)
            elif field.id == 4 and field.kind == LIST:
                has_row_groups = True
                self.read_row_groups(cython.address(cursor))
            elif field.id == 5 and field.kind == LIST:
                self.read_metadata(cython.address(cursor))
            else:
                skip(cython.address(cursor), field.kind, 0)
        if cursor.failed or not has_row_groups:
            raise damage_error("its footer cannot be read")
        if stated_rows > self.rows:  # some writers state too few, but none too many
            raise damage_error("its row groups hold fewer rows than its footer states")
        return 0

    def read_row_groups(self, cursor: CursorRef) -> cython.int:
        for _ in range(struct_count(cursor)):
            self.read_row_group(cursor)
            if cursor.failed:
                break
        return 0

    def read_row_group(self, cursor: CursorRef) -> cython.int:
        size: i64 = max(self.wanted, 1) * cython.sizeof(Chunk)
        self.chunks.reserve((self.row_groups + 1) * size)
        chunks = cython.cast(Chunks, self.chunks.u8s + self.row_groups * size)
        memset(chunks, 0, size)
        rows: i64 = -1
        columns: i64 = 0
        field = first_field()
        while next_field(cursor, cython.address(field)):
            if field.id == 1 and field.kind == LIST:
                columns = struct_count(cursor)
                for leaf in range(columns):
                    place = self.places.i64s[leaf] - 1 if leaf < self.leaves else -1
                    if place < 0:
                        skip(cursor, STRUCT, 0)
                    else:
                        self.read_chunk(cursor, chunks + place, self.physical_types.i64s[place])
            elif field.id == 3:
                rows = integer(cursor, field.kind)
            else:
                skip(cursor, field.kind, 0)
        cursor.failed |= not 0 <= rows <= LARGEST_ROW_GROUP or (rows > 0 and columns != self.leaves)
        for place in range(max(self.wanted, 1)):
            chunk = chunks + place
            chunk.rows, chunk.row_group = rows, self.row_groups_seen
            misplaced = not (4 <= chunk.start < chunk.end and chunk.start < self.data_end)
            if self.wanted and not cursor.failed and (chunk.values < rows or (misplaced if rows else chunk.values > 0)):
                raise damage_error("its footer has a column chunk that does not fit its row group or the file")
            chunk.end = min(chunk.end, self.data_end)
        cursor.failed |= add_overflows(self.rows, rows, cython.address(self.rows))
        self.row_groups += rows > 0
        self.row_groups_seen += 1
        return 0

    def read_chunk(self, cursor: CursorRef, chunk: Chunks, physical_type: i64) -> cython.int:
        path_size: i64 = 0
        field = first_field()
        while next_field(cursor, cython.address(field)):
            if field.id == 3 and field.kind == STRUCT:
                read_column_metadata(cursor, chunk, physical_type)
            elif field.id == 8:
                raise DataError(ENCRYPTED)
            elif field.id == 1 and field.kind == BINARY:
                path_size = varint(cursor)
                advance(cursor, path_size)
            else:
                skip(cursor, field.kind, 0)
        if path_size and chunk.start >= self.data_end:
            raise DataError("it only lists data that is in other files; give their folder instead")
        return 0

    def read_metadata(self, cursor: CursorRef) -> cython.int:
        """Keeps that of Hugging Face; or else that of pandas, which differs from file to file, if it has periods."""
        for _ in range(struct_count(cursor)):
            field = first_field()
            key: Bytes = cython.NULL
            while next_field(cursor, cython.address(field)):
                start = cursor.at
                if field.id == 2 and field.kind == BINARY and key and memcmp(key, b"\x0bhuggingface", 12) == 0:
                    size: i64 = varint(cursor)
                    self.annotations_span = span_of(advance(cursor, size), size)
                elif field.id == 2 and field.kind == BINARY and key and memcmp(key, b"\x06pandas", 7) == 0:
                    size = varint(cursor)
                    text = advance(cursor, size)
                    for at in range(0 if cursor.failed or self.annotations_span.size else size - 6):
                        if text[at + 6] == ord("[") and memcmp(text + at, b"period", 6) == 0:
                            self.annotations_span = span_of(text, size)
                else:
                    skip(cursor, field.kind, 0)
                key = start if field.id == 1 else cython.NULL
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_column_metadata(cursor: CursorRef, chunk: Chunks, physical_type: i64) -> cython.int:
    size: i64 = 0
    field = first_field()
    while next_field(cursor, cython.address(field)):
        if field.id == 1:
            stated = integer(cursor, field.kind)
            cursor.failed |= stated != physical_type
        elif field.id == 4:
            chunk.codec = integer(cursor, field.kind)
        elif field.id == 5:
            chunk.values = integer(cursor, field.kind)
        elif field.id == 7:
            size = integer(cursor, field.kind)
        elif field.id in (9, 11):  # writers disagree on the first data page and the dictionary: take the lower
            offset = integer(cursor, field.kind)
            if offset > 0 and (chunk.start == 0 or offset < chunk.start):
                chunk.start = offset
        else:
            skip(cursor, field.kind, 0)
    if add_overflows(chunk.start, size, cython.address(chunk.end)):
        cursor.failed = True
    return 0
