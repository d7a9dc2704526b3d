"""Counts a large file in splits, which any worker can read, and adds their counts up in order."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from stream_priors.errors import RowError
from stream_priors.kernels.count.tally import Tally
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.readers.tasks import FileCounts, KeyTypes, add_tally, errors_about, open_and_verify
from stream_priors.rules.columns import ColumnPath


class SplitCounts(NamedTuple):
    tallies: dict[KeyTypes, Tally]
    rows: int  # or lines, in a text file
    bad_rows: int = 0
    keys: Sequence[ColumnPath] = ()  # that a split of JSON Lines met


class Split(NamedTuple):
    """A part of a file that one worker counts."""

    file: DataFile
    count_rows: Callable[[OpenFile], SplitCounts]  # it may be sent to another process, so it is never a closure

    def __call__(self) -> SplitCounts | RowError:
        with errors_about(self.file.path), open_and_verify(self.file) as source:
            return self.read(source)

    def read(self, source: OpenFile) -> SplitCounts | RowError:
        """Returns the error of a bad row, whose number is known only once the splits before it are counted."""
        try:
            return self.count_rows(source)
        except RowError as error:
            return error


class SplitPlan:
    """A file's splits. `counts` has no tallies yet, and `unit` is what an error calls a row."""

    def __init__(self, splits: Sequence[Split], counts: FileCounts, unit: str = "row") -> None:
        self.splits, self.counts, self.unit = splits, counts, unit
        self.rows = self.bad_rows = 0

    def fold(self, piece: SplitCounts | RowError) -> Sequence[Split]:
        if isinstance(piece, RowError):
            raise piece.at(self.unit, self.rows)
        self.rows += piece.rows
        self.bad_rows += piece.bad_rows
        for key_types, tally in piece.tallies.items():
            add_tally(self.counts.tallies, key_types, tally)
        return ()

    def finish(self) -> FileCounts:
        return self.counts._replace(bad_rows=self.bad_rows)

    def count_here(self, source: OpenFile) -> FileCounts:
        """Reads the splits on this thread, from the file that is already open."""
        for split in self.splits:
            self.fold(split.read(source))
        return self.finish()


def even_ranges(start: int, end: int, ways: int) -> list[tuple[int, int]]:
    """Cuts a range into `ways` parts of nearly the same length."""
    return list(pairwise(start + (end - start) * way // ways for way in range(ways + 1)))
