"""What a file's partition values settle, and what is left to ask of its rows."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from stream_priors.errors import DataError, OwnColumn
from stream_priors.model.files import Constant, TableColumn, Trust
from stream_priors.model.options import ReadSpec
from stream_priors.rules.columns import has_column, matching
from stream_priors.rules.derived import derived_constant, stored_names, with_sources
from stream_priors.rules.filters import constants_pass
from stream_priors.rules.values import ColumnType


class Request(NamedTuple):
    """All that decides a file's raw counts, apart from its bytes. The cache is keyed by it."""

    spec: ReadSpec  # without the groups and filters on partition keys
    constants: tuple[tuple[str, Constant], ...] = ()  # a label or an amount that is a partition key
    stored: tuple[tuple[str, TableColumn], ...] = ()
    folder_keys: tuple[str, ...] = ()  # taken from folders, on trust that the file has no such column
    copies: tuple[tuple[str, Constant], ...] = ()  # folder keys that settled a filter, if the file's column agrees
    defaults: tuple[tuple[str, Constant], ...] = ()  # folder keys that stand in if the file lacks the column

    @property
    def columns(self) -> list[str]:
        """The ones to find in the file."""
        return [name for name in self.spec.columns if name not in dict(self.constants)]

    def columns_among(self, names: Sequence[str]) -> list[str]:
        """The ones to read in a file with these columns.

        A derived one gives way to its source, and one that the file may lack is left out if it does.
        """
        if own := tuple(name for name in self.folder_keys if has_column(name, names)):
            raise OwnColumn(own, "copy")
        wanted = stored_names(self.columns, names)
        optional = wanted if self.spec.allow_missing_columns else dict(self.defaults)
        return [name for name in wanted if name not in optional or has_column(name, names)]

    def stand_ins(self, found: Collection[str]) -> tuple[dict[str, Constant], tuple[str, ...]]:
        """The value of each column that is not read, and the names of those that nothing accounts for."""
        known = {name: place.default or Constant(name, None) for name, place in self.stored if place.names}
        known.update(self.defaults)
        lacking = [name for name in stored_names(self.columns, [*found, *known]) if name not in found]
        values = {name: known.get(name) or Constant(name, None) for name in lacking}
        return values | dict(self.constants), tuple(name for name in lacking if name not in known)


class FileRequest(NamedTuple):
    """A request, and what the partition adds to its counts. The two are apart so that cached counts serve both."""

    request: Request
    groups: tuple[tuple[str, ColumnType], ...]  # the `--by` columns that are partition keys
    values: tuple[bytes | None, ...]  # and their values
    filters: tuple[str, ...]  # the ones that leave rows of the file out


def raw_value(constant: Constant) -> bytes | None:
    return None if constant.text is None else constant.text.encode()


@lru_cache(maxsize=1024)
def file_request(
    spec: ReadSpec, constants: tuple[tuple[str, Constant], ...], stored: tuple[tuple[str, TableColumn], ...]
) -> FileRequest | None:
    """None if a filter leaves the whole file out."""
    if stored and spec.label_columns:  # a table's schema has already said what a pattern matches
        spec = spec._replace(label_columns=matching(spec.label_columns, [name for name, _ in (*stored, *constants)]))
    try:
        keys = {name: key for name, key in constants if key.trust != "default"}
        if not constants_pass(tuple((test, keys[test.column]) for test in spec.where if test.column in keys)):
            return None  # before anything is derived from a key that may not fit
        known = settled(spec, constants, ("table", "folder"))
        tested = settled(spec, constants, ("table", "folder", "copy"))
        if not constants_pass(tuple((test, tested[test.column]) for test in spec.where if test.column in tested)):
            return None
    except DataError:  # a folder's value need not fit where the files have the column
        if doubtful := tuple(name for name, key in constants if key.trust in ("folder", "copy")):
            raise OwnColumn(doubtful, "default") from None
        raise
    rest = spec._replace(
        by=tuple(name for name in spec.by if name not in known),
        where=tuple(sorted({test for test in spec.where if test.column not in tested})),
    )
    needed, filtered = with_sources(rest.columns), with_sources(test.column for test in spec.where)
    request = Request(
        rest,
        tuple(pair for pair in known.items() if pair[0] in rest.columns),
        tuple(pair for pair in stored if pair[0] in needed),
        tuple(name for name, key in constants if key.trust == "folder"),
        tuple((name, key) for name, key in constants if key.trust == "copy" and name in filtered),
        tuple((name, key) for name, key in constants if key.trust in ("copy", "default") and name in needed),
    )
    by = [name for name in spec.by if name in known]
    groups = tuple((name, ColumnType(known[name].kind)) for name in by)
    values = tuple(raw_value(known[name]) for name in by)
    return FileRequest(shared(request), groups, values, tuple(map(str, rest.where)))


def settled(spec: ReadSpec, constants: Sequence[tuple[str, Constant]], levels: Sequence[Trust]) -> dict[str, Constant]:
    """The requested columns that follow from the partition keys that are trusted so far."""
    keys = {name: key for name, key in constants if key.trust in levels}
    return {name: value for name in spec.columns if (value := derived_constant(name, keys))}


@lru_cache(maxsize=1024)
def shared(request: Request) -> Request:
    """Equal requests as one object, which later caches can compare at a glance."""
    return request
