"""Tells the operating system which bytes of local files will be read next, so that the disk can fetch many at once.

This matters because a label column is a thin, scattered slice of a file. One byte is tested first. If that is in the
page cache the rest is assumed to be too, so a warm run pays for nothing more.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from stream_priors.model.files import ByteRange, DataFile
from stream_priors.model.formats import FORMATS

CAN_ASK = hasattr(os, "posix_fadvise") and hasattr(os, "RWF_NOWAIT")
SHORTEST_END, LONGEST_END = 8 << 10, 256 << 10  # bounds on the bytes that `prefetch_ends` prefetches from a file
LONGEST_HINT = 512 << 10  # Linux cuts a longer one short
MOST_HINTED = 64 << 20  # about the most bytes to prefetch in one call


def is_in_memory(descriptor: int, offset: int) -> bool:
    """Return whether the byte at `offset` is in the page cache. It is False if the file system cannot tell."""
    try:
        os.preadv(descriptor, [bytearray(1)], offset, os.RWF_NOWAIT)
    except OSError:
        return False
    return True


def prefetch_ranges(descriptor: int, ranges: Sequence[ByteRange]) -> None:
    """Ask the system to start reading these ranges, unless the middle one is in memory already."""
    if not (CAN_ASK and ranges):
        return
    middle_start, middle_end = ranges[len(ranges) // 2]
    if is_in_memory(descriptor, (middle_start + middle_end) // 2):
        return
    starts, ends = zip(*ranges, strict=True)
    size, extent = sum(ends) - sum(starts), max(ends) - min(starts)
    with suppress(OSError):
        if size > LONGEST_HINT * len(ranges) or size > max(extent // 2, LONGEST_HINT):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_SEQUENTIAL)  # long runs come faster this way
        else:
            for start, end in ranges[: len(ranges) * MOST_HINTED // max(size, 1)]:
                os.posix_fadvise(descriptor, start, end - start, os.POSIX_FADV_WILLNEED)


def prefetch_ends(files: Sequence[DataFile]) -> bool:
    """Prefetch the part of each file that is read first: the start of a text file, or else the footer.

    Return whether the files were cold. If the first one that is tested is in memory, nothing is prefetched.
    """
    if not CAN_ASK or len(files) < 2:
        return False
    is_cold = False
    for file in files[1:]:  # the first is about to be read anyway
        if file.remote or not file.size:
            continue
        if FORMATS[file.format].is_text:
            start, size = 0, min(file.size, LONGEST_END)
        else:
            likely_footer = max(file.size // 256, SHORTEST_END)
            size = min(file.size, likely_footer, LONGEST_END)
            start = file.size - size
        with suppress(OSError):  # the file's reader will report it
            descriptor = os.open(file.path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                if not is_cold and is_in_memory(descriptor, start + size - 1):
                    return False
                is_cold = True
                os.posix_fadvise(descriptor, start, size, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(descriptor)
    return is_cold
