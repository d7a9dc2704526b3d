"""Tells a disk what will be read, so that it has many requests at once. A label column is a thin, scattered slice.

One byte is tried first, and if that is in memory the rest is taken to be too: a warm run pays for nothing more.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from stream_priors.model.files import ByteRange, DataFile
from stream_priors.model.formats import FORMATS

CAN_ASK = hasattr(os, "posix_fadvise") and hasattr(os, "RWF_NOWAIT")
SHORTEST_END, LONGEST_END = 8 << 10, 256 << 10
LONGEST_HINT = 512 << 10  # Linux cuts a longer one short
MOST_HINTED = 64 << 20


def is_in_memory(descriptor: int, offset: int) -> bool:
    """False also where the file system cannot tell."""
    try:
        os.preadv(descriptor, [bytearray(1)], offset, os.RWF_NOWAIT)
    except OSError:
        return False
    return True


def ask_for_ranges(descriptor: int, ranges: Sequence[ByteRange]) -> None:
    if not (CAN_ASK and ranges) or is_in_memory(descriptor, sum(ranges[len(ranges) // 2]) // 2):
        return
    starts, ends = zip(*ranges, strict=True)
    size, extent = sum(ends) - sum(starts), max(ends) - min(starts)
    with suppress(OSError):
        if size > LONGEST_HINT * len(ranges) or size > max(extent // 2, LONGEST_HINT):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_SEQUENTIAL)  # long runs come faster this way
        else:
            for start, end in ranges[: len(ranges) * MOST_HINTED // max(size, 1)]:
                os.posix_fadvise(descriptor, start, end - start, os.POSIX_FADV_WILLNEED)


def ask_for_ends(files: Sequence[DataFile]) -> bool:
    """Asks for the end of each file that is read first: the start of text, or else the footer. False if warm."""
    if not CAN_ASK or len(files) < 2:
        return False
    is_cold = False
    for file in files[1:]:  # the first is about to be read anyway
        if file.remote or not file.size:
            continue
        is_text = FORMATS[file.format].is_text
        size = min(file.size, LONGEST_END if is_text else min(max(file.size >> 8, SHORTEST_END), LONGEST_END))
        start = 0 if is_text else file.size - size
        with suppress(OSError):  # its reader will tell
            descriptor = os.open(file.path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                if not (is_cold := is_cold or not is_in_memory(descriptor, start + size - 1)):
                    break
                os.posix_fadvise(descriptor, start, size, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(descriptor)
    return is_cold
