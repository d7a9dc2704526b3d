cimport cython
from cpython.ref cimport PyObject
from stream_priors.kernels.base.bits cimport Bytes, i64, u8
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.jsonl.lines cimport Lines
from stream_priors.kernels.jsonl.parser cimport Parser
from stream_priors.kernels.jsonl.sweep cimport Sweep
from stream_priors.kernels.jsonl.tokens cimport LineRef

# A counter for rows of some types, and its JsonColumns, in reach without the GIL.
cdef struct Target:
    PyObject* counter
    PyObject** columns
    i64 column_count
ctypedef Target* Targets

@cython.final
cdef class Rows:
    cdef Lines lines
    cdef Parser parser
    cdef Sweep sweep
    cdef bint is_swept
    cdef PyObject** columns  # the parser's Values
    cdef i64 column_count
    cdef bint skip_bad
    cdef object counters
    cdef Keys known_types  # the id of the columns' types is that of their target
    cdef list owners
    cdef Buffer targets, types, row_lines
    cdef i64 waiting  # the rows of the run
    cdef i64 counted_before  # what a RowError's offset is at the run's first row, while the run is counted; or else -1
    cdef readonly i64 rows, bad_rows
    cdef int count_batch(self) except -1 nogil
    cdef int parse_line(self, i64 number) except -1 nogil
    cdef int pass_over(self, LineRef line, Bytes at, i64 number) except -1 nogil
    cdef int change_types(self) except -1 nogil
    cdef int count_run(self) except -1 nogil
    cdef Targets target(self) except NULL nogil
    cdef int add_target(self, i64 id) except -1
