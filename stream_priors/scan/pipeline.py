"""Reads many files at once, and gives their counts in the order of the files.

There are two stages. The first opens files, several small ones to a task, and counts those that need no splitting.
The second reads the splits of the rest. Workers never wait for each other.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile
from stream_priors.model.formats import FORMATS
from stream_priors.readers.opening import open_files
from stream_priors.readers.request import FileRequest, Request
from stream_priors.readers.tasks import FileCounts, FileTask, Plan, ScanControl, errors_about
from stream_priors.scan.executors import Workers

Progress = Callable[[int, int], None]  # takes the bytes done and the bytes in all, 0 if unknown

TASKS_PER_WORKER = 2
WEIGHTED_WAYS = 16
MOST_FILES = 256  # in a task
MOST_BYTES = 32 << 20


Batch = list[tuple[FileRequest, FileTask]]


class Run(NamedTuple):
    """Some neighbouring files that have the same request."""

    request: FileRequest
    files: list[DataFile]


def can_lead(file: DataFile, request: Request) -> bool:
    """Whether later files may be counted with this one. Weights are added file by file, to keep their bits."""
    return FORMATS[file.format].takes_followers and not request.spec.weight


class Step(NamedTuple):
    """A file's place in the second stage: one for each split, or one in all if it is counted already."""

    run: Run  # the file, and any others that were counted with it
    outcome: FileCounts | Plan | DataError
    size: float  # for the progress bar
    is_last: bool = True


class Pipeline:
    def __init__(self, openers: Workers, counters: Workers, max_classes: int, progress: Progress | None) -> None:
        self.openers, self.counters, self.max_classes, self.progress = openers, counters, max_classes, progress
        self.control = ScanControl()
        self.meanwhile: Callable[[], None] = lambda: None  # is called while waiting
        self.done, self.total = 0.0, 0

    def poll(self) -> None:
        self.meanwhile()
        if self.progress is not None:
            self.progress(int(self.done) + sum(list(self.control.read.values())), self.total)

    def read(self, runs: Sequence[Run], singly: bool) -> Generator[tuple[Run, FileCounts]]:
        """The counts of each file in turn. Unless `singly`, a batch of small files may come as one."""
        files = [file for run in runs for file in run.files]
        size = sum(file.size for file in files)
        if not any(file.is_pipe for file in files):
            self.total += size
        opened = self.openers.in_order(self.batches(runs, max(size, 1), singly), self.poll)
        with closing(opened), closing(self.counters.in_order(self.steps(opened), self.poll)) as pieces:
            for step, piece in pieces:
                if counts := self.take(step, piece):
                    yield step.run, counts

    def take(self, step: Step, piece: Any) -> FileCounts | None:
        if isinstance(step.outcome, DataError):
            raise step.outcome
        self.done += step.size
        if isinstance(step.outcome, FileCounts):
            self.control.read.pop(step.run.files[0].path, None)
            return step.outcome
        with errors_about(step.run.files[0].path):
            self.fold_piece(step.outcome, piece)
            return step.outcome.finish() if step.is_last else None

    def fold_piece(self, plan: Plan, piece: Any) -> None:
        if more := plan.fold(piece):
            with closing(self.counters.in_order(((None, task) for task in more), self.poll)) as pieces:
                for _, later in pieces:
                    self.fold_piece(plan, later)

    def batches(self, runs: Sequence[Run], total: int, singly: bool) -> Iterator[tuple[Batch, Callable[[], Any]]]:
        tasks = TASKS_PER_WORKER * self.counters.size
        most_bytes = min(total // (8 * TASKS_PER_WORKER * self.openers.size), MOST_BYTES)
        batch: Batch = []
        size = count = 0
        for file_request, files in runs:
            request = file_request.request
            followers: list[DataFile] | None = None  # of the last task, while it can take more
            for file in files:
                is_plain = file.size < most_bytes and not (file.deletes or file.remote)
                if followers is not None and is_plain and file.format == batch[-1][1].file.format:
                    followers.append(file)
                else:
                    # Floats add up the same only if they are cut up the same, whatever the workers and other files.
                    ways = WEIGHTED_WAYS if request.spec.weight else max(-(-tasks * file.size // total), 1)
                    followers = [] if is_plain and not singly and can_lead(file, request) else None
                    settings = self.max_classes, ways, self.counters.size > 1, self.control
                    batch.append(
                        (file_request, FileTask(file, request, *settings, () if followers is None else followers))
                    )
                size, count = size + file.size, count + 1
                if size >= most_bytes or count == MOST_FILES or file.remote or file.is_pipe:
                    yield batch, partial(open_files, [task for _, task in batch])
                    batch, size, count, followers = [], 0, 0, None
        if batch:
            yield batch, partial(open_files, [task for _, task in batch])

    def steps(self, opened: Iterable[tuple[Batch, Any]]) -> Iterator[tuple[Step, Callable[[], Any] | None]]:
        for batch, outcomes in opened:
            files = ((request, file) for request, task in batch for file in (task.file, *task.followers))
            for outcome, (request, file) in zip(outcomes, files, strict=False):
                run = Run(request, [file])
                if isinstance(outcome, FileCounts):
                    run.files.extend(follower for _, follower in islice(files, outcome.followers))
                if isinstance(outcome, FileCounts | DataError):
                    yield Step(run, outcome, sum(member.size for member in run.files)), None
                    continue
                for at, split in enumerate(outcome.splits, 1):
                    yield Step(run, outcome, file.size / len(outcome.splits), at == len(outcome.splits)), split
