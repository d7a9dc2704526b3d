cimport cython
from stream_priors.kernels.base.bits cimport Bytes, I64s, Span, Spans, U8s, U32s, i64, span_of
from stream_priors.kernels.base.buffer cimport Buffer

cdef enum:  # marks on the cells of a list column. Every row has at least one cell
    STARTS_ROW = 1
    NO_LIST = 2  # the null cell that stands for a null list: the row is missing
    WHOLE_CELL = 4  # text with no separator in it: if this label is missing, so is the row
    NO_ITEM = 8  # the null cell that stands for an empty list
    UNREADABLE = 16  # the cell is an error, unless its row is filtered out; `describe_error` gives the message

cdef enum:  # the ids by which the whole rows of a list column are counted
    MISSING_ROW = 0
    LABELLED_ROW = 1

cdef class Column:
    # The block: `cells` codes into the dictionary. The code `entries` is null. With no codes, cell i is entry i.
    cdef i64 cells
    cdef U32s codes
    # The dictionary: `spans`, or else values of one `width` from `base`. A new dictionary is a new `edition`.
    cdef i64 entries, width, edition
    cdef Spans spans
    cdef Bytes base
    cdef bint is_coded  # whether the dictionary serves many blocks
    cdef I64s totals  # how often each code occurs; `take_histogram` writes this in place of `codes`
    # A list column also marks its cells, and says how many rows start among them.
    cdef readonly bint is_list
    cdef U8s marks
    cdef i64 rows
    # If a dictionary has fewer than `byte_code_limit` entries, a column may write `byte_codes` in place of `codes`.
    cdef i64 byte_code_limit  # 0 unless the counter sets it
    cdef U8s byte_codes  # or NULL. The counter may write over them

    cdef i64 available(self) except -1 nogil
    cdef int take(self, i64 rows) except -1 nogil
    cdef bint continues_row(self) except -1 nogil
    cdef bint take_histogram(self, i64 most) except -1 nogil
    cdef int clean_entry(self, Spans raw) except -1 nogil

@cython.final
cdef class ConstantColumn(Column):
    cdef Buffer value, zeros
    cdef i64[2] counts

cdef inline Span entry_of(Column column, i64 entry) noexcept nogil:
    """Return the bytes of an entry of the column's dictionary."""
    return column.spans[entry] if column.spans else span_of(column.base + entry * column.width, column.width)

cdef inline i64 code_of(Column column, i64 cell) noexcept nogil:
    """Return the code of a cell of the column's block."""
    return column.codes[cell] if column.codes else cell
