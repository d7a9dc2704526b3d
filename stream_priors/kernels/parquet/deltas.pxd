from stream_priors.kernels.base.bits cimport Bytes, Cursor, CursorRef, I64s, advance, i64, u64, zigzag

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
cdef int unpack_deltas(DeltasRef deltas, i64 count, I64s into) except -1 nogil
cdef Bytes find_deltas_end(Deltas deltas) except NULL nogil
cdef int refuse_deltas() except -1 nogil

cdef inline int next_miniblock(DeltasRef deltas) except -1 nogil:
    """Move `deltas` to its next miniblock, and check that this lies within the page."""
    cdef CursorRef cursor = &deltas.cursor
    if deltas.miniblock == deltas.miniblocks:
        deltas.min_delta = zigzag(cursor)
        deltas.widths, deltas.miniblock = advance(cursor, deltas.miniblocks), 0
    deltas.width = 0 if cursor.failed else deltas.widths[deltas.miniblock]
    deltas.miniblock, deltas.bit = deltas.miniblock + 1, 0
    deltas.left_in_miniblock = min(deltas.per_miniblock, deltas.left)
    cdef i64 needed = (deltas.left_in_miniblock * deltas.width + 7) // 8
    cdef i64 padded = min(deltas.per_miniblock * deltas.width // 8, cursor.end - cursor.at)
    deltas.packed = advance(cursor, max(needed, padded))
    if cursor.failed or deltas.width > 64:
        refuse_deltas()
    return 0
