"""Loads the wanted column chunks of many small local files, so that they can be counted as the row groups of one.

It stops at the first file that differs from the first in its schema or annotations, that would pass a limit, or that
has any fault. It reports no error, since that file is then opened in the usual way.
"""

from collections.abc import Sequence
from contextlib import suppress

import cython
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.posix.unistd import close
from cython.cimports.stream_priors.kernels.base.bits import Bytes, I64s, Span, i64, span_of
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.local_files import (
    next_in_list,
    open_to_read,
    pack_files,
    will_need,
)
from cython.cimports.stream_priors.kernels.base.status import has_version
from cython.cimports.stream_priors.kernels.base.window import Loaded
from cython.cimports.stream_priors.kernels.parquet.footer import OVERRUN, Chunk, ChunkRef, Footer

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile

MOST_BYTES = cython.declare(i64, 1 << 20)  # of all the column chunks together
MOST_VALUES = cython.declare(i64, 1 << 25)  # more are worth sharing among threads
SMALL_FILE = cython.declare(i64, 8 << 10)  # a file up to this size is read whole


def are_equal(first: Span, second: Span) -> cython.bint:
    return first.size == second.size and (first.size == 0 or memcmp(first.at, second.at, first.size) == 0)


class FileBatch(Loaded):
    """The column chunks of the first `files` files of a list, in memory, as a source for `Pages`."""

    def __init__(self, footer: Footer, files: Sequence[DataFile], is_cold: cython.bint) -> None:
        """Load as many of `files` as fit. `is_cold` says that they are likely not in the page cache.

        `footer` is the first file's, after `find_chunks`. It is overwritten, since it reads the other files' footers.
        """
        self.footer, self.memory, self.chunk_memory, self.open_descriptor = footer, Buffer(MOST_BYTES), Buffer(1), -1
        self.schema = span_of(footer.schema, len(footer.schema))
        if footer.annotations is not None:
            self.annotations = span_of(footer.annotations, len(footer.annotations))
        count: i64 = len(files)
        listed: bytes = pack_files(files)
        names: Bytes = listed
        sizes: Buffer = Buffer(8 * count)
        for at in range(count):
            sizes.i64s[at] = files[at].size
        try:
            with suppress(DataError, OSError), cython.nogil:
                if is_cold:  # the disk is first told of every chunk that will be read
                    self.add_all(names, sizes.i64s, count, True)
                self.add_all(names, sizes.i64s, count, False)
        finally:
            self.close_file()

    def chunks(self) -> bytes:
        """Return the chunks as `Footer.find_chunks` does, but with offsets into this memory."""
        return self.chunk_memory.u8s[: self.chunk_bytes]

    def add_all(self, listed: Bytes, sizes: I64s, count: i64, only_prefetch: cython.bint) -> cython.int:
        """Load up to `count` files, whose paths and versions are in `listed` (see `pack_files`).

        If `only_prefetch`, it loads no chunk, and only tells the system which bytes will be read.
        """
        for at in range(count):
            version = next_in_list(listed)
            if not self.open_if_alike(listed, sizes[at]):
                break
            if only_prefetch:
                chunks = cython.cast(ChunkRef, self.footer.chunks.u8s)
                for i in range(self.footer.row_groups * self.footer.wanted_count):
                    will_need(self.open_descriptor, chunks[i].start, chunks[i].end + OVERRUN - chunks[i].start)
            elif not self.add(sizes[at], version):
                break
            listed = next_in_list(version)
        return 0

    def open_if_alike(self, path: Bytes, size: i64) -> cython.bint:
        """Open the file at `path` and read its footer. Return whether it has the first one's schema and annotations."""
        self.close_file()
        self.open_descriptor = open_to_read(path)
        if self.open_descriptor < 0:
            return False
        self.footer.window.move_to(self.open_descriptor)
        # A footer is most likely about as large as the last one, so one read usually gets it.
        self.footer.locate(size, size if size <= SMALL_FILE else self.footer.size + 256)
        if not are_equal(self.footer.schema_span, self.schema):
            return False
        self.footer.read_chunks()
        return are_equal(self.footer.annotations_span, self.annotations)

    def add(self, size: i64, version: Bytes) -> cython.bint:
        """Copy all the wanted chunks of the open file, of `size` bytes, into `memory`, and return True.

        Returns False, and keeps none, if they do not all fit, if a read falls short, or if the file is no longer at
        `version`.
        """
        chunks = cython.cast(ChunkRef, self.footer.chunks.u8s)
        count: i64 = self.footer.row_groups * self.footer.wanted_count
        end, values, bytes_read = self.size, self.values, self.footer.size + 8
        for i in range(count):
            start, length = chunks[i].start, chunks[i].end - chunks[i].start
            taken: i64 = length + OVERRUN
            if start + taken > size or end + taken > MOST_BYTES or chunks[i].values > MOST_VALUES - values:
                return False
            if self.footer.window.held(start) >= taken:
                memcpy(self.memory.u8s + end, self.footer.window.pointer(start), taken)
            elif self.footer.window.read(self.memory.u8s + end, start, taken) < taken:
                return False
            chunks[i].start, chunks[i].end = end, end + length
            end, values, bytes_read = end + taken, values + chunks[i].values, bytes_read + length
        if not has_version(self.open_descriptor, version):
            return False
        self.chunk_bytes = self.chunk_memory.put(self.chunk_bytes, self.footer.chunks.u8s, count * cython.sizeof(Chunk))
        self.size, self.values, self.bytes_read, self.files = end, values, self.bytes_read + bytes_read, self.files + 1
        return True

    def close_file(self) -> cython.int:
        if self.open_descriptor >= 0:
            close(self.open_descriptor)
        self.open_descriptor = -1
        return 0
