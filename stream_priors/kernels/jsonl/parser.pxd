cimport cython
from cpython.ref cimport PyObject
from stream_priors.kernels.base.bits cimport Bytes, i32, i64, load, u8, u64, unlikely
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.base.keys cimport Keys
from stream_priors.kernels.jsonl.tokens cimport LineRef

cdef enum:
    ROOT = 1  # the id of the member that stands for a whole line

# The text before a value in an object, such as `, "label": `; or the text that closes the object.
cdef struct Member:
    u64[2] words  # its first 16 bytes
    u64[2] masks  # which bits of `words` are part of the text
    i32 size
    bint closes  # whether it is the text that closes the object
    bint is_watched  # whether the finder is to see the keys inside its value; so is any member with links
    i32 first_link, end_link  # its range in the parser's `links`
    i32 inner  # the member that last came first in its value
    i32 next  # and the one that last came after it
ctypedef Member* Members

cdef inline bint starts_as(Bytes at, Members member) noexcept nogil:
    """Return whether the text at `at` matches that of `member`, in its first 16 bytes."""
    if unlikely(load(at) & member.masks[0] != member.words[0]):
        return False
    return member.size <= 8 or load(at + 8) & member.masks[1] == member.words[1]

# Ties a member to a column that is its value, or lies inside its value.
cdef struct Link:
    PyObject* values  # the column's Values
    bint is_leaf  # whether the column is the member's value itself
    i32 outer  # the same column's link in the member around this one
    i64 cells, depth  # the column's, when this member's object opened
ctypedef Link* Links

@cython.final
cdef class Parser:
    cdef tuple columns
    cdef PyObject** column_items  # the same, in reach without the GIL
    cdef object finder
    cdef list paths  # by member
    cdef Keys texts  # gives each member its id, by a key of its parent's id (8 bytes) and then its text
    cdef Buffer member_memory, link_memory, scratch
    cdef Members members
    cdef Links links
    cdef i64 link_count
    cdef int start_batch(self) except -1 nogil
    cdef int forget_members(self) except -1
    cdef Bytes parse_object(self, LineRef line, Bytes at, i64 parent, i64 lists, i64 depth) except? NULL nogil
    cdef Bytes parse_value(self, LineRef line, Bytes at, i64 id, i64 lists, i64 depth) except? NULL nogil
    cdef inline bint is_at(self, LineRef line, Bytes at, i64 id) noexcept nogil
    cdef inline int append_scalar(self, i64 id, Bytes at, Bytes end, u8 kind) noexcept nogil
    cdef i64 look_up(self, LineRef line, Bytes at, i64 parent, i64 previous) except -1 nogil
    cdef int add_member(self, i64 parent, Bytes at, i64 size) except -1
    cdef int add_links(self, i64 id, i64 parent, object found) except -1
