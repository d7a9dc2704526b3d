"""Folders and files, as a disk and an object store both offer them. The rules for lakes are written against this."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self

from stream_priors.model.files import Remote

TableFormat = Literal["Delta", "Iceberg", "Hudi", "Paimon", "Spark sink"]
SINK: TableFormat = "Spark sink"
SINK_LOG = "_spark_metadata"
MARKERS = ("_delta_log", "metadata", ".hoodie", "schema", SINK_LOG)  # the subfolders that `table_format` asks about
METADATA_SUFFIXES = (".metadata.json", ".metadata.json.gz")
MAGIC_BYTES = 6

# A file's size, its version, and what it shares with its other names. A plain tuple, as there is one for each file.
Facts = tuple[int, str, Hashable]


class Tree(Protocol):
    """Paths are absolute or URLs, and a folder's path ends in a slash."""

    @property
    def remote(self) -> Remote | None: ...

    def look(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        """The real path of each subfolder by its name, and the files' names."""

    def facts(self, path: str) -> Facts: ...

    def magic(self, paths: Sequence[str]) -> list[bytes]:
        """The first MAGIC_BYTES of each file."""

    def table_around(self, folder: str) -> TableRoot | None:
        """The nearest table whose root is this folder or one above it."""


class TableRoot(NamedTuple):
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
    folder: str  # real: links are resolved
    spelled: str  # the same folder as the user reached it, whose names may hold other partition keys
    name: str | None = None  # of a file in the folder, named outright
    pattern: tuple[str, ...] = ()  # the parts of a glob below the folder; the last is empty if it ends in a slash


def table_format(subfolders: Collection[str], files_in: Callable[[str], Iterable[str]]) -> TableFormat | None:
    """The format of the table whose root holds these subfolders. The first files in each are enough to tell."""
    if "_delta_log" in subfolders:
        return "Delta"
    if "metadata" in subfolders and any(map(_is_iceberg_file, files_in("metadata"))):
        return "Iceberg"
    if ".hoodie" in subfolders:
        return "Hudi"
    if "schema" in subfolders and "schema-0" in files_in("schema"):
        return "Paimon"
    return SINK if SINK_LOG in subfolders else None


def _is_iceberg_file(name: str) -> bool:
    return metadata_number(name) is not None or (name.endswith("-m0.avro") and name.count("-") == 5)


def metadata_number(name: str) -> int | None:
    """The place in a table's history of an Iceberg metadata file: `v3.metadata.json` or `00003-UUID.metadata.json`."""
    if not name.endswith(METADATA_SUFFIXES):
        return None
    stem = name.partition(".")[0]
    number, _, uuid = stem.partition("-")
    digits = number if uuid.count("-") == 4 else stem[1:] if stem.startswith("v") else ""
    return int(digits) if digits.isdecimal() else None


def parent(path: str) -> str:
    return path[: path.rindex("/", 0, -1) + 1]


def quote_paths(paths: Collection[str], most: int = 3) -> str:
    """For a message. Unlike a label, a path is never cut short: its end is what tells it apart."""
    more = f" and {len(paths) - most:,} more" if len(paths) > most else ""
    return ", ".join(map(repr, sorted(paths)[:most])) + more
