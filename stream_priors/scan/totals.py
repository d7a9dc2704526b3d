"""What a scan adds up besides the counts: its inputs, how much it read, and what the readers warned of."""

from stream_priors.model.counts import Input, ScanStats
from stream_priors.readers.request import FileRequest
from stream_priors.readers.tasks import FileCounts, naming
from stream_priors.results.totals import Totals
from stream_priors.scan.pipeline import Wanted
from stream_priors.sources.tree import some_paths

MOST_FILE_WARNINGS = 10


class ScanTotals(Totals):
    """Files are added in the order of their paths."""

    def __init__(self, max_classes: int, wanted: Wanted) -> None:
        super().__init__(max_classes)
        self.inputs = [Input(file.path, file.version, request.filters) for request, run in wanted for file in run]
        self.leaders: list[str] = []  # the files whose counts took in others
        self._reused = self._bytes_read = 0
        self._notes: list[str] = []
        self._bad_rows: dict[str, int] = {}

    def add_file(self, request: FileRequest, path: str, counts: FileCounts) -> None:
        with naming(path):
            for key_types, tally in counts.tallies.items():
                if request.groups:
                    key_types = key_types._replace(groups=request.groups + key_types.groups)
                self.add(path, key_types, tally, request.values)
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
            warnings.append(f"skipped {skipped:,} malformed {rows} in {some_paths(self._bad_rows)}")
        return warnings
