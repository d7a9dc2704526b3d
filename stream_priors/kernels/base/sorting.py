"""Sorts byte strings: by radix while they are many, and then by comparing."""

import cython
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import i64, u32
from cython.cimports.stream_priors.kernels.base.sorting import Opaque, Sortable, SortKey


def fill_head(key: Sortable, is_integer: cython.bint) -> cython.int:
    """Signed little-endian integers are put in numeric order."""
    memset(key.head, 255 if key.size < 0 else 0, 16)
    if is_integer and 0 < key.size <= 16:
        for at in range(key.size):
            key.head[at] = key.at[key.size - 1 - at]
        key.head[0] ^= 128
    elif key.size > 0:
        memcpy(key.head, key.at, min(key.size, 16))
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compare(first: Opaque, second: Opaque) -> cython.int:
    a, b = cython.cast(Sortable, first), cython.cast(Sortable, second)
    sizes: i64 = cython.cast(i64, cython.cast(u32, a.size)) - cython.cast(u32, b.size)
    order: cython.int = memcmp(a.head, b.head, 16)
    return order or memcmp(a.at, b.at, max(min(a.size, b.size), 0)) or (sizes > 0) - (sizes < 0)


def sort_keys(keys: Sortable, spare: Sortable, count: i64, depth: i64) -> cython.int:
    """The keys agree in their first `depth` bytes."""
    if count < 12 or depth == 16:
        qsort(keys, count, cython.sizeof(SortKey), compare)
        return 0
    ends = cython.declare(u32[257])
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
