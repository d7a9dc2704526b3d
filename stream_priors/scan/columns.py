"""What a scan must learn about columns from files that it would otherwise skip."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

from stream_priors.errors import DataError, OwnColumn, UnknownColumn
from stream_priors.model.files import Constant, DataFile, Trust
from stream_priors.model.options import ReadSpec
from stream_priors.readers import open_file
from stream_priors.readers.folder_keys import count_column, holds_only
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts, FileTask, ScanControl
from stream_priors.rules.derived import with_sources
from stream_priors.rules.names import quoted, unknown_column
from stream_priors.rules.totals import KeyTypes


def demoted(files: Iterable[DataFile], names: Sequence[str], trust: Trust) -> list[DataFile]:
    """The files, with their folders' values for these columns trusted less."""

    def lowered(key: Constant) -> Constant:
        return key._replace(trust="default" if key.is_guess else trust) if key.trust in ("folder", "copy") else key

    @cache
    def changed(constants: tuple[tuple[str, Constant], ...]) -> tuple[tuple[str, Constant], ...]:
        return tuple((name, lowered(key) if name in names else key) for name, key in constants)

    return [file._replace(constants=changed(file.constants)) for file in files]


def check_skipped(skipped: Sequence[DataFile], read: Sequence[DataFile], spec: ReadSpec) -> None:
    """The files that are read vouch for a folder key that others are skipped by. If none has it, one of those must."""
    for name in with_sources(test.column for test in spec.where):
        keyed = ((file, key) for file in skipped for column, key in file.constants if column == name)
        file, key = next((pair for pair in keyed if pair[1].trust in ("folder", "copy")), (None, None))
        if file and key and not any(name in dict(one.constants) for one in read):
            with suppress(DataError, OSError):
                counts = _look(file, name, spec)
                if _is_found(counts) and (key.is_guess or not holds_only(counts, name, key)):
                    raise OwnColumn((name,), "default")


def check_present(all_key_types: Iterable[KeyTypes], spec: ReadSpec, skipped: Sequence[DataFile] = ()) -> None:
    """A column may be absent from some files, but one that is in none is a slip. Of `skipped`, the ends are tried."""
    all_key_types = list(all_key_types)
    absent = [key_types.absent for key_types in all_key_types]
    for name in absent[0] if absent else ():
        if all(name in names for names in absent) and not any(
            _has(file, name, spec) for file in (*skipped[-1:], *skipped[:1])
        ):
            if all_key_types[0].present:
                raise unknown_column(name, all_key_types[0].present)
            raise UnknownColumn(f"no column {quoted(name)} is found anywhere in the data; check its name")


def _has(file: DataFile, name: str, spec: ReadSpec) -> bool:
    with suppress(DataError, OSError):
        return name in dict(file.constants) or _is_found(_look(file, name, spec))
    return False


def _is_found(counts: FileCounts | None) -> bool:
    return counts is None or any(not key_types.absent for key_types in counts.tallies)


def _look(file: DataFile, name: str, spec: ReadSpec) -> FileCounts | None:
    return count_column(open_file, FileTask(file, Request(spec), 0, 1, False, ScanControl()), name)
