"""Counts small files of one layout with one counter, since setting a count up takes longer than counting them.

It explains nothing: if a file needs a warning, an error or another dialect, all are left to be opened in the usual way.
"""

from contextlib import suppress

from stream_priors.errors import DataError
from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.csv.many_files import count_files
from stream_priors.kernels.csv.separators import Separators
from stream_priors.model.files import DataFile
from stream_priors.readers.csv.layout import FEWEST_ROWS, SAMPLES, WITNESSES, dialects_for, find_layout
from stream_priors.readers.csv.messages import UNITS_WITNESSES, total_warnings, units_warnings
from stream_priors.readers.csv.splits import Findings, Reading, count_plan_for, start_count
from stream_priors.readers.tasks import FileCounts, add_tally, open_and_verify
from stream_priors.sources.handles import first_bytes


def can_lead(first: Reading) -> bool:
    """Whether another file with its first line, and rows of that width, would surely be read in the same way."""
    layout, spec = first.layout, first.task.request.spec
    has_full_header = layout.lines == 1 and len(layout.header) == layout.widths.fewest == layout.widths.most
    is_plain_file = first.end == first.task.file.size and spec.csv.encoding == "utf-8" and layout.widths.fewest > 1
    return (has_full_header or spec.csv.no_header) and is_plain_file and layout.dialect == dialects_for(spec.csv)[0]


def with_followers(counts: FileCounts, first: Reading) -> FileCounts:
    """Adds to the `counts` of `first` those of the files after it, as long as they are like it."""
    task, layout = first.task, first.layout
    if not can_lead(first):
        return counts
    spec, separators = task.request.spec, Separators(layout.delimiter, layout.dialect)
    label = dict(layout.positions).get(spec.label)

    def is_ordinary(file: DataFile, start: bytes, position: int, last_cell: bytes) -> bool:
        is_whole = len(start) < SAMPLES[0]
        top = FirstRows(start + b"\n" * is_whole, separators, WITNESSES if spec.csv.no_header else 2 + UNITS_WITNESSES)
        if total_warnings(position, last_cell, label):
            return False
        if spec.csv.no_header:
            is_enough = is_whole or len(top.widths) == WITNESSES  # so `start` is all that is asked for
            return is_enough and find_layout(start, lambda _: start, task.request, file.path, layout.dialect) == layout
        is_enough = (is_whole or len(top.widths) >= FEWEST_ROWS) and top.widths[0] == layout.widths.usual
        return is_enough and not units_warnings(top, 1, label)

    with suppress(DataError, OSError):
        with open_and_verify(task.file) as source:
            header = first_bytes(source, task.file.size, layout.start)
            _, rows, columns, count = start_count(task, layout, source, 0)
        if header.endswith(b"\r"):  # another file could have a LF after it
            return counts
        taken = count_files(rows, count.counter, columns, task.followers, header, SAMPLES[0])
        checks_marks = spec.count_column or layout.delimiter == ";"  # which is done file by file
        if checks_marks and any(numbers.marks_seen() for numbers in count.numbers.values()):
            return counts
        are_ordinary = (is_ordinary(file, *ends) for file, ends in zip(task.followers, taken, strict=False))
        if taken and Findings(0, *rows.findings()).is_plain and all(are_ordinary):
            add_tally(counts.tallies, count_plan_for(task.request, layout).key_types, count.finish())
            size = sum(file.size for file in (task.file, *task.followers[: len(taken)]))
            return counts._replace(bytes_read=size, followers=len(taken))
    return counts
