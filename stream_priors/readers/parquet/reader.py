"""Opens a Parquet file, and counts it at once or cuts it into splits.

A split is some whole row groups, or some pages of a huge row group. Small files with one schema are counted together.
"""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, pairwise
from math import ceil
from typing import NamedTuple

from stream_priors.errors import DataError, NotForKernel, RowError
from stream_priors.kernels.base.window import Loaded
from stream_priors.kernels.count.column import Column
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.parquet.column import ParquetColumn
from stream_priors.kernels.parquet.footer import CHUNK_FIELDS, Footer
from stream_priors.kernels.parquet.lists import ParquetListColumn
from stream_priors.kernels.parquet.pages import Pages
from stream_priors.model.files import OpenFile
from stream_priors.readers.count_plan import CountPlan
from stream_priors.readers.parquet import codecs
from stream_priors.readers.parquet.schema import read_leaves
from stream_priors.readers.parquet.selection import Selection, count_plan_for, select_leaves
from stream_priors.readers.splits import Split, SplitCounts, SplitPlan, divide_range
from stream_priors.readers.tasks import FileCounts, FileTask, Plan, open_and_verify

# The fields that the footer's kernel gives for each column chunk, as 64-bit integers.
START, END, VALUES, ROWS, CODEC, ROW_GROUP = range(CHUNK_FIELDS)
TRAILER_BYTES = 8  # after the footer: its size, and the magic bytes
MANY_KEYS_BYTES = 1.75  # a column that takes more bytes than this for each value is taken to have many keys
VALUES_PER_BYTE = 8  # counting this many values is about as much work as reading a byte


class ColumnChunks:
    """The footer's facts about the wanted column chunks, row group by row group.

    If no column is wanted, each row group still has one entry, which gives its rows.
    """

    def __init__(self, packed: bytes, columns: int) -> None:
        self.packed, self.numbers, self.columns = packed, memoryview(packed).cast("q"), max(columns, 1)

    def by_chunk(self, field: int) -> memoryview:
        """Return one field of every chunk."""
        return self.numbers[field::CHUNK_FIELDS]

    def by_row_group(self, field: int) -> memoryview:
        """Return one field of the first chunk in each row group."""
        return self.numbers[field :: CHUNK_FIELDS * self.columns]

    def of_row_groups(self, first: int, end: int) -> bytes:
        """Return the packed chunks of a range of row groups."""
        return self.numbers[first * CHUNK_FIELDS * self.columns : end * CHUNK_FIELDS * self.columns].tobytes()


class RowGroups(NamedTuple):
    """Some row groups of a file, with all that a worker needs to count them."""

    task: FileTask
    selection: Selection
    count_plan: CountPlan
    chunks: bytes  # packed, as ColumnChunks takes them

    def count_rows(self, source: OpenFile) -> SplitCounts:
        """Count the row groups in the kernel, or through pyarrow if the kernel lacks an encoding or a codec."""
        chunks = ColumnChunks(self.chunks, len(self.selection.wanted))
        rows = sum(chunks.by_row_group(ROWS))
        try:
            return SplitCounts({self.count_plan.key_types: self.count_in_kernel(source, chunks)}, rows)
        except NotForKernel:
            from stream_priors.readers.parquet.fallback import count_with_pyarrow

            row_groups = chunks.by_row_group(ROW_GROUP).tolist()
            tallies = count_with_pyarrow(source, self.task, self.selection, self.count_plan, row_groups, rows)
            return SplitCounts(tallies, rows)

    def count_pages(self, first_row: int, end_row: int, source: OpenFile) -> SplitCounts:
        """Count the pages that start in a range of rows. There must be one row group, and a lone flat label."""
        [label] = self.selection.columns.values()
        pages = Pages(source, self.chunks, 0, 1, codecs)
        rows = len(pages.keep_rows(first_row, end_row))
        column = ParquetColumn(pages, label.width, label.definition_level)
        count = self.count_plan.start(lambda *_: column, self.task.max_classes, self.task.control.halt)
        try:
            count.counter.count(rows)
        except NotForKernel:
            raise RowError("only pyarrow can read this page", 0) from None  # so PagePlan reads whole row groups
        return SplitCounts({self.count_plan.key_types: count.finish()}, rows)

    def count_in_kernel(self, source: OpenFile | Loaded, chunks: ColumnChunks) -> Tally:
        """Count these chunks with the kernel. Raise NotForKernel if it lacks an encoding or a codec."""

        def open_column(name: str, _: bool) -> Column:
            leaf = self.selection.columns[name]
            pages = Pages(source, chunks.packed, leaf.place, chunks.columns, codecs)
            if leaf.list_levels:
                return ParquetListColumn(pages, leaf.width, leaf.definition_level, leaf.list_levels)
            return ParquetColumn(pages, leaf.width, leaf.definition_level)

        if self.selection.wanted and not isinstance(source, Loaded):
            source.expect(list(zip(chunks.by_chunk(START), chunks.by_chunk(END), strict=True)))
        count = self.count_plan.start(open_column, self.task.max_classes, self.task.control.halt)
        count.counter.count(sum(chunks.by_row_group(ROWS)))
        return count.finish()


class PagePlan(SplitPlan):
    """A plan that shares a few huge row groups out among the workers, by their pages.

    The footer does not say where pages start. So a split is a range of rows, and its worker finds the pages that start
    in that range by stepping from header to header. A worker gets one split, not several, since each steps over all
    the pages before it. If any page fails, the row groups are read again whole, which either succeeds or gives a
    proper error.
    """

    def __init__(self, whole: RowGroups, workers: int, counts: FileCounts) -> None:
        file, chunks = whole.task.file, ColumnChunks(whole.chunks, 1)
        all_rows = max(sum(chunks.by_chunk(ROWS)), 1)
        splits = []
        self.whole_splits = []  # one for each row group, for a second reading
        for at, rows in enumerate(chunks.by_chunk(ROWS)):
            row_group = whole._replace(chunks=chunks.of_row_groups(at, at + 1))
            self.whole_splits.append(Split(file, row_group.count_rows))
            if (split_count := round(workers * rows / all_rows)) > 1:
                for first_row, end_row in divide_range(0, rows, split_count):
                    splits.append(Split(file, partial(row_group.count_pages, first_row, end_row)))
            else:
                splits.append(self.whole_splits[-1])
        super().__init__(splits, counts)
        self.pieces_left, self.has_failed = len(splits), False

    def fold(self, piece: SplitCounts | RowError) -> Sequence[Split]:
        """Add the next split's counts. If any split failed, return the whole row groups after the last one."""
        if not self.pieces_left:  # it is from the second reading
            return super().fold(piece)
        self.pieces_left -= 1
        self.has_failed |= isinstance(piece, RowError)
        if not self.has_failed:
            return super().fold(piece)
        self.counts.tallies.clear()
        self.rows = 0
        return () if self.pieces_left else self.whole_splits


def column_names(task: FileTask) -> list[str]:
    """Return the file's columns as dotted paths."""
    with open_and_verify(task.file) as source:
        return [".".join(leaf.path) for leaf in read_leaves(Footer(source, task.file.size).schema)]


def open_file(task: FileTask) -> FileCounts | Plan:
    """Count a small file at once, with others of its batch if they are like it, or plan the splits of a large one."""
    with open_and_verify(task.file) as source:
        footer = Footer(source, task.file.size)
        try:
            selection = select_leaves(footer.schema, task.request)
        except DataError:
            if footer.find_chunks(len(read_leaves(footer.schema)), []):
                raise
            return FileCounts({}, footer.size + TRAILER_BYTES)  # a file with no rows need not have the columns
        chunks = ColumnChunks(footer.find_chunks(selection.leaf_count, selection.wanted), len(selection.wanted))
        whole = RowGroups(
            task, selection, count_plan_for(footer.schema, task.request, footer.annotations), chunks.packed
        )
        size = sum(chunks.by_chunk(END)) - sum(chunks.by_chunk(START))
        work = size + sum(chunks.by_chunk(VALUES)) // VALUES_PER_BYTE
        counts = FileCounts({}, size + footer.size + TRAILER_BYTES, own_keys=selection.own_keys)
        if task.is_small(work):
            if task.rest_of_batch and selection.wanted and (batch_counts := count_small_files(whole, footer)):
                return batch_counts
            return SplitPlan([Split(task.file, whole.count_rows)], counts).count_here(source)
    split_count = task.choose_split_count(work, has_many_keys(whole, chunks))
    if len(chunks.by_chunk(ROWS)) <= split_count and is_lone_flat_label(whole) and task.file.remote is None:
        return PagePlan(whole, min(split_count, ceil(task.target_splits / 2)), counts)
    return SplitPlan(split_by_row_groups(whole, chunks, split_count), counts)


def is_lone_flat_label(whole: RowGroups) -> bool:
    """Return whether the count reads only one column, with no lists, and so can be split by pages.

    The pages of two columns start at different rows, and a list can span two pages.
    """
    spec, columns = whole.count_plan.spec, whole.selection.columns.values()
    if spec.by or spec.where or spec.amount:
        return False
    return len(columns) == 1 and not any(column.list_levels for column in columns)


def count_small_files(whole: RowGroups, footer: Footer) -> FileCounts | None:
    """Count a small file together with the next files of its batch, for as long as they have its schema.

    That takes less time than setting up a count for each. Return None if no other file fits, or on any error. The files
    are then counted singly.
    """
    from stream_priors.kernels.parquet.gather import FileBatch

    task = whole.task
    gathered = FileBatch(footer, [task.file, *task.rest_of_batch], task.is_cold)
    if gathered.files > 1:
        with suppress(DataError, NotForKernel):
            tally = whole.count_in_kernel(gathered, ColumnChunks(gathered.chunks(), len(whole.selection.wanted)))
            tallies, own_keys = {whole.count_plan.key_types: tally}, whole.selection.own_keys
            return FileCounts(tallies, gathered.bytes_read, extra_files=gathered.files - 1, own_keys=own_keys)
    return None


def has_many_keys(whole: RowGroups, chunks: ColumnChunks) -> bool:
    """Guess from its size whether the label or a group has many distinct values. Few values take a few bits a row."""
    spec, columns = whole.task.request.spec, whole.selection.columns

    def total(field: int, name: str) -> int:
        return sum(chunks.by_chunk(field)[columns[name].place :: chunks.columns])

    names = [name for name in (spec.label, *spec.by) if name in columns]
    return any(total(END, name) - total(START, name) > MANY_KEYS_BYTES * total(VALUES, name) for name in names)


def split_by_row_groups(whole: RowGroups, chunks: ColumnChunks, split_count: int) -> list[Split]:
    """Return at most `split_count` splits of whole row groups, each with about the same work."""
    fields = zip(chunks.by_chunk(START), chunks.by_chunk(END), chunks.by_chunk(VALUES), strict=True)
    chunk_work = (end - start + values // VALUES_PER_BYTE for start, end, values in fields)
    work_before = list(accumulate(chunk_work, initial=0))[:: chunks.columns]  # each row group, and the end
    row_groups, all_work = len(work_before) - 1, work_before[-1]
    split_count = min(split_count, row_groups + 1)
    cuts = {bisect_left(work_before, all_work * part // split_count) for part in range(1, split_count)}
    return [
        Split(whole.task.file, whole._replace(chunks=chunks.of_row_groups(first, end)).count_rows)
        for first, end in pairwise(sorted({0, *cuts, row_groups}))
    ]
