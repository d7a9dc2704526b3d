"""Counts the files that pyarrow reads as record batches: Arrow IPC and ORC. A split is a run of a file's parts."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

import pyarrow as pa

from stream_priors.model.files import OpenFile
from stream_priors.readers.arrow import BatchCounter, find_leaves
from stream_priors.readers.arrow_types import leaves_of
from stream_priors.readers.splits import Split, SplitCounts, SplitPlan, even_ranges
from stream_priors.readers.tasks import FileCounts, FileTask, open_and_verify
from stream_priors.sources.arrow_files import as_data_errors


class BatchFile(Protocol):
    schema: pa.Schema
    parts: int  # that can be read apart, such as ORC's stripes
    warnings: tuple[str, ...]

    def batches(self, parts: range, columns: Sequence[int]) -> Iterator[pa.RecordBatch]:
        """`columns` are positions in the schema, in order."""


OpenBatchFile = Callable[[OpenFile, int], BatchFile]  # takes a file and its size


def count_or_plan(task: FileTask, open_batch_file: OpenBatchFile) -> FileCounts | SplitPlan:
    """Counts a small file at once, or plans the splits of a large one."""
    size = task.file.size
    with open_and_verify(task.file) as source, as_data_errors(task.file.format):
        file = open_batch_file(source, size)
        # Rows can be counted only if some column is read, even when the folders give all that is asked for.
        columns = sorted({leaf.steps[0] for leaf in find_leaves(file.schema, task.request).values()}) or [0]
        counts = FileCounts({}, size, file.warnings, own_keys=task.request.own_keys(names_in(file.schema)))
        if task.is_brief(size):
            whole = Split(task.file, lambda _: count_parts(task, file, range(file.parts), columns))
            return SplitPlan([whole], counts).count_here(source)
    ranges = even_ranges(0, file.parts, max(min(task.splits_for(size), file.parts), 1))
    readers = [partial(open_and_count, task, open_batch_file, range(*ends), columns) for ends in ranges]
    return SplitPlan([Split(task.file, read) for read in readers], counts)


def open_and_count(
    task: FileTask, open_batch_file: OpenBatchFile, parts: range, columns: Sequence[int], source: OpenFile
) -> SplitCounts:
    with as_data_errors(task.file.format):
        return count_parts(task, open_batch_file(source, task.file.size), parts, columns)


def count_parts(task: FileTask, file: BatchFile, parts: range, columns: Sequence[int]) -> SplitCounts:
    counter = BatchCounter(task.request, task.max_classes, halt=task.control.halt)
    for batch in file.batches(parts, columns):
        counter.add(batch)
    return SplitCounts(counter.finish(), counter.rows)


def read_names(task: FileTask, open_batch_file: OpenBatchFile) -> list[str]:
    with open_and_verify(task.file) as source, as_data_errors(task.file.format):
        return names_in(open_batch_file(source, task.file.size).schema)


def names_in(schema: pa.Schema) -> list[str]:
    return [".".join(leaf.path) for leaf in leaves_of(schema)]
