"""Descriptions of the files that `sources` lists and `readers` reads.

These are named tuples because a lake needs one for each file, and `dataclasses` is slow to import.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from stream_priors.messages import Text

if TYPE_CHECKING:
    from pyroaring import BitMap64

# A "cell" is text with no declared type, from a CSV or a partition folder. Its type is inferred from its values.
Kind = Literal["cell", "string", "integer", "float", "boolean"]
# The logical type of a value, which can say more than its kind: a date has the kind "string".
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
    meaning: Meaning = "text"  # the type that a `--where` test on it must fit, where the kind does not say
    is_from_path: bool = False  # from a folder or a file's name, so a file's own column of that name wins over it


PartitionValues = tuple[tuple[str, PartitionValue], ...]  # by requested column name


class TableColumn(NamedTuple):
    """How to find a column of a Delta or Iceberg table in one of the table's data files."""

    names: tuple[tuple[str, ...], ...]  # the possible names of each field on its path; empty if the table lacks it
    field_id: int | None = None  # used in place of the names if the file has ids
    default: PartitionValue | None = None  # its value in a file that lacks it; None for null
    type: str = ""  # Iceberg's name for the type of its values or list items, such as "double" or "timestamptz"
    ignores_case: bool = False


class OpenFile(Protocol):
    """An open file, pinned to its listed version. One thread uses it at a time."""

    descriptor: int  # the file descriptor if `pread` can read it; -1 for a pipe or a remote file

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        """Hint that these ranges will be read next. Each is read from start to end, but several may be interleaved."""

    def read_into(self, buffer: memoryview, offset: int) -> int:
        """Fill `buffer` from `offset`, unless the file ends first, and return the number of bytes read.

        A pipe ignores `offset`, so it must be read in order.
        """

    def check_unchanged(self) -> None:
        """Raise if the bytes read so far might not all belong to the listed version."""

    def close(self) -> None: ...


class Remote(Protocol):
    """An opener of files that are not on a local disk. It is picklable, and shared by the files of one source."""

    def open(self, file: DataFile) -> OpenFile: ...


class Deletes(Protocol):
    """A set of deleted rows in a table's data file. It is picklable."""

    @property
    def identity(self) -> str:
        """A text that changes whenever the positions might."""

    def positions(self) -> BitMap64:
        """Read the positions of the deleted rows."""


class FileDeletes(NamedTuple):
    """All the deletes that apply to one data file."""

    file_version: str  # the version of the data file alone, since `DataFile.version` also covers the deletes
    parts: tuple[Deletes, ...]


class DataFile(NamedTuple):
    """A file to count, as it was when it was listed."""

    path: str  # absolute, or a URL free of credentials: it reaches results, state and messages
    size: int  # 0 for a pipe, whose size is not known
    version: str  # changes whenever the content may have; empty if that cannot be known
    format: str  # a key of FORMATS
    partition: PartitionValues = ()
    stored: tuple[tuple[str, TableColumn], ...] = ()  # by requested column name; tables only
    remote: Remote | None = None
    deletes: FileDeletes | None = None  # tables only
    is_pipe: bool = False  # a pipe can be read only once, and in order


class TableVersion(NamedTuple):
    """The state of a Delta or Iceberg table that was counted."""

    path: str  # the table's root folder, ending in a slash and free of credentials
    format: str  # "Delta" or "Iceberg"
    version: int | None  # the Delta version or the Iceberg snapshot id; None if it has no snapshot yet
    filters: tuple[str, ...]  # every `--where` test, on partition keys too; sorted


class Listing(NamedTuple):
    """The files and tables that a scan's sources name, and the warnings from listing them."""

    files: list[DataFile]  # sorted by path, each once
    warnings: list[Text]
    tables: list[TableVersion]
