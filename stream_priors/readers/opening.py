"""Hands each file to the reader of its format."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from stream_priors.errors import DataError, UnknownColumn
from stream_priors.model.files import DataFile
from stream_priors.model.formats import FORMATS
from stream_priors.model.options import ReadSpec
from stream_priors.readers.request import make_file_request
from stream_priors.readers.tasks import FileCounts, FileTask, Plan, ScanControl, errors_about
from stream_priors.sources.read_ahead import ask_for_ends


class Reader(Protocol):
    """The module that reads a format."""

    def open_file(self, task: FileTask) -> FileCounts | Plan:
        """Counts a small file at once, or plans the splits of a large one."""

    def column_names(self, task: FileTask) -> Sequence[str]:
        """The file's columns, as dotted paths. It reads no more than a footer or the first lines."""


@cache
def reader_for(format: str) -> Reader:
    return cast(Reader, import_module(f"{__package__}.{FORMATS[format].reader}"))


def open_file(task: FileTask) -> FileCounts | Plan:
    if task.file.deletes:
        from stream_priors.readers.parquet.live_rows import count_live_rows

        return count_live_rows(task)
    return reader_for(task.file.format).open_file(task)


def column_names(file: DataFile, spec: ReadSpec) -> Sequence[str]:
    """The columns of a file that is not being counted. Empty if it cannot be read, which then does not matter."""
    if file.stored:
        return [name for name, place in file.stored if place.names]
    try:
        request = make_file_request(spec, file.partition, file.stored).request
        return reader_for(file.format).column_names(FileTask(file, request, 0, 1, False, ScanControl()))
    except UnknownColumn as error:  # a CSV's header is found by the requested columns
        return error.columns
    except DataError, OSError:
        return ()


def open_files(tasks: Sequence[FileTask]) -> list[FileCounts | Plan | DataError]:
    """Opens each task's file and followers, until a bad one.

    Its error is returned, so that the counts before it can still be cached.
    """
    outcomes: list[FileCounts | Plan | DataError] = []
    is_cold = ask_for_ends([file for task in tasks for file in (task.file, *task.followers)])
    try:
        for task in tasks:
            for outcome in open_with_followers(task, is_cold):
                outcomes.append(outcome)
    except DataError as error:
        outcomes.append(error)
    return outcomes


def open_with_followers(task: FileTask, is_cold: bool) -> Iterator[FileCounts | Plan]:
    files = task.file, *task.followers
    at = misses = next_try = 0
    while at < len(files):
        followers = files[at + 1 :] if at >= next_try else ()
        with errors_about(files[at].path):
            outcome = open_file(
                task._replace(file=files[at], followers=followers, is_cold=is_cold) if len(files) > 1 else task
            )
        yield outcome
        taken = outcome.followers if isinstance(outcome, FileCounts) else 0
        if followers:  # a failed try costs a read of them all, so tries grow rarer while they fail
            misses = 0 if taken else misses + 1
            next_try = at + 2**misses - 1
        at += 1 + taken
