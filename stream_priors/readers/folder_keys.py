"""Looks into a file to see whether it has a column, and whether that column only repeats its folder's value."""

from collections.abc import Callable

from stream_priors.errors import DataError, OwnColumn, TooManyClasses
from stream_priors.model.files import Constant
from stream_priors.model.options import Condition, Operand, ReadSpec
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts, FileTask, SplitPlan
from stream_priors.rules.filters import PASSES, filter_rule

FEW_VALUES = 8

Reader = Callable[[FileTask], FileCounts | SplitPlan]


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
