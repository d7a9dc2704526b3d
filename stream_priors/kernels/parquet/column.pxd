from stream_priors.kernels.base.bits cimport Cursor, CursorRef, Span, U8s, i64, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.column cimport Column
from stream_priors.kernels.parquet.headers cimport PageRef
from stream_priors.kernels.parquet.histogram cimport Histogram
from stream_priors.kernels.parquet.pages cimport Pages
from stream_priors.kernels.parquet.runs cimport Runs, RunsRef
from stream_priors.kernels.parquet.values cimport Values

cdef class ParquetColumn(Column):
    cdef Pages pages
    cdef bint is_boolean, indexed, has_levels
    cdef u32 defined  # the definition level of a value
    cdef int repetition_width  # 0 unless the values are in lists
    cdef i64 left  # cells, in the page
    cdef i64 chunk_rows, rows_left
    cdef Runs repetitions, definitions, indices
    cdef Values values
    cdef i64 dictionary_size  # -1 until the chunk has one
    cdef Buffer dictionary, dictionary_spans, levels, nulls, dense_codes, all_codes
    cdef Histogram histogram, level_histogram
    cdef int open_page(self, PageRef page) except -1 nogil
    cdef int read_dictionary(self, PageRef page) except -1 nogil
    cdef int open_levels(self, PageRef page, CursorRef body) except -1 nogil
    cdef int open_values(self, PageRef page, CursorRef body) except -1 nogil
    cdef int show_dictionary(self) noexcept nogil
    cdef int take_cells(self, i64 cells) except -1 nogil
    cdef int take_indices(self, i64 count) except -1 nogil
    cdef int take_values(self, i64 count) except -1 nogil
    cdef i64 count_present(self) except -1 nogil
    cdef int use_rows(self, i64 rows) except -1 nogil
