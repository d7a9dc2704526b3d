cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I64s, Span, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.window cimport Loaded
from stream_priors.kernels.parquet.footer cimport Footer

@cython.final
cdef class Gathered(Loaded):
    cdef Footer footer
    cdef Buffer chunk_memory
    cdef Span schema, annotations
    cdef int file  # the descriptor of the one that is open
    cdef i64 chunk_bytes, values
    cdef readonly i64 files, bytes_read
    cdef int add_all(self, Bytes listed, I64s sizes, i64 count, bint only_asks) except -1 nogil
    cdef bint open_alike(self, Bytes path, i64 size) except -1 nogil
    cdef bint add(self, i64 size, Bytes version) except -1 nogil
    cdef int close_file(self) noexcept nogil
