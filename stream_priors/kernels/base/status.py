"""What the file system says about local files, without an `os.stat_result` for each of many thousands."""

import os

import cython
from cython.cimports.libc.errno import errno
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.string import strcmp
from cython.cimports.posix.stat import S_ISREG, fstat, stat, struct_stat
from cython.cimports.stream_priors.kernels.base.bits import Bytes
from cython.cimports.stream_priors.kernels.base.status import Status

from stream_priors.errors import DataError


def spell_version(status: Status, text: cython.p_char) -> cython.int:
    """Writes `text`, of 96 bytes.

    A writer can put back the size and mtime, but not the ctime. Swapping two folders changes only the inode.
    """
    size: cython.longlong = status.st_size
    modified: cython.longlong = status.st_mtim.tv_sec * 1_000_000_000 + status.st_mtim.tv_nsec
    changed: cython.longlong = status.st_ctim.tv_sec * 1_000_000_000 + status.st_ctim.tv_nsec
    inode = cython.cast(cython.ulonglong, status.st_ino)
    return snprintf(text, 96, "%lld-%lld-%lld-%llu", size, modified, changed, inode)


def has_version(descriptor: cython.int, version: Bytes) -> cython.bint:
    status, text = cython.declare(struct_stat), cython.declare(cython.char[96])
    if fstat(descriptor, cython.address(status)):
        return False
    spell_version(cython.address(status), text)
    return strcmp(text, cython.cast(cython.p_char, version)) == 0


def is_unchanged(descriptor: cython.int, version: str) -> bool:
    spelled: bytes = version.encode()
    return bool(has_version(descriptor, spelled))


def file_facts(path: str) -> tuple[int, str, int]:
    """The size, the version, and a number that the file shares with its other names."""
    status, text = cython.declare(struct_stat), cython.declare(cython.char[96])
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
    length = spell_version(cython.address(status), text)
    return status.st_size, text[:length].decode("ascii"), cython.cast(object, status.st_dev) << 64 | status.st_ino
