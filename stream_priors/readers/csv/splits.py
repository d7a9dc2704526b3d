"""Counts the splits of a CSV in one dialect, and adds them up.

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
from stream_priors.kernels.csv.rows import CsvRows
from stream_priors.kernels.csv.separators import Separators
from stream_priors.model.csv_layout import CsvLayout
from stream_priors.model.files import ByteRange, OpenFile
from stream_priors.readers.count_plan import Count, CountPlan, Shape
from stream_priors.readers.csv.layout import SELDOM_QUOTED
from stream_priors.readers.csv.messages import Fault, make_fault, total_warnings
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts, FileTask, KeyTypes, add_tally, errors_about, open_and_verify
from stream_priors.readers.text import bytes_read
from stream_priors.rules.amounts import check_marks
from stream_priors.rules.values import ColumnType

LEAD_IN = 64 << 10  # how many bytes before its start a split begins to parse
LONGEST_GUESSED_ROW = 4 << 20  # after a wrong guess, all the rest may look like one row
READ_SIZE = 256 << 10
NO_LINE = -1  # as the kernel reports it


class Findings(NamedTuple):
    """What some rows have shown besides their counts. The fields after `lines` come from the kernel, in this order."""

    lines: int
    has_seen_quote: bool = False
    has_seen_backslash: bool = False  # only looked for if bad rows are skipped
    needs_quotes: bool = False  # more rows would have the wrong width without quoting
    joined_line: int = NO_LINE  # the first line that quotes join to the next
    bad_rows: int = 0  # that were skipped
    bad_lines: int = 0  # in those rows
    repeated_headers: int = 0
    # In a file of one column, a blank line is a missing label, unless no row comes after it.
    blank_rows: int = 0  # before the last row
    last_blanks: int = 0  # after it
    last_row: tuple[int, bytes] | None = None  # the position and the text of its first cell that has text

    def followed_by(self, later: Self) -> Findings:
        """Return the findings of these rows together with those of the rows that come next."""
        joined_line = self.joined_line
        if joined_line == NO_LINE and later.joined_line != NO_LINE:
            joined_line = self.lines + later.joined_line
        blank_rows, last_blanks = self.blank_rows + later.blank_rows, later.last_blanks
        if later.last_row:
            blank_rows += self.last_blanks
        else:
            last_blanks += self.last_blanks
        return Findings(
            self.lines + later.lines,
            self.has_seen_quote or later.has_seen_quote,
            self.has_seen_backslash or later.has_seen_backslash,
            self.needs_quotes or later.needs_quotes,
            joined_line,
            self.bad_rows + later.bad_rows,
            self.bad_lines + later.bad_lines,
            self.repeated_headers + later.repeated_headers,
            blank_rows,
            last_blanks,
            later.last_row or self.last_row,
        )

    @property
    def is_plain(self) -> bool:
        """Whether quotes joined no lines, and there were no bad rows, repeated headers or blank rows."""
        return self.joined_line == NO_LINE and not (self.bad_rows or self.repeated_headers or self.blank_rows)

    @property
    def may_hide_rows(self) -> bool:
        """Whether quotes join lines that would all be rows without them."""
        return self.joined_line != NO_LINE and not self.needs_quotes


class CsvSplitCounts(NamedTuple):
    """What a worker found in one split of a CSV."""

    layout: CsvLayout
    start: int | None = None  # of its first row; None if it met an error after guessing where that is
    end: int = 0  # of its last row
    outcome: Tally | Fault | DataError | None = None
    findings: Findings = Findings(0)
    marks: tuple[tuple[str, int], ...] = ()  # the decimal marks seen in each column of numbers


class CsvSplit(NamedTuple):
    """A range of bytes of a CSV, whose rows one worker counts."""

    task: FileTask
    layout: CsvLayout
    start: int
    stop: int
    is_guess: bool = False  # whether `start` may be in the middle of a row

    def open_and_read(self) -> CsvSplitCounts:
        with errors_about(self.task.file.path), open_and_verify(self.task.file) as source:
            return self.read(source)

    def read(self, source: OpenFile) -> CsvSplitCounts:
        """Count the rows that start in this split. An error is returned as the outcome, not raised.

        After a guessed start the error is dropped, since the guess may have caused it. The split is then read again.
        """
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
                return CsvSplitCounts(layout)
            fault = make_fault(error, layout, task.file.is_pipe) if isinstance(error, RowError) else error
            return CsvSplitCounts(layout, self.start, 0, fault, Findings(0, *rows.findings()))
        marks = tuple((name, numbers.marks_seen()) for (name, _), numbers in count.numbers.items())
        return CsvSplitCounts(layout, start, chunks.offset, tally, Findings(chunks.lines, *rows.findings()), marks)


def start_count(
    task: FileTask, layout: CsvLayout, source: OpenFile, offset: int
) -> tuple[Chunks, CsvRows, tuple[CsvColumn, ...], Count]:
    """Set up the kernel's objects to count a CSV's rows from `offset`."""

    def open_column(name: str, is_key: bool) -> CsvColumn:
        columns.append(CsvColumn(separators, dict(layout.positions)[name], is_key, make_null_names(options.null)))
        return columns[-1]

    options = task.request.spec.csv
    separators, unquoted = Separators(layout.delimiter, layout.dialect, True), None
    # Where quoting is in doubt, the kernel also splits without it, to see whether quotes hide rows.
    if options.quote is None and layout.dialect.quote and layout.delimiter in SELDOM_QUOTED:
        unquoted = Separators(layout.delimiter, layout.dialect._replace(quote=""))
    columns: list[CsvColumn] = []
    count = count_plan_for(task.request, layout).start(open_column, task.max_classes, task.control.halt)
    chunks = Chunks(source, separators, offset, READ_SIZE)
    return chunks, CsvRows(chunks, layout, options.skip_bad_rows, unquoted), tuple(columns), count


@lru_cache(maxsize=8)
def make_null_names(texts: tuple[str, ...]) -> Names | None:
    """Return the set of cells that `--null` makes missing, in both Unicode normal forms, or None if there are none."""
    spellings = {normalize(form, text).encode() for text in texts for form in ("NFC", "NFD")}
    return Names(tuple(spellings)) if texts else None


def count_plan_for(request: Request, layout: CsvLayout) -> CountPlan:
    """Return the CountPlan for a layout, which splits and files can share."""
    return cached_count_plan(request, layout.delimiter, layout.positions)


@lru_cache(maxsize=32)
def cached_count_plan(request: Request, delimiter: str, positions: tuple[tuple[str, int], ...]) -> CountPlan:
    marks = request.spec.csv.decimal or ("either" if delimiter == ";" else "plain")
    return CountPlan(request, {name: Shape(ColumnType("cell")) for name, _ in positions}, csv_marks=marks)


class Reading:
    """One pass over a file in one dialect. It is over after the last split, or at the first fault."""

    def __init__(self, task: FileTask, layout: CsvLayout, ranges: Sequence[ByteRange]) -> None:
        self.task, self.layout = task, layout
        self.splits = [CsvSplit(task, layout, start, stop, start != layout.start) for start, stop in ranges]
        self.folded, self.end = 0, layout.start  # how many splits have been added, and where their rows end
        self.tallies: dict[KeyTypes, Tally] = {}
        self.findings = Findings(layout.lines)
        self.marks: dict[str, int] = {}
        self.fault: Fault | None = None

    @property
    def is_over(self) -> bool:
        return self.fault is not None or self.folded == len(self.splits)

    def fold(self, counts: CsvSplitCounts) -> CsvSplit | None:
        """Add the next split's result. If its guessed start was wrong, return the split to read in its place."""
        if counts.start != self.end or counts.outcome is None:
            return self.splits[self.folded]._replace(start=self.end, is_guess=False)
        if isinstance(counts.outcome, DataError):
            raise counts.outcome
        if isinstance(counts.outcome, Fault):
            self.fault = counts.outcome._replace(lines=self.findings.lines + counts.outcome.lines)
        else:
            add_tally(self.tallies, count_plan_for(self.task.request, self.layout).key_types, counts.outcome)
        self.folded += 1
        self.end = counts.end
        self.findings = self.findings.followed_by(counts.findings)
        for name, seen in counts.marks:
            self.marks[name] = self.marks.get(name, 0) | seen
        return None

    def finish(self) -> FileCounts:
        """Return the file's counts and warnings. Raise if the decimal marks of its numbers are ambiguous."""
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
