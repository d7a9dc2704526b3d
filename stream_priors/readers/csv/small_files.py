"""Counts a batch of small CSV files with one counter, since setting one up takes longer than a file does.

It reports no problems itself. If any file needs a warning, an error or another dialect, it gives up, and the files are
opened one by one in the usual way.
"""

from collections.abc import Sequence
from contextlib import suppress

from stream_priors.errors import DataError
from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.csv.many_files import count_files
from stream_priors.kernels.csv.separators import Separators
from stream_priors.model.files import DataFile
from stream_priors.readers.csv.layout import FEWEST_ROWS, LOOKAHEAD_ROWS, SAMPLE_SIZES, dialects_for, find_layout
from stream_priors.readers.csv.messages import UNITS_LOOKAHEAD_ROWS, total_warnings, units_warnings
from stream_priors.readers.csv.splits import Findings, Reading, count_plan_for, start_count
from stream_priors.readers.tasks import FileCounts, add_tally, open_and_verify
from stream_priors.sources.handles import read_first_bytes


def can_share_layout(first: Reading) -> bool:
    """Return whether another file with the same first line, and rows as wide, would surely be read in the same way."""
    layout, spec = first.layout, first.task.request.spec
    has_full_header = layout.lines == 1 and len(layout.header) == layout.widths.fewest == layout.widths.most
    is_plain_file = first.end == first.task.file.size and spec.csv.encoding == "utf-8" and layout.widths.fewest > 1
    return (has_full_header or spec.csv.no_header) and is_plain_file and layout.dialect == dialects_for(spec.csv)[0]


def add_rest_of_batch(counts: FileCounts, first: Reading) -> FileCounts:
    """Add to the `counts` of the first file those of the next files in its batch, for as long as they have its header.

    If any of them needs more care, return `counts` as they are.
    """
    task, layout = first.task, first.layout
    if not can_share_layout(first):
        return counts
    with suppress(DataError, OSError):
        with open_and_verify(task.file) as source:
            header = read_first_bytes(source, task.file.size, layout.start)
            _, rows, columns, count = start_count(task, layout, source, 0)
        if header.endswith(b"\r"):  # another file could have a LF after it
            return counts
        samples = count_files(rows, count.counter, columns, task.rest_of_batch, header, SAMPLE_SIZES[0])
        checks_marks = task.request.spec.count_column or layout.delimiter == ";"  # which must be done file by file
        if checks_marks and any(numbers.marks_seen() for numbers in count.numbers.values()):
            return counts
        taken = task.rest_of_batch[: len(samples)]
        if taken and Findings(0, *rows.findings()).is_plain and are_ordinary(taken, samples, first):
            add_tally(counts.tallies, count_plan_for(task.request, layout).key_types, count.finish())
            size = task.file.size + sum(file.size for file in taken)
            return counts._replace(bytes_read=size, extra_files=len(taken))
    return counts


def are_ordinary(files: Sequence[DataFile], samples: Sequence[tuple[bytes, int, bytes]], first: Reading) -> bool:
    """Return whether each file, if it were opened alone, would get the first file's layout and no warning.

    A file's sample has its first bytes, and the position and the text of the first cell with text in its last row.
    """
    request, layout = first.task.request, first.layout
    no_header = request.spec.csv.no_header
    separators = Separators(layout.delimiter, layout.dialect)
    label_position = dict(layout.positions).get(request.spec.label)
    most_rows = LOOKAHEAD_ROWS if no_header else 2 + UNITS_LOOKAHEAD_ROWS  # 2 for the header and a row of units

    def is_ordinary(file: DataFile, start: bytes, last_position: int, last_cell: bytes) -> bool:
        is_whole = len(start) < SAMPLE_SIZES[0]
        top = FirstRows(start + b"\n" if is_whole else start, separators, most_rows)
        if total_warnings(last_position, last_cell, label_position):
            return False
        if no_header:
            is_enough = is_whole or len(top.widths) == LOOKAHEAD_ROWS  # so `find_layout` asks for no more than `start`
            return is_enough and find_layout(start, lambda _: start, request, file.path, layout.dialect) == layout
        is_enough = is_whole or len(top.widths) >= FEWEST_ROWS
        return is_enough and top.widths[0] == layout.widths.usual and not units_warnings(top, 1, label_position)

    return all(is_ordinary(file, *sample) for file, sample in zip(files, samples, strict=True))
