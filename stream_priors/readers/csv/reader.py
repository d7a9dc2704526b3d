"""Opens a CSV. A small file or a stream is counted at once, and a large one is cut into splits."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from stream_priors.errors import DataError
from stream_priors.model.csv_layout import CsvLayout
from stream_priors.readers.csv.dialects import DialectSearch
from stream_priors.readers.csv.sniff import SAMPLES, find_layout
from stream_priors.readers.csv.splits import Reading, SplitCounts
from stream_priors.readers.tasks import FileCounts, FileTask, opened
from stream_priors.readers.text.start import ENDLESS, first_bytes, refuse_other_formats
from stream_priors.readers.text.streams import StreamText
from stream_priors.sources.compression import unpacker_for


def open_file(task: FileTask) -> FileCounts | CsvPlan:
    search = DialectSearch(task.request.spec.csv, task.file.size < 0)
    reading = next_large_reading(task, search)
    if reading:
        return CsvPlan(search, reading)
    counts = counts_of(task, search)
    if task.followers and search.best:
        from stream_priors.readers.csv.followers import with_followers

        return with_followers(counts, search.best)
    return counts


def counts_of(task: FileTask, search: DialectSearch) -> FileCounts:
    reading = search.winner()
    return reading.finish() if reading else FileCounts({}, max(task.file.size, 0), ("skipped: it has no rows",))


def next_large_reading(task: FileTask, search: DialectSearch) -> Reading | None:
    """Goes on with the search until it is over, or comes to a reading whose splits the workers should share."""
    file, encoding = task.file, task.request.spec.csv.encoding
    is_utf8 = encoding in ("utf-8", "utf-8-sig")
    while search.untried:
        with opened(file) as source:
            start = b""
            if file.size >= 0:
                source.expect([(0, file.size)] if task.is_brief(file.size) else [])
                start = first_bytes(source, file.size, SAMPLES[0])
            if file.size < 0 or not is_utf8 or unpacker_for(start):
                stream = StreamText(source, file, None if is_utf8 else encoding, task.control, task.has_spare_core)
                with closing(stream):
                    if layout := next_layout(task, search, stream.head(SAMPLES[0]), stream.head):
                        reading = Reading(task, layout, [layout.start, ENDLESS])
                        reading.fold(reading.splits[0].read(stream))
                        search.take(reading)
            elif layout := next_layout(task, search, start, partial(first_bytes, source, file.size)):
                size = max(file.size - layout.start, 0)
                ways = task.splits_for(size)
                reading = Reading(task, layout, [layout.start + size * way // ways for way in range(ways + 1)])
                if not task.is_brief(size):
                    return reading
                reading.fold(reading.splits[0].read(source))
                search.take(reading)
    return None


def next_layout(task: FileTask, search: DialectSearch, start: bytes, head: Callable[[int], bytes]) -> CsvLayout | None:
    refuse_other_formats(start)
    dialect = search.untried.pop(0)
    try:
        layout = find_layout(start, head, task.request, task.file.path, dialect)
    except DataError as error:
        search.take_refusal(error)
        return None
    if layout is None and search.is_first:
        search.untried.clear()
    return layout


class CsvPlan:
    """The splits of a first reading. Those of any later one come in the place of the split that called for it."""

    def __init__(self, search: DialectSearch, reading: Reading) -> None:
        self.task, self.search = reading.task, search
        self.reading: Reading | None = reading
        self.splits: list[Callable[[], SplitCounts | None]] = [one.open_and_read for one in reading.splits]
        self.handed_out = self.splits

    def fold(self, counts: SplitCounts | None) -> Sequence[Callable[[], SplitCounts | None]]:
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
