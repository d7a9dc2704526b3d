"""Counts the formats that pyarrow reads as record batches: Arrow IPC and ORC.

Each format gives a RecordBatchFile. A split is a range of that file's parts.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

import pyarrow as pa

from stream_priors.model.files import OpenFile
from stream_priors.readers.arrow import RecordBatchCounter, find_leaves
from stream_priors.readers.arrow_types import iter_leaves
from stream_priors.readers.splits import Split, SplitCounts, SplitPlan, divide_range
from stream_priors.readers.tasks import FileCounts, FileTask, open_and_verify
from stream_priors.sources.arrow_files import as_data_errors


class RecordBatchFile(Protocol):
    """An open file that yields Arrow record batches."""

    schema: pa.Schema
    parts: int  # how many pieces can be read independently, such as ORC's stripes
    warnings: tuple[str, ...]

    def batches(self, parts: range, columns: Sequence[int]) -> Iterator[pa.RecordBatch]:
        """Yield the record batches of these parts. `columns` are positions in the schema, in rising order."""


OpenFormat = Callable[[OpenFile, int], RecordBatchFile]  # takes a file's bytes and its size


def count_or_plan(task: FileTask, open_format: OpenFormat) -> FileCounts | SplitPlan:
    """Count a small file at once, or plan the splits of a large one."""
    size = task.file.size
    with open_and_verify(task.file) as source, as_data_errors(task.file.format):
        file = open_format(source, size)
        # Rows can be counted only if some column is read, even when the folders give all that is asked for.
        columns = sorted({leaf.positions[0] for leaf in find_leaves(file.schema, task.request).values()}) or [0]
        counts = FileCounts({}, size, file.warnings, own_keys=task.request.own_keys(leaf_names(file.schema)))
        if task.is_small(size):
            whole = Split(task.file, lambda _: count_parts(task, file, range(file.parts), columns))
            return SplitPlan([whole], counts).count_here(source)
    ranges = divide_range(0, file.parts, max(min(task.choose_split_count(size), file.parts), 1))
    readers = [partial(open_and_count, task, open_format, range(start, end), columns) for start, end in ranges]
    return SplitPlan([Split(task.file, read) for read in readers], counts)


def open_and_count(
    task: FileTask, open_format: OpenFormat, parts: range, columns: Sequence[int], source: OpenFile
) -> SplitCounts:
    """Count one split. The format is opened again, since the split may run in another process."""
    with as_data_errors(task.file.format):
        return count_parts(task, open_format(source, task.file.size), parts, columns)


def count_parts(task: FileTask, file: RecordBatchFile, parts: range, columns: Sequence[int]) -> SplitCounts:
    """Count the rows in these parts of an open file."""
    counter = RecordBatchCounter(task.request, task.max_classes, halt=task.control.halt)
    for batch in file.batches(parts, columns):
        counter.add(batch)
    return SplitCounts(counter.finish(), counter.rows)


def read_column_names(task: FileTask, open_format: OpenFormat) -> list[str]:
    """Return the file's columns as dotted paths."""
    with open_and_verify(task.file) as source, as_data_errors(task.file.format):
        return leaf_names(open_format(source, task.file.size).schema)


def leaf_names(schema: pa.Schema) -> list[str]:
    """Return the dotted path of each leaf in a schema."""
    return [".".join(leaf.path) for leaf in iter_leaves(schema)]
