"""Cuts a CSV into splits, counts them, and puts them together.

A split owns the rows that start in it. It guesses where the first one begins by parsing from a little earlier, and its
result stands only if that is where the split before it ended.
"""

from collections.abc import Callable
from contextlib import closing
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.csv.cells import CsvColumn
from stream_priors.kernels.csv.chunks import LONGEST_ROW, Chunks
from stream_priors.kernels.csv.rows import Rows
from stream_priors.kernels.csv.separators import Separators
from stream_priors.model.files import OpenFile
from stream_priors.readers.count_plan import CountPlan, Shape
from stream_priors.readers.csv.layout import CsvLayout
from stream_priors.readers.csv.odd_rows import total_warnings
from stream_priors.readers.csv.sniff import SAMPLES, find_layout
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts, FileTask, add_tally, naming, opened
from stream_priors.readers.text.start import first_bytes, refuse_other_formats
from stream_priors.readers.text.streams import StreamText
from stream_priors.rules.amounts import check_marks
from stream_priors.rules.totals import KeyTypes
from stream_priors.rules.values import ColumnType
from stream_priors.sources.compression import unpacker_for

LEAD_IN = 64 << 10
LONGEST_GUESSED_ROW = 4 << 20  # after a wrong guess, all the rest may look like one row
READ_SIZE = 256 << 10
ENDLESS = 1 << 62
NO_ROWS = FileCounts({}, 0, ("skipped: it has no rows",))


class SplitCounts(NamedTuple):
    start: int  # -1 if the split found none that it trusts
    end: int = 0
    lines: int = 0
    outcome: Tally | DataError | None = None
    bad_rows: int = 0
    repeated_headers: int = 0
    last_row: tuple[int, bytes] = (0, b"")
    marks: tuple[tuple[str, int], ...] = ()  # the decimal marks seen in each column of numbers


class Split(NamedTuple):
    task: FileTask
    layout: CsvLayout
    start: int
    stop: int
    is_guess: bool = False

    def __call__(self) -> SplitCounts:
        with naming(self.task.file.path), opened(self.task.file) as source:
            return self.read(source)

    def read(self, source: OpenFile) -> SplitCounts:
        layout, options = self.layout, self.task.request.spec.csv
        separators = Separators(layout.delimiter, options.quote)
        offset = max(self.start - LEAD_IN, layout.start) if self.is_guess else self.start
        source.expect([(offset, min(self.stop + LEAD_IN, self.task.file.size))])
        chunks = Chunks(source, separators, offset, READ_SIZE)
        longest_row = LONGEST_GUESSED_ROW if self.is_guess else LONGEST_ROW
        columns: list[CsvColumn] = []

        def open_column(name: str, is_key: bool) -> CsvColumn:
            columns.append(CsvColumn(separators, dict(layout.positions)[name], is_key))
            return columns[-1]

        count_plan = count_plan_for(self.task.request, layout.delimiter)
        count = count_plan.start(open_column, self.task.max_classes, self.task.watch.halt)
        rows = Rows(chunks, layout, options.skip_bad_rows)
        try:
            if self.is_guess:
                chunks.skip_to(self.start, longest_row)
            start = chunks.offset
            rows.count_into(count.counter, tuple(columns), self.stop, longest_row)
            tally = count.finish()
        except DataError as error:
            return SplitCounts(-1) if self.is_guess else SplitCounts(self.start, outcome=error)
        marks = tuple((name, numbers.marks_seen()) for name, numbers in count.numbers)
        end, lines, last_row = chunks.offset, chunks.lines, rows.last_row_start()
        return SplitCounts(start, end, lines, tally, rows.bad_rows, rows.repeated_headers, last_row, marks)


@lru_cache(maxsize=32)
def count_plan_for(request: Request, delimiter: str) -> CountPlan:
    marks = request.spec.csv.decimal or ("either" if delimiter == ";" else "plain")
    return CountPlan(request, dict.fromkeys(request.columns, Shape(ColumnType("cell"))), csv_marks=marks)


class CsvPlan:
    def __init__(self, task: FileTask, layout: CsvLayout, cuts: list[int]) -> None:
        self.task, self.layout = task, layout
        self.splits = [Split(task, layout, start, stop, start != cuts[0]) for start, stop in pairwise(cuts)]
        self.folded, self.end, self.lines = 0, layout.start, layout.lines
        self.tallies: dict[KeyTypes, Tally] = {}
        self.bad_rows = self.repeated_headers = 0
        self.last_row = 0, b""
        self.marks: dict[str, int] = {}

    def fold(self, piece: SplitCounts) -> Split | None:
        if piece.start != self.end or piece.outcome is None:
            return self.splits[self.folded]._replace(start=self.end, is_guess=False)
        if isinstance(piece.outcome, DataError):
            raise piece.outcome.at("line", self.lines) if isinstance(piece.outcome, RowError) else piece.outcome
        add_tally(self.tallies, count_plan_for(self.task.request, self.layout.delimiter).layout, piece.outcome)
        self.folded, self.end, self.lines = self.folded + 1, piece.end, self.lines + piece.lines
        self.bad_rows += piece.bad_rows
        self.repeated_headers += piece.repeated_headers
        self.last_row = piece.last_row if piece.last_row[1] else self.last_row
        for name, seen in piece.marks:
            self.marks[name] = self.marks.get(name, 0) | seen
        return None

    def finish(self) -> FileCounts:
        request = self.task.request
        if count_plan_for(request, self.layout.delimiter).marks == "either":
            for name, seen in self.marks.items():
                check_marks(name, seen)
        label = dict(self.layout.positions).get(request.spec.label)
        warnings = [*self.layout.warnings, *total_warnings(*self.last_row, label)]
        if repeats := self.repeated_headers:
            warnings.append(f"skipped {repeats:,} {'repeat' if repeats == 1 else 'repeats'} of the header")
        return FileCounts(self.tallies, self.task.file.size, tuple(warnings), self.bad_rows)

    def count_at_once(self, source: OpenFile) -> FileCounts:
        self.fold(self.splits[0].read(source))
        return self.finish()


def open_file(task: FileTask) -> FileCounts | CsvPlan:
    file, watch, encoding = task.file, task.watch, task.request.spec.csv.encoding
    is_utf8 = encoding in ("utf-8", "utf-8-sig")
    with opened(file) as source:
        start = b""
        if file.size >= 0:
            source.expect([(0, file.size)] if task.is_brief(file.size) else [])
            start = first_bytes(source, file.size, SAMPLES[0])
        if file.size < 0 or not is_utf8 or unpacker_for(start):
            with closing(StreamText(source, file, None if is_utf8 else encoding, watch, task.has_spare_core)) as text:
                layout = layout_from(text.head(SAMPLES[0]), text.head, task)
                counts = CsvPlan(task, layout, [layout.start, ENDLESS]).count_at_once(text) if layout else NO_ROWS
            return counts._replace(bytes_read=watch.read.get(file.path, 0) if file.size < 0 else file.size)
        layout = layout_from(start, partial(first_bytes, source, file.size), task)
        if layout is None:
            return NO_ROWS._replace(bytes_read=file.size)
        size = max(file.size - layout.start, 0)
        ways = task.splits_for(size)
        plan = CsvPlan(task, layout, [layout.start + size * way // ways for way in range(ways + 1)])
        return plan.count_at_once(source) if task.is_brief(size) else plan


def layout_from(start: bytes, head: Callable[[int], bytes], task: FileTask) -> CsvLayout | None:
    refuse_other_formats(start)
    return find_layout(lambda size: start if size == SAMPLES[0] else head(size), task.request, task.file.path)
