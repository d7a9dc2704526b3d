"""The start of a CSV, split by each separator that it might have."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.csv.separators import Separators
from stream_priors.model.csv_layout import Dialect
from stream_priors.readers.request import Request
from stream_priors.readers.text.start import BYTE_ORDER_MARK

DELIMITERS = ",;\t|\x01"
SELDOM_QUOTED = "\t|\x01"  # the separators of files that mostly have no quoting
HEADER_WITHIN = 100  # rows
WITNESSES = 24  # the rows after a header that show whether the data share its width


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
