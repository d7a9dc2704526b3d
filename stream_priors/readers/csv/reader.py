"""Opens a CSV. It counts a small file or a stream at once, and cuts a large one into splits.

How a file is quoted cannot be told from its start. So it is read in one dialect after another, until the whole of it is
well-formed. Only a fault or a doubt leads to a second reading, so a clean file is read once.
"""

from collections.abc import Callable, Sequence

from stream_priors.errors import DataError
from stream_priors.model.csv_layout import CsvLayout, Dialect
from stream_priors.model.options import CsvOptions
from stream_priors.readers.csv.layout import dialects_for, find_layout
from stream_priors.readers.csv.messages import Fault, hidden_rows_fault
from stream_priors.readers.csv.splits import CsvSplitCounts, Reading
from stream_priors.readers.splits import divide_range
from stream_priors.readers.tasks import FileCounts, FileTask
from stream_priors.readers.text import ENDLESS, OpenText, open_text, refuse_other_formats


def open_file(task: FileTask) -> FileCounts | CsvPlan:
    """Count a small file at once, with others of its batch if they are like it, or plan the splits of a large one."""
    search = DialectSearch(task.request.spec.csv, task.file.is_pipe)
    reading = advance_search(task, search)
    if reading:
        return CsvPlan(search, reading)
    counts = finish_search(task, search)
    if task.rest_of_batch and search.best:
        from stream_priors.readers.csv.small_files import add_rest_of_batch

        return add_rest_of_batch(counts, search.best)
    return counts


def finish_search(task: FileTask, search: DialectSearch) -> FileCounts:
    """Return the counts of the best reading, once the search is over. Raise if every dialect failed."""
    reading = search.choose_reading()
    return reading.finish() if reading else FileCounts({}, task.file.size, ("skipped: it has no rows",))


def advance_search(task: FileTask, search: DialectSearch) -> Reading | None:
    """Read the file in each dialect that is still worth trying, and return None when the search is over.

    A reading that is large enough to share among the workers is returned unread, and the search waits for it.
    """
    while search.untried:
        with open_text(task) as text:
            layout = try_next_dialect(task, search, text)
            if layout is None:
                continue
            if text.is_stream:
                reading = Reading(task, layout, [(layout.start, ENDLESS)])
            else:
                size = max(task.file.size - layout.start, 0)
                ranges = divide_range(layout.start, layout.start + size, task.choose_split_count(size))
                reading = Reading(task, layout, ranges)
                if not task.is_small(size):
                    return reading
            reading.fold(reading.splits[0].read(text.source))
            search.record_reading(reading)
    return None


def try_next_dialect(task: FileTask, search: DialectSearch, text: OpenText) -> CsvLayout | None:
    """Return the file's layout in the search's next dialect, or None if that gives none or the file has no rows."""
    refuse_other_formats(text.start)
    dialect = search.untried.pop(0)
    try:
        layout = find_layout(text.start, text.head, task.request, task.file.path, dialect)
    except DataError as error:
        search.record_layout_error(error)
        return None
    if layout is None and search.is_first:
        search.untried.clear()
    return layout


def column_names(task: FileTask) -> Sequence[str]:
    """Return the names in the file's header, in the first dialect that finds one."""
    search = DialectSearch(task.request.spec.csv, task.file.is_pipe)
    with open_text(task) as text:
        while search.untried:
            if layout := try_next_dialect(task, search, text):
                return layout.names
    search.choose_reading()  # raises the reason, if there is one
    return ()


class CsvPlan:
    """The Plan for a large CSV. Its splits are those of the first reading, and `fold` returns those of later ones."""

    def __init__(self, search: DialectSearch, reading: Reading) -> None:
        self.task, self.search = reading.task, search
        self.reading: Reading | None = reading
        self.splits: list[Callable[[], CsvSplitCounts | None]] = [split.open_and_read for split in reading.splits]
        self.handed_out = self.splits

    def fold(self, counts: CsvSplitCounts | None) -> Sequence[Callable[[], CsvSplitCounts | None]]:
        """Add the next split's result. If need be, return that split again, or the splits in another dialect."""
        if counts is None or self.reading is None or counts.layout != self.reading.layout:
            return ()  # it is left over from a reading that met a fault
        if retry := self.reading.fold(counts):
            return [retry.open_and_read]
        if not self.reading.is_over:
            return ()
        # The pipeline is still taking jobs from this list. Replacing them in place cancels those that it has not taken.
        self.handed_out[:] = [skip_split] * len(self.handed_out)
        self.search.record_reading(self.reading)
        self.reading = advance_search(self.task, self.search)
        self.handed_out = [split.open_and_read for split in self.reading.splits] if self.reading else []
        return self.handed_out

    def finish(self) -> FileCounts:
        return finish_search(self.task, self.search)


def skip_split() -> None:
    """Do nothing, in place of a split that is no longer needed."""


class DialectSearch:
    """The dialects that are still worth trying on one file, and what those already tried have given."""

    def __init__(self, options: CsvOptions, is_pipe: bool) -> None:
        dialects = dialects_for(options)
        self.untried = [dialects[0]] if is_pipe else list(dialects)  # a pipe can be read only once
        self.is_pipe = is_pipe
        self.is_first = True  # until a dialect's outcome has been recorded
        self.best: Reading | None = None
        self.error: DataError | None = None  # of the dialect that got furthest
        self.furthest = 0  # the lines before that error

    def record_layout_error(self, error: DataError) -> None:
        """Record that a dialect found no layout in the file's first rows."""
        self.error = self.error or error
        self.is_first = False

    def record_reading(self, reading: Reading) -> None:
        """Record a finished reading, and drop the dialects that could not improve on it."""
        findings = reading.findings
        if reading.fault is not None:
            self.record_fault(reading.fault)
        elif self.is_pipe and findings.may_hide_rows:
            raise hidden_rows_fault(findings.joined_line).error()
        else:
            self.best = min(self.best or reading, reading, key=count_flaws)
            self.untried = [dialect for dialect in self.untried if may_do_better(dialect, reading)]
        if not findings.has_seen_quote and reading.layout.dialect.quote:  # then all dialects agree
            self.untried = []
        self.is_first = False

    def record_fault(self, fault: Fault) -> None:
        """Keep the error of the dialect that got furthest, or raise it now if the dialect is not to blame.

        A well-formed row with a bad value is believed in the first dialect, and where the best reading may have hidden
        it inside quotes.
        """
        was_hidden = self.best is not None and self.best.findings.may_hide_rows
        if not fault.is_malformed and (self.is_first or was_hidden):
            raise fault.error()
        if self.error is None or (fault.lines > self.furthest and not fault.is_wrong_guess):
            self.error, self.furthest = fault.error(), fault.lines

    def choose_reading(self) -> Reading | None:
        """Return the best reading, or None if the file has no rows. Raise if every dialect failed."""
        if self.best is None and self.error is not None:
            raise self.error
        return self.best


def count_flaws(reading: Reading) -> tuple[int, bool]:
    """Return a key by which the better of two complete readings is the smaller."""
    return reading.findings.bad_lines, reading.findings.may_hide_rows


def may_do_better(dialect: Dialect, reading: Reading) -> bool:
    """Return whether a dialect could find rows that this reading skipped, or hid inside quotes.

    `--skip-bad-rows` must not leave out rows that another dialect explains.
    """
    findings = reading.findings
    if not dialect.quote:
        return findings.may_hide_rows or findings.bad_rows > 0
    return bool(dialect.escape) and findings.has_seen_backslash and findings.bad_rows > 0
