cimport cython
from stream_priors.kernels.base.bits cimport F64s, U8s, U32s, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.roles cimport Coder
from stream_priors.kernels.count.pairs cimport Pairs

@cython.final
cdef class Groups:
    cdef Groups earlier
    cdef Coder coder
    cdef Pairs pairs
    cdef i64 size(self) noexcept nogil
    cdef i64 footprint(self) noexcept nogil
    cdef U32s encode(self) except NULL nogil
    cdef i64 put_key(self, Buffer key, i64 id) except -1 nogil
    cdef int clear(self) except -1 nogil
