cimport cython
from stream_priors.kernels.base.bits cimport Bytes, CursorRef, Span, i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.footer cimport Chunks
from stream_priors.kernels.base.window cimport Window

cdef enum:
    DATA_PAGE = 0
    DICTIONARY_PAGE = 2
    DATA_PAGE_V2 = 3

cdef enum:
    UNCOMPRESSED = 0
    SNAPPY = 1
    GZIP = 2
    ZSTD = 6

cdef enum:
    PLAIN = 0
    PLAIN_DICTIONARY = 2
    RLE = 3
    DELTA_BINARY_PACKED = 5
    DELTA_LENGTH_BYTE_ARRAY = 6
    RLE_DICTIONARY = 8
    BYTE_STREAM_SPLIT = 9

cdef enum:
    MOST_PAGES = 64

cdef struct Page:
    i64 kind, values, encoding, definition_encoding, repetition_encoding
    i64 stored_size, raw_size, repetition_size, definition_size, checksum
    bint compressed, has_checksum, has_details, opens_chunk
    Chunks chunk
    Bytes stored  # a v2 page has its levels here
    Span stream  # the part of the compressed body that can be joined to others
    Span body  # once decompressed
ctypedef Page* PageRef

@cython.final
cdef class Pages:
    cdef Window window
    cdef object codecs
    cdef Buffer chunk_memory, reaches, gathered, inflated
    cdef Chunks chunks
    cdef i64 chunk_count, chunk, codec, offset, values_left
    cdef bint opens_chunk
    cdef Page[MOST_PAGES] batch
    cdef i64 batch_size, taken
    cdef bint has_page(self) except -1 nogil
    cdef int refill(self) except -1 nogil
    cdef bint read_page(self, PageRef page) except -1 nogil
    cdef int verify(self) except -1
    cdef int inflate(self) except -1 nogil
    cdef i64 gather(self, i64 raw_size) except -1 nogil
