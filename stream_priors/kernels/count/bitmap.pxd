cimport cython
from stream_priors.kernels.base.bits cimport U8s, U32s, i64, low_bits, popcount, u64
from stream_priors.kernels.base.buffer cimport Buffer

cdef struct Word:
    u64 bits  # of 64 cells
    i64 before  # how many bits are set in the words before it
ctypedef Word* Words

@cython.final
cdef class Bitmap:
    cdef Buffer word_memory, position_memory
    cdef Words words
    cdef i64 cells, count  # all the cells, and those in the set
    cdef int fill(self, U8s flags, i64 cells) except -1 nogil
    cdef U32s list_cells(self) except NULL nogil

cdef inline i64 count_before(Words words, u64 cell) noexcept nogil:
    """Return how many cells of a Bitmap lie before `cell`, which may be one past the end of the block."""
    return words[cell >> 6].before + popcount(words[cell >> 6].bits & low_bits(cell & 63))
