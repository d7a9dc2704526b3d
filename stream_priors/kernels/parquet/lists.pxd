cimport cython
from stream_priors.kernels.base.bits cimport U8s, i64, u8
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.column cimport ParquetColumn

@cython.final
cdef class ParquetListColumn(ParquetColumn):
    cdef tuple lists
    cdef u8 outermost, innermost  # the definition levels of empty lists
    cdef Buffer repetition_memory, mark_memory
    cdef i64 levels_taken, levels_held
    cdef bint ends_empty
    cdef U8s next_repetitions(self) except NULL nogil
    cdef int mark_empty_lists(self) except -1 nogil

@cython.final
cdef class ParquetItemColumn(ParquetColumn):
    cdef u8 innermost
    cdef i64 empty_lists
