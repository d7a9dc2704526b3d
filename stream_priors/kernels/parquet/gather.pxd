cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I64s, Span, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.window cimport Loaded
from stream_priors.kernels.parquet.footer cimport Footer

cdef bint are_equal(Span first, Span second) noexcept nogil

@cython.final
cdef class FileBatch(Loaded):
    cdef Footer footer
    cdef Buffer chunk_memory
    cdef Span schema, annotations  # of the first file
    cdef int open_descriptor  # of the file being read, or -1 if none is open
    cdef i64 chunk_bytes, values  # the size of the Chunk structs in `chunk_memory`, and the values that they stand for
    cdef readonly i64 files, bytes_read
    cdef int add_all(self, Bytes listed, I64s sizes, i64 count, bint only_prefetch) except -1 nogil
    cdef bint open_if_alike(self, Bytes path, i64 size) except -1 nogil
    cdef bint add(self, i64 size, Bytes version) except -1 nogil
    cdef int close_file(self) noexcept nogil
