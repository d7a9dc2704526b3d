"""Counts the files that pyarrow reads as record batches: Arrow IPC and ORC. A split is a run of a file's parts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import pyarrow as pa

from stream_priors.errors import RowError
from stream_priors.kernels.count.tally import Tally
from stream_priors.model.files import OpenFile
from stream_priors.readers.arrow import BatchCounter, find_leaves
from stream_priors.readers.tasks import FileCounts, FileTask, KeyTypes, add_tally, naming, opened
from stream_priors.sources.arrow_files import as_data_errors


class BatchFile(Protocol):
    schema: pa.Schema
    parts: int  # that can be read apart, such as ORC's stripes
    warnings: tuple[str, ...]

    def batches(self, parts: range, columns: Sequence[int]) -> Iterator[pa.RecordBatch]:
        """`columns` are positions in the schema, in order."""


OpenBatchFile = Callable[[OpenFile, int], BatchFile]  # takes a file and its size


class SplitCounts(NamedTuple):
    rows: int
    outcome: dict[KeyTypes, Tally] | RowError


class Split(NamedTuple):
    task: FileTask
    open_batch_file: OpenBatchFile
    parts: range
    columns: list[int]

    def __call__(self) -> SplitCounts:
        file = self.task.file
        with naming(file.path), opened(file) as source, as_data_errors(file.format):
            return self.read(self.open_batch_file(source, file.size))

    def read(self, file: BatchFile) -> SplitCounts:
        counter = BatchCounter(self.task.request, self.task.max_classes, halt=self.task.control.halt)
        try:
            for batch in file.batches(self.parts, self.columns):
                counter.add(batch)
        except RowError as error:
            return SplitCounts(0, error)
        return SplitCounts(counter.rows, counter.finish())


class BatchFilePlan:
    def __init__(self, splits: list[Split], counts: FileCounts) -> None:
        self.splits, self.counts, self.rows = splits, counts, 0

    def fold(self, piece: SplitCounts) -> None:
        if isinstance(piece.outcome, RowError):
            raise piece.outcome.at("row", self.rows)
        self.rows += piece.rows
        for key_types, tally in piece.outcome.items():
            add_tally(self.counts.tallies, key_types, tally)

    def finish(self) -> FileCounts:
        return self.counts


def count_or_plan(task: FileTask, open_batch_file: OpenBatchFile) -> FileCounts | BatchFilePlan:
    size = task.file.size
    with opened(task.file) as source, as_data_errors(task.file.format):
        file = open_batch_file(source, size)
        # Rows can be counted only if some column is read, even when the folders give all that is asked for.
        columns = sorted({leaf.steps[0] for leaf in find_leaves(file.schema, task.request).values()}) or [0]
        ways = max(min(task.splits_for(size), file.parts), 1)
        cuts = [file.parts * way // ways for way in range(ways + 1)]
        splits = [Split(task, open_batch_file, range(*ends), columns) for ends in pairwise(cuts)]
        plan = BatchFilePlan(splits, FileCounts({}, size, file.warnings))
        if not task.is_brief(size):
            return plan
        plan.fold(splits[0].read(file))
        return plan.finish()
