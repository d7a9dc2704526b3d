cimport cython
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.csv.separators cimport Separators

@cython.final
cdef class FirstRows:
    cdef Buffer sample, scratch
    cdef Separators separators
    cdef list first_cells  # by row: the index of its first cell in `separators.bounds`
    cdef readonly list widths  # by row: its number of cells
    cdef readonly bint in_quotes  # whether a quote is open at the end of the sample
