cimport cython
from stream_priors.kernels.base.bits cimport U8s, i64, u8
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.column cimport ParquetColumn

@cython.final
cdef class ParquetListColumn(ParquetColumn):
    cdef tuple empty_levels  # the definition level of an empty list at each depth
    cdef u8 outermost, innermost  # the first and the last of those
    cdef Buffer repetition_memory, mark_memory
    cdef i64 levels_taken, levels_held  # of the repetition levels in `repetition_memory`
    cdef bint ends_empty  # whether the last block ended in a null or empty outermost list
    cdef U8s next_repetitions(self) except NULL nogil
    cdef int mark_empty_lists(self) except -1 nogil
