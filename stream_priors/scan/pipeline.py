"""Reads many files at once, and gives their counts in the order of the files.

There are two stages. The first opens files, several small ones to a task, and counts those that need no splitting.
The second reads the splits of the rest. Workers never wait for each other.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile
from stream_priors.readers import open_files
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts, FileTask, ScanControl, SplitPlan, naming
from stream_priors.scan.executors import Workers

Progress = Callable[[int, int], None]  # takes the bytes done and the bytes in all, 0 if unknown

TASKS_PER_WORKER = 2
WEIGHTED_WAYS = 16
MOST_FILES = 128  # in a task
MOST_BYTES = 32 << 20


class Step(NamedTuple):
    file: DataFile
    outcome: FileCounts | SplitPlan | DataError
    is_last: bool = True
    size: float = 0


class Pipeline:
    def __init__(self, openers: Workers, counters: Workers, max_classes: int, progress: Progress | None) -> None:
        self.openers, self.counters, self.max_classes, self.progress = openers, counters, max_classes, progress
        self.watch = ScanControl()
        self.meanwhile: Callable[[], None] = lambda: None  # is called while waiting
        self.done, self.total = 0.0, 0

    def poll(self) -> None:
        self.meanwhile()
        if self.progress is not None:
            self.progress(int(self.done) + sum(list(self.watch.read.values())), self.total)

    def read(self, files: Sequence[tuple[DataFile, Request]]) -> Generator[FileCounts, None, None]:
        size = sum(max(file.size, 0) for file, _ in files)
        self.total += size if all(file.size >= 0 for file, _ in files) else 0
        opened = self.openers.in_order(self.batches(files, max(size, 1)), self.poll)
        with closing(opened), closing(self.counters.in_order(self.steps(opened), self.poll)) as pieces:
            for step, piece in pieces:
                if counts := self.take(step, piece):
                    yield counts

    def take(self, step: Step, piece: Any) -> FileCounts | None:
        if isinstance(step.outcome, DataError):
            raise step.outcome
        self.done += step.size
        if isinstance(step.outcome, FileCounts):
            self.watch.read.pop(step.file.path, None)
            return step.outcome
        return self.fold(step, step.outcome, piece)

    def fold(self, step: Step, plan: SplitPlan, piece: Any) -> FileCounts | None:
        with naming(step.file.path):
            self.fold_piece(plan, piece)
            return plan.finish() if step.is_last else None

    def fold_piece(self, plan: SplitPlan, piece: Any) -> None:
        if more := plan.fold(piece):
            with closing(self.counters.in_order(((None, task) for task in more), self.poll)) as pieces:
                for _, later in pieces:
                    self.fold_piece(plan, later)

    def batches(
        self, files: Sequence[tuple[DataFile, Request]], total: int
    ) -> Iterator[tuple[list[FileTask], Callable[[], Any]]]:
        tasks = TASKS_PER_WORKER * self.counters.size
        most_bytes = min(total // (8 * TASKS_PER_WORKER * self.openers.size), MOST_BYTES)
        has_spare_core = self.counters.size > 1
        batch: list[FileTask] = []
        size = 0
        for at, (file, request) in enumerate(files, 1):
            # Floats add up the same only if they are cut up the same, whatever the workers and the other files.
            ways = WEIGHTED_WAYS if request.spec.weight else max(-(-tasks * file.size // total), 1)
            batch.append(FileTask(file, request, self.max_classes, ways, has_spare_core, self.watch))
            size += file.size
            if size >= most_bytes or len(batch) == MOST_FILES or file.remote or file.size < 0 or at == len(files):
                yield batch, partial(open_files, batch)
                batch, size = [], 0

    def steps(self, opened: Iterable[tuple[list[FileTask], Any]]) -> Iterator[tuple[Step, Callable[[], Any] | None]]:
        for file_tasks, outcomes in opened:
            for file_task, outcome in zip(file_tasks, outcomes, strict=False):
                file = file_task.file
                if isinstance(outcome, FileCounts | DataError):
                    yield Step(file, outcome, True, max(file.size, 0)), None
                    continue
                for at, split in enumerate(outcome.splits, 1):
                    yield Step(file, outcome, at == len(outcome.splits), file.size / len(outcome.splits)), split
