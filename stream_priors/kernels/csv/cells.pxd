cimport cython
from stream_priors.kernels.base.bits cimport Bytes, Span, Spans, U8s, U32s, i64, span_of
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.csv.characters cimport CR
from stream_priors.kernels.csv.names cimport Names
from stream_priors.kernels.csv.separators cimport Separators

cdef bint holds_data(Bytes row, Bytes end, Separators dialect) noexcept nogil
cdef Span clean_cell(Span cell, Separators dialect, U8s scratch) noexcept nogil

cdef inline Span drop_final_cr(Span cell) noexcept nogil:
    """Return `cell` without the CR that a CRLF leaves at the end of a row's last cell."""
    cell.size -= cell.size > 0 and cell.at[cell.size - 1] == CR
    return cell

cdef inline Span cell_at(Bytes data, U32s bounds, i64 cell) noexcept nogil:
    """Return the bytes of a cell as they are in `data`. `bounds` is from `Separators.find`."""
    return span_of(data + bounds[cell], bounds[cell + 1] - bounds[cell] - 1)

@cython.final
cdef class CsvColumn(Column):
    cdef Separators separators
    cdef i64 position  # of the column in a row
    cdef bint is_lazy
    cdef Names nulls  # the spellings of null, or None
    # The rows from `load` that have not been taken: their text, the first cell of each, and how many they are.
    cdef Bytes data
    cdef U32s first_cells
    cdef i64 left
    cdef Buffer span_memory, scratch
    cdef int load(self, Bytes data, U32s first_cells, i64 rows) noexcept nogil
    cdef Span read_value(self, Span raw, U8s scratch) noexcept nogil
