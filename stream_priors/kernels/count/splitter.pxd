cimport cython
from libc.string cimport memcmp, strlen
from stream_priors.kernels.base.bits cimport CursorRef, Span, i64, u8
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.count.column cimport Column

cdef enum:
    BRACKET_DISTANCE = 2  # from "[" to "]", and from "{" to "}", in ASCII

cdef enum Parsed:
    NOT_A_LIST
    A_LIST
    CUT_SHORT  # NumPy wrote "..." in place of some items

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

cdef bint is_null(Span text) noexcept nogil
cdef bint is_boolean(Span text) noexcept nogil

cdef inline bint is_word(Span text, const char* word) noexcept nogil:
    """Return whether `text` is exactly `word`."""
    return text.size == <i64>strlen(word) and memcmp(text.at, word, text.size) == 0

cdef inline bint is_number(Span text) noexcept nogil:
    """Return whether `text` has a digit, and nothing but digits, signs, points and exponent letters."""
    cdef i64 i, digits = 0
    for i in range(text.size):
        if c'0' <= text.at[i] <= c'9':
            digits += 1
        elif text.at[i] not in b"+-.eE":
            return False
    return digits > 0
