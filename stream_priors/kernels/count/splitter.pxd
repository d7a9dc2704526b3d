cimport cython
from stream_priors.kernels.base.bits cimport CursorRef, Span, i64, u8
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.column cimport Column

cdef enum Parsed:
    NOT_A_LIST, A_LIST, CUT_SHORT

@cython.final
cdef class Splitter(Column):
    cdef Column text
    cdef bint is_text, takes_words
    cdef bytes separator_bytes
    cdef Span separator
    cdef Buffer piece_memory, code_memory, mark_memory
    cdef Keys escaped  # the quoted items that have a backslash in them
    cdef list unescaped
    cdef Buffer unescaped_spans
    cdef int read_cell(self, Span cell) except -1 nogil
    cdef int split(self, Span cell) except -1 nogil
    cdef int parse(self, Span cell, bint has_words) except -1 nogil
    cdef int read_literal(self, CursorRef cursor, bint may_be_call) except -1 nogil
    cdef int read_word(self, CursorRef cursor, u8 opener) except -1 nogil
    cdef int read_quoted(self, CursorRef cursor) except -1 nogil
    cdef int keep_unescaped(self, i64 id, bytes text) except -1
    cdef int append(self, Span piece, u8 mark) except -1 nogil
