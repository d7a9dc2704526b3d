"""Works out a CSV's layout from its first bytes: the delimiter, the header, and where the columns are.

The header need not be the first row, since exports often put a title or notes above it. `find_layout` takes these
steps, and each has a section below:

1. Split the start of the file by each delimiter that it might have. Each result is a Sample.
2. Find the header. Any row that has the requested columns' names is a Candidate. The best one is usually the first
   whose width the rows below it share. If the sample is too short to be sure, go back to step 1 with more bytes.
3. Describe the file as a CsvLayout, or explain why no header was found.

With `--no-header` there are no names to go by, so the delimiter is the one that splits the rows most evenly.

A row's *width* is its number of cells. Its *filled width* leaves out any empty cells at its end.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.kernels.csv.chunks import LONGEST_ROW, TOO_LONG, UNCLOSED
from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.csv.separators import Separators
from stream_priors.messages import option, quote
from stream_priors.model.csv_layout import CsvLayout, Dialect, Widths
from stream_priors.model.options import CsvOptions
from stream_priors.readers.csv.messages import NO_QUOTING, is_number, units_warnings
from stream_priors.readers.request import Request
from stream_priors.readers.text import BYTE_ORDER_MARK, FIRST_LOOK
from stream_priors.rules.columns import find_column, unknown_column

DELIMITERS = ",;\t|\x01"
SELDOM_QUOTED = "\t|\x01"  # files with these delimiters mostly have no quoting
RARITY = {"\t": 1, "\x01": 2}  # a tab is seldom part of a cell's text, and \x01 never. Other delimiters score 0
DELIMITER_LINE = rb'(?i)"?sep=([\t -~])"?[,;\t]*(?:\r\n?|\n)'  # Excel's first line, such as "sep=;"
DOS_END_OF_FILE = b"\x1a"

SAMPLE_SIZES = FIRST_LOOK, 32 << 10, 256 << 10, 4 << 20, LONGEST_ROW + (1 << 20)  # in bytes; tried in turn
HEADER_WITHIN = 100  # the header must be among this many first rows
LOOKAHEAD_ROWS = 24  # how many rows below a possible header are compared with it
FEWEST_ROWS = 5  # this many rows, counting the header, are enough to trust it without a larger sample

AMBIGUOUS = -1  # the position of a requested name that matches more than one cell of a row

Positions = tuple[tuple[str, int], ...]  # each requested column's name, and its position in a row


@lru_cache(maxsize=8)
def dialects_for(options: CsvOptions) -> tuple[Dialect, ...]:
    """Return the dialects that the options allow, in the order in which to try them."""
    quote = '"' if options.quote is None else options.quote
    escape = options.escape if options.escape and options.escape != quote else ""  # a quote escapes itself anyway
    standard = Dialect(quote, escape, escapes_anywhere=bool(escape), comment=options.comment or "")
    unquoted = standard._replace(quote="", doubted_quote=quote)
    if escape or not quote:
        return (standard, unquoted) if options.quote is None else (standard,)
    backslashed, lenient = standard._replace(escape="\\"), standard._replace(is_lenient=True)
    return (standard, backslashed, unquoted, lenient) if options.quote is None else (lenient, backslashed)


def find_layout(
    start: bytes, head: Callable[[int], bytes], request: Request, path: str, dialect: Dialect
) -> CsvLayout | None:
    """Return a file's layout in one dialect, or None if it has no rows. Raise if it has no usable header.

    `start` is the first sample of the file's bytes. `head` returns a larger one, of a given size.
    """
    options = request.spec.csv
    for size in SAMPLE_SIZES:
        text = start if size == SAMPLE_SIZES[0] else head(size)
        is_whole = len(text) < size
        is_last_try = is_whole or size == SAMPLE_SIZES[-1]
        samples = split_samples(text, is_whole, request, path, dialect)
        row_count = max(sample.row_count for sample in samples)
        if not row_count and is_last_try:
            if is_whole and not samples[0].rows.in_quotes:
                return None
            raise DataError(f"line 1: {UNCLOSED if is_whole else TOO_LONG}", NO_QUOTING)
        if options.no_header:
            if row_count < LOOKAHEAD_ROWS and not is_last_try:
                continue
            if options.quote is None and b'"' in text:
                unquoted = split_samples(text, is_whole, request, path, dialect._replace(quote=""))
                samples = list(map(undo_joined_lines, samples, unquoted, strict=True))
            return make_headerless_layout(samples, request)
        header = find_header(samples, request)
        has_seen_enough = is_last_try or row_count > HEADER_WITHIN
        if header and (has_seen_enough or header.is_convincing):
            return make_layout(header, request)
        if has_seen_enough:
            break
    if is_whole and row_count == 1 and is_plain_text(text) and not any(sample.rows.in_quotes for sample in samples):
        return None  # a file with only a header need not have the requested columns
    raise explain_missing_header(samples, request, is_whole)


def is_plain_text(text: bytes) -> bool:
    """Return whether the text could be a CSV, as opposed to binary data, JSON or XML."""
    return b"\0" not in text and not text.lstrip().startswith((b"{", b"[", b"<"))


# Step 1: split the start of the file into rows and cells.


class Sample(NamedTuple):
    """The start of a file, split by one delimiter. Its rows leave out blank lines and comments."""

    dialect: Dialect
    delimiter: str
    rows: FirstRows
    skipped_bytes: int  # before the rows: a byte order mark, and a line that names the delimiter
    skipped_lines: int

    @property
    def row_count(self) -> int:
        return len(self.rows.widths)

    def lines_before(self, offset: int) -> int:
        """Return how many lines of the file come before an offset in the sample."""
        return self.skipped_lines + self.rows.lines_before(offset)

    def line_number(self, row: int) -> int:
        """Return the line of the file on which a row starts, counting from 1."""
        start, _ = self.rows.extent(row)
        return self.lines_before(start) + 1

    def rows_below(self, row: int) -> range:
        """Return the numbers of the next LOOKAHEAD_ROWS rows, or of as many as there are."""
        return range(row + 1, min(row + 1 + LOOKAHEAD_ROWS, self.row_count))

    def has_gap_after(self, row: int) -> bool:
        """Return whether blank lines or comments lie between this row and the next, which must exist."""
        _, end = self.rows.extent(row)
        next_start, _ = self.rows.extent(row + 1)
        return end < next_start


def split_samples(text: bytes, is_whole: bool, request: Request, path: str, dialect: Dialect) -> list[Sample]:
    """Return a Sample for each delimiter that the file might have, with the likeliest first.

    `text` is the start of the file, or all of it if `is_whole`.
    """
    skipped_bytes = len(BYTE_ORDER_MARK) if text.startswith(BYTE_ORDER_MARK) else 0
    skipped_lines, declared = 0, ""
    if b"sep=" in text[:10].lower() and (line := re.match(DELIMITER_LINE, text[skipped_bytes:])):
        skipped_bytes += line.end()
        skipped_lines, declared = 1, line[1].decode()
    text = text[skipped_bytes:]
    # A whole file's last row may lack its line end. In part of a file, a last CR may be half of a CRLF.
    text = text.removesuffix(DOS_END_OF_FILE) + b"\n" if is_whole else text.removesuffix(b"\r")
    samples = []
    for delimiter in request.spec.csv.delimiter or declared or guess_delimiters(text, path):
        rows = FirstRows(text, Separators(delimiter, dialect), HEADER_WITHIN + LOOKAHEAD_ROWS)
        samples.append(Sample(dialect, delimiter, rows, skipped_bytes, skipped_lines))
    return samples


def guess_delimiters(text: bytes, path: str) -> list[str]:
    """Return the usual delimiter for a file of this name, and then any others that occur in the text.

    The usual one is always included, because a file of one column has no delimiter in its text.
    """
    usual = "\t" if ".tsv" in path[-9:].lower() else ","  # the name may go on, as in ".tsv.zstd"
    return [usual, *(delimiter for delimiter in DELIMITERS if delimiter != usual and ord(delimiter) in text)]


class DelimiterScore(NamedTuple):
    """How well a delimiter splits a sample, going by the rows' widths alone. Greater is better, field by field."""

    share: float  # of the rows that have the commonest width
    rarity: int  # from RARITY
    width: int  # the commonest


def score_delimiter(sample: Sample) -> DelimiterScore:
    """Score a sample's delimiter. All those that leave most rows as one cell get the same, lowest score."""
    widths = sample.rows.widths
    [(width, row_count)] = Counter(widths or [1]).most_common(1)
    if width == 1:
        return DelimiterScore(share=0, rarity=0, width=1)
    return DelimiterScore(row_count / len(widths), RARITY.get(sample.delimiter, 0), width)


def filled_width(cells: Sequence[bytes]) -> int:
    """Return a row's width without the empty cells at its end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return end


def decode_names(cells: Sequence[bytes]) -> list[str]:
    return [cell.decode(errors="replace") for cell in cells]


# Step 2: find the header.


class Candidate(NamedTuple):
    """A row that has the requested columns' names, and so may be the header."""

    sample: Sample
    row: int
    cells: list[bytes]
    positions: Positions
    widths: Widths  # that rows of data may have, if this is the header
    fits_rows_below: bool  # whether most of the rows below it have such a width

    @property
    def is_convincing(self) -> bool:
        """Whether enough rows fit it that there is no need for a larger sample."""
        return self.fits_rows_below and self.sample.row_count - self.row >= FEWEST_ROWS

    @property
    def score(self) -> tuple[bool, int, bool, int, int]:
        """How much it is like a header. Greater is better, item by item."""
        return (
            self.fits_rows_below,
            len(self.positions),  # it has more of the columns that a file is allowed to lack
            len(self.cells) > 1,
            filled_width(self.cells),  # a spreadsheet pads a title with empty cells, so the header is filled further
            -self.row,
        )

    def beats(self, earlier: Candidate) -> bool:
        """Return whether this is a better header than an earlier candidate.

        A higher score is not enough if this row could be one of the earlier candidate's rows of data. Under a header
        whose last column has no name, a row of data is filled further too.
        """
        if self.score <= earlier.score:
            return False
        could_be_data = earlier.fits_rows_below and earlier.widths.fewest <= len(self.cells) <= earlier.widths.most
        if not could_be_data or (self.positions and not earlier.positions):
            return True
        return self.is_below_title(earlier)

    def is_below_title(self, earlier: Candidate) -> bool:
        """Return whether the earlier candidate looks like a title, with this row as the header below it."""
        sample, title_width = self.sample, filled_width(earlier.cells)
        below = sample.rows_below(self.row)
        filled_further = sum(filled_width(sample.rows.cells(row)) > title_width for row in below)
        if 2 * filled_further < len(below):  # most of the data fit under the earlier row's names
            return False
        if sum(1 for cell in earlier.cells if cell) == 1:
            return True
        follows_gap = sample.has_gap_after(self.row - 1)
        return not any(map(is_number, self.cells)) and (follows_gap or self.positions != earlier.positions)


def find_header(samples: Sequence[Sample], request: Request) -> Candidate | None:
    """Return the best candidate among the first rows of all the samples, or None if there is none."""
    best = None
    for row in range(HEADER_WITHIN):
        for sample in samples:
            candidate = make_candidate(sample, row, request) if row < sample.row_count else None
            if candidate is None:
                continue
            if len(candidate.cells) == 1 and sample is not samples[0]:  # one cell is no sign of an unusual delimiter
                continue
            if (best is None or candidate.beats(best)) and not follows_full_row(sample, row, candidate.cells):
                best = candidate
        if best and best.fits_rows_below:
            names_every_column = len(best.cells) > 1 and filled_width(best.cells) == len(best.cells)
            if (best.positions and names_every_column) or row >= best.row + LOOKAHEAD_ROWS:
                break
    return best


def make_candidate(sample: Sample, row: int, request: Request) -> Candidate | None:
    """Return a row as a Candidate, or None if it lacks a name that the header must have."""
    cells = sample.rows.cells(row)
    positions = find_positions(tuple(cells), request)
    if positions is None:
        return None
    below = sample.rows_below(row)
    if has_row_names(sample, cells, below) and not find_positions(tuple(sample.rows.cells(row + 1)), request):
        cells = [b"", *cells]  # gives the column of row names a place in the header
        positions = tuple((name, AMBIGUOUS if at == AMBIGUOUS else at + 1) for name, at in positions)
    widths = find_allowed_widths(sample.rows, cells, below)
    widths_below = sample.rows.widths[below.start : below.stop]
    fitting = sum(widths.fewest <= width <= widths.most for width in widths_below)
    is_only_row = row == 0 and not below
    return Candidate(sample, row, cells, positions, widths, fits_rows_below=2 * fitting > len(below) or is_only_row)


@lru_cache(maxsize=8)
def find_positions(cells: tuple[bytes, ...], request: Request) -> Positions | None:
    """Return the position of each requested column among a row's cells, or None if a required one is not there.

    A name that matches twice is AMBIGUOUS. That is an error only if the row proves to be the header.
    """
    names, positions = decode_names(cells), []
    for name in request.columns_to_read(names):
        try:
            at = find_column(name, names)
        except DataError:
            at = AMBIGUOUS
        if at is None:
            return None
        positions.append((name, at))
    return tuple(positions)


def has_row_names(sample: Sample, header: list[bytes], below: range) -> bool:
    """Return whether each row below starts with a name of its own, in a column that the header omits, as R writes."""
    rows, width = sample.rows, len(header)
    are_all_one_wider = rows.widths[below.start : below.stop].count(width + 1) == len(below)
    if not below or not are_all_one_wider or not header[-1]:
        return False
    # R quotes its header. Under one unquoted name, these are more likely labels that contain the delimiter.
    if width == 1 and not rows.raw_cell(below.start - 1, 0).startswith(b'"'):
        return False
    are_distinct = len(set(rows.column(0, below.start, below.stop))) == len(below)
    return are_distinct and any(rows.column(width, below.start, below.stop))


def find_allowed_widths(rows: FirstRows, header: list[bytes], below: range) -> Widths:
    """Return the widths that rows of data may have under this header.

    A row may always leave out unnamed columns at the end. It may have one extra, empty cell only if at least half of
    the rows below the header do, since otherwise that cell could come from a stray delimiter.
    """
    width, named = len(header), max(filled_width(header), 1)
    widths_below = rows.widths[below.start : below.stop]
    if width + 1 in widths_below:
        with_extra_cell = sum(rows.widths[row] == width + 1 and not rows.cell(row, width) for row in below)
        if 2 * with_extra_cell >= len(below):
            return Widths(usual=width + 1, fewest=named, most=width + 1, fillable=width)
    if named < width and widths_below.count(named) > widths_below.count(width):  # only the header ends in delimiters
        return Widths(usual=named, fewest=named, most=width, fillable=named)
    return Widths(usual=width, fewest=named, most=width, fillable=width)


def follows_full_row(sample: Sample, row: int, cells: list[bytes]) -> bool:
    """Return whether a row is in an unbroken run of rows of its width, below one that is filled as far as it is.

    That full row is then the real header, or data, so this one is data too. The full row's first cell may be empty,
    since pandas writes headers so.
    """
    rows, needed = sample.rows, filled_width(cells)
    is_double_spaced = row + 1 < sample.row_count and sample.has_gap_after(row)  # then a gap breaks no run
    for earlier in reversed(range(row)):
        if (sample.has_gap_after(earlier) and not is_double_spaced) or rows.widths[earlier] != len(cells):
            return False
        above = rows.cells(earlier)
        if not any(above) or above[0].startswith(b"# "):  # a blank row in quotes, or a comment
            return False
        if all(above[min(1, needed - 1) : needed]):  # skips the first cell, unless it is the only one
            return True
    return False


# Step 3: describe the file, or explain why it has no header.


def make_layout(header: Candidate, request: Request) -> CsvLayout:
    """Return the layout of a file with this header. Raise if a requested name matches two of its columns."""
    sample, cells = header.sample, header.cells
    names = decode_names(cells)
    for name, at in header.positions:
        if at == AMBIGUOUS:
            find_column(name, names)  # raises the error
    label_position = dict(header.positions).get(request.spec.label)
    warnings = units_warnings(sample.rows, header.row + 1, label_position)
    # Later rows that match these cells are skipped as repeats of the header, as when files are joined end to end.
    repeat_cells = tuple(cells[: max(filled_width(cells), 2)])
    if header.positions:
        _, first_position = header.positions[0]
        if sample.dialect.doubted_quote:
            refuse_quoted_column(sample, first_position, header.row + 1)
        if has_names_as_values(header, first_position):
            repeat_cells = ()
    _, header_end = sample.rows.extent(header.row)
    return CsvLayout(
        dialect=sample.dialect,
        delimiter=sample.delimiter,
        positions=header.positions,
        widths=header.widths,
        start=sample.skipped_bytes + header_end,
        lines=sample.lines_before(header_end),
        header=repeat_cells,
        header_starts=find_header_starts(header),
        warnings=tuple(f"line {sample.line_number(header.row + 1)} {text}" for text in warnings),
        names=tuple(names),
    )


def find_header_starts(header: Candidate) -> tuple[bytes, bytes]:
    """Return two ways in which a repeat of the header can begin: with its first name bare, or in quotes.

    If the file writes that name in some third way, such as with escapes, that takes the place of the second.
    """
    sample, name = header.sample, header.cells[0]
    quote = sample.dialect.quote.encode()
    written = sample.rows.raw_cell(header.row, 0)
    return name + sample.delimiter.encode(), quote + name + quote if written == name else written


def has_names_as_values(header: Candidate, position: int) -> bool:
    """Return whether the header's names are also common values of the column at `position`, as in votes or rankings.

    A row that looks like a repeat of the header is then data.
    """
    rows, first = header.sample.rows, header.row + 1
    values = rows.column(position, first, first + LOOKAHEAD_ROWS)
    if set(header.cells).isdisjoint(values):
        return False
    below = (rows.cells(row) for row in range(first, first + len(values)))
    others = [cells for cells in below if cells != header.cells]
    with_name = [cells for cells in others if position < len(cells) and cells[position] in header.cells]
    # A row of all the names, in another order or case, could be the header of another file. Any other row is data.
    all_names = sorted(map(bytes.lower, header.cells))
    surely_data = sum(sorted(map(bytes.lower, cells)) != all_names for cells in with_name)
    return 10 * surely_data > len(others) or 2 * len(with_name) > max(len(others), 2)


def refuse_quoted_column(sample: Sample, position: int, first_row: int) -> None:
    """Raise if nearly all of a column's first cells are in quotes, in a sample that was split without quoting.

    Otherwise a file that quotes every label, and is cut short inside one, would be read with quotes in its labels.
    """
    cells = sample.rows.column(position, first_row, first_row + LOOKAHEAD_ROWS)
    quote = sample.dialect.doubted_quote.encode()
    quoted = sum(len(cell) > 1 and cell[:1] == cell[-1:] == quote for cell in cells)
    if quoted >= max(len(cells) - 1, 2):
        raise DataError("its cells are in quotes")


def explain_missing_header(samples: Sequence[Sample], request: Request, is_whole: bool) -> DataError:
    """Return the error for a file in which no header has the requested columns.

    It lists the names in the row that is most like a header, and adds advice if it can guess the cause.
    """
    sample = max(samples, key=score_delimiter)
    if not sample.row_count:
        return DataError(f"line 1: {UNCLOSED}", NO_QUOTING)
    width = score_delimiter(sample).width
    tolerance = 1 if width > 2 else 0
    first_rows = [sample.rows.cells(row) for row in range(min(sample.row_count, HEADER_WITHIN))]
    fitting = [cells for cells in first_rows if abs(len(cells) - width) <= tolerance]
    header = max(fitting[:10] or first_rows, key=lambda cells: min(filled_width(cells), width))
    names = decode_names(header)
    lacking = (name for name in request.columns_to_read(names) if find_column(name, names) is None)
    error = unknown_column(next(lacking, request.spec.label), names)
    rows_with_names = (row for row, cells in enumerate(first_rows) if find_positions(tuple(cells), request))
    if (row := next(rows_with_names, 0)) > 0:
        return error.with_advice(
            f"Line {sample.line_number(row)} has that name, but follows a full row of its width;"
            " if it is the header, remove the rows above it"
        )
    if any("\ufffd" in name or "\0" in name for name in names):
        return error.with_advice(t"The header is not UTF-8: pass {option('encoding')}, such as cp1252 or utf-16")
    if is_whole and sample.rows.in_quotes:
        return error.with_advice(f"Also, {UNCLOSED}").with_advice(NO_QUOTING)
    if header[0].startswith(b'{"'):
        return error.with_advice(t"If it is JSON Lines, pass {option('input_format', 'jsonl')}")
    if any(map(is_number, header)):
        no_header = option("no_header", True)
        return error.with_advice(t"If the first row is data, pass {no_header} and name columns by position")
    return error


# With `--no-header`, these take the place of steps 2 and 3.


def undo_joined_lines(sample: Sample, unquoted: Sample) -> Sample:
    """Return the sample with its rows split without quoting, if quotes join lines that are all equally wide.

    Such quotes are probably ordinary characters. With no header to give the width, the joined lines must not give it.
    """
    widths = unquoted.rows.widths
    if sample.delimiter not in SELDOM_QUOTED or len(set(widths)) != 1 or widths[0] == 1:
        return sample
    last = unquoted.row_count - 1
    is_joined = sample.row_count != unquoted.row_count or sample.rows.extent(last) != unquoted.rows.extent(last)
    return sample._replace(rows=unquoted.rows) if is_joined else sample


def make_headerless_layout(samples: Sequence[Sample], request: Request) -> CsvLayout:
    """Return the layout of a file whose columns are named by position, from 1. Raise if two delimiters fit as well."""
    # The character that separates the labels in a cell is the delimiter only if there is no other.
    eligible = [sample for sample in samples if sample.delimiter != request.spec.label_separator] or samples
    sample, *others = sorted(eligible, key=score_delimiter, reverse=True)
    score = score_delimiter(sample)
    width = score.width
    if others and width > 1 and score_delimiter(others[0]) == score:
        raise DataError(
            f"its rows split as evenly at {sample.delimiter!r} as at {others[0].delimiter!r}",
            t"pass {option('delimiter')}",
        )
    wanted = request.columns_to_read([str(position + 1) for position in range(width)])
    for name in wanted:
        if not (name.isascii() and name.isdecimal() and len(name) < 10 and 1 <= int(name) <= width):
            raise DataError(
                t"with {option('no_header', True)} a column is a position from 1 to {width}, not {quote(name)}"
            )
    positions = tuple((name, int(name) - 1) for name in wanted)
    if positions and sample.dialect.doubted_quote:
        _, first_position = positions[0]
        refuse_quoted_column(sample, first_position, 0)
    widths = Widths(usual=width, fewest=width, most=width, fillable=width)
    return CsvLayout(sample.dialect, sample.delimiter, positions, widths, sample.skipped_bytes, sample.skipped_lines)
