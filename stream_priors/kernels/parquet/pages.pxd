cimport cython
from stream_priors.kernels.base.bits cimport i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.footer cimport Chunks
from stream_priors.kernels.parquet.headers cimport Page, PageRef
from stream_priors.kernels.base.window cimport Window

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

@cython.final
cdef class Pages:
    cdef Window window
    cdef object codecs
    cdef Buffer chunk_memory, reaches, gathered, inflated
    cdef Chunks chunks
    cdef i64 chunk_count, chunk, codec, offset, values_left
    cdef i64 gap_start, gap_end  # the offsets of the pages that `keep_rows` left out
    cdef bint opens_chunk
    cdef Page[MOST_PAGES] batch
    cdef i64 batch_size, taken
    cdef bint has_page(self) except -1 nogil
    cdef int refill(self) except -1 nogil
    cdef i64 pass_pages(self, i64 row, i64 end) except -1 nogil
    cdef i64 read_header(self, PageRef page, Chunks chunk, i64 ahead, bint with_body) except -1 nogil
    cdef bint read_page(self, PageRef page) except -1 nogil
    cdef int verify(self) except -1
    cdef int inflate(self) except -1 nogil
    cdef i64 gather(self, i64 raw_size) except -1 nogil
