"""Shares a huge row group out among the workers, by its pages.

The footer does not say where pages start. So a part is planned as a range of rows, and its worker finds the pages that
start in that range by stepping from header to header. Only a lone flat label is cut so: the pages of two columns do not
start at the same rows, and a list can run on from one page to the next.
"""

from itertools import accumulate
from typing import NamedTuple

from stream_priors.errors import NotForKernel, RowError
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.parquet.column import ParquetColumn
from stream_priors.kernels.parquet.pages import Pages
from stream_priors.readers.parquet import codecs
from stream_priors.readers.parquet.reader import ROWS, ColumnChunks, Split
from stream_priors.readers.tasks import FileCounts, add_tally, naming, opened
from stream_priors.rules.totals import KeyTypes

Piece = tuple[KeyTypes, Tally]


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
