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
from cython.cimports.stream_priors.kernels.parquet.thrift import (
    STRUCT,
    TRUE,
    first_field,
    next_field,
    read_integer,
    skip,
)

from stream_priors.errors import DataError, damage_error

LARGEST_PAGE = cython.declare(i64, 1 << 30)


def read_fields(cursor: CursorRef, page: PageRef, parent: i64) -> cython.int:
    """Read the struct at `cursor` into `page`. `parent` is the struct's field id, or 0 for the header itself.

    A field is known by a key: its id in parquet.thrift, plus 100 times `parent`.
    """
    field = first_field()
    while next_field(cursor, cython.address(field)):
        key = parent * 100 + field.id if 0 < field.id < 100 else 0
        if key in (5, 7, 8) and field.kind == STRUCT:
            if page.kind == DATA_PAGE:
                page.has_details |= key == 5  # data_page_header
            elif page.kind == DICTIONARY_PAGE:
                page.has_details |= key == 7  # dictionary_page_header
            else:
                page.has_details |= key == 8  # data_page_header_v2
            read_fields(cursor, page, key)
        elif key == 1:  # type
            page.kind = read_integer(cursor, field.kind)
        elif key == 2:  # uncompressed_page_size
            page.raw_size = read_integer(cursor, field.kind)
        elif key == 3:  # compressed_page_size
            page.stored_size = read_integer(cursor, field.kind)
        elif key == 4:  # crc
            page.has_checksum, page.checksum = True, cython.cast(u32, read_integer(cursor, field.kind))
        elif key in (501, 701, 801):  # num_values
            page.values = read_integer(cursor, field.kind)
        elif key in (502, 702, 804):  # encoding
            page.encoding = read_integer(cursor, field.kind)
        elif key == 503:  # definition_level_encoding
            page.definition_encoding = read_integer(cursor, field.kind)
        elif key == 504:  # repetition_level_encoding
            page.repetition_encoding = read_integer(cursor, field.kind)
        elif key == 805:  # definition_levels_byte_length
            page.definition_size = read_integer(cursor, field.kind)
        elif key == 806:  # repetition_levels_byte_length
            page.repetition_size = read_integer(cursor, field.kind)
        elif key == 807:  # is_compressed
            page.compressed &= field.kind == TRUE
            skip(cursor, field.kind, 0)
        else:
            skip(cursor, field.kind, 0)
    return 0


def parse_header(cursor: CursorRef, page: PageRef, compressed: cython.bint) -> cython.int:
    """Clear `page`, and fill it from the header at `cursor`, which fails if the header is cut short.

    `compressed` says whether the column chunk has a codec.
    """
    memset(page, 0, cython.sizeof(Page))
    page.kind, page.stored_size, page.compressed = -1, -1, compressed  # neither -1 is valid, if its field is absent
    return read_fields(cursor, page, 0)


def check_header(page: PageRef, room: i64) -> cython.int:
    """Raise unless the header of `page` is consistent, and its body fits in `room` bytes.

    Also zeroes the sizes of the levels, in any page but a v2 one.
    """
    if page.kind != DATA_PAGE_V2:
        page.definition_size = page.repetition_size = 0
    if not 0 <= page.stored_size <= room:
        raise damage_error("a page runs past the end of its column chunk")
    if max(page.raw_size, page.stored_size) > LARGEST_PAGE:
        raise DataError("a page is over the limit of 1 GiB; the file may be damaged")
    smaller = min(page.raw_size, page.stored_size)
    if (
        not (0 <= page.definition_size <= smaller and 0 <= page.repetition_size <= smaller - page.definition_size)
        or page.values >> 31  # negative, or too large for 32 bits
        or (page.kind in (DATA_PAGE, DICTIONARY_PAGE, DATA_PAGE_V2) and not page.has_details)
    ):
        raise damage_error("a page header makes no sense")
    return 0
