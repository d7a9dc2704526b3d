from stream_priors.kernels.base.bits cimport Cursor, CursorRef, Span, U8s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.parquet.headers cimport PageRef
from stream_priors.kernels.parquet.histogram cimport Histogram
from stream_priors.kernels.parquet.pages cimport Pages
from stream_priors.kernels.parquet.runs cimport Runs, RunsRef
from stream_priors.kernels.parquet.values cimport PageValues

cdef enum:
    BOOLEAN_WIDTH = -1  # the `width` that asks for a column of booleans, which are stored as bits
    NO_DICTIONARY = -1  # the `dictionary_size` until the chunk has one

cdef int open_prefixed_runs(CursorRef body, i64 encoding, int width, RunsRef runs) except -1 nogil

cdef class ParquetColumn(Column):
    cdef Pages pages
    cdef bint is_boolean
    cdef bint indexed  # whether the page holds indices into the dictionary, as booleans are taken to be
    cdef bint has_levels  # whether the block's definition levels were decoded; if not, every cell has a value
    cdef u32 max_definition  # the definition level of a cell that has a value
    cdef int repetition_width  # 0 unless the values are in lists
    cdef i64 left  # cells, in the page
    cdef i64 chunk_rows, rows_left  # all the rows of the chunk, and those not yet taken
    cdef Runs repetitions, definitions, indices
    cdef PageValues values
    cdef i64 dictionary_size
    cdef Buffer dictionary, dictionary_spans
    cdef Buffer levels, nulls  # the block's definition levels, and the bitmap of its null cells
    cdef Buffer dense_codes, all_codes  # the block's codes, without and with those of null cells
    cdef Histogram histogram, level_histogram
    cdef int open_page(self, PageRef page) except -1 nogil
    cdef int read_dictionary(self, PageRef page) except -1 nogil
    cdef int open_levels(self, PageRef page, CursorRef body) except -1 nogil
    cdef int open_values(self, PageRef page, CursorRef body) except -1 nogil
    cdef int use_dictionary(self) noexcept nogil
    cdef int take_cells(self, i64 cells) except -1 nogil
    cdef int take_indices(self, i64 count) except -1 nogil
    cdef int take_small_indices(self, i64 count) except -1 nogil
    cdef int take_values(self, i64 count) except -1 nogil
    cdef i64 count_present(self) except -1 nogil
    cdef int consume_rows(self, i64 rows) except -1 nogil
