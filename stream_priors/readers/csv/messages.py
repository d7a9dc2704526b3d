"""These are the errors and warnings about a CSV's rows. Following their advice never loses data."""

from typing import NamedTuple

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.csv.chunks import EndsInEscape, MalformedRow, TextAfterQuote
from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.csv.separators import Separators
from stream_priors.kernels.text.values import exact_number
from stream_priors.messages import Message, Text, option, quote, quote_some
from stream_priors.model.csv_layout import CsvLayout, Dialect
from stream_priors.rules.mistakes import NOT_AVAILABLE, is_total

NO_QUOTING = t"If quotes are ordinary characters in this file, pass {option('quote', '')}"
ESCAPING = (
    t"If a backslash makes the next character plain, as in exports of Spark, MySQL and Redshift,"
    t" pass {option('escape', '\\')}"
)
QUOTED_ESCAPES = (
    t"If a backslash is plain outside quotes, as Spark writes it, read it from a file, without {option('escape')}"
)
QUOTING = t"If quotes enclose cells, pass {option('quote', '"')}"
READ_ONCE = "A pipe cannot be read again to find out"

# A possible row of units is compared with this many rows below it, in no more than this many columns.
UNITS_LOOKAHEAD_ROWS = 8
MOST_COLUMNS = 50


class Fault(NamedTuple):
    """The bad row at which a reading of the file stopped."""

    message: Message
    lines: int  # before the row
    is_malformed: bool = False  # so another dialect may get past it
    is_wrong_guess: bool = False  # the file was read as if it had no quoting, and this row shows that it has

    def error(self) -> DataError:
        """Return the error to raise, with the row's line number."""
        return DataError(self.message.after(f"line {self.lines + 1}: "))


def make_fault(error: RowError, layout: CsvLayout, is_pipe: bool) -> Fault:
    """Return the Fault for an error about a row, with advice if the row is malformed."""
    if not isinstance(error, MalformedRow):
        return Fault(error.message, error.offset)
    dialect = layout.dialect
    advice = [width_advice(error, layout)] if error.excerpt else quoting_advice(error, dialect, is_pipe)
    first_line, _, _ = error.excerpt.partition(b"\n")
    is_wrong_guess = bool(dialect.doubted_quote) and dialect.doubted_quote.encode() in first_line
    return Fault(Message(error.message, *advice), error.offset, is_malformed=True, is_wrong_guess=is_wrong_guess)


def quoting_advice(error: MalformedRow, dialect: Dialect, is_pipe: bool) -> list[Text]:
    """Return advice for a row whose quotes or escapes are not well-formed."""
    if isinstance(error, EndsInEscape):
        return ["Is the file cut short?"]
    advice: list[Text] = []
    if dialect.quote:
        advice.append(NO_QUOTING)
    if not dialect.escapes_anywhere:
        advice.append(ESCAPING)
    if is_pipe:
        if isinstance(error, TextAfterQuote) and not (dialect.is_lenient or dialect.escape):
            advice.append(t"{QUOTING}, which lets a cell on one line go on after them")
        advice.append(READ_ONCE)
    return advice


def width_advice(error: MalformedRow, layout: CsvLayout) -> Text:
    """Return advice for a row with the wrong number of cells.

    Skipping is advised only if no other dialect explains it.
    """
    dialect, row = layout.dialect, error.excerpt
    if row.startswith(b"#") and not dialect.comment:
        return t"If lines that start with # are comments, pass {option('comment', '#')}"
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
            return advice
    if error.follows_backslash and not dialect.escapes_anywhere:
        return ESCAPING
    if layout.widths.most == 1:
        return t"If its separator is part of the label, pass another, as {option('delimiter', 'tab')}"
    return t"Mend it, or pass {option('skip_bad_rows', True)} to leave such rows out"


def hidden_rows_fault(line: int) -> Fault:
    """Return the Fault for a pipe in which quotes join lines that could each be a row."""
    reason = "quotes join this line to the next, although each line is as wide as a row"
    return Fault(Message(reason, NO_QUOTING, QUOTING, READ_ONCE), line)


def is_number(cell: bytes) -> bool:
    return exact_number(cell.decode(errors="replace"), "either") is not None


def is_bracketed(cell: bytes) -> bool:
    return cell[:1] + cell[-1:] in (b"()", b"[]")


def units_warnings(rows: FirstRows, row: int, label_position: int | None) -> list[str]:
    """Return a warning if `row`, the first row of data, looks like a row of units.

    Such a row has no numbers. It has a word above a column of numbers, or a cell in brackets above cells that are not.
    """
    if row + 1 >= len(rows.widths):
        return []
    width = min(rows.widths[row], MOST_COLUMNS)
    cells = rows.cells(row)[:width]
    if any(map(bytes.isdigit, cells)) or any(map(is_number, cells)):
        return []
    below = [rows.cells(later) for later in range(row + 1, min(row + 1 + UNITS_LOOKAHEAD_ROWS, len(rows.widths)))]
    for at, cell in enumerate(cells):
        column = [later[at] for later in below if at < len(later) and later[at]]
        if cell.lower().decode(errors="replace") in NOT_AVAILABLE or not column:
            continue
        is_word_above_numbers = all(map(is_number, column)) and (at != label_position or width > 1)
        if is_word_above_numbers or (is_bracketed(cell) and not any(map(is_bracketed, column))):
            shown = quote_some([cell.decode(errors="replace") for cell in cells if cell])
            return [f"({shown}) looks like a row of units, but is counted; if it is not data, remove it"]
    return []


def total_warnings(position: int, cell: bytes, label_position: int | None) -> tuple[str, ...]:
    """Return a warning if the last row looks like a row of totals.

    `cell` is the first one in that row that has text, at `position`. A total in the label's own column is left to the
    label rules.
    """
    text = cell.decode(errors="replace")
    if position == label_position or cell[:1].isdigit() or not is_total(text):
        return ()
    return (f"the last row starts with {quote(text)}, but is counted; if it is a total row, remove it",)
