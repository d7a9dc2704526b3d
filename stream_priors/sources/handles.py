"""Opens a listed file for reading, whether it is on a disk, a pipe or a remote store."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from stream_priors.errors import DataError
from stream_priors.kernels.base.status import is_unchanged
from stream_priors.model.files import ByteRange, DataFile, OpenFile
from stream_priors.sources.read_ahead import prefetch_ranges

CHANGED = "it changed while it was being read; run again when its writer has finished"
GONE = "it is not there now: it was removed during the run, or from under its table's log (as by a vacuum)"
NOT_AS_LOGGED = "its size is not the one in its table's log; restore the file"
GIT_LFS_POINTER = b"version https://git-lfs."
NOT_FETCHED = "it is a Git LFS pointer, not the data; fetch the file with 'git lfs pull'"


def open_bytes(file: DataFile) -> OpenFile:
    """Open a listed file. Raise if a local file is gone, or does not match its table's log."""
    if file.remote is not None:
        return file.remote.open(file)
    try:
        descriptor = os.dup(0) if file.path == "-" else os.open(file.path, os.O_RDONLY)
    except FileNotFoundError:
        raise DataError(GONE) from None
    if file.is_pipe:
        return StreamFile(descriptor)
    if not file.version:  # a table's file has no version if it did not match the log when it was listed
        os.close(descriptor)
        raise DataError(NOT_AS_LOGGED)
    return DiskFile(descriptor, file.version)


class DiskFile:
    """An `OpenFile` for a regular local file."""

    def __init__(self, descriptor: int, version: str) -> None:
        self.descriptor = descriptor
        self._version = version

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        prefetch_ranges(self.descriptor, ranges)

    def read_into(self, buffer: memoryview, offset: int) -> int:
        filled = 0
        while filled < len(buffer) and (count := os.preadv(self.descriptor, [buffer[filled:]], offset + filled)):
            filled += count
        return filled

    def check_unchanged(self) -> None:
        if not is_unchanged(self.descriptor, self._version):
            raise DataError(CHANGED)

    def close(self) -> None:
        os.close(self.descriptor)


class StreamFile:
    """An `OpenFile` for standard input, a pipe or a device."""

    descriptor = -1  # OpenFile's value for "not a local file"

    def __init__(self, pipe: int) -> None:
        self._pipe = io.FileIO(pipe)  # unlike a bare descriptor, it cannot be read once it is closed
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # the usual 64 KiB make both ends wait for each other most of the time
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        """Ignore the hint, since a pipe cannot be read ahead of its writer."""

    def read_into(self, buffer: memoryview, offset: int) -> int:
        filled = 0
        while filled < len(buffer) and (count := self._read(buffer[filled:])):
            filled += count
        return filled

    def _read(self, buffer: memoryview) -> int:
        while (count := self._pipe.readinto(buffer)) is None:  # whoever shares the pipe has made it non-blocking
            from select import select

            select([self._pipe], [], [])
        return count

    def check_unchanged(self) -> None:
        """Do nothing, since a pipe has no other version."""

    def close(self) -> None:
        self._pipe.close()


class FileObject(io.RawIOBase):
    """An `OpenFile` as a Python file object, for libraries that need one. `size` is None for a pipe."""

    def __init__(self, source: OpenFile, size: int | None) -> None:
        self._source, self._size, self._position = source, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._size is not None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size or 0}[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        filled = self._source.read_into(memoryview(buffer), self._position)
        self._position += filled
        return filled

    def read(self, size: int = -1) -> bytes:
        """Read at most `size` bytes, allocating no more than the file has left: a damaged file can claim any size."""
        if self._size is not None:
            left = max(0, self._size - self._position)
            size = left if size < 0 else min(size, left)
        return super().read(size) or b""


def read_first_bytes(source: OpenFile, file_size: int, size: int) -> bytes:
    """Return the first `size` bytes of a file, or all of a shorter one."""
    buffer = bytearray(min(size, file_size))
    return bytes(buffer[: source.read_into(memoryview(buffer), 0)])


def refuse_lfs_pointer(source: OpenFile, file_size: int) -> None:
    """Raise if the file is a Git LFS pointer. A pointer has its data's name, so it can reach any format's reader."""
    if 0 < file_size < 1024 and read_first_bytes(source, file_size, file_size).startswith(GIT_LFS_POINTER):
        raise DataError(NOT_FETCHED)
