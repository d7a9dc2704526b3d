"""Rows of output, in columns. Every kind of report gives these, and every output format takes them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Coded(NamedTuple):
    """A column whose row i is `values[positions[i]]`, so that a value that repeats is worked out and written once."""

    values: Sequence[Any]  # in an array of floats, NaN is null
    positions: Sequence[int] | None = None  # None if there is a value for each row
    kind: type | None = None  # of the values, for when there may be none to show it

    def at(self, row: int) -> Any:
        value = self.values[row if self.positions is None else self.positions[row]]
        return value if value == value else None

    def to_list(self) -> list[Any]:
        values = [value if value == value else None for value in self.values]
        return values if self.positions is None else list(map(values.__getitem__, self.positions))

    @property
    def size(self) -> int:
        return len(self.values if self.positions is None else self.positions)


Columns = Mapping[str, Coded]


class Runs(NamedTuple):
    """A list of objects for each row of another table."""

    columns: Columns
    starts: Sequence[int]  # of each list; one more is the end


class Objects(NamedTuple):
    """A list of JSON objects, in batches. A member is a column or an object of columns; the last may be Runs."""

    batches: Iterable[Mapping[str, Coded | Columns | Runs]]


def columns_of(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Coded]:
    return {name: Coded([row[at] for row in rows]) for at, name in enumerate(names)}
