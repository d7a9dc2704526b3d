"""Knows a compressed file by its first bytes, and opens it."""

from collections.abc import Callable
from typing import Any

BLOCK = 512 << 10
MAGIC_BYTES = 10


def open_gzip(file: Any) -> Any:
    from isal.igzip import IGzipFile

    return IGzipFile(fileobj=file, mode="rb")


def open_zstd(file: Any) -> Any:
    import sys

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdFile(file)


class Members:
    """Compressed streams end to end. The standard library's files take a damaged later one for the end of the data."""

    def __init__(self, file: Any, begin: Callable[[], Any]) -> None:
        self._file, self._begin, self._member = file, begin, begin()

    def read(self, size: int) -> bytes:
        while True:
            packed = b""
            if self._member.eof:
                packed = self._member.unused_data.lstrip(b"\0")
                while not packed:
                    if not (packed := self._file.read(BLOCK)):
                        return b""
                    packed = packed.lstrip(b"\0")  # padding
                self._member = self._begin()
            elif self._member.needs_input and not (packed := self._file.read(BLOCK)):
                raise EOFError("it ends too soon")
            if block := self._member.decompress(packed, size):
                return bytes(block)


def open_bzip2(file: Any) -> Any:
    from bz2 import BZ2Decompressor

    return Members(file, BZ2Decompressor)


def open_xz(file: Any) -> Any:
    from lzma import LZMADecompressor

    return Members(file, LZMADecompressor)


def unpacker_for(start: bytes) -> Callable[[Any], Any] | None:
    if start.startswith(b"\x1f\x8b"):
        return open_gzip
    if start.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):  # pzstd begins with a frame to skip
        return open_zstd
    if start.startswith(b"BZh") and start[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return open_bzip2
    return open_xz if start.startswith(b"\xfd7zXZ\0") else None
