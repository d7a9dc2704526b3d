"""The first bytes of a text file, which say how to read it, or that it is not text."""

import re

from stream_priors.errors import DataError
from stream_priors.model.files import OpenFile

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
GIT_LFS_POINTER = b"version https://git-lfs."
NOT_FETCHED = "it is a Git LFS pointer, not the data; fetch the file with 'git lfs pull'"
OTHER_FORMATS = {  # by a pattern for their first bytes
    GIT_LFS_POINTER: NOT_FETCHED,
    rb"PAR1\x15": "it is Parquet, which cannot be read as text, compressed or from a pipe",
    rb".{257}ustar(?:\0|  \0)": "it is a tar archive; unpack it, or pipe in its file with tar -xOf",
    rb"PK\x03\x04|\x1f\x8b": "it is compressed twice; unpack it",
    rb"7z\xbc\xaf|Rar!\x1a": "it is a 7-Zip or RAR archive; unpack it",
    rb"\xd0\xcf\x11\xe0": "it is an Excel workbook; save it as CSV",
    rb"\x04\x22\x4d\x18": "it is compressed with LZ4; unpack it, or pipe it in through lz4cat",
    rb"\xff\x06\0\0sNaPpY": "it is compressed with Snappy; unpack it, or write it with gzip or zstd",
    rb"\0[\0-\x08]..\0[\0-\x08]": "it is compressed with Hadoop's Snappy or LZ4; pipe it in through"
    " hadoop fs -text, or write it with gzip or zstd",
    rb"SEQ[\x04-\x06]": "it is a Hadoop SequenceFile; pipe it in through hadoop fs -text",
    rb"\xff\xfe|\xfe\xff": "it is UTF-16; pass --encoding utf-16",
}
ANY_OTHER_FORMAT = re.compile(b"(%s)" % b")|(".join(OTHER_FORMATS), re.DOTALL)


def first_bytes(source: OpenFile, file_size: int, size: int) -> bytes:
    buffer = bytearray(min(size, file_size))
    return bytes(buffer[: source.read_into(memoryview(buffer), 0)])


def refuse_other_formats(start: bytes) -> None:
    """`start` is the start of the text, after any decompression."""
    if found := ANY_OTHER_FORMAT.match(start):
        raise DataError(list(OTHER_FORMATS.values())[(found.lastindex or 0) - 1])
