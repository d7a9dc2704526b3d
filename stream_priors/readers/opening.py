"""Hands each file to the reader of its format."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module

from stream_priors.errors import DataError
from stream_priors.model.formats import FORMATS
from stream_priors.readers.tasks import FileCounts, FileTask, SplitPlan, naming
from stream_priors.sources.read_ahead import ask_for_ends


@cache
def reader(module: str | None) -> Callable[[FileTask], FileCounts | SplitPlan]:
    return import_module(f"{__name__}.{module}").open_file  # type: ignore[no-any-return]


def open_file(task: FileTask) -> FileCounts | SplitPlan:
    open_one = reader("parquet.live_rows" if task.file.deletes else FORMATS[task.file.format].reader)
    if task.request.copies:
        from stream_priors.scan.partitions import check_copies

        check_copies(open_one, task)
    return open_one(task)


def open_files(tasks: Sequence[FileTask]) -> list[FileCounts | SplitPlan | DataError]:
    """Opens each task's file and followers, until a bad one.

    Its error is returned, so that the counts before it can still be cached.
    """
    outcomes: list[FileCounts | SplitPlan | DataError] = []
    is_cold = ask_for_ends([file for task in tasks for file in (task.file, *task.followers)])
    try:
        for task in tasks:
            for outcome in open_with_followers(task, is_cold):
                outcomes.append(outcome)
    except DataError as error:
        outcomes.append(error)
    return outcomes


def open_with_followers(task: FileTask, is_cold: bool) -> Iterator[FileCounts | SplitPlan]:
    files = task.file, *task.followers
    at = misses = next_try = 0
    while at < len(files):
        followers = files[at + 1 :] if at >= next_try else ()
        with naming(files[at].path):
            outcome = open_file(
                task._replace(file=files[at], followers=followers, is_cold=is_cold) if len(files) > 1 else task
            )
        yield outcome
        taken = outcome.followers if isinstance(outcome, FileCounts) else 0
        if followers:  # a failed try costs a read of them all, so tries grow rarer while they fail
            misses = 0 if taken else misses + 1
            next_try = at + 2**misses - 1
        at += 1 + taken
