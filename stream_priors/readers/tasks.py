"""What passes between the scan and the readers. All of it is small and picklable."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from stream_priors.errors import DataError
from stream_priors.kernels.count.tally import Tally
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.readers.request import Request
from stream_priors.rules.values import ColumnType
from stream_priors.sources.handles import open_bytes, refuse_pointer

SMALLEST_SPLIT = 4 << 20
LARGEST_SPLIT = 128 << 20


class ScanControl:
    """The scan's hold on the tasks that run in its own process."""

    def __init__(self) -> None:
        self.halt = bytearray(1)  # a flag that the counter can read without the GIL
        self.read: dict[str, int] = {}  # the bytes so far of each stream, which has no splits to show progress by

    def stop(self) -> None:
        self.halt[0] = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return ScanControl, ()


class FileTask(NamedTuple):
    """What a reader needs to count one file."""

    file: DataFile
    request: Request
    max_classes: int
    ways: int  # how many splits would keep the workers busy
    has_spare_core: bool
    control: ScanControl
    followers: Sequence[DataFile] = ()  # small local files after it, which a reader may count together with it
    is_cold: bool = False  # whether they are likely not to be in memory

    def splits_for(self, work: int, has_many_keys: bool = False) -> int:
        """`work` is about the bytes to go through. Each split learns every key anew, so many keys call for few."""
        ways, largest = (-(-self.ways // 2), 4 * LARGEST_SPLIT) if has_many_keys else (self.ways, LARGEST_SPLIT)
        return max(min(ways * (work // (ways * largest) + 1), work // SMALLEST_SPLIT), 1)

    def is_brief(self, work: int) -> bool:
        """Whether to count the file where it is opened. Many more threads open remote files than should count."""
        return self.splits_for(work) == 1 and (self.file.remote is None or work < SMALLEST_SPLIT)


class FileCounts(NamedTuple):
    """What a reader found in a file, before the label rules. The state file holds one for each file."""

    tallies: dict[KeyTypes, Tally]
    bytes_read: int | None  # None if the counts come from the state file
    warnings: tuple[str, ...] = ()
    bad_rows: int = 0
    followers: int = 0  # how many of the task's are counted in
    own_keys: tuple[str, ...] = ()  # the request's folder keys that the file has as columns


class Job(Protocol):
    """Some reading that any worker can do, such as a split."""

    def __call__(self) -> Any: ...


class Plan(Protocol):
    """A file's splits, which can be read anywhere, and the way to put their results together, in order."""

    @property
    def splits(self) -> Sequence[Job]:
        """`fold` may replace those that it no longer needs, so each is best taken only when its turn comes."""

    def fold(self, piece: Any) -> Iterable[Job] | None:
        """Takes the next result. It may return more to read, whose results it wants before the next split's."""

    def finish(self) -> FileCounts: ...


def add_tally(tallies: dict[KeyTypes, Tally], key_types: KeyTypes, tally: Tally) -> None:
    if tallies.setdefault(key_types, tally) is not tally:
        tallies[key_types].merge(tally)


class errors_about:
    """Puts a file's path in front of the errors about it."""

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
    """A file's bytes. That it changed explains any other fault, so that error comes first."""

    def __init__(self, file: DataFile) -> None:
        self.file, self.source = file, open_bytes(file)

    def __enter__(self) -> OpenFile:
        return self.source

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.source.check_unchanged()
            if isinstance(error, DataError):
                refuse_pointer(self.source, self.file.size)
        finally:
            self.source.close()


class KeyTypes(NamedTuple):
    """What the fields of a tally's keys are."""

    groups: tuple[tuple[str, ColumnType], ...]  # by column name
    label: ColumnType
    multi_label: bool
    from_csv: bool = False
    absent: tuple[str, ...] = ()  # requested columns that the file lacks, and that were taken as missing
    columns: tuple[str, ...] = ()  # what `--label-columns` matches in the file
    present: tuple[str, ...] = ()  # with `absent`, some columns that the file does have, for a message
