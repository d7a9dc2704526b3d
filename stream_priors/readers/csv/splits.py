"""Counts the splits of a CSV in one dialect, and puts them together.

A split owns the rows that start in it. It guesses where the first one begins by parsing from a little earlier, and its
result stands only if that is where the split before it ended.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self
from unicodedata import normalize

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.count.column import ConstantColumn
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.csv.cells import CsvColumn
from stream_priors.kernels.csv.chunks import LONGEST_ROW, Chunks
from stream_priors.kernels.csv.names import Names
from stream_priors.kernels.csv.rows import Rows
from stream_priors.kernels.csv.separators import Separators
from stream_priors.model.csv_layout import CsvLayout
from stream_priors.model.files import ByteRange, OpenFile
from stream_priors.readers.count_plan import Count, CountPlan, Shape
from stream_priors.readers.csv.layout import SELDOM_QUOTED
from stream_priors.readers.csv.messages import Fault, fault_of, total_warnings
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts, FileTask, KeyTypes, add_tally, errors_about, open_and_verify
from stream_priors.readers.text import bytes_read
from stream_priors.rules.amounts import check_marks
from stream_priors.rules.values import ColumnType

LEAD_IN = 64 << 10
LONGEST_GUESSED_ROW = 4 << 20  # after a wrong guess, all the rest may look like one row
READ_SIZE = 256 << 10


class Findings(NamedTuple):
    """What some rows have shown, beside their counts. rows.pxd describes most of the fields."""

    lines: int
    has_seen_quote: bool = False
    has_seen_backslash: bool = False
    needs_quotes: bool = False
    joined_line: int = -1
    bad_rows: int = 0
    bad_lines: int = 0
    repeated_headers: int = 0
    blank_rows: int = 0
    last_blanks: int = 0
    last_row: tuple[int, bytes] | None = None

    def followed_by(self, later: Self) -> Findings:
        return Findings(
            self.lines + later.lines,
            self.has_seen_quote or later.has_seen_quote,
            self.has_seen_backslash or later.has_seen_backslash,
            self.needs_quotes or later.needs_quotes,
            self.lines + later.joined_line if self.joined_line < 0 <= later.joined_line else self.joined_line,
            self.bad_rows + later.bad_rows,
            self.bad_lines + later.bad_lines,
            self.repeated_headers + later.repeated_headers,
            self.blank_rows + later.blank_rows + (self.last_blanks if later.last_row else 0),
            later.last_blanks + (0 if later.last_row else self.last_blanks),
            later.last_row or self.last_row,
        )

    @property
    def is_plain(self) -> bool:
        return self.joined_line < 0 and not (self.bad_rows or self.repeated_headers or self.blank_rows)

    @property
    def may_hide_rows(self) -> bool:
        """Whether quotes join lines that would all be rows without them."""
        return self.joined_line >= 0 and not self.needs_quotes


class CsvCounts(NamedTuple):
    layout: CsvLayout
    start: int = -1  # -1 if the split found none that it trusts
    end: int = 0
    outcome: Tally | Fault | DataError | None = None
    findings: Findings = Findings(0)
    marks: tuple[tuple[str, int], ...] = ()  # the decimal marks seen in each column of numbers


class CsvSplit(NamedTuple):
    task: FileTask
    layout: CsvLayout
    start: int
    stop: int
    is_guess: bool = False

    def open_and_read(self) -> CsvCounts:
        with errors_about(self.task.file.path), open_and_verify(self.task.file) as source:
            return self.read(source)

    def read(self, source: OpenFile) -> CsvCounts:
        task, layout = self.task, self.layout
        offset = max(self.start - LEAD_IN, layout.start) if self.is_guess else self.start
        source.expect([(offset, min(self.stop + LEAD_IN, task.file.size))])
        chunks, rows, columns, count = start_count(task, layout, source, offset)
        longest_row = LONGEST_GUESSED_ROW if self.is_guess else LONGEST_ROW
        try:
            if self.is_guess:
                chunks.skip_to(self.start, longest_row)
            start = chunks.offset
            rows.count_into(count.counter, columns, self.stop, longest_row)
            tally = count.finish()
        except DataError as error:
            if self.is_guess:
                return CsvCounts(layout)
            fault = fault_of(error, layout, task.file.is_pipe) if isinstance(error, RowError) else error
            return CsvCounts(layout, self.start, 0, fault, Findings(0, *rows.findings()))
        marks = tuple((name, numbers.marks_seen()) for (name, _), numbers in count.numbers.items())
        return CsvCounts(layout, start, chunks.offset, tally, Findings(chunks.lines, *rows.findings()), marks)


def start_count(
    task: FileTask, layout: CsvLayout, source: OpenFile, offset: int
) -> tuple[Chunks, Rows, tuple[CsvColumn, ...], Count]:
    def open_column(name: str, is_key: bool) -> CsvColumn:
        columns.append(CsvColumn(separators, dict(layout.positions)[name], is_key, null_names(options.null)))
        return columns[-1]

    options = task.request.spec.csv
    separators, unquoted = Separators(layout.delimiter, layout.dialect, True), None
    if options.quote is None and layout.dialect.quote and layout.delimiter in SELDOM_QUOTED:
        unquoted = Separators(layout.delimiter, layout.dialect._replace(quote=""))
    columns: list[CsvColumn] = []
    count = count_plan_for(task.request, layout).start(open_column, task.max_classes, task.control.halt)
    chunks = Chunks(source, separators, offset, READ_SIZE)
    return chunks, Rows(chunks, layout, options.skip_bad_rows, unquoted), tuple(columns), count


@lru_cache(maxsize=8)
def null_names(texts: tuple[str, ...]) -> Names | None:
    spellings = {normalize(form, text).encode() for text in texts for form in ("NFC", "NFD")}
    return Names(tuple(spellings)) if texts else None


def count_plan_for(request: Request, layout: CsvLayout) -> CountPlan:
    return shared_count_plan(request, layout.delimiter, layout.positions)


@lru_cache(maxsize=32)
def shared_count_plan(request: Request, delimiter: str, positions: tuple[tuple[str, int], ...]) -> CountPlan:
    marks = request.spec.csv.decimal or ("either" if delimiter == ";" else "plain")
    return CountPlan(request, {name: Shape(ColumnType("cell")) for name, _ in positions}, csv_marks=marks)


class Reading:
    """One pass over a file. It is over at the last split, or at the first fault."""

    def __init__(self, task: FileTask, layout: CsvLayout, ranges: Sequence[ByteRange]) -> None:
        self.task, self.layout = task, layout
        self.splits = [CsvSplit(task, layout, start, stop, start != layout.start) for start, stop in ranges]
        self.folded, self.end = 0, layout.start
        self.tallies: dict[KeyTypes, Tally] = {}
        self.findings = Findings(layout.lines)
        self.marks: dict[str, int] = {}
        self.fault: Fault | None = None

    @property
    def is_over(self) -> bool:
        return self.fault is not None or self.folded == len(self.splits)

    def fold(self, counts: CsvCounts) -> CsvSplit | None:
        """Takes the next split's result, or else returns what to read in its place."""
        if counts.start != self.end or counts.outcome is None:
            return self.splits[self.folded]._replace(start=self.end, is_guess=False)
        if isinstance(counts.outcome, DataError):
            raise counts.outcome
        if isinstance(counts.outcome, Fault):
            self.fault = counts.outcome._replace(lines=self.findings.lines + counts.outcome.lines)
        else:
            add_tally(self.tallies, count_plan_for(self.task.request, self.layout).key_types, counts.outcome)
        self.folded, self.end, self.findings = self.folded + 1, counts.end, self.findings.followed_by(counts.findings)
        for name, seen in counts.marks:
            self.marks[name] = self.marks.get(name, 0) | seen
        return None

    def finish(self) -> FileCounts:
        task, findings, plan = self.task, self.findings, count_plan_for(self.task.request, self.layout)
        for name, seen in self.marks.items():
            check_marks(name, seen, plan.marks, name == task.request.spec.count_column)
        if findings.blank_rows:
            count = plan.start(lambda name, is_key: ConstantColumn(None), task.max_classes, task.control.halt)
            try:
                count.counter.count(findings.blank_rows)
            except RowError as error:
                raise DataError(error.message.after("a blank line: ")) from None
            add_tally(self.tallies, plan.key_types, count.finish())
        warnings = self.layout.warnings
        if findings.last_row:
            warnings += total_warnings(*findings.last_row, dict(self.layout.positions).get(task.request.spec.label))
        if repeats := findings.repeated_headers:
            warnings += (f"skipped {repeats:,} {'repeat' if repeats == 1 else 'repeats'} of the header",)
        own_keys = task.request.own_keys(self.layout.names)
        return FileCounts(self.tallies, bytes_read(task), warnings, findings.bad_rows, own_keys=own_keys)
