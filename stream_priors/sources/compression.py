"""Knows a compressed file by its first bytes, and opens it."""

from collections.abc import Callable
from typing import Any

from stream_priors.errors import DataError
from stream_priors.messages import quote_some
from stream_priors.sources.kinds import NOTE, ZIP, kind_by_name

BLOCK = 512 << 10
MAGIC_BYTES = 10


def open_gzip(file: Any) -> Any:
    from isal.igzip import IGzipFile

    return IGzipFile(fileobj=file, mode="rb")


def open_zstd(file: Any) -> Any:
    from compression.zstd import ZstdFile

    return ZstdFile(file)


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


def open_zlib(file: Any) -> Any:
    """Hadoop's default codec, in files named `.deflate`."""
    from isal.igzip_lib import DECOMP_ZLIB, IgzipDecompressor

    return Members(file, lambda: IgzipDecompressor(flag=DECOMP_ZLIB))


def open_zip(file: Any) -> Any:
    from zipfile import ZipFile

    if not file.seekable():
        raise DataError("it is a zip archive, which cannot be read from a pipe; give its path")
    archive = ZipFile(file)
    paths = [path for path in archive.namelist() if not path.rpartition("/")[2].startswith(".") and path[-1:] != "/"]
    if "[Content_Types].xml" in paths or "mimetype" in paths:
        raise DataError("it is an Excel workbook or another office document; save it as CSV")
    data = [path for path in paths if kind_by_name(path.rpartition("/")[2]) != NOTE]
    if len(data) != 1:
        raise DataError(f"it is a zip archive, but not of one data file: it holds {quote_some(paths)}. Unpack it")
    return archive.open(data[0])


def unpacker_for(start: bytes) -> Callable[[Any], Any] | None:
    if start.startswith(b"\x1f\x8b"):
        return open_gzip
    if start.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):  # pzstd begins with a frame to skip
        return open_zstd
    if start.startswith(b"BZh") and start[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return open_bzip2
    if start.startswith(b"\x78\x9c"):  # at its other levels it begins with bytes that UTF-8 text can begin with
        return open_zlib
    if start.startswith(ZIP):
        return open_zip
    return open_xz if start.startswith(b"\xfd7zXZ\0") else None
