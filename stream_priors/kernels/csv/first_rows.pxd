cimport cython
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.csv.separators cimport Separators

@cython.final
cdef class FirstRows:
    cdef Buffer sample, scratch
    cdef Separators separators
    cdef list first_cells
    cdef readonly list widths
    cdef readonly bint in_quotes
