"""Counts after the label rules: all that the formulas, the outputs, `merge` and `compare` need."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, repeat
from operator import sub
from typing import Literal, NamedTuple

Label = str | int | float | bool
LabelType = Literal["string", "integer", "float", "boolean"]


class Stratum(NamedTuple):
    """The counts of one group, or of all rows."""

    key: tuple[Label | None, ...]  # a value for each of `Table.by`; empty for all rows
    total: int  # N: the rows that are not missing
    missing: int
    total_weight: float | None  # of the N rows; None without sample weights
    classes: Sequence[int]  # ascending positions in `Table.labels`: all of them overall, those seen in a group
    counts: Sequence[int]  # aligned with `classes`
    weights: Sequence[float] | None

    @property
    def rows(self) -> int:
        return self.total + self.missing


class Strata(Sequence[Stratum]):
    """Many strata in columns, their classes end to end. One becomes an object only when it is asked for."""

    def __init__(
        self,
        keys: Sequence[Sequence[Label | None]],
        rows: "tuple[array[int], array[int], array[float] | None]",
        classes: "tuple[array[int], array[int], array[int], array[float] | None]",
    ) -> None:
        self.keys = keys  # a column for each of `Table.by`
        self.totals, self.missing, self.total_weights = rows
        self.starts, self.classes, self.counts, self.weights = classes  # the last start is the end

    @classmethod
    def of(cls, strata: Iterable[Stratum]) -> "Strata":
        if isinstance(strata, Strata):
            return strata
        keys, totals, missing, total_weights, classes, counts, weights = list(zip(*strata, strict=True)) or [()] * 7
        weighted, joined = None not in weights[:1], chain.from_iterable
        starts = array("q", accumulate(map(len, counts), initial=0))
        return cls(
            list(zip(*keys, strict=True)),
            (array("q", totals), array("q", missing), array("d", total_weights) if weighted else None),
            (
                starts,
                array("I", joined(classes)),
                array("q", joined(counts)),
                array("d", joined(weights)) if weighted else None,
            ),
        )

    def __len__(self) -> int:
        return len(self.totals)

    def __getitem__(self, at: int) -> Stratum:  # type: ignore[override]
        total, own = self.totals[at], slice(self.starts[at % len(self)], self.starts[at % len(self) + 1])
        return Stratum(
            tuple([column[at] for column in self.keys]),
            total,
            self.missing[at],
            None if self.total_weights is None else self.total_weights[at],
            self.classes[own].tolist(),
            self.counts[own].tolist(),
            None if self.weights is None else self.weights[own].tolist(),
        )

    def sizes(self) -> Iterable[int]:
        return map(sub, self.starts[1:], self.starts)

    def end_of_batch(self, first: int, classes: int) -> int:
        """Of the strata from `first` that have about this many classes."""
        return min(bisect_left(self.starts, self.starts[first] + classes), first + classes, len(self))

    def part(self, first: int, end: int) -> "Strata":
        starts, some = self.starts[first : end + 1], slice(first, end)
        own = slice(starts[0], starts[-1])
        weights = None if self.weights is None else self.weights[own]
        return Strata(
            [column[some] for column in self.keys],
            (self.totals[some], self.missing[some], self.total_weights and self.total_weights[some]),
            (array("q", map(sub, starts, repeat(starts[0]))), self.classes[own], self.counts[own], weights),
        )


class Table(NamedTuple):
    labels: list[Label]  # in the result's order
    label_type: LabelType
    multi_label: bool
    overall: Stratum
    by: tuple[str, ...] = ()
    groups: Sequence[Stratum] = ()  # sorted by key, with missing keys last
    names: list[str | None] | None = None  # Hugging Face class names, aligned with `labels`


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
