"""Reads the Thrift header in front of each page, and checks its sizes before anything relies on them."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.stream_priors.kernels.base.bits import CursorRef, i64, u32
from cython.cimports.stream_priors.kernels.parquet.headers import (
    DATA_PAGE,
    DATA_PAGE_V2,
    DICTIONARY_PAGE,
    Page,
    PageRef,
)
from cython.cimports.stream_priors.kernels.parquet.thrift import STRUCT, TRUE, first_field, integer, next_field, skip

from stream_priors.errors import DataError, damage_error

LARGEST_PAGE = cython.declare(i64, 1 << 30)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_fields(cursor: CursorRef, page: PageRef, parent: i64) -> cython.int:
    """`place` is a field's number in parquet.thrift, plus 100 times the number of the struct that it is in."""
    field = first_field()
    while next_field(cursor, cython.address(field)):
        place = parent * 100 + field.id if 0 < field.id < 100 else 0
        if place in (5, 7, 8) and field.kind == STRUCT:
            page.has_details |= place == (5 if page.kind == DATA_PAGE else 7 if page.kind == DICTIONARY_PAGE else 8)
            read_fields(cursor, page, place)
        elif place == 1:
            page.kind = integer(cursor, field.kind)
        elif place == 2:
            page.raw_size = integer(cursor, field.kind)
        elif place == 3:
            page.stored_size = integer(cursor, field.kind)
        elif place == 4:
            page.has_checksum, page.checksum = True, cython.cast(u32, integer(cursor, field.kind))
        elif place in (501, 701, 801):
            page.values = integer(cursor, field.kind)
        elif place in (502, 702, 804):
            page.encoding = integer(cursor, field.kind)
        elif place == 503:
            page.definition_encoding = integer(cursor, field.kind)
        elif place == 504:
            page.repetition_encoding = integer(cursor, field.kind)
        elif place == 805:
            page.definition_size = integer(cursor, field.kind)
        elif place == 806:
            page.repetition_size = integer(cursor, field.kind)
        else:
            page.compressed &= place != 807 or field.kind == TRUE
            skip(cursor, field.kind, 0)
    return 0


def parse_header(cursor: CursorRef, page: PageRef, compressed: cython.bint) -> cython.int:
    """Writes all of `page`. The cursor fails if the header is cut short."""
    memset(page, 0, cython.sizeof(Page))
    page.kind, page.stored_size, page.compressed = -1, -1, compressed
    return read_fields(cursor, page, 0)


def check_header(page: PageRef, room: i64) -> cython.int:
    if page.kind != DATA_PAGE_V2:
        page.definition_size = page.repetition_size = 0
    if not 0 <= page.stored_size <= room:
        raise damage_error("a page runs past the end of its column chunk")
    if max(page.raw_size, page.stored_size) > LARGEST_PAGE:
        raise DataError("a page is over the limit of 1 GiB; the file may be damaged")
    smaller = min(page.raw_size, page.stored_size)
    if (
        not (0 <= page.definition_size <= smaller and 0 <= page.repetition_size <= smaller - page.definition_size)
        or page.values >> 31
        or not (page.has_details or page.kind not in (DATA_PAGE, DICTIONARY_PAGE, DATA_PAGE_V2))
    ):
        raise damage_error("a page header makes no sense")
    return 0
