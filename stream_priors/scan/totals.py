"""Adds up a scan: the files' counts, its inputs, how much it read, and what the readers warned of."""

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
    """The totals of a scan over files, which must be added in the order of their paths."""

    def __init__(self, max_classes: int) -> None:
        super().__init__(max_classes)
        self.inputs: list[Input] = []
        self.batch_starts: list[str] = []  # the path of the first file of each batch that was counted as one
        self._reused = self._bytes_read = 0
        self._warnings: list[str] = []
        self._bad_rows: dict[str, int] = {}

    def add_files(self, run: Run, counts: FileCounts) -> None:
        """Add the counts of one file, or of a batch that was counted as one."""
        path, filters = run.files[0].path, row_filters(run.request.request, counts.own_keys)
        with errors_about(path):
            for key_types, tally in counts.tallies.items():
                key_types, leading = add_partition_groups(key_types, run.request.groups)
                self.add(path, key_types, tally, leading)
        self.inputs += [Input(file.path, file.version, filters) for file in run.files]
        if counts.bytes_read is None:
            self._reused += 1
        else:
            self._bytes_read += counts.bytes_read
        for warning in counts.warnings:
            self._warnings.append(f"{path}: {warning}")
        if counts.bad_rows:
            self._bad_rows[path] = counts.bad_rows
        if counts.extra_files:
            self.batch_starts.append(path)

    def stats(self) -> ScanStats:
        """Return how many files were counted, read and taken from the cache, and how many bytes were read."""
        return ScanStats(len(self.inputs), len(self.inputs) - self._reused, self._reused, self._bytes_read)

    def warnings(self) -> list[str]:
        """Return the first few warnings about files, and one about any malformed rows that were skipped."""
        warnings = self._warnings[:MOST_FILE_WARNINGS]
        if len(self._warnings) > MOST_FILE_WARNINGS:
            warnings.append(f"{len(self._warnings) - MOST_FILE_WARNINGS:,} more warnings about files are not shown")
        if skipped := sum(self._bad_rows.values()):
            rows = "row" if skipped == 1 else "rows"
            warnings.append(f"skipped {skipped:,} malformed {rows} in {quote_paths(self._bad_rows)}")
        return warnings


@lru_cache(maxsize=64)
def row_filters(request: Request, own_keys: tuple[str, ...]) -> tuple[str, ...]:
    """Return, as text, the filters that were applied to a file's rows and not settled by its partition."""
    return tuple(map(str, narrow_request(request, own_keys).spec.where))


def add_partition_groups(key_types: KeyTypes, groups: PartitionValues) -> tuple[KeyTypes, list[bytes | None]]:
    """Return the key types with the partition's groups put in front, and the raw values of those groups.

    A group that the reader counted from the file's own column is not taken from the partition.
    """
    from_partition = [(name, value) for name, value in groups if name not in dict(key_types.groups)]
    if from_partition:
        types = tuple((name, ColumnType(value.kind)) for name, value in from_partition)
        key_types = key_types._replace(groups=types + key_types.groups)
    return key_types, [raw_value(value) for _, value in from_partition]
