"""What a scan must learn about columns from files that it would otherwise skip."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

from stream_priors.errors import DataError, OwnColumn, TooManyClasses, UnknownColumn
from stream_priors.model.files import Constant, DataFile, Trust
from stream_priors.model.options import Condition, Operand, ReadSpec
from stream_priors.readers.opening import open_file
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts, FileTask, KeyTypes, ScanControl, SplitPlan
from stream_priors.rules.columns import quoted, unknown_column
from stream_priors.rules.derived import with_sources
from stream_priors.rules.filters import PASSES, filter_rule

FEW_VALUES = 8

Reader = Callable[[FileTask], FileCounts | SplitPlan]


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


def count_column(open_file: Reader, task: FileTask, name: str) -> FileCounts | None:
    """None if it has many values."""
    spec = ReadSpec(name, csv=task.request.spec.csv, allow_missing_columns=True)
    request = Request(spec, stored=tuple(pair for pair in task.file.stored if pair[0] == name))
    try:
        outcome = open_file(task._replace(request=request, max_classes=FEW_VALUES, ways=1))
        if isinstance(outcome, FileCounts):
            return outcome
        for split in outcome.splits:
            _fold(outcome, split)
        return outcome.finish()
    except TooManyClasses:
        return None


def _fold(plan: SplitPlan, read: Callable[[], object]) -> None:
    for more in plan.fold(read()) or ():
        _fold(plan, more)


def holds_only(counts: FileCounts | None, name: str, key: Constant) -> bool:
    """True also if the file lacks the column."""
    if counts is None:
        return False
    for key_types, tally in counts.tallies.items():
        if key_types.absent:
            continue
        if key_types.multi_label or key_types.label.names:
            return False
        rule = filter_rule(Condition(name, "=", (Operand(key.text or ""),)), key_types.label)
        for raw in tally.field(0)[0]:
            if not (rule.judge(raw) == PASSES if raw and key.text else not raw and not key.text):
                return False
    return True


def check_copies(open_file: Reader, task: FileTask) -> None:
    """A filter that a folder has settled stands only if the file's own column would settle it alike."""
    for name, key in task.request.copies:
        try:
            is_copy = holds_only(count_column(open_file, task, name), name, key)
        except DataError:  # the count itself will tell, if it matters there
            is_copy = False
        if not is_copy:
            raise OwnColumn((name,), "default")
