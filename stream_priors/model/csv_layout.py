"""How a CSV is written, and what its first rows say about the rest."""

from typing import NamedTuple


class Dialect(NamedTuple):
    """One way to tell the separators from the text of the cells."""

    quote: str  # empty for none
    escape: str = ""
    escapes_anywhere: bool = False  # or else only a quote or an escape, inside quotes, as Spark writes
    comment: str = ""
    is_lenient: bool = False  # a cell on one line may go on after its closing quote
    doubted_quote: str = ""  # set if "no quoting" is only a guess, which a bad row with this character disproves


class Widths(NamedTuple):
    """How many cells a row has. They differ where rows end in a separator."""

    usual: int
    fewest: int
    most: int
    fillable: int  # any cell after these must be empty


class CsvLayout(NamedTuple):
    dialect: Dialect
    delimiter: str
    positions: tuple[tuple[str, int], ...]  # of the requested columns
    widths: Widths
    start: int  # the offset of the data
    lines: int  # before the data
    header: tuple[bytes, ...] = ()  # empty if a row of these names could be data
    header_starts: tuple[bytes, ...] = ()  # two ways in which a repeat of the header can begin
    warnings: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of all the columns, if there is a header
