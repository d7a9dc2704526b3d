"""Rows of output, held as columns. Every kind of report produces these, and every output format accepts them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Coded(NamedTuple):
    """A dictionary-encoded column: row i is `values[positions[i]]`.

    A value that repeats is thus computed and formatted only once.
    """

    values: Sequence[Any]  # in an array of floats, NaN is null
    positions: Sequence[int] | None = None  # None if there is a value for each row
    kind: type | None = None  # the type of the values, for a column that may have no value to infer it from

    def at(self, row: int) -> Any:
        """Return the value of one row, with None for NaN (the only value that is unequal to itself)."""
        value = self.values[row if self.positions is None else self.positions[row]]
        return value if value == value else None

    def to_list(self) -> list[Any]:
        """Return the value of every row, with None for NaN."""
        values = [value if value == value else None for value in self.values]
        return values if self.positions is None else list(map(values.__getitem__, self.positions))

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.values if self.positions is None else self.positions)


Columns = Mapping[str, Coded]


class NestedLists(NamedTuple):
    """A nested column: each row of the outer table holds a list of objects."""

    columns: Columns  # the objects of all the lists, end to end
    starts: Sequence[int]  # where each list starts in `columns`, and then where the last one ends


class JsonObjects(NamedTuple):
    """A list of JSON objects, given as batches of columns.

    A batch's member is a column, or a mapping of columns for a nested object. The last member may be `NestedLists`.
    """

    batches: Iterable[Mapping[str, Coded | Columns | NestedLists]]


def rows_to_columns(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Coded]:
    """Transpose rows into named columns."""
    return {name: Coded([row[at] for row in rows]) for at, name in enumerate(names)}
