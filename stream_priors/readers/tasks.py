"""These are the values that pass between the scan and the readers, and the helpers that every reader uses.

A task may be sent to another process, so the values are small and picklable.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from stream_priors.errors import DataError
from stream_priors.kernels.count.tally import Tally
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.readers.request import Request
from stream_priors.rules.values import ColumnType
from stream_priors.sources.handles import open_bytes, refuse_lfs_pointer

SMALLEST_SPLIT = 4 << 20
LARGEST_SPLIT = 128 << 20


class ScanControl:
    """Lets a scan stop its tasks and see their progress, as long as they run in its own process."""

    def __init__(self) -> None:
        self.halt = bytearray(1)  # a flag that the counter can read without the GIL
        # The bytes read so far from each stream, by path. A stream has no splits to show its progress by.
        self.stream_bytes: dict[str, int] = {}

    def stop(self) -> None:
        self.halt[0] = 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Give a task in another process a new control, which is not connected to the scan."""
        return ScanControl, ()


class FileTask(NamedTuple):
    """What a reader needs to count one file, or a batch of small files that starts with it."""

    file: DataFile
    request: Request
    max_classes: int
    target_splits: int  # how many splits of this file would keep the workers busy
    has_spare_core: bool  # so that a stream can be decompressed on a second thread
    control: ScanControl
    # Small local files form a batch. These are the ones after `file`, which a reader may count together with it.
    rest_of_batch: Sequence[DataFile] = ()
    is_cold: bool = False  # whether the batch is likely not to be in the system's page cache

    def choose_split_count(self, work: int, has_many_keys: bool = False) -> int:
        """Return how many splits to cut the file into, where `work` is roughly the bytes to go through.

        It is a multiple of the target that keeps splits below the largest size, unless that makes them too small.
        Each split has to learn every key anew, so a file with many keys gets fewer and larger splits.
        """
        target, largest = self.target_splits, LARGEST_SPLIT
        if has_many_keys:
            target, largest = (target + 1) // 2, 4 * LARGEST_SPLIT
        rounds = work // (target * largest) + 1
        return max(min(target * rounds, work // SMALLEST_SPLIT), 1)

    def is_small(self, work: int) -> bool:
        """Return whether to count the file on the thread that opens it, without planning splits.

        The limit is lower for a remote file, because many more threads open those than should count at once.
        """
        return self.choose_split_count(work) == 1 and (self.file.remote is None or work < SMALLEST_SPLIT)


class FileCounts(NamedTuple):
    """What a reader found in a file, before the label rules. The state file holds one for each file."""

    tallies: dict[KeyTypes, Tally]
    bytes_read: int | None  # None if the counts come from the state file
    warnings: tuple[str, ...] = ()
    bad_rows: int = 0
    extra_files: int = 0  # how many files from the start of the task's `rest_of_batch` these counts include
    own_keys: tuple[str, ...] = ()  # the request's folder keys that the file has as columns


class Job(Protocol):
    """Some reading that any worker can do, such as a split."""

    def __call__(self) -> Any: ...


class Plan(Protocol):
    """The splits of a file, which any worker can read, and the way to put their results together in order."""

    @property
    def splits(self) -> Sequence[Job]:
        """The jobs to run.

        Take each only when its turn comes, since `fold` may replace those that it no longer needs.
        """

    def fold(self, piece: Any) -> Iterable[Job] | None:
        """Add the next split's result. Any jobs that this returns must be run and folded before the split after it."""

    def finish(self) -> FileCounts:
        """Return the file's counts, once every result has been folded."""


def add_tally(tallies: dict[KeyTypes, Tally], key_types: KeyTypes, tally: Tally) -> None:
    """Add `tally` to the one that has the same key types, or store it if there is none yet."""
    if tallies.setdefault(key_types, tally) is not tally:
        tallies[key_types].merge(tally)


class errors_about:
    """A context manager that names the file in any DataError, and turns an OSError into such an error."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        name = "standard input" if self.path == "-" else self.path
        if isinstance(error, DataError):
            error.in_file(name)
        elif isinstance(error, OSError):
            raise DataError(error.strerror or str(error), path=name) from None


class open_and_verify:
    """A context manager that opens a file's bytes, and raises on exit if the file has changed since it was listed.

    A change explains any other error, so it is reported in that error's place. So is a Git LFS pointer.
    """

    def __init__(self, file: DataFile) -> None:
        self.file, self.source = file, open_bytes(file)

    def __enter__(self) -> OpenFile:
        return self.source

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.source.check_unchanged()
            if isinstance(error, DataError):
                refuse_lfs_pointer(self.source, self.file.size)
        finally:
            self.source.close()


class KeyTypes(NamedTuple):
    """The types of the fields in a tally's keys, and what else must match for two tallies to be added directly."""

    groups: tuple[tuple[str, ColumnType], ...]  # by column name
    label: ColumnType
    multi_label: bool
    from_csv: bool = False
    absent: tuple[str, ...] = ()  # requested columns that the file lacks, and that were taken as missing
    columns: tuple[str, ...] = ()  # what `--label-columns` matches in the file
    present: tuple[str, ...] = ()  # with `absent`, some columns that the file does have, for a message
