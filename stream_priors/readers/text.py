"""Opens a CSV or JSON Lines file as UTF-8 text, be it plain, compressed, in another encoding or a pipe."""

import codecs
import io
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.messages import Message, Text, option
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.readers.tasks import FileTask, ScanControl, open_and_verify
from stream_priors.sources.compression import BLOCK, MAGIC_BYTES, find_decompressor
from stream_priors.sources.handles import GIT_LFS_POINTER, NOT_FETCHED, FileObject, read_first_bytes
from stream_priors.threads import Task, Threads

FIRST_LOOK = 4 << 10  # the bytes that are read as a file is opened, to tell what it is
BLOCKS_AHEAD = 4

ENDLESS = 1 << 62  # an offset past the end of any stream, to stand for a size that is not known
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# What to say of a file that is not text, by the bytes with which it can start.
OTHER_FORMATS: dict[tuple[bytes, ...], Text] = {
    (GIT_LFS_POINTER,): NOT_FETCHED,
    (b"PAR1\x15",): "it is Parquet, which cannot be read as text, compressed or from a pipe",
    (b"PK\x03\x04", b"\x1f\x8b"): "it is compressed twice; unpack it",
    (b"7z\xbc\xaf", b"Rar!\x1a"): "it is a 7-Zip or RAR archive; unpack it",
    (b"\xd0\xcf\x11\xe0",): "it is an Excel workbook; save it as CSV",
    (b"\x04\x22\x4d\x18",): "it is compressed with LZ4; unpack it, or pipe it in through lz4cat",
    (b"\xff\x06\0\0sNaPpY",): "it is compressed with Snappy; unpack it, or write it with gzip or zstd",
    (b"SEQ\x06",): "it is a Hadoop SequenceFile; pipe it in through hadoop fs -text",
    (b"\xff\xfe", b"\xfe\xff"): Message("it is UTF-16", t"pass {option('encoding', 'utf-16')}"),
}
ANY_OTHER_FORMAT = tuple(magic for magics in OTHER_FORMATS for magic in magics)
TAR_MAGIC_OFFSET = 257
HADOOP_BLOCKS = (
    "it is compressed with Hadoop's Snappy or LZ4; pipe it in through hadoop fs -text, or write it with gzip"
)


class OpenText(NamedTuple):
    """An open text file, and ways to look at its start before it is counted."""

    source: OpenFile  # of UTF-8 text
    start: bytes  # its first FIRST_LOOK bytes
    head: Callable[[int], bytes]  # gives as many of its first bytes as it is asked for
    is_stream: bool  # so it can be read only once and in order, and its size is not known


@contextmanager
def open_text(task: FileTask) -> Iterator[OpenText]:
    """Open a text file. A pipe, a compressed file, or a file in another encoding than UTF-8, becomes a stream."""
    file, encoding = task.file, task.request.spec.csv.encoding
    is_utf8 = encoding in ("utf-8", "utf-8-sig")
    with open_and_verify(file) as source:
        start = b""
        if not file.is_pipe:
            source.expect([(0, file.size)] if task.is_small(file.size) else [])
            start = read_first_bytes(source, file.size, FIRST_LOOK)
        if is_utf8 and not file.is_pipe and not find_decompressor(start):
            yield OpenText(source, start, partial(read_first_bytes, source, file.size), is_stream=False)
            return
        stream = StreamText(source, file, None if is_utf8 else encoding, task.control, task.has_spare_core)
        with closing(stream):
            yield OpenText(stream, stream.head(FIRST_LOOK), stream.head, is_stream=True)


def bytes_read(task: FileTask) -> int:
    """Return the size of a file or a pipe that has been read to its end."""
    return task.control.stream_bytes.get(task.file.path, 0) if task.file.is_pipe else task.file.size


def read_blocks(source: OpenFile, file: DataFile, control: ScanControl) -> Iterator[bytes]:
    """Yield a file's bytes in blocks, decompressed if need be, and tell `control` how far it has been read."""
    source.expect([(0, file.size)] if file.size > 0 else [])
    raw = FileObject(source, None if file.is_pipe else file.size)
    packed = io.BufferedReader(raw, BLOCK if file.is_pipe else min(BLOCK, file.size + 1))
    unpacker = find_decompressor(packed.peek(MAGIC_BYTES))
    try:
        unpacked = unpacker(packed) if unpacker else packed
        while block := unpacked.read(BLOCK):
            control.stream_bytes[file.path] = raw.tell()
            yield block
        control.stream_bytes[file.path] = raw.tell()
    except Exception as error:  # each codec has errors of its own
        if not unpacker or isinstance(error, DataError | MemoryError):
            raise
        # A RuntimeError does not mean damage: a zip that needs a password raises one.
        cause = "" if isinstance(error, RuntimeError) else ", so it is truncated or damaged"
        raise DataError(f"it cannot be decompressed{cause} ({error})") from None


def convert_to_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """Yield the blocks as UTF-8. Raise if they are not text in this encoding."""
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError as error:
        cause = f"it is not {encoding} text ({getattr(error, 'reason', error)})"
        raise DataError(cause, t"check {option('encoding')}") from None


def prefetch_blocks(blocks: Iterator[bytes], is_pipe: bool) -> Generator[bytes]:
    """Yield the blocks, making those after the second on another thread, so that decompressing and counting overlap."""
    for _ in range(2):
        if (first := next(blocks, None)) is None:
            return
        yield first
    with Threads(1) as thread:
        pending: deque[Task[bytes | None]] = deque(thread.submit(next, blocks, None) for _ in range(BLOCKS_AHEAD))
        try:
            while (block := pending.popleft().result()) is not None:
                pending.append(thread.submit(next, blocks, None))
                yield block
        finally:
            # A file must not be closed under the thread. A pipe may be, and its writer could keep us waiting for ever.
            for task in reversed(pending):
                if not task.cancel() and not is_pipe:
                    with suppress(Exception):
                        task.result()


class StreamText:
    """The text of a stream, as an OpenFile that must be read in order.

    With `overlap`, the text is decompressed on a second thread.
    """

    descriptor = -1  # OpenFile's value for "not a local file"

    def __init__(
        self, source: OpenFile, file: DataFile, encoding: str | None, control: ScanControl, overlap: bool
    ) -> None:
        blocks = read_blocks(source, file, control)
        blocks = blocks if encoding is None else convert_to_utf8(blocks, encoding)
        self._blocks = prefetch_blocks(blocks, file.is_pipe) if overlap else (block for block in blocks)
        self._block, self._start = memoryview(b""), 0  # the block at hand, and its offset in the text

    def head(self, size: int) -> bytes:
        """Return the first `size` bytes. It can be called any number of times, but only before `read_into`."""
        pieces, held = [bytes(self._block)], len(self._block)
        while held < size and (block := next(self._blocks, None)) is not None:
            pieces.append(block)
            held += len(block)
        self._block = memoryview(b"".join(pieces))
        return bytes(self._block[:size])

    def expect(self, ranges: Sequence[tuple[int, int]]) -> None:
        """Ignore the hint, since a stream is read in order anyway."""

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
        """Do nothing, since `open_text` checks the underlying file."""

    def close(self) -> None:
        self._blocks.close()


def refuse_other_formats(start: bytes) -> None:
    """Raise if the start of the text, after any decompression, shows the file to be in some other format."""
    if start.startswith(ANY_OTHER_FORMAT):
        raise DataError(next(cause for magic, cause in OTHER_FORMATS.items() if start.startswith(magic)))
    if start.startswith((b"ustar\0", b"ustar  \0"), TAR_MAGIC_OFFSET):
        raise DataError("it is a tar archive; unpack it, or pipe in its file with tar -xOf")
    # Hadoop's blocks have no magic bytes, but start with two small big-endian sizes of four bytes each.
    if len(start) > 8 and start[0] == start[4] == 0 and max(start[1], start[5]) < 9 and any(start[:4]):
        raise DataError(HADOOP_BLOCKS)
