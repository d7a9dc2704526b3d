"""Words the errors about a CSV's rows, with advice that loses no data when it is followed."""

from typing import NamedTuple

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.csv.chunks import ENDS_IN_ESCAPE, TEXT_AFTER_QUOTE, MalformedRow
from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.csv.separators import Separators
from stream_priors.model.csv_layout import CsvLayout

NO_QUOTING = "If quotes are ordinary characters in this file, pass --quote ''"
ESCAPING = (
    "If a backslash makes the next character plain, as in exports of Spark, MySQL and Redshift, pass --escape '\\'"
)
QUOTED_ESCAPES = "If a backslash is plain outside quotes, as Spark writes it, read it from a file, without --escape"
QUOTING = "If quotes enclose cells, pass --quote '\"'"
READ_ONCE = "A pipe cannot be read again to find out"


class Fault(NamedTuple):
    """The row at which a reading stopped."""

    reason: str
    lines: int  # before the row
    is_malformed: bool = False  # so another dialect may get past it
    is_wrong_guess: bool = False  # it only shows that the file does have quoting

    def error(self) -> DataError:
        return DataError(f"line {self.lines + 1}: {self.reason}")


def fault_of(error: RowError, layout: CsvLayout, is_pipe: bool) -> Fault:
    if not isinstance(error, MalformedRow):
        return Fault(error.reason, error.offset)
    dialect = layout.dialect
    if error.excerpt:
        advice = width_advice(error, layout)
    elif error.reason == ENDS_IN_ESCAPE:
        advice = ["Is the file cut short?"]
    else:
        advice = [NO_QUOTING] * bool(dialect.quote) + [ESCAPING] * (not dialect.escapes_anywhere)
        if is_pipe and error.reason == TEXT_AFTER_QUOTE and not (dialect.is_lenient or dialect.escape):
            advice.append(QUOTING + ", which lets a cell on one line go on after them")
        advice += [READ_ONCE] * is_pipe
    is_wrong_guess = bool(dialect.doubted_quote) and dialect.doubted_quote.encode() in error.excerpt.partition(b"\n")[0]
    return Fault(". ".join([error.reason, *advice]), error.offset, True, is_wrong_guess)


def width_advice(error: MalformedRow, layout: CsvLayout) -> list[str]:
    """Skipping is for rows that no other way of reading explains."""
    dialect, row = layout.dialect, error.excerpt
    if row.startswith(b"#") and not dialect.comment:
        return ["If lines that start with # are comments, pass --comment '#'"]
    escaping = dialect._replace(escape="\\", escapes_anywhere=True)
    others = [
        (QUOTED_ESCAPES, dialect._replace(escapes_anywhere=False)),
        (ESCAPING, escaping),
        (NO_QUOTING, dialect._replace(quote="")),
        (QUOTING, dialect._replace(quote='"')),
        (ESCAPING, escaping._replace(quote="")),
    ]
    for advice, other in others:
        widths = FirstRows(row, Separators(layout.delimiter, other, True), 1).widths
        if other != dialect and widths and layout.widths.fewest <= widths[0] <= layout.widths.fillable:
            return [advice]
    if error.follows_backslash and not dialect.escapes_anywhere:
        return [ESCAPING]
    if layout.widths.most == 1:
        return ["If its separator is part of the label, pass another, as --delimiter tab"]
    return ["Mend it, or pass --skip-bad-rows to leave such rows out"]


def hidden_rows(line: int) -> Fault:
    reason = "quotes join this line to the next, although each line is as wide as a row"
    return Fault(". ".join([reason, NO_QUOTING, QUOTING, READ_ONCE]), line)
