"""Memory that grows, frees itself, and always has PADDING readable bytes after it."""

import sys

import cython
from cython.cimports.cpython.buffer import PyBUF_WRITE
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.posix.mman import madvise
from cython.cimports.stream_priors.kernels.base.bits import PADDING, Bytes, F64s, I64s, Spans, Sums, U8s, U32s, i64

HUGE_PAGE = cython.declare(i64, 2 << 20)
MADV_HUGEPAGE = cython.declare(cython.int, 14 if sys.platform == "linux" else 0)


class Buffer:
    def __init__(self, size: i64 = 0) -> None:
        self.capacity = -1
        if size:
            self.reserve(size)

    def __dealloc__(self) -> None:
        free(self.u8s)

    def point_at(self, memory: U8s) -> cython.int:
        self.u8s = memory
        self.u32s = cython.cast(U32s, memory)
        self.i64s = cython.cast(I64s, memory)
        self.f64s = cython.cast(F64s, memory)
        self.spans = cython.cast(Spans, memory)
        self.sums = cython.cast(Sums, memory)
        return 0

    def reserve(self, size: i64) -> cython.int:
        """Keeps the content, but may move it."""
        if size > self.capacity:
            size = max(size, self.capacity + self.capacity // 2)
            is_huge: cython.bint = MADV_HUGEPAGE and size >= HUGE_PAGE
            if is_huge:  # Linux aligns a mapping of whole huge pages; the spare bytes are for malloc's header
                size = ((size + 2 * PADDING - 1) // HUGE_PAGE + 1) * HUGE_PAGE - 2 * PADDING
            memory = cython.cast(U8s, realloc(self.u8s, size + PADDING))
            if not memory:
                raise MemoryError
            if is_huge:  # a large table is read at random, and with small pages most reads miss the TLB
                madvise(memory - cython.cast(i64, memory) % 4096, size + PADDING, MADV_HUGEPAGE)
            memset(memory + size, 0, PADDING)
            self.point_at(memory)
            self.capacity = size
        return 0

    def reserve_zeroed(self, size: i64) -> cython.int:
        if size > self.capacity:
            held = max(self.capacity, 0)
            self.reserve(size)
            memset(self.u8s + held, 0, self.capacity - held)
        return 0

    def put(self, offset: i64, data: Bytes, size: i64) -> i64:
        """Copies `data` in at `offset`, and returns the offset after it."""
        self.reserve(offset + size)
        if size:
            memcpy(self.u8s + offset, data, size)
        return offset + size

    def release(self) -> cython.int:
        free(self.u8s)
        self.point_at(cython.NULL)
        self.capacity = -1
        return 0


def view(at: Bytes, size: i64) -> object:
    """Lends memory to a library for the length of one call."""
    return PyMemoryView_FromMemory(cython.cast(cython.p_char, at), size, PyBUF_WRITE)
