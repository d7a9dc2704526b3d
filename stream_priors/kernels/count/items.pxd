cimport cython
from stream_priors.kernels.base.bits cimport I64s, Sums, U8s, U32s, i64, u8, u32
from stream_priors.kernels.base.buffer cimport Buffer
from stream_priors.kernels.count.bitmap cimport Bitmap
from stream_priors.kernels.count.lists cimport Lists
from stream_priors.kernels.count.sums cimport JointSums

cdef enum:  # the kinds of item
    LABELLED = 0
    MISSING = 1

cdef enum:
    SAMPLES = 16  # the cells that are looked at to guess a block's commonest code
    LONGEST_SWEPT_ROW = 255  # cells; its lengths must fit in a byte
    NO_CODE = 255  # the byte code of a cell that a sweep is to skip
    SLOTS_AT_ONCE = 16  # a row writes this many slots even if it has fewer rare items, which spares a branch

cdef struct Cells:  # a block of a list column
    i64 size
    U32s codes  # NULL if there are only `byte_codes`
    U8s byte_codes  # NULL unless there are few enough codes to sweep
    i64 code_count  # how many codes there are, if there are `byte_codes`
    U32s table  # each code's place in the sums; NULL if the codes are the places
    U8s kept  # 1 for each cell that counts as an item; NULL if all do
    I64s times  # the `--count` of each cell's row, or NULL
    Sums counts  # where to count the items, by place; NULL if that is done already

@cython.final
cdef class Items(Lists):
    cdef JointSums sums
    cdef Buffer label_kinds, kinds  # by label id, and by place in `sums`
    cdef i64 labels_known, places_known  # how many of each have their kind
    # These describe the block.
    cdef Cells cells
    cdef Buffer flags  # a byte for each cell, from which a Bitmap is filled
    cdef Bitmap starts, items, runs  # the cells that start a row, that count as items, and that start a run
    cdef Buffer wide_codes, narrow_codes  # copies of the codes, in the size that the column did not give
    # These are for sweeps.
    cdef Bitmap missing
    cdef Buffer cell_lengths  # a byte for each cell, and for each kind: its row's items of that kind
    # These are for the rare items.
    cdef Bitmap rare
    cdef u32 common  # the place of the items that are not rare
    cdef Buffer rare_places, rare_slots  # for each rare item: its place, and its row's first slot in `row_lengths`
    cdef Buffer missing_before  # for each rare item and then the end: how many earlier rare items are missing
    cdef Buffer row_lengths  # at 2 * row + kind: the row's items of that kind, times its count
    # These belong to the row that the last block ended in.
    cdef Buffer held, held_places  # its items by place, and a list of the places that have any
    cdef i64 held_place_count, held_times
    cdef int learn_kinds(self) except -1 nogil
    cdef int mark_missing_labels(self, i64 first, i64 end) except -1
    cdef int add_block(self) except -1 nogil
    cdef U32s codes_between(self, i64 start, i64 end) except NULL nogil
    cdef bint sweep_rows(self, U32s starts, i64 rows) except -1 nogil
    cdef int find_missing(self, i64 end) except -1 nogil
    cdef int find_rare(self, i64 start, i64 end) except -1 nogil
    cdef int measure_rows(self, U32s starts, i64 rows) except -1 nogil
    cdef int add_rare(self) noexcept nogil
    cdef int hold_cells(self, i64 start, i64 end) except -1 nogil
    cdef int close_row(self) noexcept nogil

cdef void fill_range(U8s memory, i64 start, i64 end, u8 value) noexcept nogil
cdef u32 guess_common(U32s codes, i64 cells) noexcept nogil
