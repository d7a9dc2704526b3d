"""The libraries that the page kernel calls. They load on first use, and faster than pyarrow."""

from collections.abc import Callable
from functools import cache
from typing import Any

from stream_priors.errors import NotForKernel, damage_error

# By Parquet's number. The old LZ4, which has two framings, and LZO are left to pyarrow.
CODECS = {
    1: ("snappy", "decompress_raw_into"),
    2: ("gzip", "decompress_into"),
    4: ("brotli", "decompress_into"),
    6: ("zstd", "decompress_into"),
    7: ("lz4", "decompress_block_into"),
}
LZ4_RAW = 7


@cache
def decompressor(codec: int) -> Any:
    if codec not in CODECS:
        raise NotForKernel
    import cramjam

    module, function = CODECS[codec]
    return getattr(getattr(cramjam, module), function)


def inflate(codec: int, packed: memoryview, into: memoryview) -> None:
    decompress = decompressor(codec)
    try:
        size = decompress(packed, into, len(into)) if codec == LZ4_RAW else decompress(packed, into)
    except Exception:  # its errors have no common base
        size = -1
    if size != len(into):
        raise damage_error("a page does not decompress to its stated size")


@cache
def crc32() -> Callable[[memoryview], int]:
    from isal.isal_zlib import crc32

    return crc32
