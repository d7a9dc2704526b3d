"""These functions let a kernel open many small local files, one after another, without the GIL."""

import os
from collections.abc import Sequence

import cython
from cython.cimports.libc.string import strlen
from cython.cimports.posix.fcntl import O_CLOEXEC, O_NONBLOCK, O_RDONLY
from cython.cimports.posix.fcntl import open as open_path
from cython.cimports.stream_priors.kernels.base.bits import Bytes

from stream_priors.model.files import DataFile


def pack_files(files: Sequence[DataFile]) -> bytes:
    """Return each file's path and then its version as C strings, end to end."""
    return os.fsencode("\0".join([text for file in files for text in (file.path, file.version)]) + "\0")


def next_in_list(text: Bytes) -> Bytes:
    """Return the string that follows `text` in a `pack_files`."""
    return text + strlen(cython.cast(cython.p_char, text)) + 1


def open_to_read(path: Bytes) -> cython.int:
    """Open `path` and return its descriptor, or -1 on failure. It does not block if `path` is a pipe."""
    return open_path(cython.cast(cython.p_char, path), O_RDONLY | O_CLOEXEC | O_NONBLOCK)
