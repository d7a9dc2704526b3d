"""Counts after the label rules, in columns: all that the formulas, the outputs and the commands on results need."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from operator import add
from typing import Any, Literal, NamedTuple

Integers = array[int]
Floats = array[float]
Label = str | int | float | bool
Encoding = Literal["decimal", "int96", "utc"]  # types whose spelling depends on the files beside them
LabelType = Literal["string", "integer", "float", "boolean"]
Key = dict[str, Label | None]  # a group's value in each of its columns


class GroupCounts(NamedTuple):
    """The counts of some groups. All rows together are one group with no key."""

    # An item for each group.
    keys: Sequence[Sequence[Label | None]]  # a column for each of `CountTable.by`
    totals: Integers  # N: the rows that are not missing
    missing: Integers
    total_weights: Floats | None  # of the N rows; None without sample weights
    starts: Integers  # of each group's classes in the columns below; one more is the end
    # An item for each class of each group, end to end.
    classes: Integers  # positions in `CountTable.labels`, ascending within a group
    counts: Integers
    weights: Floats | None
    class_missing: Integers | None = None  # with `--label-columns`: those of the N rows that lack this class's cell
    class_missing_weights: Floats | None = None

    @property
    def size(self) -> int:
        return len(self.totals)

    def rows(self, group: int = 0) -> int:
        return self.totals[group] + self.missing[group]

    def all_rows(self) -> Integers:
        return array("q", list(map(add, self.totals, self.missing, strict=True)))

    @property
    def masses(self) -> array[Any]:
        """What stands for N_k in the formulas."""
        return self.counts if self.weights is None else self.weights

    def part(self, first: int, end: int) -> GroupCounts:
        """The groups from `first` up to `end`."""
        start = self.starts[first]
        of_groups, of_classes = slice(first, end), slice(start, self.starts[end])
        return GroupCounts(
            keys=[column[of_groups] for column in self.keys],
            totals=self.totals[of_groups],
            missing=self.missing[of_groups],
            total_weights=self.total_weights and self.total_weights[of_groups],
            starts=array("q", [at - start for at in self.starts[first : end + 1]]),
            classes=self.classes[of_classes],
            counts=self.counts[of_classes],
            weights=self.weights and self.weights[of_classes],
            class_missing=self.class_missing and self.class_missing[of_classes],
            class_missing_weights=self.class_missing_weights and self.class_missing_weights[of_classes],
        )

    def batches(self, classes: int) -> Iterator[GroupCounts]:
        """Runs of groups that have about this many classes. There is always one."""
        first = 0
        while (end := bisect_left(self.starts, self.starts[first] + classes)) < self.size:
            yield self.part(first, end)
            first = end
        yield self.part(first, self.size) if first else self


class CellSpellings(NamedTuple):
    """How the cells were written that became integers or booleans, such as `1.0` or `TRUE`.

    Beside a stray label they turn back into text, so `merge` needs this to give what one scan would.
    """

    by_plain: Mapping[str, str]  # only those that differ from the plain spelling
    are_known: bool = True  # results of version 0.1 do not hold them


class ColumnInfo(NamedTuple):
    """What is known of the label's column, or of a group key, beyond its values. `merge` needs it to match them."""

    class_names: Mapping[str, str] | None = None  # Hugging Face's name for each id, by the id's spelling
    spellings: CellSpellings | None = None  # if the values were typed from text
    encoding: Encoding | None = None


class CountTable(NamedTuple):
    """The classes, and their counts overall and in each group."""

    labels: list[Label]  # in the result's order
    label_type: LabelType
    multi_label: bool
    overall: GroupCounts  # one group, which lists every class
    by: tuple[str, ...]
    groups: GroupCounts  # sorted by key, with missing keys last; none without `by`
    label_info: ColumnInfo
    key_info: Mapping[str, ColumnInfo]  # for each column of `by`

    @property
    def weighted(self) -> bool:
        return self.overall.weights is not None

    def key(self, group: int) -> Key:
        return {name: column[group] for name, column in zip(self.by, self.groups.keys, strict=True)}


class Input(NamedTuple):
    """A file that was counted. `merge` tells overlapping results by these."""

    path: str
    version: str  # empty for a pipe
    filters: tuple[str, ...]


class ScanStats(NamedTuple):
    files: int = 0
    files_read: int = 0
    files_reused: int = 0
    bytes_read: int = 0
