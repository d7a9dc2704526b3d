"""The counts after the label rules have been applied, held as columns.

The formulas, the outputs and the commands on results all work from these values.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from math import isnan, nan
from operator import add
from typing import Any, Literal, NamedTuple

Integers = array[int]
Floats = array[float]
Label = str | int | float | bool
Encoding = Literal["decimal", "int96", "utc"]  # types whose spelling depends on the files beside them
LabelType = Literal["string", "integer", "float", "boolean"]
Key = dict[str, Label | None]  # a group's value in each of its columns


class GroupCounts(NamedTuple):
    """The class counts of some groups of rows. The overall counts are stored as a single group with no key."""

    # These columns have one item for each group.
    keys: Sequence[Sequence[Label | None]]  # a column for each of `CountTable.by`
    totals: Integers  # N: the rows that are not missing
    missing: Integers
    total_weights: Floats | None  # the summed weight of the N rows; None without sample weights
    starts: Integers  # where each group's classes start in the columns below, and then where the last group's end
    # These columns have one item for each class of each group, one group after another.
    classes: Integers  # positions in `CountTable.labels`, ascending within a group
    counts: Integers
    weights: Floats | None
    class_missing: Integers | None = None  # with `--label-columns`: those of the N rows that lack this class's cell
    class_missing_weights: Floats | None = None
    # Only with `--lists items` and no sample weights. Each labelled item adds the number of labelled items in its row
    # to its class's sum, and each missing item adds the number of missing items in its row to its group's.
    length_sums: Floats | None = None  # W_k, for each class of each group
    missing_length_sums: Floats | None = None  # for each group

    @property
    def size(self) -> int:
        """The number of groups."""
        return len(self.totals)

    @property
    def lacks_length_sums(self) -> bool:
        """Whether these are counts of items whose length sums were not stored. All of the sums are then NaN."""
        return any(map(isnan, self.missing_length_sums or ()))

    def without_length_sums(self) -> GroupCounts:
        """Return these counts of items with NaN for every length sum."""
        unknown = array("d", [nan])
        return self._replace(length_sums=unknown * len(self.counts), missing_length_sums=unknown * self.size)

    def rows(self, group: int = 0) -> int:
        """Return the number of rows in a group, including those whose label is missing."""
        return self.totals[group] + self.missing[group]

    def all_rows(self) -> Integers:
        """Return `rows` for every group."""
        return array("q", list(map(add, self.totals, self.missing, strict=True)))

    @property
    def masses(self) -> array[Any]:
        """The values that the formulas use as N_k: the weights if there are any, or else the counts."""
        return self.counts if self.weights is None else self.weights

    def part(self, first: int, end: int) -> GroupCounts:
        """Return the groups from `first` up to, but not including, `end`."""
        start = self.starts[first]
        group_slice, class_slice = slice(first, end), slice(start, self.starts[end])
        return GroupCounts(
            keys=[column[group_slice] for column in self.keys],
            totals=self.totals[group_slice],
            missing=self.missing[group_slice],
            total_weights=self.total_weights and self.total_weights[group_slice],
            starts=array("q", [at - start for at in self.starts[first : end + 1]]),
            classes=self.classes[class_slice],
            counts=self.counts[class_slice],
            weights=self.weights and self.weights[class_slice],
            class_missing=self.class_missing and self.class_missing[class_slice],
            class_missing_weights=self.class_missing_weights and self.class_missing_weights[class_slice],
            length_sums=self.length_sums and self.length_sums[class_slice],
            missing_length_sums=self.missing_length_sums and self.missing_length_sums[group_slice],
        )

    def batches(self, classes: int) -> Iterator[GroupCounts]:
        """Yield consecutive groups in batches of about `classes` class counts. There is always at least one batch."""
        first = 0
        while (end := bisect_left(self.starts, self.starts[first] + classes)) < self.size:
            yield self.part(first, end)
            first = end
        yield self.part(first, self.size) if first else self


class CellSpellings(NamedTuple):
    """The original text of the cells that were read as integers or booleans, such as `1.0` or `TRUE`.

    If another result has a label of another type, the column turns back into text. `merge` then needs the original text
    to give the labels that a single scan would.
    """

    by_plain: Mapping[str, str]  # the original text by its plain spelling, only where the two differ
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
    """A file that was counted. `merge` compares these to detect results that overlap."""

    path: str
    version: str  # empty for a pipe
    filters: tuple[str, ...]


class ScanStats(NamedTuple):
    """How many files a scan covered, how many it read or took from the cache, and how many bytes it read."""

    files: int = 0
    files_read: int = 0
    files_reused: int = 0
    bytes_read: int = 0
