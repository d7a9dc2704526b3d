"""The first bytes of a text file, which say how to read it, or that it is not text."""

from stream_priors.errors import DataError
from stream_priors.model.files import OpenFile

ENDLESS = 1 << 62  # the end of a stream, whose size is not known
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
GIT_LFS_POINTER = b"version https://git-lfs."
NOT_FETCHED = "it is a Git LFS pointer, not the data; fetch the file with 'git lfs pull'"
OTHER_FORMATS = {  # by the ways in which they can start
    (GIT_LFS_POINTER,): NOT_FETCHED,
    (b"PAR1\x15",): "it is Parquet, which cannot be read as text, compressed or from a pipe",
    (b"PK\x03\x04", b"\x1f\x8b"): "it is compressed twice; unpack it",
    (b"7z\xbc\xaf", b"Rar!\x1a"): "it is a 7-Zip or RAR archive; unpack it",
    (b"\xd0\xcf\x11\xe0",): "it is an Excel workbook; save it as CSV",
    (b"\x04\x22\x4d\x18",): "it is compressed with LZ4; unpack it, or pipe it in through lz4cat",
    (b"\xff\x06\0\0sNaPpY",): "it is compressed with Snappy; unpack it, or write it with gzip or zstd",
    (b"SEQ\x06",): "it is a Hadoop SequenceFile; pipe it in through hadoop fs -text",
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16; pass --encoding utf-16",
}
ANY_OTHER_FORMAT = sum(OTHER_FORMATS, ())
# Such a file has no mark, but starts with two small sizes of four bytes each.
HADOOP_BLOCKS = (
    "it is compressed with Hadoop's Snappy or LZ4; pipe it in through hadoop fs -text, or write it with gzip"
)


def first_bytes(source: OpenFile, file_size: int, size: int) -> bytes:
    buffer = bytearray(min(size, file_size))
    return bytes(buffer[: source.read_into(memoryview(buffer), 0)])


def refuse_other_formats(start: bytes) -> None:
    """`start` is the start of the text, after any decompression."""
    if start.startswith(ANY_OTHER_FORMAT):
        raise DataError(next(cause for magic, cause in OTHER_FORMATS.items() if start.startswith(magic)))
    if start.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise DataError("it is a tar archive; unpack it, or pipe in its file with tar -xOf")
    if len(start) > 8 and start[0] == start[4] == 0 and max(start[1], start[5]) < 9 and any(start[:4]):
        raise DataError(HADOOP_BLOCKS)


def refuse_pointer(source: OpenFile, file_size: int) -> None:
    """A pointer has its file's name, so it reaches the reader of any format."""
    if 0 < file_size < 1024 and first_bytes(source, file_size, file_size).startswith(GIT_LFS_POINTER):
        raise DataError(NOT_FETCHED)
