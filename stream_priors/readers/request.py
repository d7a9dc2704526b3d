"""A request says what to count in a file, once its partition values are taken into account.

A partition key is a column with one value for a whole file. So a group or a filter on it needs no look at the rows: the
reader counts without it, and the scan adds the group's value afterwards. A key that comes from the file's path is
treated so only if the file has no column of that name, which only its reader can tell.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.model.files import PartitionValue, PartitionValues, TableColumn
from stream_priors.model.options import ReadSpec
from stream_priors.rules.columns import expand_patterns, fold_name, has_column
from stream_priors.rules.derived import (
    add_source_columns,
    choose_stored_columns,
    derive_partition_value,
    lineage,
    partition_passes,
)


class Request(NamedTuple):
    """All that decides a file's raw counts, apart from its bytes. The state file is keyed by it."""

    spec: ReadSpec
    constants: PartitionValues = ()  # partition values that the count itself needs, as when one is the label
    stored: tuple[tuple[str, TableColumn], ...] = ()  # where a table's file keeps each column
    folder_keys: tuple[str, ...] = ()  # partition keys from the path; a column of the same name wins over one

    def columns_to_read(self, names: Sequence[str]) -> list[str]:
        """Return the columns to read from a file that has these names.

        A derived column is replaced by its source. A column that the file is allowed to lack is left out if it does.
        """

        def is_read(name: str) -> bool:
            if name in self.folder_keys:
                return has_column(name, names)
            if name in dict(self.constants):
                return False
            return not self.spec.allow_missing_columns or has_column(name, names)

        return list(filter(is_read, self.stored_columns(names)))

    def stored_columns(self, names: Collection[str]) -> list[str]:
        """Return the columns and partition keys that the requested columns are, or derive from."""
        keys = [name for name in add_source_columns(self.spec.columns) if name in self.folder_keys]
        return choose_stored_columns(self.spec.columns, [*names, *keys, *dict(self.constants)])

    def own_keys(self, names: Sequence[str]) -> tuple[str, ...]:
        """Return the folder keys that a file with these names has as columns of its own."""
        return tuple(fold_name(key) for key in self.folder_keys if has_column(key, names))

    def find_unread_values(self, found: Collection[str]) -> tuple[dict[str, PartitionValue], tuple[str, ...]]:
        """Return a constant value for each requested column that is not among those `found` in the file.

        It is a partition value, a table's default, or null. Also return the names of the columns that are null only
        because neither the partition nor the table knows them.
        """
        known = {name: place.default or PartitionValue(name, None) for name, place in self.stored if place.names}
        known.update(self.constants)
        lacking = [name for name in choose_stored_columns(self.spec.columns, [*found, *known]) if name not in found]
        values = {name: known.get(name) or PartitionValue(name, None) for name in lacking}
        return values, tuple(name for name in lacking if name not in known)


class FileRequest(NamedTuple):
    """A request, and the values that the file's partition gives to the `--by` columns."""

    request: Request
    groups: PartitionValues  # by `--by` column. A value is used only if the reader's counts lack that column


@lru_cache(maxsize=1024)
def make_file_request(
    spec: ReadSpec, partition: PartitionValues, stored: tuple[tuple[str, TableColumn], ...]
) -> FileRequest:
    """Work out the request for a file that is to be read.

    If the file belongs to a table, its partition values must have passed the filters already.
    """
    if stored and spec.label_columns:  # a table's schema has already said what a pattern matches
        spec = spec._replace(
            label_columns=expand_patterns(spec.label_columns, [name for name, _ in (*stored, *partition)])
        )
    spec = spec._replace(where=tuple(sorted(set(spec.where))))  # the order of the tests changes no count
    folder_keys = tuple(name for name, value in partition if value.is_from_path)
    needed = add_source_columns(spec._replace(by=(), where=()).columns)
    try:
        groups = tuple((name, value) for name in spec.by if (value := derive_partition_value(name, dict(partition))))
        if not partition_passes(spec.where, partition):  # read despite its folders, so the reader must test them
            needed += folder_keys
    except DataError:  # a folder's bad value does no harm if the file has that column, so the reader decides
        if not folder_keys:
            raise
        groups, needed = (), add_source_columns(spec.columns)
    constants = tuple((name, value) for name, value in partition if name in needed)
    spec = drop_keys(spec, [name for name, _ in partition if name not in (*folder_keys, *needed)])
    stored = tuple((name, place) for name, place in stored if name in add_source_columns(spec.columns))
    return FileRequest(intern_request(Request(spec, constants, stored, folder_keys)), groups)


@lru_cache(maxsize=1024)
def narrow_request(request: Request, own_keys: tuple[str, ...]) -> Request:
    """Return what is left to count in a file that has `own_keys` as columns, and lacks the other folder keys."""
    lacking = tuple(key for key in request.folder_keys if fold_name(key) not in own_keys)
    spec = drop_keys(request.spec, [key for key in lacking if key not in dict(request.constants)])
    return intern_request(request._replace(spec=spec, folder_keys=lacking))


def drop_keys(spec: ReadSpec, keys: Collection[str]) -> ReadSpec:
    """Return `spec` without the groups and the filters that are on these partition keys, or derive from them."""

    def is_kept(name: str) -> bool:
        return not any(source in keys for source in lineage(name))

    where = tuple(test for test in spec.where if is_kept(test.column))
    return spec._replace(by=tuple(filter(is_kept, spec.by)), where=where)


@lru_cache(maxsize=1024)
def intern_request(request: Request) -> Request:
    """Return one shared object for all equal requests, so that later caches compare them quickly."""
    return request


def raw_value(constant: PartitionValue) -> bytes | None:
    """Return a partition value as the bytes that a tally's key holds."""
    return None if constant.text is None else constant.text.encode()
