"""What the first rows of a CSV say about the rest."""

from typing import NamedTuple


class Widths(NamedTuple):
    """How many cells a row has. They differ where rows end in a separator."""

    usual: int
    fewest: int
    most: int
    fillable: int  # any cell after these must be empty


class CsvLayout(NamedTuple):
    delimiter: str
    positions: tuple[tuple[str, int], ...]  # of the requested columns
    widths: Widths
    start: int  # the offset of the data
    lines: int  # before the data
    header: tuple[bytes, ...] = ()
    header_starts: tuple[bytes, ...] = ()  # two ways in which a repeat of the header can begin
    warnings: tuple[str, ...] = ()
