"""The kernel that reads Parquet pages calls these functions to decompress and check them.

Their libraries are imported on first use, and load faster than pyarrow.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from stream_priors.errors import NotForKernel, damage_error

# cramjam's module and function for each of Parquet's codec numbers. LZO is left to pyarrow, and so is the old LZ4,
# which has two framings.
CODECS = {
    1: ("snappy", "decompress_raw_into"),
    2: ("gzip", "decompress_into"),
    4: ("brotli", "decompress_into"),
    6: ("zstd", "decompress_into"),
    7: ("lz4", "decompress_block_into"),
}
LZ4_RAW = 7


@cache
def load_decompressor(codec: int) -> Any:
    """Return cramjam's function for a codec. Raise NotForKernel if only pyarrow can read that codec."""
    if codec not in CODECS:
        raise NotForKernel
    import cramjam

    module, function = CODECS[codec]
    return getattr(getattr(cramjam, module), function)


def inflate(codec: int, packed: memoryview, into: memoryview) -> None:
    """Decompress a page into `into`. Raise unless it fills that buffer exactly."""
    decompress = load_decompressor(codec)
    try:
        size = decompress(packed, into, len(into)) if codec == LZ4_RAW else decompress(packed, into)
    except Exception:  # its errors have no common base
        size = None
    if size != len(into):
        raise damage_error("a page does not decompress to its stated size")


@cache
def crc32() -> Callable[[memoryview], int]:
    """Return the function that computes a page's checksum."""
    from isal.isal_zlib import crc32

    return crc32
