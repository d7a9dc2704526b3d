"""Opens a CSV. A small file or a stream is counted at once, and a large one is cut into splits.

How a file is quoted cannot be told from its start. So it is read in one dialect after another, until the whole of it
is well-formed. Only a fault or a doubt leads to a second reading, so a clean file is read once.
"""

from collections.abc import Callable, Sequence

from stream_priors.errors import DataError
from stream_priors.model.csv_layout import CsvLayout, Dialect
from stream_priors.model.options import CsvOptions
from stream_priors.readers.csv.layout import dialects_for, find_layout
from stream_priors.readers.csv.messages import Fault, hidden_rows
from stream_priors.readers.csv.splits import CsvCounts, Reading
from stream_priors.readers.splits import even_ranges
from stream_priors.readers.tasks import FileCounts, FileTask
from stream_priors.readers.text import ENDLESS, OpenText, open_text, refuse_other_formats


def open_file(task: FileTask) -> FileCounts | CsvPlan:
    search = DialectSearch(task.request.spec.csv, task.file.is_pipe)
    reading = next_large_reading(task, search)
    if reading:
        return CsvPlan(search, reading)
    counts = counts_of(task, search)
    if task.followers and search.best:
        from stream_priors.readers.csv.small_files import with_followers

        return with_followers(counts, search.best)
    return counts


def counts_of(task: FileTask, search: DialectSearch) -> FileCounts:
    reading = search.winner()
    return reading.finish() if reading else FileCounts({}, task.file.size, ("skipped: it has no rows",))


def next_large_reading(task: FileTask, search: DialectSearch) -> Reading | None:
    """Goes on with the search until it is over, or comes to a reading whose splits the workers should share."""
    while search.untried:
        with open_text(task) as text:
            layout = next_layout(task, search, text)
            if layout is None:
                continue
            if text.is_stream:
                reading = Reading(task, layout, [(layout.start, ENDLESS)])
            else:
                size = max(task.file.size - layout.start, 0)
                reading = Reading(task, layout, even_ranges(layout.start, layout.start + size, task.splits_for(size)))
                if not task.is_brief(size):
                    return reading
            reading.fold(reading.splits[0].read(text.source))
            search.take(reading)
    return None


def next_layout(task: FileTask, search: DialectSearch, text: OpenText) -> CsvLayout | None:
    """The layout in the next dialect of the search. None if that gives none, or if the file has no rows."""
    refuse_other_formats(text.start)
    dialect = search.untried.pop(0)
    try:
        layout = find_layout(text.start, text.head, task.request, task.file.path, dialect)
    except DataError as error:
        search.take_refusal(error)
        return None
    if layout is None and search.is_first:
        search.untried.clear()
    return layout


def column_names(task: FileTask) -> Sequence[str]:
    search = DialectSearch(task.request.spec.csv, task.file.is_pipe)
    with open_text(task) as text:
        while search.untried:
            if layout := next_layout(task, search, text):
                return layout.names
    search.winner()  # raises the reason, if there is one
    return ()


class CsvPlan:
    """The splits of a first reading. Those of any later one come in the place of the split that called for it."""

    def __init__(self, search: DialectSearch, reading: Reading) -> None:
        self.task, self.search = reading.task, search
        self.reading: Reading | None = reading
        self.splits: list[Callable[[], CsvCounts | None]] = [one.open_and_read for one in reading.splits]
        self.handed_out = self.splits

    def fold(self, counts: CsvCounts | None) -> Sequence[Callable[[], CsvCounts | None]]:
        if counts is None or self.reading is None or counts.layout != self.reading.layout:
            return ()  # it is left over from a reading that met a fault
        if again := self.reading.fold(counts):
            return [again.open_and_read]
        if not self.reading.is_over:
            return ()
        self.handed_out[:] = [nothing] * len(self.handed_out)  # spares the workers those that have not begun
        self.search.take(self.reading)
        self.reading = next_large_reading(self.task, self.search)
        self.handed_out = [one.open_and_read for one in self.reading.splits] if self.reading else []
        return self.handed_out

    def finish(self) -> FileCounts:
        return counts_of(self.task, self.search)


def nothing() -> None:
    pass


class DialectSearch:
    """The dialects that are still worth trying on one file, and what the others gave."""

    def __init__(self, options: CsvOptions, is_pipe: bool) -> None:
        self.untried = list(dialects_for(options)[: 1 if is_pipe else None])
        self.is_pipe, self.is_first = is_pipe, True
        self.best: Reading | None = None
        self.error: DataError | None = None  # of the dialect that got furthest
        self.furthest = 0

    def take_refusal(self, error: DataError) -> None:
        """The dialect gave the first rows no layout."""
        self.error, self.is_first = self.error or error, False

    def take(self, reading: Reading) -> None:
        findings = reading.findings
        if reading.fault is not None:
            self.take_fault(reading.fault)
        elif self.is_pipe and findings.may_hide_rows:
            raise hidden_rows(findings.joined_line).error()
        else:
            self.best = min(self.best or reading, reading, key=flaws)
            self.untried = [dialect for dialect in self.untried if may_do_better(dialect, reading)]
        if not findings.has_seen_quote and reading.layout.dialect.quote:  # then all dialects agree
            self.untried = []
        self.is_first = False

    def take_fault(self, fault: Fault) -> None:
        was_hidden = self.best is not None and self.best.findings.may_hide_rows
        if not fault.is_malformed and (self.is_first or was_hidden):
            raise fault.error()
        if self.error is None or (fault.lines > self.furthest and not fault.is_wrong_guess):
            self.error, self.furthest = fault.error(), fault.lines

    def winner(self) -> Reading | None:
        """None if the file has no rows."""
        if self.best is None and self.error is not None:
            raise self.error
        return self.best


def flaws(reading: Reading) -> tuple[int, bool]:
    return reading.findings.bad_lines, reading.findings.may_hide_rows


def may_do_better(dialect: Dialect, reading: Reading) -> bool:
    """`--skip-bad-rows` must not leave out rows that another dialect explains."""
    findings = reading.findings
    if not dialect.quote:
        return findings.may_hide_rows or findings.bad_rows > 0
    return bool(dialect.escape) and findings.has_seen_backslash and findings.bad_rows > 0
