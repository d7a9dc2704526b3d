"""Lists the live files of a table, with the library for its format."""

import re
from importlib import import_module

from stream_priors.errors import DataError, StreamPriorsError, needs_extra
from stream_priors.model.files import DataFile, PartitionValues
from stream_priors.model.options import Options
from stream_priors.sources.tables.storage import Storage
from stream_priors.sources.tree import TableRoot, Tree
from stream_priors.sources.urls import redact_message

# Each format's library, and its oldest usable version.
# With an older deltalake, deleted rows would be counted. The extras in pyproject.toml have the same bounds.
LIBRARIES = {"Delta": ("deltalake", (1, 8)), "Iceberg": ("pyiceberg", (0, 12))}


def list_table_files(
    tree: Tree, table: TableRoot, outer: PartitionValues, options: Options
) -> tuple[int | None, list[DataFile]]:
    """Return a table's version and its live files. `outer` has the keys of the folders around it."""
    if table.format not in LIBRARIES:
        raise DataError(f"{table.root} is a {table.format} table, which cannot be read rightly; export it to Parquet")
    with needs_extra(table.format.lower(), f"reading the {table.format} table {table.root}"):
        require_version(*LIBRARIES[table.format])
        if table.format == "Delta":
            from stream_priors.sources.tables.delta import list_live_files
        else:
            from stream_priors.sources.tables.iceberg import list_live_files
    try:
        return list_live_files(Storage(tree, table), outer, options)
    except StreamPriorsError as error:
        raise error.in_file(table.root) from None
    except Exception as error:  # a damaged log can make the libraries raise anything
        cause = redact_message(str(error)) or type(error).__name__
        raise DataError(f"{table.root}: the {table.format} log cannot be read: {cause}") from None


def require_version(library: str, oldest: tuple[int, int]) -> None:
    """Raise if a library is older than `oldest`, as one that was installed without our extra may be."""
    version = getattr(import_module(library), "__version__", "0.0")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
        needed = f"{library}>={oldest[0]}.{oldest[1]}"
        raise DataError(f"{library} {version} is too old to read tables rightly; run pip install '{needed}'")
