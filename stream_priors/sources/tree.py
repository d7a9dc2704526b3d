"""The interface that a disk, a bucket and a web server share, and the rules for recognizing a table's folder.

The code that lists a lake is written against `Tree`, so it works alike on all of them.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self

from stream_priors.model.files import Remote

TableFormat = Literal["Delta", "Iceberg", "Hudi", "Paimon", "Spark sink"]
SPARK_SINK: TableFormat = "Spark sink"
SPARK_SINK_LOG = "_spark_metadata"
TABLE_MARKERS = ("_delta_log", "metadata", ".hoodie", "schema", SPARK_SINK_LOG)  # subfolders that can mark a table
METADATA_SUFFIXES = (".metadata.json", ".metadata.json.gz")
FORMAT_MAGIC_BYTES = 6  # enough of a file's start to recognize its format

# A file's size, its version, and an identity that all links to it share. It is a plain tuple, for speed.
FileStat = tuple[int, str, Hashable]


class Tree(Protocol):
    """A hierarchy of folders and files. Paths are absolute or URLs, and a folder's path ends in a slash."""

    @property
    def remote(self) -> Remote | None:
        """The opener for this tree's files, or None on a local disk."""

    def list_folder(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        """Return the real path of each subfolder by its name, and the names of the files."""

    def stat(self, path: str) -> FileStat:
        """Return a file's size, version and identity."""

    def read_magic(self, paths: Sequence[str]) -> list[bytes]:
        """Return the first FORMAT_MAGIC_BYTES of each file."""

    def find_table(self, folder: str) -> TableRoot | None:
        """Return the nearest table whose root is this folder or one above it."""


class TableRoot(NamedTuple):
    """A table that was found: its format and its root folder."""

    format: TableFormat
    root: str
    metadata: str | None = None  # the Iceberg metadata file, if the user chose one
    loaded: Any = None  # the library's own object, if the user gave one


class LoadedTable(str):
    """A source that was given as a `DeltaTable` or a pyiceberg `Table`. As text, it is the table's location."""

    kind: TableFormat
    table: Any

    def __new__(cls, location: str, kind: TableFormat, table: Any) -> Self:
        source = super().__new__(cls, location)
        source.kind, source.table = kind, table
        return source


class Place(NamedTuple):
    """Where a source points."""

    tree: Tree
    folder: str  # with links resolved
    given_folder: str  # the same folder as the user reached it, whose names may hold other partition keys
    name: str | None = None  # the name of a file in the folder, if the source is a single file
    pattern: tuple[str, ...] = ()  # the parts of a glob below the folder; the last is empty if it ends in a slash


def detect_table_format(subfolders: Collection[str], files_in: Callable[[str], Iterable[str]]) -> TableFormat | None:
    """Return the format of the table whose root holds these subfolders, or None if they mark no table.

    `files_in` lists the files of a subfolder. The first few are enough.
    """
    if "_delta_log" in subfolders:
        return "Delta"
    if "metadata" in subfolders and any(map(_is_iceberg_file, files_in("metadata"))):
        return "Iceberg"
    if ".hoodie" in subfolders:
        return "Hudi"
    if "schema" in subfolders and "schema-0" in files_in("schema"):
        return "Paimon"
    return SPARK_SINK if SPARK_SINK_LOG in subfolders else None


def _is_iceberg_file(name: str) -> bool:
    """Return whether the name is that of an Iceberg metadata file or a first manifest (`UUID-m0.avro`)."""
    return metadata_number(name) is not None or (name.endswith("-m0.avro") and name.count("-") == 5)


def metadata_number(name: str) -> int | None:
    """Return the 3 of an Iceberg `v3.metadata.json` or `00003-UUID.metadata.json`, or None for any other name."""
    if not name.endswith(METADATA_SUFFIXES):
        return None
    stem = name.partition(".")[0]
    digits, _, uuid = stem.partition("-")
    if uuid.count("-") != 4:
        if not stem.startswith("v"):
            return None
        digits = stem.removeprefix("v")
    return int(digits) if digits.isdecimal() else None


def parent_folder(path: str) -> str:
    """Return the folder that holds a file or a folder, with its final slash."""
    return path[: path.rindex("/", 0, -1) + 1]


def quote_paths(paths: Collection[str], most: int = 3) -> str:
    """Quote the first `most` paths for a message. Unlike labels they are never cut short, as their ends differ."""
    more = f" and {len(paths) - most:,} more" if len(paths) > most else ""
    return ", ".join(map(repr, sorted(paths)[:most])) + more
