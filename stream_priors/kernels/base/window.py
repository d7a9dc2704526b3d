"""A `Window` keeps a sliding part of a file in memory. It is how kernels ask for a file's bytes."""

import os

import cython
from cython.cimports.libc.errno import EINTR, errno
from cython.cimports.libc.string import memmove
from cython.cimports.posix.unistd import pread
from cython.cimports.stream_priors.kernels.base.bits import U8s, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer, view

from stream_priors.model.files import OpenFile


class Loaded:
    """A source whose bytes are all in `memory` already. Windows on it share that memory."""

    descriptor = -1  # OpenFile's value for "not a local file"

    def read_into(self, buffer: object, offset: i64) -> i64:
        """Read nothing and return 0, because a window on this source already holds all of it."""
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
        """Empty the window and point it at another open local file."""
        self.descriptor, self.start, self.end, self.at_file_end = descriptor, 0, 0, False
        return 0

    def held(self, offset: i64) -> i64:
        """Return how many bytes from the file's `offset` on are in memory."""
        return self.end - offset if self.start <= offset <= self.end else 0

    def pointer(self, offset: i64) -> U8s:
        """Return where the file's byte at `offset` is in memory, or the window's start if it is outside."""
        return self.memory.u8s + (offset - self.start if self.start <= offset <= self.end else 0)

    def fetch(self, offset: i64, size: i64) -> i64:
        """Bring at least `size` bytes from `offset` into memory, unless the file ends first.

        Return how many bytes from `offset` are held. Earlier pointers into the window may go stale.
        """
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
        """Call `fetch` with the GIL released, for a caller that holds it."""
        with cython.nogil:
            held = self.fetch(offset, size)
        return held

    def read(self, into: U8s, offset: i64, size: i64) -> i64:
        """Write up to `size` bytes from the file's `offset` to `into`, and return how many there were.

        A local file is read here and not through `source`, because taking the GIL for each read stalls the other
        threads.
        """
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
