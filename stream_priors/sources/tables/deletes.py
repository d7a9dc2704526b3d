"""The positions of a data file's deleted rows, in each of the forms that tables keep them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from stream_priors.errors import DataError
from stream_priors.messages import option
from stream_priors.model.files import DataFile, Deletes, FileDeletes
from stream_priors.sources.tables.storage import Location

if TYPE_CHECKING:
    import pyarrow as pa
    from pyroaring import BitMap64

FRAME = 8  # bytes around a stored vector
VECTOR_MAGIC = (1681511377).to_bytes(4, "little")


def with_deletes(file: DataFile, parts: Iterable[Deletes]) -> DataFile:
    if not (parts := tuple(parts)):
        return file
    from hashlib import sha256

    digest = sha256(repr(sorted(part.identity for part in parts)).encode()).hexdigest()[:32]
    return file._replace(version=file.version and f"{file.version}-{digest}", deletes=FileDeletes(file.version, parts))


class InlineVector(NamedTuple):
    """A Delta deletion vector that is held in the log."""

    data: bytes
    rows: int

    @property
    def identity(self) -> str:
        return self.data.hex()

    def positions(self) -> BitMap64:
        return _vector(self.data, self.rows, "the log")


class StoredVector(NamedTuple):
    """A deletion vector in a file of them. Delta and Iceberg frame it alike."""

    location: Location
    offset: int
    size: int
    rows: int

    @property
    def identity(self) -> str:
        return f"{self.location.path}@{self.offset}"

    def positions(self) -> BitMap64:
        frame = self.location.read((self.offset, self.offset + self.size + FRAME))
        return _vector(_unframed(frame), self.rows, self.location.path)


class PositionFile(NamedTuple):
    """An Iceberg position delete file: Parquet rows of (file_path, pos), for one data file or many."""

    file: DataFile
    target: str

    @property
    def identity(self) -> str:
        return f"{self.file.path}@{self.file.version}"

    def positions(self) -> BitMap64:
        import pyarrow.compute as pc
        from pyroaring import BitMap64

        positions = BitMap64()
        for batch in self._batches("file_path", "pos"):
            positions.update(batch["pos"].filter(pc.equal(batch["file_path"], self.target)).to_pylist())
        return positions

    def targets(self) -> set[str]:
        return {path for batch in self._batches("file_path") for path in batch["file_path"].unique().to_pylist()}

    def _batches(self, *columns: str) -> Iterator[pa.RecordBatch]:
        from stream_priors.sources.arrow_files import open_parquet

        try:
            with open_parquet(self.file) as parquet:
                yield from parquet.batches(columns)
        except DataError as error:
            raise DataError(error.message.after(f"its delete file {self.file.path}: ")) from None


def _unframed(frame: bytes) -> bytes:
    """What lies between a length and a CRC-32, both big-endian; nothing if either is wrong."""
    from zlib import crc32

    data = frame[4:-4]
    return data if frame[:4] + frame[-4:] == len(data).to_bytes(4) + crc32(data).to_bytes(4) else b""


def _vector(data: bytes, rows: int, where: str) -> BitMap64:
    from pyroaring import BitMap64

    try:
        if data.startswith(VECTOR_MAGIC) and len(positions := BitMap64.deserialize(data[4:])) == rows:
            return positions
    except ValueError:
        pass
    raise damaged_vector(where)


def damaged_vector(where: str) -> DataError:
    return DataError(
        f"its deletion vector in {where} is damaged", t"restore it, or read an earlier state with {option('as_of')}"
    )
