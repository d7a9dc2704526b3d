"""Text that can only be read from start to end: a pipe, a compressed file, or text in another encoding."""

import codecs
import io
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.readers.tasks import ScanControl
from stream_priors.sources.compression import BLOCK, MAGIC_BYTES, unpacker_for
from stream_priors.sources.handles import FileObject
from stream_priors.threads import Task, Threads

BLOCKS_AHEAD = 4


def unpacked_blocks(source: OpenFile, file: DataFile, control: ScanControl) -> Iterator[bytes]:
    source.expect([(0, file.size)] if file.size > 0 else [])
    raw = FileObject(source, file.size)
    packed = io.BufferedReader(raw, BLOCK if file.size < 0 else min(BLOCK, file.size + 1))
    unpacker = unpacker_for(packed.peek(MAGIC_BYTES))
    try:
        unpacked = unpacker(packed) if unpacker else packed
        while block := unpacked.read(BLOCK):
            control.read[file.path] = raw.tell()
            yield block
        control.read[file.path] = raw.tell()
    except Exception as error:  # each codec has errors of its own
        if not unpacker or isinstance(error, DataError | MemoryError):
            raise
        cause = "" if isinstance(error, RuntimeError) else ", so it is truncated or damaged"  # as for a locked zip
        raise DataError(f"it cannot be decompressed{cause} ({error})") from None


def as_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError as error:
        raise DataError(f"it is not {encoding} text ({getattr(error, 'reason', error)}); check --encoding") from None


def read_ahead(blocks: Iterator[bytes], is_pipe: bool) -> Generator[bytes]:
    """Makes the blocks after the second on another thread, so that inflating and counting overlap."""
    for _ in range(2):
        if (first := next(blocks, None)) is None:
            return
        yield first
    with Threads(1) as thread:
        coming: deque[Task[bytes | None]] = deque(thread.submit(next, blocks, None) for _ in range(BLOCKS_AHEAD))
        try:
            while (block := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, blocks, None))
                yield block
        finally:
            # A file must not be closed under the thread. A pipe may be, and its writer could keep us waiting for ever.
            for task in reversed(coming):
                if not task.cancel() and not is_pipe:
                    with suppress(Exception):
                        task.result()


class StreamText:
    """The text of a stream as OpenFile. Until reading starts, its head can be looked at again and again."""

    descriptor = -1

    def __init__(
        self, source: OpenFile, file: DataFile, encoding: str | None, control: ScanControl, overlap: bool
    ) -> None:
        blocks = unpacked_blocks(source, file, control)
        blocks = blocks if encoding is None else as_utf8(blocks, encoding)
        self._blocks = read_ahead(blocks, file.size < 0) if overlap else (block for block in blocks)
        self._block, self._start = memoryview(b""), 0

    def head(self, size: int) -> bytes:
        pieces, held = [bytes(self._block)], len(self._block)
        while held < size and (block := next(self._blocks, None)) is not None:
            pieces.append(block)
            held += len(block)
        self._block = memoryview(b"".join(pieces))
        return bytes(self._block[:size])

    def expect(self, ranges: Sequence[tuple[int, int]]) -> None:
        """It is read in order anyway."""

    def read_into(self, buffer: memoryview, offset: int) -> int:
        filled = 0
        while True:
            piece = self._block[offset + filled - self._start : offset + len(buffer) - self._start]
            buffer[filled : filled + len(piece)] = piece
            filled += len(piece)
            if filled == len(buffer) or (block := next(self._blocks, None)) is None:
                return filled
            self._start, self._block = self._start + len(self._block), memoryview(block)

    def check_unchanged(self) -> None:
        """Whoever opened the file checks it."""

    def close(self) -> None:
        self._blocks.close()
