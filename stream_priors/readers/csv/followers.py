"""Counts small files of one header with one counter, since setting a count up takes longer than counting them.

It explains nothing: if a file needs a warning, an error or another dialect, all are left to be opened in the usual way.
"""

from contextlib import suppress

from stream_priors.errors import DataError
from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.csv.many_files import count_files
from stream_priors.kernels.csv.separators import Separators
from stream_priors.readers.csv.dialects import dialects_for
from stream_priors.readers.csv.odd_rows import WITNESSES, total_warnings, units_warnings
from stream_priors.readers.csv.sniff import FEWEST_ROWS, SAMPLES
from stream_priors.readers.csv.splits import Findings, Reading, count_plan_for, start_count
from stream_priors.readers.tasks import FileCounts, add_tally, opened
from stream_priors.readers.text.start import first_bytes


def can_lead(first: Reading) -> bool:
    """Whether another file with its first line, and rows of that width, would surely be read in the same way."""
    layout, spec = first.layout, first.task.request.spec
    has_full_header = layout.lines == 1 and len(layout.header) == layout.widths.fewest == layout.widths.most > 1
    is_plain_file = first.end == first.task.file.size and spec.csv.encoding == "utf-8"
    checks_marks = spec.count_column or (layout.delimiter == ";" and first.marks)  # which is done file by file
    return has_full_header and is_plain_file and not checks_marks and layout.dialect == dialects_for(spec.csv)[0]


def with_followers(counts: FileCounts, first: Reading) -> FileCounts:
    """Adds to the `counts` of `first` those of the files after it, as long as they are like it."""
    task, layout = first.task, first.layout
    if not can_lead(first):
        return counts
    label, separators = (
        dict(layout.positions).get(task.request.spec.label),
        Separators(layout.delimiter, layout.dialect),
    )

    def is_ordinary(start: bytes, position: int, last_cell: bytes) -> bool:
        is_whole = len(start) < SAMPLES[0]
        top = FirstRows(start + b"\n" * is_whole, separators, 2 + WITNESSES)
        is_enough = (is_whole or len(top.widths) >= FEWEST_ROWS) and top.widths[0] == layout.widths.usual
        return is_enough and not units_warnings(top, 1, label) and not total_warnings(position, last_cell, label)

    with suppress(DataError, OSError):
        with opened(task.file) as source:
            header = first_bytes(source, task.file.size, layout.start)
            _, rows, columns, count = start_count(task, layout, source, 0)
        taken = header.endswith(b"\n") and count_files(rows, count.counter, columns, task.followers, header, SAMPLES[0])
        if taken and Findings(0, *rows.findings()).is_plain and all(is_ordinary(*file) for file in taken):
            add_tally(counts.tallies, count_plan_for(task.request, layout).layout, count.finish())
            size = sum(file.size for file in (task.file, *task.followers[: len(taken)]))
            return counts._replace(bytes_read=size, followers=len(taken))
    return counts
