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
from stream_priors.sources.read_ahead import prefetch_ends


class Reader(Protocol):
    """The functions that each format's reader module has."""

    def open_file(self, task: FileTask) -> FileCounts | Plan:
        """Count a small file at once, or plan the splits of a large one."""

    def column_names(self, task: FileTask) -> Sequence[str]:
        """Return the file's columns as dotted paths, reading no more than a footer or the first lines."""


@cache
def load_reader(format: str) -> Reader:
    """Import the reader module of a format, so that a run loads only the readers that it uses."""
    return cast(Reader, import_module(f"{__package__}.{FORMATS[format].reader}"))


def open_file(task: FileTask) -> FileCounts | Plan:
    """Count a file or plan its splits, with the reader that suits it."""
    if task.file.deletes:
        from stream_priors.readers.parquet.live_rows import count_live_rows

        return count_live_rows(task)
    return load_reader(task.file.format).open_file(task)


def column_names(file: DataFile, spec: ReadSpec) -> Sequence[str]:
    """Return the columns of a file that is not being counted, or none if it cannot be read.

    An unreadable file is no error here, since none of its rows are needed.
    """
    if file.stored:
        return [name for name, place in file.stored if place.names]
    try:
        request = make_file_request(spec, file.partition, file.stored).request
        return load_reader(file.format).column_names(FileTask(file, request, 0, 1, False, ScanControl()))
    except UnknownColumn as error:  # a CSV's header is found by the requested columns
        return error.columns
    except DataError, OSError:
        return ()


def open_files(tasks: Sequence[FileTask]) -> list[FileCounts | Plan | DataError]:
    """Open the files of these tasks in order, and stop at the first bad one.

    Its error is returned as the last outcome, not raised, so that the counts before it can still be cached.
    """
    outcomes: list[FileCounts | Plan | DataError] = []
    is_cold = prefetch_ends([file for task in tasks for file in (task.file, *task.rest_of_batch)])
    try:
        for task in tasks:
            for outcome in open_batch(task, is_cold):
                outcomes.append(outcome)
    except DataError as error:
        outcomes.append(error)
    return outcomes


def open_batch(task: FileTask, is_cold: bool) -> Iterator[FileCounts | Plan]:
    """Open a task's files in turn, and offer each one's reader the files after it, to count together with it.

    A try that takes no other file still costs a read of them all. So the gap between tries doubles while they fail.
    """
    files = task.file, *task.rest_of_batch
    position = failed_tries = next_try = 0
    while position < len(files):
        offered = files[position + 1 :] if position >= next_try else ()
        if len(files) > 1:
            task = task._replace(file=files[position], rest_of_batch=offered, is_cold=is_cold)
        with errors_about(task.file.path):
            outcome = open_file(task)
        yield outcome
        taken = outcome.extra_files if isinstance(outcome, FileCounts) else 0
        if offered:
            failed_tries = 0 if taken else failed_tries + 1
            next_try = position + 2**failed_tries - 1
        position += 1 + taken
