cimport cython
from stream_priors.kernels.base.bits cimport Bytes, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.jsonl.lines cimport Lines
from stream_priors.kernels.jsonl.parser cimport Member, Parser
from stream_priors.kernels.jsonl.tokens cimport Line
from stream_priors.kernels.jsonl.values cimport Values

ctypedef Bytes* Cursors

@cython.final
cdef class Sweep:
    cdef Lines lines
    cdef Parser parser
    cdef Line batch  # all of its lines, as if they were one
    cdef Buffer cursor_memory
    cdef Cursors cursors  # how far each line has been read
    cdef Buffer nowhere  # zeros, which match no member. The cursor of a line that is given up points here
    cdef bint read(self) except -1 nogil
    cdef i64 find_unswept(self, i64 first) noexcept nogil
    cdef bint read_object(self, i64 parent) noexcept nogil
    cdef int check_long_text(self, Bytes text, i64 size) noexcept nogil
    cdef int skip_texts(self, Member member) noexcept nogil
    cdef int skip_members(self, Member member) noexcept nogil
    cdef int read_members(self, Member member, Values values) noexcept nogil
