"""Cuts a JSON Lines file into splits, counts them, and adds them up.

A split owns the lines that start in it. The columns are chosen by the keys of the first lines. In the rare file whose
later keys change that choice, the count starts again.
"""

from collections.abc import Sequence
from functools import partial

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.jsonl.lines import Lines
from stream_priors.kernels.jsonl.parser import Parser
from stream_priors.kernels.jsonl.rows import JsonRows
from stream_priors.messages import quote_some
from stream_priors.model.files import ByteRange, OpenFile
from stream_priors.readers.jsonl.counters import Counters
from stream_priors.readers.jsonl.keys import KeyFinder, choose_columns, leaf_paths, read_first_keys
from stream_priors.readers.splits import Split, SplitCounts, SplitPlan, divide_range
from stream_priors.readers.tasks import FileCounts, FileTask
from stream_priors.readers.text import ENDLESS, OpenText, bytes_read, open_text
from stream_priors.rules.columns import ColumnPath

MOST_LISTED_KEYS = 100  # for the message about an unknown column
LAST_LINE_BYTES = 64 << 10  # to ask for beyond a split's end, where its last line may go on


class JsonlPlan(SplitPlan):
    """The splits of a JSON Lines file, one for each of `ranges`. `paths` are its keys, as far as they are known."""

    def __init__(self, task: FileTask, paths: list[ColumnPath], ranges: Sequence[ByteRange]) -> None:
        self.task, self.columns = task, choose_columns(task.request, paths)
        self.finder = KeyFinder(task.request, self.columns)
        splits = [Split(task.file, partial(count_split, task, self.columns, start, stop)) for start, stop in ranges]
        super().__init__(splits, FileCounts({}, None), unit="line")

    def fold(self, piece: SplitCounts | RowError) -> Sequence[Split]:
        """Add the next split's counts, and remember the keys that it met."""
        if isinstance(piece, SplitCounts):
            for path in piece.keys:
                self.finder.record(path)
        return super().fold(piece)

    def finish(self) -> FileCounts:
        """Return the file's counts. Count it again first, if its later keys change the choice of columns."""
        task, paths = self.task, self.finder.paths
        counts = super().finish()._replace(bytes_read=bytes_read(task))
        if not counts.tallies:
            return counts._replace(warnings=("skipped: it has no rows",))
        if late := choose_columns(task.request, paths).items() - self.columns.items():
            if task.file.is_pipe:
                keys = quote_some(sorted(".".join(path) for _, path in late))
                raise DataError(f"the first lines lack {keys}, and a pipe cannot be read again; give exact names")
            with open_text(task) as text:
                return JsonlPlan(task, list(paths), [whole_range(task, text)]).count_here(text.source)
        names = list(map(".".join, paths))
        absent = tuple(name for name, path in self.columns.items() if path not in paths)
        present = tuple(names[:MOST_LISTED_KEYS]) if absent else ()
        tallies = {types._replace(absent=absent, present=present): tally for types, tally in counts.tallies.items()}
        return counts._replace(tallies=tallies, own_keys=task.request.own_keys(names))


def open_file(task: FileTask) -> FileCounts | JsonlPlan:
    """Count a small file or a stream at once, or plan the splits of a large file."""
    with open_text(task) as text:
        paths, size = read_first_keys(text.head, task.request), task.file.size
        if text.is_stream or task.is_small(size):
            return JsonlPlan(task, paths, [whole_range(task, text)]).count_here(text.source)
    return JsonlPlan(task, paths, divide_range(0, size, max(task.choose_split_count(size), 2)))


def column_names(task: FileTask) -> list[str]:
    """Return the keys in the file's first lines, as dotted paths."""
    with open_text(task) as text:
        return [".".join(path) for path in leaf_paths(read_first_keys(text.head, task.request))]


def whole_range(task: FileTask, text: OpenText) -> ByteRange:
    """Return the range of bytes that covers all of the text."""
    return 0, ENDLESS if text.is_stream else task.file.size


def count_split(task: FileTask, columns: dict[str, ColumnPath], start: int, stop: int, source: OpenFile) -> SplitCounts:
    """Count the lines that start in a range of bytes."""
    if start or stop < task.file.size:  # for a whole file, `open_text` has given this hint already
        source.expect([(max(start - 1, 0), min(stop + LAST_LINE_BYTES, task.file.size))])
    counters, finder = Counters(task, columns), KeyFinder(task.request, columns)
    lines, parser = Lines(source, start, stop), Parser(tuple(counters.columns.values()), finder)
    rows = JsonRows(lines, parser, counters, task.request.spec.csv.skip_bad_rows)
    rows.count()
    counters.finish()
    return SplitCounts(counters.tallies, lines.before, rows.bad_rows, list(finder.paths))
