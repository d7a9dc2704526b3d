from stream_priors.kernels.base.bits cimport Bytes, CursorRef, Span, i64
from stream_priors.kernels.parquet.footer cimport Chunks

cdef enum:
    DATA_PAGE = 0
    DICTIONARY_PAGE = 2
    DATA_PAGE_V2 = 3

cdef struct Page:
    i64 kind, values, encoding, definition_encoding, repetition_encoding
    i64 stored_size, raw_size, repetition_size, definition_size, checksum
    bint compressed, has_checksum, has_details, opens_chunk
    Chunks chunk
    Bytes stored  # a v2 page has its levels here
    Span stream  # the part of the compressed body that can be joined to others
    Span body  # once decompressed
ctypedef Page* PageRef

cdef int parse_header(CursorRef cursor, PageRef page, bint compressed) noexcept nogil
cdef int check_header(PageRef page, i64 room) except -1 nogil
