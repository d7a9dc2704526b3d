"""Cuts a JSON Lines file into splits, counts them, and puts them together. A split owns the lines that start in it.

The columns are chosen by the keys of the first lines. In the rare file whose later keys change that choice, the count
starts again.
"""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.jsonl.lines import Lines
from stream_priors.kernels.jsonl.parser import Parser
from stream_priors.kernels.jsonl.rows import Rows
from stream_priors.model.files import OpenFile
from stream_priors.readers.jsonl.counters import Counters
from stream_priors.readers.jsonl.keys import KeyFinder, choose_columns, first_keys
from stream_priors.readers.tasks import FileCounts, FileTask, KeyTypes, add_tally, naming, opened
from stream_priors.readers.text import ENDLESS, StreamText
from stream_priors.rules.columns import Path, listed
from stream_priors.sources.compression import MAGIC_BYTES, unpacker_for
from stream_priors.sources.handles import first_bytes

MOST_NAMED = 100
READ_PAST = 64 << 10  # a split's end, for its last line


class SplitCounts(NamedTuple):
    tallies: dict[KeyTypes, Tally]
    lines: int
    bad_rows: int
    paths: list[Path]


class Split(NamedTuple):
    task: FileTask
    columns: dict[str, Path]
    start: int
    stop: int

    def __call__(self) -> SplitCounts | RowError:
        with naming(self.task.file.path), opened(self.task.file) as source:
            source.expect([(max(self.start - 1, 0), min(self.stop + READ_PAST, self.task.file.size))])
            return self.read(source)

    def read(self, source: OpenFile) -> SplitCounts | RowError:
        counters, finder = Counters(self.task, self.columns), KeyFinder(self.task.request, self.columns)
        lines, parser = Lines(source, self.start, self.stop), Parser(tuple(counters.columns.values()), finder)
        rows = Rows(lines, parser, counters, self.task.request.spec.csv.skip_bad_rows)
        try:
            rows.count()
        except RowError as error:
            return error
        counters.finish()
        return SplitCounts(counters.tallies, lines.before, rows.bad_rows, list(finder.paths))


class JsonlPlan:
    def __init__(self, task: FileTask, paths: list[Path], cuts: list[int]) -> None:
        self.task, self.columns = task, choose_columns(task.request, paths)
        self.splits = [Split(task, self.columns, start, stop) for start, stop in pairwise(cuts)]
        self.finder = KeyFinder(task.request, self.columns)
        self.tallies: dict[KeyTypes, Tally] = {}
        self.lines = self.bad_rows = 0

    def fold(self, piece: SplitCounts | RowError) -> None:
        if isinstance(piece, RowError):
            raise piece.at("line", self.lines)
        for key_types, tally in piece.tallies.items():
            add_tally(self.tallies, key_types, tally)
        self.lines, self.bad_rows = self.lines + piece.lines, self.bad_rows + piece.bad_rows
        for path in piece.paths:
            self.finder.note(path)

    def finish(self) -> FileCounts:
        file, paths = self.task.file, self.finder.paths
        size = self.task.control.read.get(file.path, 0) if file.size < 0 else file.size
        if not self.tallies:
            return FileCounts({}, size, ("skipped: it has no rows",), self.bad_rows)
        if late := choose_columns(self.task.request, paths).items() - self.columns.items():
            if file.size < 0:
                keys = listed(sorted(".".join(path) for _, path in late))
                raise DataError(f"the first lines lack {keys}, and a pipe cannot be read again; give exact names")
            return read(self.task, list(paths), [0, file.size]).finish()
        absent = tuple(name for name, path in self.columns.items() if path not in paths)
        present = tuple(map(".".join, islice(paths, MOST_NAMED if absent else 0)))
        tallies = {types._replace(absent=absent, present=present): tally for types, tally in self.tallies.items()}
        return FileCounts(tallies, size, (), self.bad_rows)


def read(task: FileTask, paths: list[Path] | None, cuts: list[int]) -> JsonlPlan:
    """A plan with one split has been carried out. `paths` are the file's keys, if they are known."""
    file, encoding = task.file, task.request.spec.csv.encoding
    is_utf8 = encoding in ("utf-8", "utf-8-sig")
    with opened(file) as source, ExitStack() as stack:
        head: Callable[[int], bytes] = partial(first_bytes, source, file.size)
        source.expect([(0, file.size)] if file.size >= 0 and len(cuts) == 2 else [])
        if file.size < 0 or not is_utf8 or unpacker_for(head(MAGIC_BYTES)):
            source = StreamText(source, file, None if is_utf8 else encoding, task.control, task.has_spare_core)
            head, cuts = stack.enter_context(closing(source)).head, [0, ENDLESS]
        plan = JsonlPlan(task, paths or first_keys(head, task.request), cuts)
        if len(cuts) == 2:
            plan.fold(plan.splits[0].read(source))
    return plan


def open_file(task: FileTask) -> FileCounts | JsonlPlan:
    size = max(task.file.size, 0)
    ways = 1 if task.is_brief(size) else max(task.splits_for(size), 2)
    plan = read(task, None, [size * way // ways for way in range(ways + 1)])
    return plan.finish() if len(plan.splits) == 1 else plan
