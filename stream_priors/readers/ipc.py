"""Reads Arrow IPC in its two forms: the file (Feather), and the stream that Hugging Face saves."""

import atexit
import mmap
import time
from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakValueDictionary

import pyarrow as pa

from stream_priors.model.files import OpenFile
from stream_priors.readers.arrow_formats import count_or_plan, read_column_names
from stream_priors.readers.splits import SplitPlan
from stream_priors.readers.tasks import FileCounts, FileTask
from stream_priors.sources.handles import FileObject

SMALLEST_MAPPED = 256 << 10
NO_END_MARK = "the stream has no end mark, so its writer may have stopped early"
EXIT_WAIT = 1.0  # seconds

_held_by_pyarrow = WeakValueDictionary[int, object]()


@atexit.register
def wait_for_pyarrow() -> None:
    """Wait briefly at exit until pyarrow has released our files and buffers.

    Its threads release them after a read has returned. If Python is shutting down by then, they abort the process.
    """
    deadline = time.monotonic() + EXIT_WAIT
    while _held_by_pyarrow and time.monotonic() < deadline:
        time.sleep(0.001)


class MappedFile(FileObject):
    """A file object that maps large reads into memory.

    pyarrow asks a stream for each record batch whole. Once that is mapped, only the columns in use are ever read.
    """

    def read_buffer(self, size: int) -> memoryview:
        """Return the next `size` bytes. pyarrow calls this in place of `read`."""
        size = min(size, (self._size or 0) - self._position)
        is_mapped = size >= SMALLEST_MAPPED and self._source.descriptor >= 0
        buffer = self.map_next(size) if is_mapped else memoryview(self.read(size))
        _held_by_pyarrow[id(self)], _held_by_pyarrow[id(buffer)] = self, buffer
        return buffer

    def map_next(self, size: int) -> memoryview:
        """Map the next `size` bytes into memory, and move past them."""
        skipped = self._position % mmap.ALLOCATIONGRANULARITY
        pages = mmap.mmap(
            self._source.descriptor, skipped + size, access=mmap.ACCESS_READ, offset=self._position - skipped
        )
        self._position += size
        return memoryview(pages)[skipped:]


class IpcFile:
    """A RecordBatchFile whose parts are the record batches of an IPC file. A stream is one part."""

    def __init__(self, source: OpenFile, size: int) -> None:
        self.source, self.size, self.file = source, size, MappedFile(source, size)
        self.is_stream = self.file.read(6) != b"ARROW1"
        self.file.seek(0)
        reader = pa.ipc.open_stream(self.file) if self.is_stream else pa.ipc.open_file(self.file)
        self.schema = reader.schema
        self.parts = 1 if self.is_stream else reader.num_record_batches
        self.file.seek(size - 4)  # a stream's end mark finishes with four zero bytes
        self.warnings: tuple[str, ...] = (NO_END_MARK,) if self.is_stream and any(self.file.read(4)) else ()

    def batches(self, parts: range, columns: Sequence[int]) -> Iterator[pa.RecordBatch]:
        options = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
        if self.is_stream:
            batches: Iterable[pa.RecordBatch] = self.read_stream(options)
        else:
            batches = map(pa.ipc.open_file(self.file, options=options).get_batch, parts)
        for batch in batches:
            batch.validate(full=True)  # its offsets come straight from the file, and the kernel trusts them
            yield batch

    def read_stream(self, options: pa.ipc.IpcReadOptions) -> Iterator[pa.RecordBatch]:
        """Yield all the record batches of a file in the stream form."""
        self.source.expect([(0, self.size)] if self.source.descriptor < 0 else [])
        self.file.seek(0)
        while self.file.tell() < self.size:  # streams may have been joined end to end
            yield from pa.ipc.open_stream(self.file, options=options)


def open_file(task: FileTask) -> FileCounts | SplitPlan:
    return count_or_plan(task, IpcFile)


def column_names(task: FileTask) -> list[str]:
    return read_column_names(task, IpcFile)
