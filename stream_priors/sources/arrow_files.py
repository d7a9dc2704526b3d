"""Reads Parquet files with pyarrow in bounded memory, and turns pyarrow's errors for any format into ours."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import pyarrow as pa

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.model.formats import FORMATS
from stream_priors.sources.handles import FileObject, open_bytes

BATCH_ROWS = 1 << 16
BUFFER_BYTES = 1 << 20


@contextmanager
def as_data_errors(format: str) -> Iterator[None]:
    """Turn an error from reading with pyarrow into a DataError that says the file is damaged."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(f"not a sound {FORMATS[format].title} file ({cause}); restore it") from None


class Parquet:
    """A Parquet file that pyarrow reads, for the cases that the kernels do not handle."""

    def __init__(self, source: OpenFile, size: int) -> None:
        import pyarrow.parquet as pq  # slow to load, and of no use to Arrow and ORC files

        self._source = source
        self._file = pq.ParquetFile(
            FileObject(source, size),
            pre_buffer=False,
            buffer_size=BUFFER_BYTES,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # nanoseconds wrap around outside the years 1677 to 2262
        )
        self.rows = sum(self._file.metadata.row_group(at).num_rows for at in range(self._file.num_row_groups))

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Yield the record batches of some columns, which are given as dotted paths."""
        prefixes = tuple(f"{name}." for name in columns)
        leaves = [at for at, leaf in enumerate(self._file.schema) if f"{leaf.path}.".startswith(prefixes)]
        return self.read_leaves(leaves)

    def read_leaves(self, leaves: Sequence[int], row_groups: Sequence[int] | None = None) -> Iterator[pa.RecordBatch]:
        """Yield the record batches of some leaf columns. A batch holds the top-level columns that lead to them."""
        row_groups = range(self._file.num_row_groups) if row_groups is None else row_groups
        if self._source.descriptor < 0:  # a remote file, whose column chunks are worth requesting early
            ranges = []
            for group in row_groups:
                for leaf in leaves:
                    chunk = self._file.metadata.row_group(group).column(leaf)
                    start = chunk.dictionary_page_offset or chunk.data_page_offset
                    ranges.append((start, start + chunk.total_compressed_size))
            self._source.expect(sorted(ranges))
        yield from self._file.reader.iter_batches(BATCH_ROWS, row_groups, sorted(leaves), use_threads=False)


@contextmanager
def open_parquet(file: DataFile) -> Iterator[Parquet]:
    """Open a listed Parquet file, and check afterwards that it did not change while it was read."""
    with closing(open_bytes(file)) as source:
        try:
            with as_data_errors("parquet"):
                yield Parquet(source, file.size)
        finally:
            source.check_unchanged()
