"""The first bytes of a text file, which say how to read it, or that it is not text."""

from stream_priors.errors import DataError
from stream_priors.model.files import OpenFile

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
NOT_TEXT = {
    b"PAR1\x15": "it is Parquet, which cannot be read as text, compressed or from a pipe",
    b"PK\x03\x04": "it is a zip archive or an Excel workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "it is an Excel workbook; save it as CSV",
    b"\x04\x22\x4d\x18": "it is compressed with LZ4; unpack it, or pipe it in through lz4cat",
    b"\xff\xfe": "it is UTF-16; pass --encoding utf-16",
    b"\xfe\xff": "it is UTF-16; pass --encoding utf-16",
}


def first_bytes(source: OpenFile, file_size: int, size: int) -> bytes:
    buffer = bytearray(min(size, file_size))
    return bytes(buffer[: source.read_into(memoryview(buffer), 0)])


def refuse_other_formats(start: bytes) -> None:
    """`start` is the start of the text, after any decompression."""
    for magic, cause in NOT_TEXT.items():
        if start.startswith(magic):
            raise DataError(cause)
