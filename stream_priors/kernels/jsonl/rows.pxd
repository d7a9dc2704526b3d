cimport cython
from cpython.ref cimport PyObject
from stream_priors.kernels.base.bits cimport Bytes, i64, u8
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.column cimport NO_ITEM, NO_LIST, STARTS_ROW
from stream_priors.kernels.jsonl.lines cimport Lines
from stream_priors.kernels.jsonl.parser cimport Parser
from stream_priors.kernels.jsonl.sweep cimport Sweep
from stream_priors.kernels.jsonl.tokens cimport FLOAT, INTEGER, LONG, OBJECT, STRING, LineRef
from stream_priors.kernels.jsonl.values cimport Values, append_cell

cdef enum:
    CTRL_Z = 26  # with which DOS programs end a file
    BYTE_ORDER_MARK_START = 0xEF
    NOT_COUNTING = -1  # for `counted_before`

# A counter for rows of some types, and its JsonColumns, in reach without the GIL.
cdef struct Target:
    PyObject* counter
    PyObject** columns
    i64 column_count
ctypedef Target* Targets

cdef inline int end_row(Values values, Bytes at) noexcept nogil:
    """Finish the row just parsed into `values`: mark its cells, and write `row_kind`, the kind that holds them all.

    An empty list gets one null cell, whose span is at `at`.
    """
    cdef i64 cell, first = values.row_start
    cdef u8 kind = values.kinds[first]
    cdef u8 mark = STARTS_ROW | NO_LIST
    if values.depth:
        kind, mark = 0, STARTS_ROW
        if values.cells == first:
            mark |= NO_ITEM
            append_cell(values, at, at, 0)
        for cell in range(first, values.cells):
            kind, values.marks[cell] = kind | values.kinds[cell], 0
        if kind & (kind - 1):  # the items are of several kinds
            if kind & OBJECT:
                kind = OBJECT
            elif kind in (INTEGER | FLOAT, INTEGER | LONG):  # the integers widen to the other kind
                kind &= ~INTEGER
            else:
                kind = STRING
    values.marks[first] = mark
    values.row_kind = FLOAT if kind == INTEGER and not values.has_integers else kind
    return 0

cdef inline bint fits_run(Values values) noexcept nogil:
    """Return whether the row just parsed into `values` can join the current run."""
    cdef u8 kind = values.row_kind
    if not kind:  # null, or lists with no values
        return values.depth <= values.run_depth
    return kind == values.run_kind and values.depth == values.run_depth

@cython.final
cdef class JsonRows:
    cdef Lines lines
    cdef Parser parser
    cdef Sweep sweep
    cdef bint is_swept  # whether the sweep's cells can be used for the rest of the batch
    cdef PyObject** columns  # the parser's Values
    cdef i64 column_count
    cdef bint skip_bad
    cdef object counters
    cdef Keys known_types  # gives each combination of the columns' types an id, which is its index in `targets`
    cdef list target_owners  # keeps alive the objects that the targets point at
    cdef Buffer targets
    cdef Buffer types  # the key for `known_types`: each column's depth and kind
    cdef Buffer row_lines  # by row of the run: its line in the batch
    cdef i64 run_rows
    cdef i64 counted_before  # while the run is counted, the offset that a RowError would have at its first row
    cdef readonly i64 rows, bad_rows
    cdef int count_batch(self) except -1 nogil
    cdef int parse_line(self, i64 number) except -1 nogil
    cdef int skip_line(self, LineRef line, Bytes at, i64 number) except -1 nogil
    cdef int change_types(self) except -1 nogil
    cdef int count_run(self) except -1 nogil
    cdef Targets find_target(self) except NULL nogil
    cdef int add_target(self, i64 id) except -1
