"""A `Buffer` is memory that grows, frees itself, and always has PADDING readable bytes after it.

Its fields `u8s`, `u32s` and so on point at the same bytes, as each type. A large buffer is mapped in huge pages: it is
most often a table that is read at random, and with small pages nearly every read would miss the TLB.
"""

import sys

import cython
from cython.cimports.cpython.buffer import PyBUF_WRITE
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.posix.mman import MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, madvise, mmap, munmap
from cython.cimports.stream_priors.kernels.base.bits import PADDING, Bytes, F64s, I64s, Spans, Sums, U8s, U32s, i64

HUGE_PAGE = cython.declare(i64, 2 << 20)
MADV_HUGEPAGE = cython.declare(cython.int, 14 if sys.platform == "linux" else 0)


def map_zeros(size: i64) -> U8s:
    """Map `size` bytes of zeros, in huge pages where the system has them."""
    memory = mmap(cython.NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0)
    if memory == MAP_FAILED:
        raise MemoryError
    if MADV_HUGEPAGE:
        madvise(memory, size, MADV_HUGEPAGE)
    return cython.cast(U8s, memory)


class Buffer:
    def __init__(self, size: i64 = 0) -> None:
        self.capacity = -1
        if size:
            self.reserve(size)

    def __dealloc__(self) -> None:
        self.release()

    def point_at(self, memory: U8s) -> cython.int:
        """Point every typed field at `memory`."""
        self.u8s = memory
        self.u32s = cython.cast(U32s, memory)
        self.i64s = cython.cast(I64s, memory)
        self.f64s = cython.cast(F64s, memory)
        self.spans = cython.cast(Spans, memory)
        self.sums = cython.cast(Sums, memory)
        return 0

    def reserve(self, size: i64) -> cython.int:
        """Grow to at least `size` bytes. The content is kept but may move, so earlier pointers to it go stale."""
        if size <= self.capacity:
            return 0
        size = max(size, self.capacity + self.capacity // 2)
        if size < HUGE_PAGE:
            memory = cython.cast(U8s, realloc(self.u8s, size + PADDING))
            if not memory:
                raise MemoryError
            memset(memory + size, 0, PADDING)
        else:
            size += -(size + PADDING) & (HUGE_PAGE - 1)  # Linux aligns a mapping that is a whole number of huge pages
            memory = map_zeros(size + PADDING)
            if self.u8s:
                memcpy(memory, self.u8s, self.capacity)
            self.release()
        self.capacity = size
        return self.point_at(memory)

    def reserve_zeroed(self, size: i64) -> cython.int:
        """Grow as `reserve` does, and fill the added bytes with zeros."""
        if size > self.capacity:
            old_capacity = max(self.capacity, 0)
            self.reserve(size)
            if self.capacity < HUGE_PAGE:
                memset(self.u8s + old_capacity, 0, self.capacity - old_capacity)
        return 0

    def put(self, offset: i64, data: Bytes, size: i64) -> i64:
        """Copy `size` bytes of `data` in at `offset`, growing if need be, and return the offset after them."""
        self.reserve(offset + size)
        if size:
            memcpy(self.u8s + offset, data, size)
        return offset + size

    def release(self) -> cython.int:
        """Free the memory. The buffer can grow again afterwards."""
        if self.capacity < HUGE_PAGE:
            free(self.u8s)
        else:
            munmap(self.u8s, self.capacity + PADDING)
        self.point_at(cython.NULL)
        self.capacity = -1
        return 0


def view(at: Bytes, size: i64) -> object:
    """Return a writable memoryview of `size` bytes. It does not own them, so lend it only for one call."""
    return PyMemoryView_FromMemory(cython.cast(cython.p_char, at), size, PyBUF_WRITE)
