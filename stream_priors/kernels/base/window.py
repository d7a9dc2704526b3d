"""A sliding view of a file: the only place where a kernel asks for bytes."""

import os

import cython
from cython.cimports.libc.errno import EINTR, errno
from cython.cimports.libc.string import memmove
from cython.cimports.posix.unistd import pread
from cython.cimports.stream_priors.kernels.base.bits import U8s, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer, view

from stream_priors.model.files import OpenFile


class Loaded:
    """A source that is all in memory, which windows share."""

    descriptor = -1

    def read_into(self, buffer: object, offset: i64) -> i64:
        """There is nothing beyond what a window holds."""
        return 0


class Window:
    def __init__(self, source: OpenFile | Loaded) -> None:
        self.source, self.descriptor = source, source.descriptor
        self.memory = Buffer(1)
        self.start = self.end = 0
        self.at_file_end = False
        if isinstance(source, Loaded):
            loaded: Loaded = source
            self.memory, self.end, self.at_file_end = loaded.memory, loaded.size, True

    def move_to(self, descriptor: cython.int) -> cython.int:
        """Makes it a window on another local file."""
        self.descriptor, self.start, self.end, self.at_file_end = descriptor, 0, 0, False
        return 0

    def held(self, offset: i64) -> i64:
        return self.end - offset if self.start <= offset <= self.end else 0

    def pointer(self, offset: i64) -> U8s:
        return self.memory.u8s + (offset - self.start if self.start <= offset <= self.end else 0)

    def fetch(self, offset: i64, size: i64) -> i64:
        """Holds at least `size` bytes from `offset`, unless the file ends first, and returns how many it holds."""
        held = self.held(offset)
        if held >= size or (self.at_file_end and held):
            return held
        memmove(self.memory.u8s, self.pointer(offset), held)
        self.start, self.end = offset, offset + held
        self.memory.reserve(size)
        self.end += self.read(self.memory.u8s + held, self.end, size - held)
        self.at_file_end = self.end < offset + size
        return self.end - offset

    def load(self, offset: i64, size: i64) -> i64:
        """`fetch`, for a caller that holds the GIL."""
        with cython.nogil:
            held = self.fetch(offset, size)
        return held

    def read(self, into: U8s, offset: i64, size: i64) -> i64:
        """A local file is read here, because taking the GIL for each read stalls the other threads."""
        done: i64 = 0
        if self.descriptor < 0:
            with cython.gil:
                done = self.source.read_into(view(into, size), offset)
            return min(done, size)
        while done < size:
            got: i64 = pread(self.descriptor, into + done, size - done, offset + done)
            if got == 0:
                break
            if got > 0:
                done += got
            elif errno != EINTR:
                code = errno
                raise OSError(code, os.strerror(code))
        return done
