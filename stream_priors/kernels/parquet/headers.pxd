from stream_priors.kernels.base.bits cimport Bytes, CursorRef, Span, i64
from stream_priors.kernels.parquet.footer cimport ChunkRef

cdef enum:  # the kinds of page that are read, as parquet.thrift numbers them
    DATA_PAGE = 0
    DICTIONARY_PAGE = 2
    DATA_PAGE_V2 = 3

cdef struct Page:
    i64 kind, values, encoding, definition_encoding, repetition_encoding
    i64 stored_size, raw_size  # in the file, and once decompressed
    i64 repetition_size, definition_size  # of the levels of a v2 page, which are never compressed
    i64 checksum
    bint compressed, has_checksum
    bint has_details  # whether the header has the inner struct that its kind of page needs
    bint opens_chunk  # whether it is the first page that is read from its column chunk
    ChunkRef chunk
    Bytes stored  # the bytes after the header, which in a v2 page start with the levels
    Span stream  # the part of the compressed body that can be joined to others
    Span body  # once decompressed
ctypedef Page* PageRef

cdef int read_fields(CursorRef cursor, PageRef page, i64 parent) noexcept nogil
cdef int parse_header(CursorRef cursor, PageRef page, bint compressed) noexcept nogil
cdef int check_header(PageRef page, i64 room) except -1 nogil
