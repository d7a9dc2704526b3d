"""Counts after the label rules: all that the formulas, the outputs, `merge` and `compare` need."""

from collections.abc import Sequence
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


class Counted(NamedTuple):
    """What a scan of files or frames found."""

    table: Table
    inputs: Sequence[Input] = ()
    scan: ScanStats = ScanStats()
    warnings: Sequence[str] = ()
