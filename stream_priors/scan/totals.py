"""What a scan adds up besides the counts: its inputs, how much it read, and what the readers warned of."""

from functools import lru_cache

from stream_priors.model.counts import Input, ScanStats
from stream_priors.model.files import PartitionValues
from stream_priors.readers.request import Request, narrow_request, raw_value
from stream_priors.readers.tasks import FileCounts, KeyTypes, errors_about
from stream_priors.results.totals import Totals
from stream_priors.rules.values import ColumnType
from stream_priors.scan.pipeline import Run
from stream_priors.sources.tree import quote_paths

MOST_FILE_WARNINGS = 10


class ScanTotals(Totals):
    """Files are added in the order of their paths."""

    def __init__(self, max_classes: int) -> None:
        super().__init__(max_classes)
        self.inputs: list[Input] = []
        self.leaders: list[str] = []  # the files whose counts took in others
        self._reused = self._bytes_read = 0
        self._notes: list[str] = []
        self._bad_rows: dict[str, int] = {}

    def add_files(self, run: Run, counts: FileCounts) -> None:
        """Takes the counts of one file, or of a batch that was counted as one."""
        path, filters = run.files[0].path, row_filters(run.request.request, counts.own_keys)
        with errors_about(path):
            for key_types, tally in counts.tallies.items():
                key_types, leading = add_partition_groups(key_types, run.request.groups)
                self.add(path, key_types, tally, leading)
        self.inputs += [Input(file.path, file.version, filters) for file in run.files]
        self._reused += counts.bytes_read is None
        self._bytes_read += counts.bytes_read or 0
        for warning in counts.warnings:
            self._notes.append(f"{path}: {warning}")
        if counts.bad_rows:
            self._bad_rows[path] = counts.bad_rows
        if counts.followers:
            self.leaders.append(path)

    def stats(self) -> ScanStats:
        return ScanStats(len(self.inputs), len(self.inputs) - self._reused, self._reused, self._bytes_read)

    def warnings(self) -> list[str]:
        warnings = self._notes[:MOST_FILE_WARNINGS]
        if len(self._notes) > MOST_FILE_WARNINGS:
            warnings.append(f"{len(self._notes) - MOST_FILE_WARNINGS:,} more warnings about files are not shown")
        if skipped := sum(self._bad_rows.values()):
            rows = "row" if skipped == 1 else "rows"
            warnings.append(f"skipped {skipped:,} malformed {rows} in {quote_paths(self._bad_rows)}")
        return warnings


@lru_cache(maxsize=64)
def row_filters(request: Request, own_keys: tuple[str, ...]) -> tuple[str, ...]:
    """The tests that may have left some of a file's rows out, as text."""
    return tuple(map(str, narrow_request(request, own_keys).spec.where))


def add_partition_groups(key_types: KeyTypes, groups: PartitionValues) -> tuple[KeyTypes, list[bytes | None]]:
    """Puts the groups that a reader left to the partition before those that it counted. Also returns their values."""
    left = [(name, value) for name, value in groups if name not in dict(key_types.groups)]
    if left:
        types = tuple((name, ColumnType(value.kind)) for name, value in left)
        key_types = key_types._replace(groups=types + key_types.groups)
    return key_types, [raw_value(value) for _, value in left]
