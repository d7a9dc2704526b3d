"""Decodes values that are stored as themselves, and not as dictionary indices.

They are in dictionary pages, and in the data pages of a column that has too many distinct values for a dictionary.
"""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.stream_priors.kernels.base.bits import (
    BLOCK,
    Bytes,
    Cursor,
    CursorRef,
    Span,
    Spans,
    advance,
    i64,
    load32,
    span_of,
    u32,
    unlikely,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.parquet.deltas import find_deltas_end, open_deltas, unpack_deltas
from cython.cimports.stream_priors.kernels.parquet.pages import (
    BYTE_STREAM_SPLIT,
    DELTA_BINARY_PACKED,
    DELTA_LENGTH_BYTE_ARRAY,
    PLAIN,
)

from stream_priors.errors import NotForKernel, damage_error

TOO_FEW_VALUES = "a page has fewer values than it states"


def read_strings(data: CursorRef, count: i64, into: Spans) -> cython.int:
    """Write the spans of the next `count` PLAIN byte arrays to `into`, and move `data` past them."""
    at, left = data.at, data.end - data.at
    for i in range(count):
        size: i64 = load32(at)
        left -= 4 + size
        if unlikely(left < 0):
            raise damage_error(TOO_FEW_VALUES)
        into[i] = span_of(at + 4, size)
        at += 4 + size
    data.at = at
    return 0


def read_fixed(data: CursorRef, count: i64, width: i64) -> Bytes:
    """Move `data` past `count` values of `width` bytes, and return where they start. Raise if it has too few."""
    start = advance(data, count * width)
    if data.failed:
        raise damage_error(TOO_FEW_VALUES)
    return start


class PageValues:
    """Decodes the values of one data page, up to a block at a time."""

    def __init__(self, width: i64) -> None:
        self.width, self.decoded, self.span_memory = width, Buffer(), Buffer()

    def open(self, encoding: i64, data: Cursor) -> cython.int:
        """Start on a page whose values are at `data`. Raise NotForKernel if `encoding` is not one that is handled."""
        self.encoding, self.data = encoding, data
        if encoding == DELTA_BINARY_PACKED and self.width in (4, 8):
            open_deltas(cython.address(self.deltas), data)
        elif encoding == DELTA_LENGTH_BYTE_ARRAY and self.width == 0:
            open_deltas(cython.address(self.deltas), data)
            self.data.at = find_deltas_end(self.deltas)
        elif encoding == BYTE_STREAM_SPLIT and 0 < self.width <= 32:
            self.stride = (data.end - data.at) // self.width
            self.data.end = data.at + self.stride  # of the stream of first bytes
            if (data.end - data.at) % self.width:
                raise damage_error("a page's size is not a multiple of its values' width")
        elif encoding != PLAIN:
            raise NotForKernel
        return 0

    def take_fixed(self, count: i64) -> Bytes:
        """Return the next `count` values of `width` bytes, end to end. They are valid until the next call."""
        width, stride = self.width, self.stride
        if self.encoding == PLAIN:
            return read_fixed(cython.address(self.data), count, width)
        self.decoded.reserve(max(width, 8) * BLOCK)
        into = self.decoded.u8s
        if self.encoding == DELTA_BINARY_PACKED:
            unpack_deltas(cython.address(self.deltas), count, self.decoded.i64s)
            if width == 4:  # they were decoded to eight bytes each
                for i in range(1, count):
                    memcpy(into + 4 * i, into + 8 * i, 4)
            return into
        # BYTE_STREAM_SPLIT has a stream for each byte of a value. They are merged four at a time, and the rest singly.
        streams = read_fixed(cython.address(self.data), count, 1)
        for lane in range(0, width - width % 4, 4):
            a, b = streams + lane * stride, streams + (lane + 1) * stride
            c, d = streams + (lane + 2) * stride, streams + (lane + 3) * stride
            for i in range(count):
                word: u32 = a[i] | b[i] << 8 | c[i] << 16 | cython.cast(u32, d[i]) << 24
                memcpy(into + i * width + lane, cython.address(word), 4)
        for lane in range(width - width % 4, width):
            for i in range(count):
                into[i * width + lane] = streams[lane * stride + i]
        return into

    def take_strings(self, count: i64) -> Spans:
        """Return the spans of the next `count` byte arrays. They are valid until the next call."""
        self.span_memory.reserve(cython.sizeof(Span) * BLOCK)
        spans = self.span_memory.spans
        if self.encoding == PLAIN:
            read_strings(cython.address(self.data), count, spans)
            return spans
        self.decoded.reserve(8 * BLOCK)
        sizes = self.decoded.i64s
        unpack_deltas(cython.address(self.deltas), count, sizes)
        for i in range(count):
            size: i64 = cython.cast(u32, sizes[i])
            spans[i] = span_of(advance(cython.address(self.data), size), size)
        if self.data.failed:
            raise damage_error(TOO_FEW_VALUES)
        return spans
