"""Parts what is asked of a file's rows from what its partition values settle."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from stream_priors.model.files import Constant, TableColumn
from stream_priors.model.options import ReadSpec
from stream_priors.rules.derived import derived_constant, stored_names, with_sources
from stream_priors.rules.filters import constants_pass
from stream_priors.rules.values import ColumnType


class Request(NamedTuple):
    """All that decides a file's raw counts, apart from its bytes. The cache is keyed by it."""

    spec: ReadSpec  # without the groups and filters on partition keys
    constants: tuple[tuple[str, Constant], ...] = ()  # a label or an amount that is a partition key
    stored: tuple[tuple[str, TableColumn], ...] = ()
    inexact: tuple[str, ...] = ()  # names that match a partition key only when case and spaces are ignored

    @property
    def columns(self) -> list[str]:
        """The ones to find in the file."""
        return [name for name in self.spec.columns if name not in dict(self.constants)]

    def columns_among(self, names: Sequence[str]) -> list[str]:
        """The ones to read in a file with these columns: a derived one gives way to its source."""
        return stored_names(self.columns, names)


class FileRequest(NamedTuple):
    request: Request
    groups: tuple[tuple[str, ColumnType], ...]  # the `--by` columns that are partition keys
    values: tuple[bytes | None, ...]  # and their values
    filters: tuple[str, ...]  # the ones that leave rows of the file out


def raw_value(constant: Constant) -> bytes | None:
    return None if constant.text is None else constant.text.encode()


@lru_cache(maxsize=1024)
def divide(
    spec: ReadSpec, constants: tuple[tuple[str, Constant], ...], stored: tuple[tuple[str, TableColumn], ...]
) -> FileRequest | None:
    """None if a filter leaves the whole file out."""
    known = {name: value for name in spec.columns if (value := derived_constant(name, dict(constants)))}
    if not constants_pass(tuple((test, known[test.column]) for test in spec.where if test.column in known)):
        return None
    rest = spec._replace(
        by=tuple(name for name in spec.by if name not in known),
        where=tuple(sorted({test for test in spec.where if test.column not in known})),
    )
    request = Request(
        rest,
        tuple(pair for pair in known.items() if pair[0] in rest.columns),
        tuple(pair for pair in stored if pair[0] in with_sources(rest.columns)),
        tuple(name for name, constant in constants if name != constant.name),
    )
    by = [name for name in spec.by if name in known]
    groups = tuple((name, ColumnType(known[name].kind)) for name in by)
    values = tuple(raw_value(known[name]) for name in by)
    return FileRequest(shared(request), groups, values, tuple(map(str, rest.where)))


@lru_cache(maxsize=1024)
def shared(request: Request) -> Request:
    """Equal requests as one object, which later caches can compare at a glance."""
    return request
