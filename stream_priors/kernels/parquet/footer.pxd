cimport cython
from stream_priors.kernels.base.bits cimport Cursor, CursorRef, Span, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.window cimport Window

cdef struct Chunk:
    i64 start
    i64 end
    i64 values
    i64 rows
    i64 codec
    i64 row_group
ctypedef Chunk* Chunks

cdef enum:
    # Old writers leave the dictionary page's header out of a chunk's size, so its last page may run this far over.
    OVERRUN = 100

@cython.final
cdef class Footer:
    cdef Window window
    cdef Cursor whole
    cdef Span schema_span, annotations_span
    cdef i64 data_end
    cdef readonly i64 size
    cdef readonly bytes schema, annotations
    cdef Buffer chunks, places, physical_types
    cdef i64 wanted, leaves, rows, row_groups, row_groups_seen
    cdef int locate(self, i64 file_size, i64 tail) except -1 nogil
    cdef int read_chunks(self) except -1 nogil
    cdef int read_row_groups(self, CursorRef cursor) except -1 nogil
    cdef int read_row_group(self, CursorRef cursor) except -1 nogil
    cdef int read_chunk(self, CursorRef cursor, Chunks chunk, i64 physical_type) except -1 nogil
    cdef int read_metadata(self, CursorRef cursor) except -1 nogil
