"""Sorts byte strings: by radix while they are many, and then by comparing them."""

import cython
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import i64, u32
from cython.cimports.stream_priors.kernels.base.sorting import (
    HEAD_BYTES,
    HIGHEST_BYTE,
    SIGN_BIT,
    Opaque,
    Sortable,
    SortKey,
)


def fill_head(key: Sortable, is_integer: cython.bint) -> cython.int:
    """Write `key.head` from the key's bytes. With `is_integer`, signed little-endian keys sort in numeric order."""
    memset(key.head, HIGHEST_BYTE if key.size < 0 else 0, HEAD_BYTES)
    if is_integer and 0 < key.size <= HEAD_BYTES:
        for at in range(key.size):
            key.head[at] = key.at[key.size - 1 - at]
        key.head[0] ^= SIGN_BIT
    elif key.size > 0:
        memcpy(key.head, key.at, min(key.size, HEAD_BYTES))
    return 0


def compare(first: Opaque, second: Opaque) -> cython.int:
    """Compare two SortKeys for `qsort`: by head, then by bytes, then by size."""
    a, b = cython.cast(Sortable, first), cython.cast(Sortable, second)
    size_difference: i64 = cython.cast(i64, cython.cast(u32, a.size)) - cython.cast(u32, b.size)
    order: cython.int = memcmp(a.head, b.head, HEAD_BYTES)
    return order or memcmp(a.at, b.at, max(min(a.size, b.size), 0)) or (size_difference > 0) - (size_difference < 0)


def sort_keys(keys: Sortable, spare: Sortable, count: i64, depth: i64) -> cython.int:
    """Sort `count` `keys` in place, given that they agree in their first `depth` bytes.

    `spare` is scratch space for as many keys.
    """
    if count < 12 or depth == HEAD_BYTES:
        qsort(keys, count, cython.sizeof(SortKey), compare)
        return 0
    ends = cython.declare(u32[257])  # for each byte value: first its count, then where its keys start, then their end
    memset(ends, 0, 4 * 257)
    for i in range(count):
        ends[keys[i].head[depth] + 1] += 1
    if ends[keys[0].head[depth] + 1] == count:
        return sort_keys(keys, spare, count, depth + 1)
    for i in range(256):
        ends[i + 1] += ends[i]
    for i in range(count):
        spare[ends[keys[i].head[depth]]] = keys[i]
        ends[keys[i].head[depth]] += 1
    memcpy(keys, spare, count * cython.sizeof(SortKey))
    start: i64 = 0
    for i in range(256):
        if ends[i] - start > 1:
            sort_keys(keys + start, spare, ends[i] - start, depth + 1)
        start = ends[i]
    return 0
