from stream_priors.kernels.base.bits cimport Bytes, U8s, U32s, i64, u8, u32

cdef enum:
    NULL_POSITION = 255  # tells `pick_eight` to write the null code

cdef int fill_value_positions() except -1
cdef int mark_nulls(Bytes levels, i64 cells, u8 max_definition, U8s nulls) except -1 nogil
cdef i64 count_values(Bytes nulls, i64 cells) noexcept nogil
cdef int spread_codes(U32s dense, Bytes nulls, i64 cells, u32 null, U32s into) noexcept nogil
