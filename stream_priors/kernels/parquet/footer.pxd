cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Cursor, CursorRef, Span, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.window cimport Window

# A column chunk: one column's pages in one row group. Python reads these as arrays of CHUNK_FIELDS integers.
cdef struct Chunk:
    i64 start  # offsets in the file
    i64 end
    i64 values
    i64 rows
    i64 codec
    i64 row_group  # its number in the file, for messages
ctypedef Chunk* ChunkRef

cdef enum:
    # Old writers leave the dictionary page's header out of a chunk's size, so its last page may run this far over.
    OVERRUN = 100

cdef i64 read_struct_count(CursorRef cursor) noexcept nogil
cdef bint mentions_period(Bytes text, i64 size) noexcept nogil
cdef int read_column_metadata(CursorRef cursor, ChunkRef chunk, i64 physical_type) noexcept nogil

@cython.final
cdef class Footer:
    cdef Window window
    cdef Cursor contents  # over the whole footer
    cdef Span schema_span, annotations_span
    cdef i64 data_end  # the offset at which the footer starts
    cdef readonly i64 size
    cdef readonly bytes schema  # still in Thrift: see `decode_schema`
    cdef readonly bytes annotations  # the metadata of Hugging Face or pandas, or None
    # What `find_chunks` was asked for.
    cdef i64 leaf_count, wanted_count
    cdef Buffer leaf_places  # by leaf: one more than its place among the wanted ones, or 0 if it is not wanted
    cdef Buffer physical_types  # by place
    # What it found.
    cdef Buffer chunks
    cdef i64 rows
    cdef i64 row_groups, row_groups_seen  # those that have rows, and all
    cdef int locate(self, i64 file_size, i64 tail) except -1 nogil
    cdef int read_chunks(self) except -1 nogil
    cdef int read_row_groups(self, CursorRef cursor) except -1 nogil
    cdef int read_row_group(self, CursorRef cursor) except -1 nogil
    cdef int read_chunk(self, CursorRef cursor, ChunkRef chunk, i64 physical_type) except -1 nogil
    cdef int read_annotations(self, CursorRef cursor) except -1 nogil
