"""Cuts a Parquet file into splits of whole row groups, and counts them."""

from bisect import bisect_left
from contextlib import suppress
from itertools import accumulate, pairwise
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
from stream_priors.readers.tasks import FileCounts, FileTask, KeyTypes, SplitPlan, add_tally, naming, opened

START, END, VALUES, ROWS, CODEC, ROW_GROUP = range(CHUNK_FIELDS)
TRAILER = 8
MANY_KEYS = 1.75  # bytes a value
VALUES_PER_BYTE = 8  # counting this many values is about as much work as reading a byte

Piece = tuple[KeyTypes, Tally]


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


class Split(NamedTuple):
    task: FileTask
    selection: Selection
    count_plan: CountPlan
    chunks: bytes
    rows_before: int

    def __call__(self) -> tuple[KeyTypes, Tally]:
        with naming(self.task.file.path), opened(self.task.file) as source:
            return self.read(source)

    def read(self, source: OpenFile) -> tuple[KeyTypes, Tally]:
        chunks = ColumnChunks(self.chunks, len(self.selection.wanted))
        try:
            try:
                return self.count_plan.key_types, self.count_in_kernel(source, chunks)
            except NotForKernel:
                from stream_priors.readers.parquet.fallback import count_with_pyarrow

                row_groups, rows = chunks.by_row_group(ROW_GROUP).tolist(), sum(chunks.by_row_group(ROWS))
                return count_with_pyarrow(source, self.task, self.selection, self.count_plan, row_groups, rows)
        except RowError as error:
            raise error.at("row", self.rows_before) from None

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


class ParquetPlan:
    def __init__(self, splits: list[Split], bytes_read: int) -> None:
        self.splits, self.counts = splits, FileCounts({}, bytes_read)

    def fold(self, piece: tuple[KeyTypes, Tally]) -> None:
        add_tally(self.counts.tallies, *piece)

    def finish(self) -> FileCounts:
        return self.counts


def open_file(task: FileTask) -> FileCounts | SplitPlan:
    with opened(task.file) as source:
        footer = Footer(source, task.file.size)
        try:
            selection = select(footer.schema, task.request)
        except DataError:
            if footer.find_chunks(len(read_leaves(footer.schema)), []):
                raise
            return FileCounts({}, footer.size + TRAILER)  # a file with no rows need not have the columns
        chunks = ColumnChunks(footer.find_chunks(selection.leaf_count, selection.wanted), len(selection.wanted))
        whole = Split(
            task, selection, count_plan_for(footer.schema, task.request, footer.annotations), chunks.packed, 0
        )
        size = sum(chunks.each(END)) - sum(chunks.each(START))
        work, bytes_read = size + sum(chunks.each(VALUES)) // VALUES_PER_BYTE, size + footer.size + TRAILER
        if task.is_brief(work):
            if task.followers and selection.wanted and (together := count_together(whole, footer)):
                return together
            return FileCounts(dict([whole.read(source)]), bytes_read)
    ways = task.splits_for(work, has_many_keys(whole, chunks))
    if len(chunks.each(ROWS)) <= ways and is_lone_flat_label(whole) and task.file.remote is None:
        return PartsPlan(whole, min(ways, -(-task.ways // 2)), bytes_read)
    return ParquetPlan(cut(whole, chunks, ways), bytes_read)


def is_lone_flat_label(whole: Split) -> bool:
    spec, columns = whole.task.request.spec, whole.selection.columns.values()
    return not (spec.by or spec.where or spec.amount) and [column.lists for column in columns] == [()]


def count_together(whole: Split, footer: Footer) -> FileCounts | None:
    """Setting a count up takes longer than counting a small file. After None the files meet any fault singly."""
    from stream_priors.kernels.parquet.gather import Gathered

    task = whole.task
    gathered = Gathered(footer, [task.file, *task.followers], task.is_cold)
    if gathered.files > 1:
        with suppress(DataError, NotForKernel):
            tally = whole.count_in_kernel(gathered, ColumnChunks(gathered.chunks(), len(whole.selection.wanted)))
            return FileCounts({whole.count_plan.key_types: tally}, gathered.bytes_read, followers=gathered.files - 1)
    return None


def has_many_keys(whole: Split, chunks: ColumnChunks) -> bool:
    """A column of few values takes a few bits a row."""
    spec, columns = whole.task.request.spec, whole.selection.columns
    for place in (columns[name].place for name in (spec.label, *spec.by) if name in columns):
        start, end, values = (sum(chunks.each(field)[place :: chunks.columns]) for field in (START, END, VALUES))
        if end - start > MANY_KEYS * values:
            return True
    return False


def cut(whole: Split, chunks: ColumnChunks, ways: int) -> list[Split]:
    sizes = map(sub, chunks.each(END), chunks.each(START), strict=True)
    work = [0, *accumulate(map(add, sizes, (values // VALUES_PER_BYTE for values in chunks.each(VALUES)), strict=True))]
    work = work[:: chunks.columns]
    rows = [0, *accumulate(chunks.by_row_group(ROWS))]
    ways = min(ways, len(rows))
    cuts = sorted({0, len(rows) - 1, *(bisect_left(work, work[-1] * way // ways) for way in range(1, ways))})
    return [whole._replace(chunks=chunks.of_row_groups(*ends), rows_before=rows[ends[0]]) for ends in pairwise(cuts)]


class Part(NamedTuple):
    row_group: Split
    number: int
    parts: int

    def __call__(self) -> Piece | None:
        """None if the row group must be read whole: by pyarrow, or to give an error its row number."""
        if self.parts == 1:
            return self.row_group()
        task, plan = self.row_group.task, self.row_group.count_plan
        [label] = self.row_group.selection.columns.values()
        [rows] = ColumnChunks(self.row_group.chunks, 1).each(ROWS)
        with naming(task.file.path), opened(task.file) as source:
            pages = Pages(source, self.row_group.chunks, 0, 1, codecs)
            kept = pages.keep_rows(rows * self.number // self.parts, rows * (self.number + 1) // self.parts)
            column = ParquetColumn(pages, label.width, label.defined)
            count = plan.start(lambda *_: column, task.max_classes, task.control.halt)
            try:
                count.counter.count(len(kept))
            except NotForKernel, RowError:
                return None
            return plan.key_types, count.finish()


class PartsPlan:
    def __init__(self, whole: Split, workers: int, bytes_read: int) -> None:
        """A worker gets one part, not several, since each part steps over all the pages before it."""
        self.counts, chunks = FileCounts({}, bytes_read), ColumnChunks(whole.chunks, 1)
        self.splits: list[Part] = []
        starts = [0, *accumulate(chunks.each(ROWS))]
        for at, rows in enumerate(chunks.each(ROWS)):
            row_group = whole._replace(chunks=chunks.of_row_groups(at, at + 1), rows_before=starts[at])
            parts = max(round(workers * rows / starts[-1]), 1)
            self.splits += [Part(row_group, number, parts) for number in range(parts)]
        self.order = iter(self.splits)
        self.pieces: list[Piece | None] = []
        self.is_rereading = False

    def fold(self, piece: Piece | None) -> list[Split] | None:
        """Holds a row group's pieces back until it is known that none of them failed."""
        self.pieces.append(piece)
        if not self.is_rereading:
            part = next(self.order)
            if len(self.pieces) < part.parts:
                return None
            if None in self.pieces:
                self.pieces, self.is_rereading = [], True
                return [part.row_group]
        for held in filter(None, self.pieces):
            add_tally(self.counts.tallies, *held)
        self.pieces, self.is_rereading = [], False
        return None

    def finish(self) -> FileCounts:
        return self.counts
