"""Recognizes a compressed file by its first bytes, and opens it as a stream of decompressed bytes.

Each codec's library is imported only when a file needs it.
"""

from collections.abc import Callable
from typing import Any

from stream_priors.errors import DataError
from stream_priors.messages import quote_some
from stream_priors.sources.kinds import NOTE, ZIP, kind_by_name

BLOCK = 512 << 10  # bytes to read at a time
MAGIC_BYTES = 10  # enough of a file's start to recognize its codec


def open_gzip(file: Any) -> Any:
    from isal.igzip import IGzipFile

    return IGzipFile(fileobj=file, mode="rb")


def open_zstd(file: Any) -> Any:
    from compression.zstd import ZstdFile

    return ZstdFile(file)


class ConcatenatedStreams:
    """A reader of one or more compressed streams that follow each other in a file.

    The standard library's file classes will not do, since they take a damaged later stream for the end of the data.
    """

    def __init__(self, file: Any, new_decompressor: Callable[[], Any]) -> None:
        self._file, self._new_decompressor, self._decompressor = file, new_decompressor, new_decompressor()

    def read(self, size: int) -> bytes:
        """Return at most `size` decompressed bytes, or none at the end of the file."""
        while True:
            compressed = b""
            if self._decompressor.eof:
                compressed = self._decompressor.unused_data.lstrip(b"\0")
                while not compressed:
                    if not (compressed := self._file.read(BLOCK)):
                        return b""
                    compressed = compressed.lstrip(b"\0")  # zeros may pad the gap between streams
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (compressed := self._file.read(BLOCK)):
                raise EOFError("it ends too soon")
            if block := self._decompressor.decompress(compressed, size):
                return bytes(block)


def open_bzip2(file: Any) -> Any:
    from bz2 import BZ2Decompressor

    return ConcatenatedStreams(file, BZ2Decompressor)


def open_xz(file: Any) -> Any:
    from lzma import LZMADecompressor

    return ConcatenatedStreams(file, LZMADecompressor)


def open_zlib(file: Any) -> Any:
    """Open a zlib stream, which Hadoop writes by default in files named `.deflate`."""
    from isal.igzip_lib import DECOMP_ZLIB, IgzipDecompressor

    return ConcatenatedStreams(file, lambda: IgzipDecompressor(flag=DECOMP_ZLIB))


def open_zip(file: Any) -> Any:
    """Open the only data file in a zip archive. Raise if there is not exactly one."""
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


def find_decompressor(start: bytes) -> Callable[[Any], Any] | None:
    """Return the function that opens a file with these first bytes, or None if the file is not compressed."""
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
    if start.startswith(b"\xfd7zXZ\0"):
        return open_xz
    return None
