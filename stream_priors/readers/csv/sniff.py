"""Works out a CSV's layout from as few of its first bytes as will do."""

from collections.abc import Callable, Sequence

from stream_priors.errors import DataError
from stream_priors.kernels.csv.chunks import LONGEST_ROW, TOO_LONG, UNCLOSED
from stream_priors.model.csv_layout import CsvLayout, Dialect, Widths
from stream_priors.readers.csv.faults import NO_QUOTING
from stream_priors.readers.csv.header import best_header, layout_of, no_header
from stream_priors.readers.csv.samples import (
    HEADER_WITHIN,
    SELDOM_QUOTED,
    WITNESSES,
    Sample,
    ranked,
    refuse_quoted_column,
    split_samples,
)
from stream_priors.readers.request import Request
from stream_priors.rules.names import quoted

SAMPLES = 4 << 10, 32 << 10, 256 << 10, 4 << 20, LONGEST_ROW + (1 << 20)
FEWEST_ROWS = 5  # with the header: enough to trust it without a larger sample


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
            raise DataError(f"line 1: {UNCLOSED if is_whole else TOO_LONG}. {NO_QUOTING}")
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
            f"its rows split as evenly at {sample.delimiter!r} as at {others[0][1].delimiter!r}; pass --delimiter"
        )
    wanted = request.columns_among([str(position + 1) for position in range(width)])
    for name in wanted:
        if not (name.isascii() and name.isdecimal() and len(name) < 10 and 1 <= int(name) <= width):
            raise DataError(f"with --no-header a column is a position from 1 to {width}, not {quoted(name)}")
    positions = tuple((name, int(name) - 1) for name in wanted)
    widths = Widths(width, width, width, width)
    if positions and sample.dialect.doubted_quote:
        refuse_quoted_column(sample, positions[0][1], 0)
    return CsvLayout(sample.dialect, sample.delimiter, positions, widths, sample.skipped, sample.skipped_lines)
