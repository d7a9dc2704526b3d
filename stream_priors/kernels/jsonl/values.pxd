cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Span, Spans, U8s, i64, span_of, u8
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.jsonl.tokens cimport STRING

@cython.final
cdef class Values:
    # The cells of a batch: one for each row, or for each item of its lists. A string's span lacks its quotes.
    cdef Spans spans
    cdef U8s kinds, marks
    cdef i64 cells
    cdef i64 row_start, depth  # of the row that is being parsed; `depth` is how deep its lists go
    cdef u8 row_kind  # once it has been
    # The run: the rows that wait to be counted, which all have one type.
    cdef i64 run_start, run_depth
    cdef u8 run_kind
    cdef bint has_integers, has_nulls
    cdef Buffer span_memory, kind_memory, mark_memory, numbers, decoded
    cdef Buffer swept_spans, swept_kinds  # by line
    cdef Keys rare
    cdef list rare_texts
    cdef object decode
    cdef int start_batch(self, i64 size, i64 lines) except -1 nogil
    cdef int sweep_nulls(self, i64 lines) noexcept nogil
    cdef int append_swept(self, i64 first, i64 end) noexcept nogil
    cdef int convert_run(self, bint has_escapes) except -1 nogil
    cdef int decode_rare(self, i64 cell) except -1 nogil
    cdef int learn_rare(self, i64 id, i64 cell) except -1
    cdef i64 integer_at(self, i64 cell) noexcept nogil

cdef inline Span text_of(Bytes at, Bytes end, u8 kind) noexcept nogil:
    return span_of(at + 1, end - at - 2) if kind == STRING else span_of(at, end - at)

cdef inline int append(Values values, Bytes at, Bytes end, u8 kind) noexcept nogil:
    cdef i64 cell = values.cells
    values.spans[cell], values.cells = text_of(at, end, kind), cell + 1
    values.kinds[cell] = kind
    return 0

@cython.final
cdef class JsonColumn(Column):
    cdef Values values
    cdef i64 next, left
    cdef Buffer code_memory
    cdef int load(self, i64 rows) noexcept nogil
