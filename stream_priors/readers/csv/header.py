"""Finds a CSV's header and separator: the first row that names the requested columns, and that the data fit."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.kernels.csv.outline import Outline
from stream_priors.kernels.csv.separators import Separators
from stream_priors.kernels.csv.stretches import LONGEST_ROW, TOO_LONG, UNCLOSED
from stream_priors.readers.csv.layout import CsvLayout, Widths
from stream_priors.readers.csv.odd_rows import units_warnings
from stream_priors.readers.request import Request
from stream_priors.readers.wiring import refuse_shadowed
from stream_priors.rules.names import find_column, quoted, unknown_column

DELIMITERS = ",;\t|"
HEADER_WITHIN = 100  # rows
WITNESSES = 24  # the rows after a header that show whether the data share its width
SAMPLES = 8 << 10, 256 << 10, 4 << 20, LONGEST_ROW + (1 << 20)
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Sample(NamedTuple):
    """The start of a file, split by one delimiter."""

    delimiter: str
    outline: Outline
    skipped: int  # bytes before it: a byte order mark, and a line that names the separator
    skipped_lines: int

    def line(self, offset: int) -> int:
        return self.skipped_lines + self.outline.lines_before(offset)


class Candidate(NamedTuple):
    sample: Sample
    row: int
    cells: list[bytes]
    positions: tuple[tuple[str, int], ...]
    widths: Widths
    is_shared: bool  # whether most of the rows after it fit it

    @property
    def merit(self) -> tuple[bool, bool, int, int]:
        """A spreadsheet pads a title with empty cells, so the header is the row whose names reach further."""
        return self.is_shared, len(self.cells) > 1, reach(self.cells), -self.row


def find_layout(head: Callable[[int], bytes], request: Request, path: str) -> CsvLayout | None:
    """`head` gives the file's first bytes. None if the file has no rows at all."""
    for size in SAMPLES:
        text = head(size)
        is_whole, is_last = len(text) < size, len(text) < size or size == SAMPLES[-1]
        samples = list(split_samples(text, is_whole, request, path))
        rows = max(len(sample.outline.widths) for sample in samples)
        if not rows and is_last:
            if is_whole and not samples[0].outline.in_quotes:
                return None
            raise DataError(f"line 1: {UNCLOSED if is_whole else TOO_LONG}")
        if request.spec.csv.no_header:
            if rows >= WITNESSES or is_last:
                return headless_layout(samples, request)
            continue
        best = best_header(samples, request)
        if best and (is_last or len(best.sample.outline.widths) - best.row > 4):
            return layout_of(best, request)
        if not best and (is_last or rows > HEADER_WITHIN):
            break
    raise no_header(samples, request, is_whole)


def split_samples(text: bytes, is_whole: bool, request: Request, path: str) -> Iterator[Sample]:
    options = request.spec.csv
    skipped = len(BYTE_ORDER_MARK) * text.startswith(BYTE_ORDER_MARK)
    named = b"sep=" in text[:10].lower() and re.match(rb'(?i)"?sep=([\t -~])"?[,;\t]*(?:\r\n?|\n)', text[skipped:])
    skipped += named.end() if named else 0
    # A last CR may be half of a CRLF.
    text = text[skipped:] + b"\n" if is_whole else text[skipped:].removesuffix(b"\r")
    delimiters = options.delimiter or (named[1].decode() if named else "")
    if not delimiters:
        usual = "\t" if ".tsv" in path[-9:].lower() else ","  # it is tried first, and so is that of a lone column
        delimiters = usual + "".join(mark for mark in DELIMITERS if mark != usual and ord(mark) in text)
    for delimiter in delimiters:
        outline = Outline(text, Separators(delimiter, options.quote), HEADER_WITHIN + WITNESSES)
        yield Sample(delimiter, outline, skipped, int(bool(named)))


def best_header(samples: Sequence[Sample], request: Request) -> Candidate | None:
    best = None
    for row in range(HEADER_WITHIN):
        for sample in samples:
            found = candidate(sample, row, request) if row < len(sample.outline.widths) else None
            if found and (best is None or found.merit > best.merit) and not is_data(sample, row, found.cells):
                best = found
        if best and best.is_shared and reach(best.cells) == len(best.cells) > 1:
            break
        if best and best.is_shared and row >= best.row + WITNESSES:
            break
    return best


def candidate(sample: Sample, row: int, request: Request) -> Candidate | None:
    cells = sample.outline.cells(row)
    positions = positions_in(tuple(cells), request)
    if positions is None:
        return None
    after = range(row + 1, min(row + 1 + WITNESSES, len(sample.outline.widths)))
    widths = widths_of(sample.outline, cells, after)
    fitting = sum(widths.fewest <= width <= widths.most for width in sample.outline.widths[after.start : after.stop])
    return Candidate(sample, row, cells, positions, widths, 2 * fitting > len(after) or not (row or after))


def names_of(cells: Sequence[bytes]) -> list[str]:
    return [cell.decode(errors="replace") for cell in cells]


@lru_cache(maxsize=8)
def positions_in(cells: tuple[bytes, ...], request: Request) -> tuple[tuple[str, int], ...] | None:
    """A name that matches twice is at -1: that is an error only in the row that proves to be the header."""
    names, positions = names_of(cells), []
    for name in request.columns:
        try:
            at = find_column(name, names)
        except DataError:
            at = -1
        if at is None:
            return None
        positions.append((name, at))
    return tuple(positions)


def reach(cells: Sequence[bytes]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


def widths_of(outline: Outline, header: list[bytes], after: range) -> Widths:
    """A spare cell is allowed only where the first rows show it to be a habit, as it could be a stray comma's."""
    width, named = len(header), max(reach(header), 1)
    seen = outline.widths[after.start : after.stop]
    if width + 1 in seen:
        trailing = sum(outline.widths[row] == width + 1 and not outline.cell(row, width) for row in after)
        if 2 * trailing >= len(after):
            return Widths(width + 1, named, width + 1, width)
    if named < width and seen.count(named) > seen.count(width):
        return Widths(named, named, width, named)
    return Widths(width, named, width, width)


def is_data(sample: Sample, row: int, cells: list[bytes]) -> bool:
    """Whether it follows a full row of its width. pandas leaves a header's first cell empty, so that one may be."""
    outline, needed = sample.outline, reach(cells)
    is_spaced = row + 1 < len(outline.widths) and outline.extent(row)[1] < outline.extent(row + 1)[0]
    for earlier in range(row - 1, -1, -1):
        is_apart = outline.extent(earlier)[1] < outline.extent(earlier + 1)[0] and not is_spaced
        if is_apart or outline.widths[earlier] != len(cells):
            return False
        if all(outline.cells(earlier)[min(1, needed - 1) : needed]):
            return True
    return False


def layout_of(header: Candidate, request: Request) -> CsvLayout:
    sample, cells, quote = header.sample, header.cells, request.spec.csv.quote.encode()
    for name, at in header.positions:
        if at < 0:
            find_column(name, names_of(cells))
    if request.inexact:
        refuse_shadowed(request, names_of(cells))
    end, mark = sample.outline.extent(header.row)[1], sample.delimiter.encode()
    starts = cells[0] + mark, quote + cells[0] + quote
    if (raw := sample.outline.raw_cell(header.row, 0)) != cells[0] and raw != starts[1]:
        starts = starts[0], raw
    warnings = units_warnings(sample.outline, header.row + 1, dict(header.positions).get(request.spec.label))
    notes = tuple(f"line {sample.line(sample.outline.extent(header.row + 1)[0]) + 1} {text}" for text in warnings)
    named = tuple(cells[: max(reach(cells), min(len(cells), 2))])
    start = sample.skipped + end
    return CsvLayout(sample.delimiter, header.positions, header.widths, start, sample.line(end), named, starts, notes)


def usual_width(sample: Sample) -> tuple[int, float]:
    """The commonest width, and the share of the rows that have it."""
    widths = sample.outline.widths
    [(width, rows)] = Counter(widths or [1]).most_common(1)
    return width, rows / len(widths) if widths else 0


def ranked(samples: Sequence[Sample]) -> list[tuple[tuple[bool, float, bool, int], Sample]]:
    """By their rows' widths alone. A tab is seldom part of a cell."""
    usual = [(sample, *usual_width(sample)) for sample in samples]
    merits = [((width > 1, share, sample.delimiter == "\t", width), sample) for sample, width, share in usual]
    return sorted(merits, key=lambda pair: pair[0] if pair[0][0] else (False, 0, False, 0), reverse=True)


def headless_layout(samples: Sequence[Sample], request: Request) -> CsvLayout:
    separator = request.spec.label_separator
    (merit, sample), *others = ranked([one for one in samples if one.delimiter != separator] or samples)
    width = merit[-1]
    if others and width > 1 and others[0][0] == merit:
        raise DataError(
            f"its rows split as evenly at {sample.delimiter!r} as at {others[0][1].delimiter!r}; pass --delimiter"
        )
    for name in request.columns:
        if not (name.isascii() and name.isdecimal() and len(name) < 10 and 1 <= int(name) <= width):
            raise DataError(f"with --no-header a column is a position from 1 to {width}, not {quoted(name)}")
    positions = tuple((name, int(name) - 1) for name in request.columns)
    return CsvLayout(sample.delimiter, positions, Widths(*[width] * 4), sample.skipped, sample.skipped_lines)


def no_header(samples: Sequence[Sample], request: Request, is_whole: bool) -> DataError:
    """Names the columns of the row that is most like a header."""
    sample = ranked(samples)[0][1]
    outline, width = sample.outline, usual_width(sample)[0]
    if not outline.widths:
        return DataError(f"line 1: {UNCLOSED}")
    rows = [outline.cells(row) for row in range(len(outline.widths))][:HEADER_WITHIN]
    fitting = [cells for cells in rows if abs(len(cells) - width) <= (width > 2)]
    header = max(fitting[:10] or rows, key=lambda cells: min(reach(cells), width))
    names = names_of(header)
    lacking = next((name for name in request.columns if find_column(name, names) is None), request.spec.label)
    message = str(unknown_column(lacking, names))
    if late := next((row for row, cells in enumerate(rows) if positions_in(tuple(cells), request)), None):
        line = sample.line(outline.extent(late)[0]) + 1
        message += f". Line {line} has that name, but follows a full row of its width;"
        message += " if it is the header, remove the rows above it"
    elif any("\ufffd" in name or "\0" in name for name in names):
        message += ". The header is not UTF-8: pass --encoding, such as cp1252 or utf-16"
    elif is_whole and outline.in_quotes:
        message += f". Also, {UNCLOSED}"
    return DataError(message)
