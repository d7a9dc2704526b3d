"""PLAIN values, which dictionary pages and the pages after a dictionary overflows are made of."""

import cython
from cython.cimports.stream_priors.kernels.bits import Bytes, CursorRef, Spans, advance, i64, load32, span_of, unlikely

from stream_priors.errors import damaged


def cut_strings(data: CursorRef, count: i64, into: Spans) -> cython.int:
    at, left = data.at, data.end - data.at
    for i in range(count):
        size: i64 = load32(at)
        left -= 4 + size
        if unlikely(left < 0):
            raise damaged("a page has fewer values than it states")
        into[i] = span_of(at + 4, size)
        at += 4 + size
    data.at = at
    return 0


def cut_fixed(data: CursorRef, count: i64, width: i64) -> Bytes:
    start = advance(data, count * width)
    if data.failed:
        raise damaged("a page has fewer values than it states")
    return start
