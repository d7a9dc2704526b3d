"""How a CSV file is written: its dialect, and the layout that is inferred from its first rows."""

from typing import NamedTuple


class Dialect(NamedTuple):
    """The rules for quotes, escapes and comments, which tell a separator from the text of a cell."""

    quote: str  # empty for none
    escape: str = ""
    escapes_anywhere: bool = False  # if False, only a quote or an escape inside quotes is escaped, as Spark writes
    comment: str = ""
    is_lenient: bool = False  # a cell on one line may go on after its closing quote
    doubted_quote: str = ""  # set if "no quoting" is only a guess, which a bad row with this character disproves


class Widths(NamedTuple):
    """How many cells a row has. The four numbers differ only in a file whose rows may end in a separator."""

    usual: int
    fewest: int
    most: int
    fillable: int  # any cell after these must be empty


class CsvLayout(NamedTuple):
    """All that the kernel needs to know about a file before it parses the data rows."""

    dialect: Dialect
    delimiter: str
    positions: tuple[tuple[str, int], ...]  # each requested column's name, and its position in a row
    widths: Widths
    start: int  # the byte offset of the first data row
    lines: int  # the number of lines before the first data row
    header: tuple[bytes, ...] = ()  # used to recognize a repeated header; empty if such a row could be data
    header_starts: tuple[bytes, ...] = ()  # two ways in which a repeat of the header can begin
    warnings: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # the names of all the columns, if there is a header
