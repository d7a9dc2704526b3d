from stream_priors.kernels.base.bits cimport Bytes, Cursor, I64s, i64, u64

# A position in a stream of delta-encoded integers.
cdef struct Deltas:
    Cursor cursor
    i64 left  # values, in the whole stream
    i64 per_miniblock, miniblocks  # the values in a miniblock, and the miniblocks in a block
    i64 miniblock  # the next one's number in its block
    i64 left_in_miniblock
    i64 bit  # of the next difference, from `packed`
    int width  # in bits, of the differences in this miniblock
    Bytes widths  # of each miniblock in this block
    Bytes packed  # this miniblock
    u64 min_delta  # of this block
    u64 value  # the last one decoded
    bint at_first  # whether `value` is the one from the header, and has yet to be given
ctypedef Deltas* DeltasRef

cdef int open_deltas(DeltasRef deltas, Cursor data) except -1 nogil
cdef int next_miniblock(DeltasRef deltas) except -1 nogil
cdef int unpack_deltas(DeltasRef deltas, i64 count, I64s into) except -1 nogil
cdef Bytes find_deltas_end(Deltas deltas) except NULL nogil
