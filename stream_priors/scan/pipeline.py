"""Reads many files at once, and gives their counts in the order of the files.

There are two stages. The first opens files, and counts those that need no splitting. The second reads the splits of the
rest. Workers never wait for each other.

Small files are grouped in two ways. Neighbours with one request and one format form a *batch*, which is one FileTask,
and which a reader may count as if it were one file. Several tasks form a *bundle*, which is one job for a worker.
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
WEIGHTED_SPLITS = 16  # the target for every file under `--weight`
MOST_FILES = 256  # in a bundle
MOST_BYTES = 32 << 20  # a bundle is closed once its files have this many

Bundle = list[tuple[FileRequest, FileTask]]  # the tasks that one worker opens in one go


class Run(NamedTuple):
    """Some neighbouring files that have the same request."""

    request: FileRequest
    files: list[DataFile]


def can_start_batch(file: DataFile, request: Request) -> bool:
    """Return whether later files may be counted together with this one.

    Weights are added up file by file, so that their floating-point sums do not depend on the batches.
    """
    return FORMATS[file.format].counts_batches and not request.spec.weight


class Step(NamedTuple):
    """A file's place in the second stage: one for each split, or one in all if it is counted already."""

    run: Run  # the file, and any others that were counted with it
    outcome: FileCounts | Plan | DataError
    size: float  # for the progress bar
    is_last: bool = True


class Pipeline:
    """Runs the two stages. `openers` are the workers of the first, and `counters` those of the second."""

    def __init__(self, openers: Workers, counters: Workers, max_classes: int, progress: Progress | None) -> None:
        self.openers, self.counters, self.max_classes, self.progress = openers, counters, max_classes, progress
        self.control = ScanControl()
        self.on_poll: Callable[[], None] = lambda: None  # is called while waiting for a worker
        self.done, self.total = 0.0, 0  # bytes, for the progress bar

    def poll(self) -> None:
        """Call `on_poll`, and report the progress so far."""
        self.on_poll()
        if self.progress is not None:
            streamed = list(self.control.stream_bytes.values())  # a copy, since workers add to it
            self.progress(int(self.done) + sum(streamed), self.total)

    def read(self, runs: Sequence[Run], singly: bool) -> Generator[tuple[Run, FileCounts]]:
        """Yield the counts of each file in turn. Unless `singly`, a batch of small files may come as one."""
        files = [file for run in runs for file in run.files]
        size = sum(file.size for file in files)
        if not any(file.is_pipe for file in files):
            self.total += size
        opened = self.openers.run_in_order(self.make_bundles(runs, max(size, 1), singly), self.poll)
        with closing(opened), closing(self.counters.run_in_order(self.make_steps(opened), self.poll)) as pieces:
            for step, piece in pieces:
                if counts := self.finish_step(step, piece):
                    yield step.run, counts

    def finish_step(self, step: Step, piece: Any) -> FileCounts | None:
        """Take the result of a step, and return its file's counts if they are now complete."""
        if isinstance(step.outcome, DataError):
            raise step.outcome
        self.done += step.size
        if isinstance(step.outcome, FileCounts):
            self.control.stream_bytes.pop(step.run.files[0].path, None)
            return step.outcome
        with errors_about(step.run.files[0].path):
            self.fold_piece(step.outcome, piece)
            return step.outcome.finish() if step.is_last else None

    def fold_piece(self, plan: Plan, piece: Any) -> None:
        """Fold a split's result into its plan, and then run and fold any further jobs that the plan asks for."""
        if more := plan.fold(piece):
            with closing(self.counters.run_in_order(((None, task) for task in more), self.poll)) as pieces:
                for _, later in pieces:
                    self.fold_piece(plan, later)

    def make_bundles(
        self, runs: Sequence[Run], total_bytes: int, singly: bool
    ) -> Iterator[tuple[Bundle, Callable[[], Any]]]:
        """Yield the jobs of the first stage: each bundle of tasks, with the function that opens it.

        Bundles are small enough for each worker to get several. A remote file or a pipe ends its bundle.
        """
        most_bytes = min(total_bytes // (8 * TASKS_PER_WORKER * self.openers.size), MOST_BYTES)
        bundle: Bundle = []
        size = file_count = 0
        for file_request, files in runs:
            request = file_request.request
            rest_of_batch: list[DataFile] | None = None  # of the last task, for as long as it can take more files
            batch_format = ""
            for file in files:
                can_be_batched = file.size < most_bytes and not (file.deletes or file.remote)
                if rest_of_batch is not None and can_be_batched and file.format == batch_format:
                    rest_of_batch.append(file)
                else:
                    starts_batch = can_be_batched and not singly and can_start_batch(file, request)
                    rest_of_batch = [] if starts_batch else None
                    batch_format = file.format
                    task = FileTask(
                        file,
                        request,
                        self.max_classes,
                        target_splits=self.choose_target_splits(file, request, total_bytes),
                        has_spare_core=self.counters.size > 1,
                        control=self.control,
                        rest_of_batch=() if rest_of_batch is None else rest_of_batch,
                    )
                    bundle.append((file_request, task))
                size += file.size
                file_count += 1
                if size >= most_bytes or file_count == MOST_FILES or file.remote or file.is_pipe:
                    yield bundle, partial(open_files, [task for _, task in bundle])
                    bundle, rest_of_batch = [], None
                    size = file_count = 0
        if bundle:
            yield bundle, partial(open_files, [task for _, task in bundle])

    def choose_target_splits(self, file: DataFile, request: Request, total_bytes: int) -> int:
        """Return a file's share, by its size, of the splits that would keep all the workers busy."""
        if request.spec.weight:  # floats add up the same only if they are cut up the same, whatever else is in the scan
            return WEIGHTED_SPLITS
        all_splits = TASKS_PER_WORKER * self.counters.size
        return max((all_splits * file.size + total_bytes - 1) // total_bytes, 1)

    def make_steps(self, opened: Iterable[tuple[Bundle, Any]]) -> Iterator[tuple[Step, Callable[[], Any] | None]]:
        """Yield the jobs of the second stage: each step, with the split to read for it if there is one."""
        for bundle, outcomes in opened:
            files = ((request, file) for request, task in bundle for file in (task.file, *task.rest_of_batch))
            for outcome, (request, file) in zip(outcomes, files, strict=False):
                run = Run(request, [file])
                if isinstance(outcome, FileCounts):  # the files that were counted with this one have no outcomes
                    run.files.extend(extra for _, extra in islice(files, outcome.extra_files))
                if isinstance(outcome, FileCounts | DataError):
                    yield Step(run, outcome, sum(member.size for member in run.files)), None
                    continue
                split_count = len(outcome.splits)
                for number, split in enumerate(outcome.splits, 1):
                    yield Step(run, outcome, file.size / split_count, is_last=number == split_count), split
