from stream_priors.kernels.base.bits cimport Bytes, Cursor, I64s, i64, u64

cdef struct Deltas:
    Cursor cursor
    i64 left, per_miniblock, miniblocks, miniblock, left_in_miniblock, bit
    int width
    Bytes widths
    Bytes packed
    u64 least, value
    bint at_first
ctypedef Deltas* DeltasRef

cdef int open_deltas(DeltasRef deltas, Cursor data) except -1 nogil
cdef int unpack_deltas(DeltasRef deltas, i64 count, I64s into) except -1 nogil
cdef Bytes end_of_deltas(Deltas deltas) except NULL nogil
