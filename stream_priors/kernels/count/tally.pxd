cimport cython
from stream_priors.kernels.base.bits cimport Span, Sum, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys

cdef enum:  # sizes of fields that have no bytes
    NULL_FIELD = -1
    ROW_FIELD = -2

cdef enum:
    BATCH = 256

cdef struct Waiting:
    Sum amount
    i64 size
ctypedef Waiting* WaitingRef

@cython.final
cdef class Tally:
    cdef Keys keys
    cdef Buffer sums, scratch, waiting_memory, waiting_keys
    cdef i64 classes, waiting, waiting_bytes
    cdef readonly i64 max_classes
    cdef readonly double elements, repeats  # of lists that are taken for sets: all, and those seen before in their row
    cdef int add(self, Span key, Sum amount) except -1 nogil
    cdef int settle(self) except -1 nogil
    cdef int add_all(self, Tally other, i64 prefix_size) except -1 nogil

cdef i64 put_field(Buffer key, i64 offset, Span field) except -1 nogil
