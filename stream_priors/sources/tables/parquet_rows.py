"""Has pyarrow read a few columns of a table's file, in bounded memory and through the file's pinned bytes."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from stream_priors.errors import DataError
from stream_priors.plan import Bytes, DataFile
from stream_priors.sources.handles import open_bytes

BATCH_ROWS = 1 << 16
BUFFER = 1 << 20


class _Reader(io.RawIOBase):
    def __init__(self, source: Bytes, size: int) -> None:
        self._source, self._size, self._at = source, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        buffer = memoryview(bytearray(max(0, min(size, self._size - self._at))))
        filled = self._source.read_into(buffer, self._at)
        self._at += filled
        return bytes(buffer[:filled])


class Parquet:
    def __init__(self, source: Bytes, size: int) -> None:
        self._source = source
        self._file = pq.ParquetFile(
            _Reader(source, size), pre_buffer=False, buffer_size=BUFFER, page_checksum_verification=True
        )
        self.schema = self._file.schema_arrow
        self.rows = sum(self._file.metadata.row_group(at).num_rows for at in range(self._file.num_row_groups))

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """`columns` are dotted paths. A batch holds the top-level columns that lead to them."""
        metadata, prefixes = self._file.metadata, tuple(f"{name}." for name in columns)
        leaves = [at for at, leaf in enumerate(self._file.schema) if f"{leaf.path}.".startswith(prefixes)]
        chunks = (metadata.row_group(group).column(at) for group in range(metadata.num_row_groups) for at in leaves)
        starts = ((chunk.dictionary_page_offset or chunk.data_page_offset, chunk) for chunk in chunks)
        self._source.expect(sorted((start, start + chunk.total_compressed_size) for start, chunk in starts))
        yield from self._file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False)


@contextmanager
def open_parquet(file: DataFile) -> Iterator[Parquet]:
    with closing(open_bytes(file)) as source:
        try:
            yield Parquet(source, file.size)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"not a sound Parquet file ({str(error).splitlines()[0]}); restore it") from None
        finally:
            source.check_unchanged()
