cimport cython
from stream_priors.kernels.base.bits cimport i64
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.parquet.footer cimport ChunkRef
from stream_priors.kernels.parquet.headers cimport Page, PageRef
from stream_priors.kernels.base.window cimport Window

cdef enum:  # codecs, as parquet.thrift numbers them
    UNCOMPRESSED = 0
    SNAPPY = 1
    GZIP = 2
    ZSTD = 6

cdef enum:  # encodings, likewise
    PLAIN = 0
    PLAIN_DICTIONARY = 2
    RLE = 3
    DELTA_BINARY_PACKED = 5
    DELTA_LENGTH_BYTE_ARRAY = 6
    RLE_DICTIONARY = 8
    BYTE_STREAM_SPLIT = 9

cdef enum:
    MOST_PAGES = 64  # in a batch

cdef enum:  # Snappy's format
    SNAPPY_LITERAL = 0  # in the low two bits of a tag
    SNAPPY_LONG_LITERAL = 60  # from here up, the rest of a tag means that the size follows, in 1 to 4 bytes
    SNAPPY_SIZE_BYTES = 5  # the longest varint that can start a stream

cdef int open_snappy(PageRef page) except -1 nogil

@cython.final
cdef class Pages:
    cdef Window window
    cdef object codecs
    cdef Buffer chunk_memory
    cdef Buffer read_limits  # by chunk: how far one read may go, through chunks that touch
    cdef Buffer joined, inflated  # the compressed pages of the batch, before and after decompression
    cdef ChunkRef chunks
    cdef i64 chunk_count
    cdef i64 chunk  # the one being read, or -1 before the first
    cdef i64 codec  # of the batch
    cdef i64 offset, values_left  # of the next page, and in the rest of its chunk
    cdef i64 gap_start, gap_end  # the offsets of the pages that `keep_rows` left out
    cdef bint opens_chunk  # whether the next page is the first of its chunk
    cdef Page[MOST_PAGES] batch
    cdef i64 batch_size, taken  # the pages in `batch`, and how many of them the column has opened
    cdef bint has_page(self) except -1 nogil
    cdef int refill(self) except -1 nogil
    cdef i64 skip_pages(self, i64 row, i64 end) except -1 nogil
    cdef i64 read_header(self, PageRef page, ChunkRef chunk, i64 ahead, bint with_body) except -1 nogil
    cdef bint read_page(self, PageRef page) except -1 nogil
    cdef int verify_checksums(self) except -1
    cdef int inflate(self) except -1 nogil
    cdef i64 join_streams(self, i64 raw_size) except -1 nogil
