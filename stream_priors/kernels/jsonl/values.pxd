cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Span, Spans, U8s, i64, load, span_of, u8, u64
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
    cdef u8 row_kind  # of that row, once it is parsed
    # The run: the rows that wait to be counted, which all have one type.
    cdef i64 run_start, run_depth
    cdef u8 run_kind
    cdef bint has_integers  # if not, integers are read as floats
    cdef bint has_nulls  # whether the run has any, once it is converted
    cdef Buffer span_memory, kind_memory, mark_memory
    cdef Buffer numbers  # by cell: the run's numbers or booleans, once it is converted
    cdef Buffer swept_spans, swept_kinds  # by line: the cells that a sweep found
    # Rare values, which Python decodes once each.
    cdef Keys rare  # their JSON
    cdef Buffer decoded  # by id in `rare`: the span of its text
    cdef list rare_texts  # keeps those texts alive
    cdef object decode
    cdef int start_batch(self, i64 size, i64 lines) except -1 nogil
    cdef int sweep_nulls(self, i64 lines) noexcept nogil
    cdef int append_swept(self, i64 first, i64 end) noexcept nogil
    cdef int convert_run(self, bint has_escapes) except -1 nogil
    cdef int decode_rare(self, i64 cell) except -1 nogil
    cdef int add_rare(self, i64 id, i64 cell) except -1
    cdef i64 parse_integer(self, i64 cell) noexcept nogil

cdef inline i64 parse_digits(Bytes at, i64 size) noexcept nogil:
    """Return the value of the `size` digits at `at`, which are one to eight.

    Each product joins neighbouring digits: into pairs, then fours, then all eight.
    """
    cdef u64 word = load(at) << 8 * (8 - size)
    word = (word & 0x0F0F0F0F0F0F0F0FULL) * (10 << 8 | 1) >> 8
    word = (word & 0x00FF00FF00FF00FFULL) * (100 << 16 | 1) >> 16
    return (word & 0x0000FFFF0000FFFFULL) * (10000ULL << 32 | 1) >> 32

cdef inline Span text_of(Bytes at, Bytes end, u8 kind) noexcept nogil:
    """Return the span of the scalar from `at` to `end`, without the quotes of a string."""
    return span_of(at + 1, end - at - 2) if kind == STRING else span_of(at, end - at)

cdef inline int append_cell(Values values, Bytes at, Bytes end, u8 kind) noexcept nogil:
    """Add the scalar from `at` to `end` to the cells of `values`."""
    cdef i64 cell = values.cells
    values.spans[cell], values.cells = text_of(at, end, kind), cell + 1
    values.kinds[cell] = kind
    return 0

@cython.final
cdef class JsonColumn(Column):
    cdef Values values
    cdef i64 next, left  # the run's next cell, and its rows that have not been taken
    cdef Buffer code_memory
    cdef int load(self, i64 rows) noexcept nogil
