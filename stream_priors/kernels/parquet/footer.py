"""Reads the few fields of a Parquet footer that counting needs, and skips the rest.

The ids of the fields, and the names in the comments beside them, are those of parquet.thrift.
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
from cython.cimports.stream_priors.kernels.parquet.footer import Chunk, ChunkRef
from cython.cimports.stream_priors.kernels.parquet.thrift import (
    BINARY,
    LIST,
    STRUCT,
    decode,
    first_field,
    next_field,
    read_integer,
    read_list_size,
    skip,
)

from stream_priors.errors import DataError, damage_error
from stream_priors.model.files import OpenFile

CHUNK_FIELDS = cython.sizeof(Chunk) // 8
MAGIC_SIZE = cython.declare(i64, 4)  # a file starts and ends with "PAR1"
TRAILER_SIZE = cython.declare(i64, 8)  # after the footer come its size and the magic bytes
SMALL_FOOTER = cython.declare(i64, 1 << 16)  # a smaller one is read in less time than it takes to release the GIL
LARGEST_FOOTER = cython.declare(i64, 1 << 30)
LARGEST_ROW_GROUP = cython.declare(i64, 2**40)  # rows
ENCRYPTED = "it is encrypted, and encrypted Parquet is not supported"
NOT_PARQUET = "it does not end as a Parquet file does; it is truncated, still being written, or not Parquet"


def decode_schema(schema: bytes) -> Any:
    """Decode `Footer.schema` into a list of schema elements, each a dict by field id."""
    cursor = cursor_over(schema, len(schema))
    return decode(cython.address(cursor), LIST, 0)


def read_struct_count(cursor: CursorRef) -> i64:
    """Read the header of a list at `cursor`, and return its size. The cursor fails unless the items are structs."""
    kind: cython.int = 0
    size = read_list_size(cursor, cython.address(kind))
    cursor.failed |= size > 0 and kind != STRUCT
    return 0 if cursor.failed else size


class Footer:
    """The footer of one file. Its `schema` is read at once, and its row groups by `find_chunks`."""

    def __init__(self, source: OpenFile, file_size: i64) -> None:
        self.window = Window(source)
        with cython.nogil:
            self.locate(file_size, TRAILER_SIZE)
        self.schema = copy_of(self.schema_span)

    def locate(self, file_size: i64, tail: i64) -> cython.int:
        """Load the footer of the window's file, and find the schema in it. The first read takes the last `tail` bytes.

        Writes `size`, `data_end`, `contents` and `schema_span`.
        """
        tail = min(tail, file_size)
        if file_size < MAGIC_SIZE + TRAILER_SIZE or self.window.fetch(file_size - tail, tail) < tail:
            raise DataError("it is too short to be a Parquet file; it may be truncated")
        trailer = self.window.pointer(file_size - TRAILER_SIZE)
        if memcmp(trailer + 4, b"PAR1", 4):
            raise DataError(ENCRYPTED if memcmp(trailer + 4, b"PARE", 4) == 0 else NOT_PARQUET)
        self.size = load32(trailer)
        self.data_end = file_size - TRAILER_SIZE - self.size
        if self.data_end < MAGIC_SIZE:
            raise damage_error("its footer claims more bytes than the file has")
        if self.size > LARGEST_FOOTER:
            raise DataError("its footer is over the limit of 1 GiB")
        held = min(self.window.fetch(self.data_end, self.size), self.size)
        self.contents = cursor_over(self.window.pointer(self.data_end), held)
        cursor, field = self.contents, first_field()
        self.schema_span.size = 0
        while not self.schema_span.size and next_field(cython.address(cursor), cython.address(field)):
            start = cursor.at
            skip(cython.address(cursor), field.kind, 0)
            if field.id == 2 and field.kind == LIST:  # schema
                self.schema_span = span_of(start, cursor.at - start)
        if cursor.failed or not self.schema_span.size:
            raise damage_error("its footer cannot be read")
        return 0

    def find_chunks(self, leaves: i64, wanted: Sequence[tuple[int, int]]) -> bytes:
        """Return the column chunks of the `wanted` (leaf, physical type) pairs, as packed Chunk structs.

        `leaves` is the number of leaves in the schema. Each row group that has rows gives a Chunk for each wanted leaf.
        If none is wanted, it gives one Chunk that only tells its rows. Also writes `annotations`.
        """
        self.leaf_count, self.wanted_count = leaves, len(wanted)
        self.chunks, self.leaf_places, self.physical_types = Buffer(1), Buffer(), Buffer(8 * self.wanted_count)
        self.leaf_places.reserve_zeroed(8 * leaves)
        for place, (leaf, physical_type) in enumerate(wanted):
            self.leaf_places.i64s[leaf], self.physical_types.i64s[place] = place + 1, physical_type
        if self.size < SMALL_FOOTER:
            self.read_chunks()
        else:
            with cython.nogil:
                self.read_chunks()
        self.annotations = copy_of(self.annotations_span) if self.annotations_span.size else None
        return self.chunks.u8s[: self.row_groups * max(self.wanted_count, 1) * cython.sizeof(Chunk)]

    def read_chunks(self) -> cython.int:
        """Read the whole footer, and write `chunks`, `annotations_span` and the numbers of rows and row groups."""
        self.rows = self.row_groups = self.row_groups_seen = self.annotations_span.size = 0
        has_row_groups: cython.bint = False
        cursor, field = self.contents, first_field()
        stated_rows: i64 = 0
        while next_field(cython.address(cursor), cython.address(field)):
            if field.id == 3:  # num_rows
                stated_rows = read_integer(cython.address(cursor), field.kind)
            elif field.id == 4 and field.kind == LIST:  # row_groups
                has_row_groups = True
                self.read_row_groups(cython.address(cursor))
            elif field.id == 5 and field.kind == LIST:  # key_value_metadata
                self.read_annotations(cython.address(cursor))
            else:
                skip(cython.address(cursor), field.kind, 0)
        if cursor.failed or not has_row_groups:
            raise damage_error("its footer cannot be read")
        if stated_rows > self.rows:  # some writers state too few, but none too many
            raise damage_error("its row groups hold fewer rows than its footer states")
        return 0

    def read_row_groups(self, cursor: CursorRef) -> cython.int:
        """Read the list of row groups at `cursor`."""
        for _ in range(read_struct_count(cursor)):
            self.read_row_group(cursor)
            if cursor.failed:
                break
        return 0

    def read_row_group(self, cursor: CursorRef) -> cython.int:
        """Read the RowGroup at `cursor`, check its wanted chunks, and add them to `chunks` if it has rows."""
        size: i64 = max(self.wanted_count, 1) * cython.sizeof(Chunk)
        self.chunks.reserve((self.row_groups + 1) * size)
        chunks = cython.cast(ChunkRef, self.chunks.u8s + self.row_groups * size)
        memset(chunks, 0, size)
        rows: i64 = -1  # which fails below, if the field is absent
        columns: i64 = 0
        field = first_field()
        while next_field(cursor, cython.address(field)):
            if field.id == 1 and field.kind == LIST:  # columns
                columns = read_struct_count(cursor)
                for leaf in range(columns):
                    place = self.leaf_places.i64s[leaf] - 1 if leaf < self.leaf_count else -1
                    if place < 0:
                        skip(cursor, STRUCT, 0)
                    else:
                        self.read_chunk(cursor, chunks + place, self.physical_types.i64s[place])
            elif field.id == 3:  # num_rows
                rows = read_integer(cursor, field.kind)
            else:
                skip(cursor, field.kind, 0)
        cursor.failed |= not 0 <= rows <= LARGEST_ROW_GROUP or (rows > 0 and columns != self.leaf_count)
        for place in range(max(self.wanted_count, 1)):
            chunk = chunks + place
            chunk.rows, chunk.row_group = rows, self.row_groups_seen
            is_in_file: cython.bint = MAGIC_SIZE <= chunk.start < chunk.end and chunk.start < self.data_end
            fits: cython.bint = (is_in_file and chunk.values >= rows) if rows else chunk.values == 0
            if self.wanted_count and not cursor.failed and not fits:
                raise damage_error("its footer has a column chunk that does not fit its row group or the file")
            chunk.end = min(chunk.end, self.data_end)
        cursor.failed |= add_overflows(self.rows, rows, cython.address(self.rows))
        if rows > 0:
            self.row_groups += 1
        self.row_groups_seen += 1
        return 0

    def read_chunk(self, cursor: CursorRef, chunk: ChunkRef, physical_type: i64) -> cython.int:
        """Read the ColumnChunk at `cursor` into `chunk`. Raise if it is encrypted, or its data is in another file."""
        path_size: i64 = 0
        field = first_field()
        while next_field(cursor, cython.address(field)):
            if field.id == 3 and field.kind == STRUCT:  # meta_data
                read_column_metadata(cursor, chunk, physical_type)
            elif field.id == 8:  # crypto_metadata
                raise DataError(ENCRYPTED)
            elif field.id == 1 and field.kind == BINARY:  # file_path
                path_size = varint(cursor)
                advance(cursor, path_size)
            else:
                skip(cursor, field.kind, 0)
        if path_size and chunk.start >= self.data_end:
            raise DataError("it only lists data that is in other files; give their folder instead")
        return 0

    def read_annotations(self, cursor: CursorRef) -> cython.int:
        """Read the key-value metadata at `cursor`, and point `annotations_span` at the value that describes labels.

        That is Hugging Face's value, or else that of pandas. The latter differs from file to file, so it is kept only
        if a column holds periods.
        """
        for _ in range(read_struct_count(cursor)):
            field = first_field()
            key: Bytes = cython.NULL  # as it is stored: a byte for its length, and then its text
            while next_field(cursor, cython.address(field)):
                start = cursor.at
                is_value: cython.bint = field.id == 2 and field.kind == BINARY and key != cython.NULL
                if is_value and memcmp(key, b"\x0bhuggingface", 12) == 0:
                    size: i64 = varint(cursor)
                    self.annotations_span = span_of(advance(cursor, size), size)
                elif is_value and memcmp(key, b"\x06pandas", 7) == 0:
                    size = varint(cursor)
                    text = advance(cursor, size)
                    if not (cursor.failed or self.annotations_span.size) and mentions_period(text, size):
                        self.annotations_span = span_of(text, size)
                else:
                    skip(cursor, field.kind, 0)
                key = start if field.id == 1 else cython.NULL
        return 0


def mentions_period(text: Bytes, size: i64) -> cython.bint:
    """Return whether `text` holds "period[", which is how pandas names a type of periods."""
    for at in range(size - 6):  # noqa: SIM110 (a generator needs the GIL)
        if text[at + 6] == ord("[") and memcmp(text + at, b"period", 6) == 0:
            return True
    return False


def read_column_metadata(cursor: CursorRef, chunk: ChunkRef, physical_type: i64) -> cython.int:
    """Read the ColumnMetaData at `cursor` into `chunk`. The cursor fails unless its type is `physical_type`."""
    size: i64 = 0
    field = first_field()
    while next_field(cursor, cython.address(field)):
        if field.id == 1:  # type
            stated = read_integer(cursor, field.kind)
            cursor.failed |= stated != physical_type
        elif field.id == 4:  # codec
            chunk.codec = read_integer(cursor, field.kind)
        elif field.id == 5:  # num_values
            chunk.values = read_integer(cursor, field.kind)
        elif field.id == 7:  # total_compressed_size
            size = read_integer(cursor, field.kind)
        elif field.id in (9, 11):  # data_page_offset and dictionary_page_offset: writers differ, so take the lower
            offset = read_integer(cursor, field.kind)
            if offset > 0 and (chunk.start == 0 or offset < chunk.start):
                chunk.start = offset
        else:
            skip(cursor, field.kind, 0)
    if add_overflows(chunk.start, size, cython.address(chunk.end)):
        cursor.failed = True
    return 0
