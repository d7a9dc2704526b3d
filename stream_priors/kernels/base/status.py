"""These functions get a local file's size and version, without an `os.stat_result` for each of many thousands.

A version is text that changes whenever the file does.
"""

import os

import cython
from cython.cimports.libc.errno import errno
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.string import strcmp
from cython.cimports.posix.stat import S_ISREG, fstat, stat, struct_stat
from cython.cimports.stream_priors.kernels.base.bits import Bytes
from cython.cimports.stream_priors.kernels.base.status import VERSION_BYTES, Status

from stream_priors.errors import DataError


def format_version(status: Status, text: cython.p_char) -> cython.int:
    """Write the version of the file with this `status` to `text`, of VERSION_BYTES, and return its length.

    It has the size, mtime, ctime and inode. A writer can put back the size and mtime, but not the ctime. Swapping two
    folders changes only the inode.
    """
    size: cython.longlong = status.st_size
    modified: cython.longlong = status.st_mtim.tv_sec * 1_000_000_000 + status.st_mtim.tv_nsec
    changed: cython.longlong = status.st_ctim.tv_sec * 1_000_000_000 + status.st_ctim.tv_nsec
    inode = cython.cast(cython.ulonglong, status.st_ino)
    return snprintf(text, VERSION_BYTES, "%lld-%lld-%lld-%llu", size, modified, changed, inode)


def has_version(descriptor: cython.int, version: Bytes) -> cython.bint:
    """Return whether the open file has this `version`, which is a C string."""
    status, text = cython.declare(struct_stat), cython.declare(cython.char[VERSION_BYTES])
    if fstat(descriptor, cython.address(status)):
        return False
    format_version(cython.address(status), text)
    return strcmp(text, cython.cast(cython.p_char, version)) == 0


def is_unchanged(descriptor: cython.int, version: str) -> bool:
    """Return whether the open file still has this `version`. This is `has_version` for Python callers."""
    encoded: bytes = version.encode()
    return bool(has_version(descriptor, encoded))


def stat_file(path: str) -> tuple[int, str, int]:
    """Return a regular file's size, its version, and a number that it shares with its other names (links)."""
    status, text = cython.declare(struct_stat), cython.declare(cython.char[VERSION_BYTES])
    encoded: bytes = path.encode() if path.isascii() else os.fsencode(path)
    name: cython.p_char = encoded
    if b"\0" in encoded:
        raise DataError(f"{path!r} is no path, since it holds a zero byte")
    failure: cython.int
    with cython.nogil:
        failure = errno if stat(name, cython.address(status)) else 0
    if failure:
        raise OSError(failure, os.strerror(failure), path)
    if not S_ISREG(status.st_mode):
        raise DataError(f"{path} is a pipe or a device, not a file; name it as a source of its own, or move it")
    length = format_version(cython.address(status), text)
    return status.st_size, text[:length].decode("ascii"), cython.cast(object, status.st_dev) << 64 | status.st_ino
