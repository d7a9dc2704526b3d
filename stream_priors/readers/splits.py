"""Counts a large file in splits, which any worker can read, and adds their counts up in order.

Every format uses it except CSV, whose splits have to guess where their rows start: see `csv/splits.py`.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from stream_priors.errors import RowError
from stream_priors.kernels.count.tally import Tally
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.readers.tasks import FileCounts, KeyTypes, add_tally, errors_about, open_and_verify
from stream_priors.rules.columns import ColumnPath


class SplitCounts(NamedTuple):
    """What a worker found in one split."""

    tallies: dict[KeyTypes, Tally]
    rows: int  # or lines, in a text file
    bad_rows: int = 0
    keys: Sequence[ColumnPath] = ()  # JSON Lines only: the keys that the split met


class Split(NamedTuple):
    """A part of a file that one worker counts."""

    file: DataFile
    count_rows: Callable[[OpenFile], SplitCounts]  # it may be sent to another process, so it is never a closure

    def __call__(self) -> SplitCounts | RowError:
        with errors_about(self.file.path), open_and_verify(self.file) as source:
            return self.read(source)

    def read(self, source: OpenFile) -> SplitCounts | RowError:
        """Count the split from a file that is already open.

        The error of a bad row is returned, not raised: its row number is known only once the earlier splits are
        counted.
        """
        try:
            return self.count_rows(source)
        except RowError as error:
            return error


class SplitPlan:
    """The usual Plan, which adds up the counts of a file's splits.

    `counts` has what is known of the file already, with no tallies yet. `unit` is what an error calls a row.
    """

    def __init__(self, splits: Sequence[Split], counts: FileCounts, unit: str = "row") -> None:
        self.splits, self.counts, self.unit = splits, counts, unit
        self.rows = self.bad_rows = 0

    def fold(self, piece: SplitCounts | RowError) -> Sequence[Split]:
        """Add the next split's counts, or raise its error with the row's number in the whole file."""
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
        """Count all the splits on this thread, from a file that is already open."""
        for split in self.splits:
            self.fold(split.read(source))
        return self.finish()


def divide_range(start: int, end: int, split_count: int) -> list[tuple[int, int]]:
    """Divide the range from `start` to `end` into `split_count` ranges of nearly the same length."""
    return list(pairwise(start + (end - start) * part // split_count for part in range(split_count + 1)))
