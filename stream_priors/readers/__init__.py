"""From an open file to its raw counts. Each reader counts a small file at once, and plans splits for a large one."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from threading import Lock
from time import perf_counter

from stream_priors.errors import DataError
from stream_priors.model.formats import FORMATS
from stream_priors.readers.tasks import FileCounts, FileTask, SplitPlan, naming

QUICK_FILE = 120e-6  # seconds
GRACE = 16  # files

# Quick files are nearly all Python, and threads would only pass the GIL to and fro. So they take turns, by the batch.
_turn = Lock()


@cache
def reader(module: str | None) -> Callable[[FileTask], FileCounts | SplitPlan]:
    return import_module(f"{__name__}.{module}").open_file  # type: ignore[no-any-return]


def open_file(task: FileTask) -> FileCounts | SplitPlan:
    open_one = reader("parquet.live_rows" if task.file.deletes else FORMATS[task.file.format].reader)
    if task.request.copies:
        from stream_priors.readers.folder_keys import check_copies

        check_copies(open_one, task)
    return open_one(task)


def open_files(tasks: Sequence[FileTask]) -> list[FileCounts | SplitPlan | DataError]:
    """Stops at a bad file. Its error is returned, so that the counts before it can still be cached."""
    outcomes: list[FileCounts | SplitPlan | DataError] = []
    has_turn = len(tasks) > 2 * GRACE and _turn.acquire(timeout=1)
    start = perf_counter()
    try:
        for task in tasks:
            with naming(task.file.path):
                outcomes.append(open_file(task))
            if has_turn and perf_counter() - start > (len(outcomes) + GRACE) * QUICK_FILE:
                has_turn = False
                _turn.release()
    except DataError as error:
        outcomes.append(error)
    finally:
        if has_turn:
            _turn.release()
    return outcomes
