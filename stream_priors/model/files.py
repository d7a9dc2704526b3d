"""What to read: the files that `sources` lists and `readers` reads.

These are named tuples because a lake makes one for each file, and `dataclasses` is slow to import.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from stream_priors.messages import Text

if TYPE_CHECKING:
    from pyroaring import BitMap64

# A "cell" is text with no declared type, from a CSV or a partition folder. Its values settle its type.
Kind = Literal["cell", "string", "integer", "float", "boolean"]
Meaning = Literal[
    "text", "wide_text", "integer", "float", "boolean", "decimal", "uuid",
    "date", "time", "timestamp", "hour", "month", "year", "period",
]  # fmt: skip
ByteRange = tuple[int, int]  # the start and the end of some bytes of a file


class PartitionValue(NamedTuple):
    """The value of a partition key: a column with one value for a whole file, from its path or its table's log."""

    name: str  # as the folder or the table spells it
    text: str | None  # the value's plain spelling; None if it is missing
    kind: Kind = "cell"
    meaning: Meaning = "text"  # what a test on it must fit, where the kind does not say
    is_from_path: bool = False  # from a folder or a file's name, so a file's own column of that name wins over it


PartitionValues = tuple[tuple[str, PartitionValue], ...]  # by requested column name


class TableColumn(NamedTuple):
    """Where a table's data file keeps a column. A file that lacks it holds `default` there."""

    names: tuple[tuple[str, ...], ...]  # what files may call each field on the way to it; empty if the table lacks it
    field_id: int | None = None  # used in place of the names if the file has ids
    default: PartitionValue | None = None  # None for null
    type: str = ""  # of its values, or of those in its lists, by Iceberg's name: "double", "timestamptz"
    ignores_case: bool = False


class OpenFile(Protocol):
    """An open file, pinned to its listed version. One thread uses it at a time."""

    descriptor: int  # of a local file that `pread` can read, or else -1

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        """A hint that these ranges come next: each from start to end, several side by side."""

    def read_into(self, buffer: memoryview, offset: int) -> int:
        """Fills `buffer`, unless the file ends first, and returns the bytes read. A stream is read in order."""

    def check_unchanged(self) -> None:
        """Raises if the bytes read so far might not all be of the listed version."""

    def close(self) -> None: ...


class Remote(Protocol):
    """Opens files that are not on a local disk. Picklable, and shared by the files of one source."""

    def open(self, file: DataFile) -> OpenFile: ...


class Deletes(Protocol):
    """Some deleted rows of a table's data file. Picklable."""

    @property
    def identity(self) -> str:
        """Differs whenever the positions might."""

    def positions(self) -> BitMap64: ...


class FileDeletes(NamedTuple):
    file_version: str  # of the data file alone
    parts: tuple[Deletes, ...]


class DataFile(NamedTuple):
    path: str  # absolute, or a URL free of credentials: it reaches results, state and messages
    size: int  # 0 for a pipe, whose size is not known
    version: str  # changes whenever the content may have; empty if that cannot be known
    format: str  # a key of FORMATS
    partition: PartitionValues = ()
    stored: tuple[tuple[str, TableColumn], ...] = ()  # by requested column name; tables only
    remote: Remote | None = None
    deletes: FileDeletes | None = None  # tables only
    is_pipe: bool = False  # so it can be read only once, and in order


class TableVersion(NamedTuple):
    """The state of a Delta or Iceberg table that was counted."""

    path: str  # of its root, ending in a slash and free of credentials
    format: str  # "Delta" or "Iceberg"
    version: int | None  # the Delta version or the Iceberg snapshot id; None if it has no snapshot yet
    filters: tuple[str, ...]  # every `--where` test, on partition keys too; sorted


class Listing(NamedTuple):
    files: list[DataFile]  # sorted by path, each once
    warnings: list[Text]
    tables: list[TableVersion]
