"""Works out a CSV's layout from its first bytes: the separator, the header, and where the requested columns are.

The first rows are split by each separator that the file might have. The header is the first row that names the
requested columns, and whose width the rows below it share.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
SELDOM_QUOTED = "\t|\x01"  # the separators of files that mostly have no quoting
HEADER_WITHIN = 100  # rows
WITNESSES = 24  # the rows after a header that show whether the data share its width

SAMPLES = FIRST_LOOK, 32 << 10, 256 << 10, 4 << 20, LONGEST_ROW + (1 << 20)
FEWEST_ROWS = 5  # with the header: enough to trust it without a larger sample


class Sample(NamedTuple):
    """The start of a file, split by one delimiter."""

    dialect: Dialect
    delimiter: str
    rows: FirstRows
    skipped: int  # bytes before it: a byte order mark, and a line that names the separator
    skipped_lines: int

    def line(self, offset: int) -> int:
        return self.skipped_lines + self.rows.lines_before(offset)


def split_samples(text: bytes, is_whole: bool, request: Request, path: str, dialect: Dialect) -> Iterator[Sample]:
    options = request.spec.csv
    skipped = len(BYTE_ORDER_MARK) * text.startswith(BYTE_ORDER_MARK)
    named = b"sep=" in text[:10].lower() and re.match(rb'(?i)"?sep=([\t -~])"?[,;\t]*(?:\r\n?|\n)', text[skipped:])
    skipped += named.end() if named else 0
    # A last CR may be half of a CRLF.
    text = text[skipped:].removesuffix(b"\x1a") + b"\n" if is_whole else text[skipped:].removesuffix(b"\r")
    delimiters = options.delimiter or (named[1].decode() if named else "")
    if not delimiters:
        usual = "\t" if ".tsv" in path[-9:].lower() else ","  # it is tried first, and so is that of a lone column
        delimiters = usual + "".join(mark for mark in DELIMITERS if mark != usual and ord(mark) in text)
    for delimiter in delimiters:
        rows = FirstRows(text, Separators(delimiter, dialect), HEADER_WITHIN + WITNESSES)
        yield Sample(dialect, delimiter, rows, skipped, int(bool(named)))


def usual_width(sample: Sample) -> tuple[int, float]:
    """The commonest width, and the share of the rows that have it."""
    widths = sample.rows.widths
    [(width, rows)] = Counter(widths or [1]).most_common(1)
    return width, rows / len(widths) if widths else 0


def ranked(samples: Sequence[Sample]) -> list[tuple[tuple[bool, float, int, int], Sample]]:
    """By their rows' widths alone. A tab is seldom part of a cell, and `\\x01` never."""
    usual = [(sample, *usual_width(sample)) for sample in samples]
    merits = [((width > 1, share, "\t\x01".find(sample.delimiter), width), sample) for sample, width, share in usual]
    return sorted(merits, key=lambda pair: pair[0] if pair[0][0] else (False, 0, 0, 0), reverse=True)


def refuse_quoted_column(sample: Sample, position: int, first_row: int) -> None:
    """Read without quoting, a file that quotes every label and is cut short would give labels in quotes."""
    cells, quote = sample.rows.column(position, first_row, first_row + WITNESSES), sample.dialect.doubted_quote.encode()
    if sum(len(cell) > 1 and cell[:1] == cell[-1:] == quote for cell in cells) >= max(len(cells) - 1, 2):
        raise DataError("its cells are in quotes")


def find_layout(
    start: bytes, head: Callable[[int], bytes], request: Request, path: str, dialect: Dialect
) -> CsvLayout | None:
    """`head` gives the file's first bytes, and `start` is the least of SAMPLES. None if the file has no rows at all."""
    for size in SAMPLES:
        text = start if size == SAMPLES[0] else head(size)
        is_whole, is_last = len(text) < size, len(text) < size or size == SAMPLES[-1]
        samples = list(split_samples(text, is_whole, request, path, dialect))
        rows = max(len(sample.rows.widths) for sample in samples)
        if not rows and is_last:
            if is_whole and not samples[0].rows.in_quotes:
                return None
            raise DataError(f"line 1: {UNCLOSED if is_whole else TOO_LONG}", NO_QUOTING)
        if request.spec.csv.no_header:
            if rows >= WITNESSES or is_last:
                if request.spec.csv.quote is None and b'"' in text:
                    unquoted = split_samples(text, is_whole, request, path, dialect._replace(quote=""))
                    samples = list(map(without_joins, samples, unquoted, strict=True))
                return headless_layout(samples, request)
            continue
        best = best_header(samples, request)
        has_seen_enough = is_last or rows > HEADER_WITHIN
        if best and (has_seen_enough or (best.is_shared and len(best.sample.rows.widths) - best.row >= FEWEST_ROWS)):
            return layout_of(best, request)
        if has_seen_enough:
            break
    if is_whole and rows == 1 and is_plain_text(text) and not any(sample.rows.in_quotes for sample in samples):
        return None  # a header alone need not have the columns
    raise no_header(samples, request, is_whole)


def is_plain_text(text: bytes) -> bool:
    return b"\0" not in text and not text.lstrip().startswith((b"{", b"[", b"<"))


def without_joins(sample: Sample, unquoted: Sample) -> Sample:
    """With no header to give the width, lines that quotes join must not give it, if they are all as wide."""
    widths = unquoted.rows.widths
    if sample.delimiter not in SELDOM_QUOTED or len(set(widths)) != 1 or widths[0] == 1:
        return sample
    rows = len(widths)
    is_joined = len(sample.rows.widths) != rows or sample.rows.extent(rows - 1) != unquoted.rows.extent(rows - 1)
    return sample._replace(rows=unquoted.rows) if is_joined else sample


def headless_layout(samples: Sequence[Sample], request: Request) -> CsvLayout:
    separator = request.spec.label_separator
    (merit, sample), *others = ranked([one for one in samples if one.delimiter != separator] or samples)
    width = merit[-1]
    if others and width > 1 and others[0][0] == merit:
        raise DataError(
            f"its rows split as evenly at {sample.delimiter!r} as at {others[0][1].delimiter!r}",
            t"pass {option('delimiter')}",
        )
    wanted = request.columns_among([str(position + 1) for position in range(width)])
    for name in wanted:
        if not (name.isascii() and name.isdecimal() and len(name) < 10 and 1 <= int(name) <= width):
            raise DataError(
                t"with {option('no_header', True)} a column is a position from 1 to {width}, not {quote(name)}"
            )
    positions = tuple((name, int(name) - 1) for name in wanted)
    widths = Widths(width, width, width, width)
    if positions and sample.dialect.doubted_quote:
        refuse_quoted_column(sample, positions[0][1], 0)
    return CsvLayout(sample.dialect, sample.delimiter, positions, widths, sample.skipped, sample.skipped_lines)


@lru_cache(maxsize=8)
def dialects_for(options: CsvOptions) -> tuple[Dialect, ...]:
    """Those that the options allow, in the order in which they are tried."""
    quote = '"' if options.quote is None else options.quote
    escape = options.escape if options.escape and options.escape != quote else ""  # a quote escapes itself anyway
    standard = Dialect(quote, escape, bool(escape), options.comment or "")
    unquoted = standard._replace(quote="", doubted_quote=quote)
    if escape or not quote:
        return (standard, unquoted) if options.quote is None else (standard,)
    backslashed, lenient = standard._replace(escape="\\"), standard._replace(is_lenient=True)
    return (standard, backslashed, unquoted, lenient) if options.quote is None else (lenient, backslashed)


class Candidate(NamedTuple):
    sample: Sample
    row: int
    cells: list[bytes]
    positions: tuple[tuple[str, int], ...]
    widths: Widths
    is_shared: bool  # whether most of the rows after it fit it

    @property
    def merit(self) -> tuple[bool, int, bool, int, int]:
        """A spreadsheet pads a title with empty cells, so the header is the row whose names reach further."""
        return self.is_shared, len(self.positions), len(self.cells) > 1, reach(self.cells), -self.row

    def displaces(self, earlier: Candidate) -> bool:
        """Under a header whose last column has no name, a row of data can reach further too."""
        may_be_data = earlier.is_shared and earlier.widths.fewest <= len(self.cells) <= earlier.widths.most
        is_title = not may_be_data or (self.positions and not earlier.positions)
        return self.merit > earlier.merit and bool(is_title or self.is_below_title(earlier))

    def is_below_title(self, earlier: Candidate) -> bool:
        rows, named = self.sample.rows, reach(earlier.cells)
        below = [rows.cells(row) for row in range(self.row + 1, min(self.row + 1 + WITNESSES, len(rows.widths)))]
        if 2 * sum(reach(cells) > named for cells in below) < len(below):
            return False
        if sum(map(bool, earlier.cells)) == 1:
            return True
        is_apart = rows.extent(self.row - 1)[1] < rows.extent(self.row)[0]
        return not any(map(is_number, self.cells)) and (is_apart or self.positions != earlier.positions)


def best_header(samples: Sequence[Sample], request: Request) -> Candidate | None:
    best = None
    for row in range(HEADER_WITHIN):
        for sample in samples:
            found = candidate(sample, row, request) if row < len(sample.rows.widths) else None
            if not found or (len(found.cells) == 1 and sample is not samples[0]):  # one name vouches for no separator
                continue
            if (best is None or found.displaces(best)) and not is_data(sample, row, found.cells):
                best = found
        if best and best.is_shared and best.positions and reach(best.cells) == len(best.cells) > 1:
            break
        if best and best.is_shared and row >= best.row + WITNESSES:
            break
    return best


def candidate(sample: Sample, row: int, request: Request) -> Candidate | None:
    cells = sample.rows.cells(row)
    positions = positions_in(tuple(cells), request)
    if positions is None:
        return None
    after = range(row + 1, min(row + 1 + WITNESSES, len(sample.rows.widths)))
    if has_row_names(sample, cells, after) and not positions_in(tuple(sample.rows.cells(row + 1)), request):
        cells, positions = [b"", *cells], tuple((name, at + (at >= 0)) for name, at in positions)
    widths = widths_of(sample.rows, cells, after)
    seen = sample.rows.widths[after.start : after.stop]
    fitting = sum(map(seen.count, range(widths.fewest, widths.most + 1)))
    return Candidate(sample, row, cells, positions, widths, 2 * fitting > len(after) or not (row or after))


def has_row_names(sample: Sample, header: list[bytes], after: range) -> bool:
    """R starts each row with a name of its own, and leaves that column out of the header."""
    rows, width = sample.rows, len(header)
    if not after or rows.widths[after.start : after.stop].count(width + 1) < len(after) or not header[-1]:
        return False
    if width == 1 and rows.raw_cell(after.start - 1, 0)[:1] != b'"':  # more likely, labels with the separator in them
        return False
    are_distinct = len(set(rows.column(0, after.start, after.stop))) == len(after)
    return are_distinct and any(rows.column(width, after.start, after.stop))


def names_of(cells: Sequence[bytes]) -> list[str]:
    return [cell.decode(errors="replace") for cell in cells]


@lru_cache(maxsize=8)
def positions_in(cells: tuple[bytes, ...], request: Request) -> tuple[tuple[str, int], ...] | None:
    """A name that matches twice is at -1: that is an error only in the row that proves to be the header."""
    names, positions = names_of(cells), []
    for name in request.columns_among(names):
        try:
            at = find_column(name, names)
        except DataError:
            at = -1
        if at is None:
            return None
        positions.append((name, at))
    return tuple(positions)


def reach(cells: Sequence[bytes]) -> int:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return end


def widths_of(rows: FirstRows, header: list[bytes], after: range) -> Widths:
    """A spare cell is allowed only where the first rows show it to be a habit, as it could be a stray comma's."""
    width, named = len(header), max(reach(header), 1)
    seen = rows.widths[after.start : after.stop]
    if width + 1 in seen:
        trailing = sum(rows.widths[row] == width + 1 and not rows.cell(row, width) for row in after)
        if 2 * trailing >= len(after):
            return Widths(width + 1, named, width + 1, width)
    if named < width and seen.count(named) > seen.count(width):
        return Widths(named, named, width, named)
    return Widths(width, named, width, width)


def is_data(sample: Sample, row: int, cells: list[bytes]) -> bool:
    """Whether it follows a full row of its width. pandas leaves a header's first cell empty, so that one may be."""
    rows, needed = sample.rows, reach(cells)
    is_spaced = row + 1 < len(rows.widths) and rows.extent(row)[1] < rows.extent(row + 1)[0]
    for earlier in range(row - 1, -1, -1):
        is_apart = rows.extent(earlier)[1] < rows.extent(earlier + 1)[0] and not is_spaced
        if is_apart or rows.widths[earlier] != len(cells):
            return False
        above = rows.cells(earlier)
        if not any(above) or above[0].startswith(b"# "):  # a blank row in quotes, or a comment
            return False
        if all(above[min(1, needed - 1) : needed]):
            return True
    return False


def layout_of(header: Candidate, request: Request) -> CsvLayout:
    sample, cells, quote = header.sample, header.cells, header.sample.dialect.quote.encode()
    for name, at in header.positions:
        if at < 0:
            find_column(name, names_of(cells))
    end, mark = sample.rows.extent(header.row)[1], sample.delimiter.encode()
    starts = cells[0] + mark, quote + cells[0] + quote
    if (raw := sample.rows.raw_cell(header.row, 0)) != cells[0] and raw != starts[1]:
        starts = starts[0], raw
    warnings = units_warnings(sample.rows, header.row + 1, dict(header.positions).get(request.spec.label))
    notes = tuple(f"line {sample.line(sample.rows.extent(header.row + 1)[0]) + 1} {text}" for text in warnings)
    named = tuple(cells[: max(reach(cells), min(len(cells), 2))])
    if header.positions:
        if sample.dialect.doubted_quote:
            refuse_quoted_column(sample, header.positions[0][1], header.row + 1)
        named = () if has_names_as_values(header) else named
    start = sample.skipped + end
    return CsvLayout(
        sample.dialect,
        sample.delimiter,
        header.positions,
        header.widths,
        start,
        sample.line(end),
        named,
        starts,
        notes,
        tuple(names_of(cells)),
    )


def has_names_as_values(header: Candidate) -> bool:
    """Whether the columns' names are common labels too, as in votes or rankings, so that a row of them is data."""
    rows, first, names = header.sample.rows, header.row + 1, sorted(map(bytes.lower, header.cells))
    labels = rows.column(header.positions[0][1], first, first + WITNESSES)
    if set(header.cells).isdisjoint(labels):
        return False
    others = [cells for row in range(first, first + len(labels)) if (cells := rows.cells(row)) != header.cells]
    of_names = [cells for cells in others if set(cells[header.positions[0][1] :][:1]) & set(header.cells)]
    plainly_data = sum(sorted(map(bytes.lower, cells)) != names for cells in of_names)
    return 10 * plainly_data > len(others) or 2 * len(of_names) > max(len(others), 2)


def no_header(samples: Sequence[Sample], request: Request, is_whole: bool) -> DataError:
    """Names the columns of the row that is most like a header."""
    sample = ranked(samples)[0][1]
    rows, width = sample.rows, usual_width(sample)[0]
    if not rows.widths:
        return DataError(f"line 1: {UNCLOSED}", NO_QUOTING)
    top = [rows.cells(row) for row in range(len(rows.widths))][:HEADER_WITHIN]
    fitting = [cells for cells in top if abs(len(cells) - width) <= (width > 2)]
    header = max(fitting[:10] or top, key=lambda cells: min(reach(cells), width))
    names = names_of(header)
    lacking = next(
        (name for name in request.columns_among(names) if find_column(name, names) is None), request.spec.label
    )
    error = unknown_column(lacking, names)
    if late := next((row for row, cells in enumerate(top) if positions_in(tuple(cells), request)), None):
        line = sample.line(rows.extent(late)[0]) + 1
        return error.with_advice(
            f"Line {line} has that name, but follows a full row of its width;"
            " if it is the header, remove the rows above it"
        )
    if any("\ufffd" in name or "\0" in name for name in names):
        return error.with_advice(t"The header is not UTF-8: pass {option('encoding')}, such as cp1252 or utf-16")
    if is_whole and rows.in_quotes:
        return error.with_advice(f"Also, {UNCLOSED}").with_advice(NO_QUOTING)
    if header[0].startswith(b'{"'):
        return error.with_advice(t"If it is JSON Lines, pass {option('input_format', 'jsonl')}")
    if any(map(is_number, header)):
        no_header = option("no_header", True)
        return error.with_advice(t"If the first row is data, pass {no_header} and name columns by position")
    return error
