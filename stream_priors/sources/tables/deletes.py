"""Reads the positions of a data file's deleted rows, from each of the forms in which tables keep them."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from stream_priors.errors import DataError
from stream_priors.messages import option
from stream_priors.model.files import DataFile, Deletes, FileDeletes
from stream_priors.sources.tables.storage import Location

if TYPE_CHECKING:
    import pyarrow as pa
    from pyroaring import BitMap64

FRAME_BYTES = 8  # a stored vector has its length before it and a CRC-32 after it
VECTOR_MAGIC = (1681511377).to_bytes(4, "little")


def attach_deletes(file: DataFile, parts: Iterable[Deletes]) -> DataFile:
    """Return the file with its deletes, and with a version that changes whenever they do."""
    if not (parts := tuple(parts)):
        return file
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
        return _parse_vector(self.data, self.rows, "the log")


class StoredVector(NamedTuple):
    """A deletion vector that is stored in a file, perhaps among others. Delta and Iceberg frame it alike."""

    location: Location
    offset: int
    size: int
    rows: int

    @property
    def identity(self) -> str:
        return f"{self.location.path}@{self.offset}"

    def positions(self) -> BitMap64:
        frame = self.location.read((self.offset, self.offset + self.size + FRAME_BYTES))
        return _parse_vector(_strip_frame(frame), self.rows, self.location.path)


class PositionFile(NamedTuple):
    """An Iceberg position delete file: Parquet rows of (file_path, pos), for one data file or many."""

    file: DataFile
    target: str  # the path of the data file whose deletes are wanted, as the log has it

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

    def read_targets(self) -> set[str]:
        """Return the paths of all the data files that this file deletes rows from."""
        return {path for batch in self._batches("file_path") for path in batch["file_path"].unique().to_pylist()}

    def _batches(self, *columns: str) -> Iterator[pa.RecordBatch]:
        from stream_priors.sources.arrow_files import open_parquet

        try:
            with open_parquet(self.file) as parquet:
                yield from parquet.batches(columns)
        except DataError as error:
            raise DataError(error.message.after(f"its delete file {self.file.path}: ")) from None


def _strip_frame(frame: bytes) -> bytes:
    """Return the bytes between a length and a CRC-32, both big-endian, or no bytes if either is wrong."""
    length, data, checksum = frame[:4], frame[4:-4], frame[-4:]
    is_intact = length == len(data).to_bytes(4) and checksum == crc32(data).to_bytes(4)
    return data if is_intact else b""


def _parse_vector(data: bytes, rows: int, where: str) -> BitMap64:
    """Return the positions in a deletion vector. Raise if it is damaged, or does not hold `rows` of them."""
    from pyroaring import BitMap64

    try:
        if data.startswith(VECTOR_MAGIC) and len(positions := BitMap64.deserialize(data[4:])) == rows:
            return positions
    except ValueError:
        pass
    raise damaged_vector_error(where)


def damaged_vector_error(where: str) -> DataError:
    return DataError(
        f"its deletion vector in {where} is damaged", t"restore it, or read an earlier state with {option('as_of')}"
    )
