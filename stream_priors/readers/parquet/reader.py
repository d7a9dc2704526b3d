"""Cuts a Parquet file into splits of whole row groups, and counts them."""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, pairwise
from math import ceil
from operator import add, sub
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
from stream_priors.readers.parquet.selection import Selection, count_plan_for, select
from stream_priors.readers.splits import Split, SplitCounts, SplitPlan, even_ranges
from stream_priors.readers.tasks import FileCounts, FileTask, Plan, open_and_verify

START, END, VALUES, ROWS, CODEC, ROW_GROUP = range(CHUNK_FIELDS)
TRAILER = 8
MANY_KEYS = 1.75  # bytes a value
VALUES_PER_BYTE = 8  # counting this many values is about as much work as reading a byte


class ColumnChunks:
    """The footer's facts about the wanted column chunks, row group by row group."""

    def __init__(self, packed: bytes, columns: int) -> None:
        self.packed, self.numbers, self.columns = packed, memoryview(packed).cast("q"), max(columns, 1)

    def each(self, field: int) -> memoryview:
        return self.numbers[field::CHUNK_FIELDS]

    def by_row_group(self, field: int) -> memoryview:
        return self.numbers[field :: CHUNK_FIELDS * self.columns]

    def of_row_groups(self, first: int, end: int) -> bytes:
        return self.numbers[first * CHUNK_FIELDS * self.columns : end * CHUNK_FIELDS * self.columns].tobytes()


class RowGroups(NamedTuple):
    """Counts some row groups of a file."""

    task: FileTask
    selection: Selection
    count_plan: CountPlan
    chunks: bytes  # those of ColumnChunks

    def count_rows(self, source: OpenFile) -> SplitCounts:
        """Counts in the kernel, or through pyarrow if the kernel lacks an encoding or a codec."""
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
        """Counts the pages that start in a range of rows, of one row group and a lone flat label."""
        [label] = self.selection.columns.values()
        pages = Pages(source, self.chunks, 0, 1, codecs)
        rows = len(pages.keep_rows(first_row, end_row))
        column = ParquetColumn(pages, label.width, label.defined)
        count = self.count_plan.start(lambda *_: column, self.task.max_classes, self.task.control.halt)
        try:
            count.counter.count(rows)
        except NotForKernel:
            raise RowError("only pyarrow can read this page", 0) from None  # so PagePlan reads whole row groups
        return SplitCounts({self.count_plan.key_types: count.finish()}, rows)

    def count_in_kernel(self, source: OpenFile | Loaded, chunks: ColumnChunks) -> Tally:
        def open_column(name: str, _: bool) -> Column:
            place, _path, width, defined, lists = self.selection.columns[name]
            pages = Pages(source, chunks.packed, place, chunks.columns, codecs)
            return ParquetListColumn(pages, width, defined, lists) if lists else ParquetColumn(pages, width, defined)

        if self.selection.wanted and not isinstance(source, Loaded):
            source.expect(list(zip(chunks.each(START), chunks.each(END), strict=True)))
        count = self.count_plan.start(open_column, self.task.max_classes, self.task.control.halt)
        count.counter.count(sum(chunks.by_row_group(ROWS)))
        return count.finish()


class PagePlan(SplitPlan):
    """Shares a few huge row groups out among the workers, by their pages.

    The footer does not say where pages start. So a split is a range of rows, and its worker finds the pages that start
    in that range by stepping from header to header. A worker gets one split, not several, since each steps over all
    the pages before it. If any page fails, the row groups are read again whole, which words the fault or gets past it.
    """

    def __init__(self, whole: RowGroups, workers: int, counts: FileCounts) -> None:
        file, chunks = whole.task.file, ColumnChunks(whole.chunks, 1)
        splits, self.whole_splits, all_rows = [], [], max(sum(chunks.each(ROWS)), 1)
        for at, rows in enumerate(chunks.each(ROWS)):
            row_group = whole._replace(chunks=chunks.of_row_groups(at, at + 1))
            self.whole_splits.append(Split(file, row_group.count_rows))
            if (ways := round(workers * rows / all_rows)) > 1:
                splits += [Split(file, partial(row_group.count_pages, *ends)) for ends in even_ranges(0, rows, ways)]
            else:
                splits.append(self.whole_splits[-1])
        super().__init__(splits, counts)
        self.pieces_left, self.has_failed = len(splits), False

    def fold(self, piece: SplitCounts | RowError) -> Sequence[Split]:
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
    with open_and_verify(task.file) as source:
        return [".".join(leaf.path) for leaf in read_leaves(Footer(source, task.file.size).schema)]


def open_file(task: FileTask) -> FileCounts | Plan:
    with open_and_verify(task.file) as source:
        footer = Footer(source, task.file.size)
        try:
            selection = select(footer.schema, task.request)
        except DataError:
            if footer.find_chunks(len(read_leaves(footer.schema)), []):
                raise
            return FileCounts({}, footer.size + TRAILER)  # a file with no rows need not have the columns
        chunks = ColumnChunks(footer.find_chunks(selection.leaf_count, selection.wanted), len(selection.wanted))
        whole = RowGroups(
            task, selection, count_plan_for(footer.schema, task.request, footer.annotations), chunks.packed
        )
        size = sum(chunks.each(END)) - sum(chunks.each(START))
        work = size + sum(chunks.each(VALUES)) // VALUES_PER_BYTE
        counts = FileCounts({}, size + footer.size + TRAILER, own_keys=selection.own_keys)
        if task.is_brief(work):
            if task.followers and selection.wanted and (together := count_together(whole, footer)):
                return together
            return SplitPlan([Split(task.file, whole.count_rows)], counts).count_here(source)
    ways = task.splits_for(work, has_many_keys(whole, chunks))
    if len(chunks.each(ROWS)) <= ways and is_lone_flat_label(whole) and task.file.remote is None:
        return PagePlan(whole, min(ways, ceil(task.ways / 2)), counts)
    return SplitPlan(cut(whole, chunks, ways), counts)


def is_lone_flat_label(whole: RowGroups) -> bool:
    """Whether it can be split by pages: two columns' pages start at different rows, and a list can span two pages."""
    spec, columns = whole.count_plan.spec, whole.selection.columns.values()
    return not (spec.by or spec.where or spec.amount) and [column.lists for column in columns] == [()]


def count_together(whole: RowGroups, footer: Footer) -> FileCounts | None:
    """Counts a small file and those after it that have its schema, which takes less time than setting up each count.

    Returns None if no other file fits, or on any fault. The files are then counted singly.
    """
    from stream_priors.kernels.parquet.gather import Gathered

    task = whole.task
    gathered = Gathered(footer, [task.file, *task.followers], task.is_cold)
    if gathered.files > 1:
        with suppress(DataError, NotForKernel):
            tally = whole.count_in_kernel(gathered, ColumnChunks(gathered.chunks(), len(whole.selection.wanted)))
            tallies, own_keys = {whole.count_plan.key_types: tally}, whole.selection.own_keys
            return FileCounts(tallies, gathered.bytes_read, followers=gathered.files - 1, own_keys=own_keys)
    return None


def has_many_keys(whole: RowGroups, chunks: ColumnChunks) -> bool:
    """A column of few values takes a few bits a row."""
    spec, columns = whole.task.request.spec, whole.selection.columns
    for place in (columns[name].place for name in (spec.label, *spec.by) if name in columns):
        start, end, values = (sum(chunks.each(field)[place :: chunks.columns]) for field in (START, END, VALUES))
        if end - start > MANY_KEYS * values:
            return True
    return False


def cut(whole: RowGroups, chunks: ColumnChunks, ways: int) -> list[Split]:
    sizes = map(sub, chunks.each(END), chunks.each(START), strict=True)
    work = [0, *accumulate(map(add, sizes, (values // VALUES_PER_BYTE for values in chunks.each(VALUES)), strict=True))]
    work = work[:: chunks.columns]
    row_groups = len(work) - 1
    ways = min(ways, len(work))
    cuts = sorted({0, row_groups, *(bisect_left(work, work[-1] * way // ways) for way in range(1, ways))})
    return [
        Split(whole.task.file, whole._replace(chunks=chunks.of_row_groups(*ends)).count_rows) for ends in pairwise(cuts)
    ]
