"""Counts the lines of one split of a JSON Lines file.

JSON has no schema, so each value brings its own type. Rows that follow each other with the same types are a run, and
each combination of types has its own counter, as if its rows were in a Parquet file of their own. Null fits any run.
"""

from typing import Protocol

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import Bytes, i64, span_of, unlikely
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.count.counter import Counter
from cython.cimports.stream_priors.kernels.jsonl.lines import Lines
from cython.cimports.stream_priors.kernels.jsonl.parser import ROOT, Parser
from cython.cimports.stream_priors.kernels.jsonl.rows import (
    BYTE_ORDER_MARK_START,
    CTRL_Z,
    NOT_COUNTING,
    Target,
    Targets,
    end_row,
    fits_run,
)
from cython.cimports.stream_priors.kernels.jsonl.sweep import Sweep
from cython.cimports.stream_priors.kernels.jsonl.tokens import (
    Line,
    LineRef,
    skip_spaces,
)
from cython.cimports.stream_priors.kernels.jsonl.values import JsonColumn, Values

from stream_priors.errors import RowError

MOST_COUNTERS = cython.declare(i64, 16)


class Counters(Protocol):
    """Makes and closes the counters, and words errors. The reader provides it."""

    def start(self) -> tuple[Counter, tuple[JsonColumn, ...]]:
        """Return a new counter for the types that the columns' runs have now, and the columns that it reads."""

    def finish(self) -> None:
        """Close every counter so far."""

    def describe_error(self, line: bytes) -> str:
        """Return what is wrong with a line that is not an object."""


class JsonRows:
    """Parses `lines` and counts their rows. With no `counters` it only parses, so that the finder sees the keys."""

    def __init__(self, lines: Lines, parser: Parser, counters: Counters | None, skip_bad: cython.bint) -> None:
        self.lines, self.parser, self.counters, self.skip_bad = lines, parser, counters, skip_bad
        self.columns, self.column_count = parser.column_items, len(parser.columns)
        self.sweep, self.known_types = Sweep(lines, parser), Keys()
        self.target_owners: list[object] = []
        self.bad_rows = 0
        self.targets, self.types, self.row_lines = Buffer(), Buffer(8 * self.column_count + 1), Buffer()

    def count(self) -> None:
        """Count all the lines. A RowError about a row of a run is raised again with that row's line."""
        self.counted_before = NOT_COUNTING
        try:
            with cython.nogil:
                while self.lines.advance():
                    self.count_batch()
        except RowError as error:
            if self.counted_before == NOT_COUNTING:
                raise
            row: i64 = max(min(error.offset - self.counted_before, self.run_rows - 1), 0)
            raise RowError(error.message, self.lines.before + self.row_lines.u32s[row]) from None

    def count_batch(self) -> cython.int:
        """Count the current batch of lines.

        The first line is parsed, and shows which members the sweep is to expect. The lines that the sweep could not
        read are parsed singly, and so are all the lines after a column's type changes.
        """
        self.parser.start_batch()
        self.row_lines.reserve(4 * self.lines.count)
        for i in range(self.column_count):
            cython.cast(Values, self.columns[i]).start_batch(self.lines.size, self.lines.count)
        self.parse_line(0)
        self.is_swept = self.lines.count > 1 and self.sweep.read()
        number: i64 = 1
        while number < self.lines.count:
            end = self.sweep.find_unswept(number) if self.is_swept else number
            if end == number:
                self.parse_line(number)
                number += 1
                continue
            for i in range(self.column_count):
                cython.cast(Values, self.columns[i]).append_swept(number, end)
            row_lines = self.row_lines.u32s + self.run_rows
            for row in range(end - number):
                row_lines[row] = number + row
            self.run_rows, number = self.run_rows + end - number, end
        return self.count_run()

    def parse_line(self, number: i64) -> cython.int:
        """Parse line `number` of the batch, and add its row to the run, or start a new run if its types differ."""
        columns, ends = self.columns, self.lines.ends.u32s
        line = cython.declare(Line)
        line.batch, line.quotes, line.end = self.lines.data, self.lines.quotes.i64s, self.lines.data + ends[number]
        at: Bytes = line.batch + (ends[number - 1] + 1 if number else 0)
        # Any line may start with a byte order mark, since files may have been joined.
        if unlikely(at[0] == BYTE_ORDER_MARK_START) and memcmp(at, b"\xef\xbb\xbf", 3) == 0:
            at += 3
        end = self.parser.parse_object(cython.address(line), at, ROOT, 0, 0)
        if unlikely(not end or skip_spaces(end) != line.end):
            self.skip_line(cython.address(line), at, number)
        else:
            fits: cython.bint = True
            for i in range(self.column_count):
                end_row(cython.cast(Values, columns[i]), at)
                fits &= fits_run(cython.cast(Values, columns[i]))
            if unlikely(not fits):
                self.change_types()
            self.row_lines.u32s[self.run_rows] = number
            self.run_rows += 1
        for i in range(self.column_count):
            cython.cast(Values, columns[i]).row_start = cython.cast(Values, columns[i]).cells
            cython.cast(Values, columns[i]).depth = 0
        return 0

    def skip_line(self, line: LineRef, at: Bytes, number: i64) -> cython.int:
        """Drop the cells of line `number`, which starts at `at` and is not an object.

        Unless it is blank, it is added to `bad_rows` if `skip_bad`, and otherwise raises RowError.
        """
        for i in range(self.column_count):
            cython.cast(Values, self.columns[i]).cells = cython.cast(Values, self.columns[i]).row_start
        if skip_spaces(at + 1 if at[0] == CTRL_Z else at) == line.end:
            return 0
        if not self.skip_bad:
            self.count_run()  # so that the first fault is the one reported
            with cython.gil:
                raise RowError(self.counters.describe_error(at[: line.end - at]), self.lines.before + number)
        self.bad_rows += 1
        return 0

    def change_types(self) -> cython.int:
        """Count the rows before the one just parsed, and start a new run with that row's types."""
        self.count_run()
        self.is_swept = False
        for i in range(self.column_count):
            values = self.columns[i]
            if not fits_run(cython.cast(Values, values)):
                cython.cast(Values, values).run_kind = cython.cast(Values, values).row_kind
                cython.cast(Values, values).run_depth = cython.cast(Values, values).depth
        return 0

    def count_run(self) -> cython.int:
        """Give the rows of the run to the counter for their types, and empty the run."""
        if self.run_rows and self.counters is not None:
            self.counted_before = 0
            target = self.find_target()
            for i in range(self.column_count):
                cython.cast(Values, self.columns[i]).convert_run(self.lines.has_escapes)
            for i in range(target.column_count):
                cython.cast(JsonColumn, target.columns[i]).load(self.run_rows)
            self.counted_before = cython.cast(Counter, target.counter).rows
            cython.cast(Counter, target.counter).count_rows(self.run_rows)
            self.counted_before = NOT_COUNTING
        for i in range(self.column_count):
            cython.cast(Values, self.columns[i]).run_start = cython.cast(Values, self.columns[i]).row_start
        self.rows, self.run_rows = self.rows + self.run_rows, 0
        return 0

    def find_target(self) -> Targets:
        """Return the target for the types of the run, adding it if it is new.

        If there are too many counters, all of them are closed first.
        """
        for i in range(self.column_count):
            values = self.columns[i]
            self.types.i64s[i] = cython.cast(Values, values).run_depth << 8 | cython.cast(Values, values).run_kind
        if self.known_types.size > MOST_COUNTERS:
            self.known_types.clear()
            with cython.gil:
                self.counters.finish()
                self.target_owners.clear()
        known = self.known_types.size
        id = self.known_types.intern(span_of(self.types.u8s, 8 * self.column_count))
        if id == known:
            with cython.gil:
                self.add_target(id)
        return cython.cast(Targets, self.targets.u8s) + id

    def add_target(self, id: i64) -> cython.int:
        """Start a counter for the types of the run, and write it to `targets` at `id`."""
        owner: tuple[Counter, tuple[JsonColumn, ...]] = self.counters.start()
        columns = owner[1]
        self.target_owners.append(owner)
        self.targets.reserve((id + 1) * cython.sizeof(Target))
        target = cython.cast(Targets, self.targets.u8s) + id
        target.counter, target.columns = PySequence_Fast_ITEMS(owner)[0], PySequence_Fast_ITEMS(columns)
        target.column_count = len(columns)
        return 0
