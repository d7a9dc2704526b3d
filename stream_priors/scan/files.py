"""From sources to counts: lists the files, reads those that are not cached, and applies the label rules."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from stream_priors.errors import DataError, OwnColumn, UnknownColumn, UsageError
from stream_priors.model.files import DataFile
from stream_priors.model.options import Options
from stream_priors.readers.request import FileRequest, file_request
from stream_priors.readers.tasks import naming
from stream_priors.results.estimate import Estimate
from stream_priors.results.tabulate import make_estimate
from stream_priors.rules.derived import with_sources
from stream_priors.scan.executors import Runner, Workers, dask_workers, thread_workers, usable_cores
from stream_priors.scan.partitions import check_present, check_skipped, demoted
from stream_priors.scan.pipeline import Pipeline, Progress, Wanted, can_lead
from stream_priors.scan.totals import ScanTotals
from stream_priors.sources.listing import list_files

if TYPE_CHECKING:
    from stream_priors.scan.cache.state import State

REMOTE_FILES = 32  # to read at once: they wait on the network, not on a core
MANY_FILES, TINY_FILE = 32, 128 << 10


def scan(
    sources: Sequence[str], options: Options, executor: Runner | None = None, progress: Progress | None = None
) -> Estimate:
    if executor is not None and options.dask is not None:
        raise UsageError("give an executor or a Dask address, not both")
    with ExitStack() as stack:
        state = None
        if options.state is not None:
            from stream_priors.scan.cache.state import State

            state = stack.enter_context(State(options.state, options.max_classes))
        files, warnings, tables = list_files(sources, options)
        if has_pipe := any(file.size < 0 for file in files):  # a pipe cannot be read again
            files = demoted(files, with_sources(options.read.columns), "default")
        count = partial(count_files, options=options, executor=executor, progress=progress, state=state)
        while True:
            try:
                totals = count(files, singly=has_pipe or state is not None)
                break
            except OwnColumn as found:
                files = demoted(files, found.names, found.trust)
        if state is not None:
            state.prune(sources, files, options)

    def estimate(totals: ScanTotals) -> Estimate:
        return make_estimate(totals, options, totals.inputs, totals.stats(), [*warnings, *totals.warnings()], tables)

    try:
        return estimate(totals)
    except DataError as error:
        if not any(path in str(error) for path in totals.leaders):
            raise
    return estimate(count(files, singly=True))  # the error was laid on one of several files: this finds the right one


def count_files(
    files: Sequence[DataFile],
    singly: bool,
    options: Options,
    executor: Runner | None,
    progress: Progress | None,
    state: State | None,
) -> ScanTotals:
    wanted, skipped = pruned(files, options)
    read = [file for _, run in wanted for file in run]
    check_skipped(skipped, read, options.read)
    totals = ScanTotals(options.max_classes, wanted)
    with ExitStack() as stack:
        pipeline = Pipeline(
            *choose_workers(stack, read, are_tiny(wanted, singly), options, executor), options.max_classes, progress
        )
        stack.callback(pipeline.control.stop)
        counted = pipeline.read(wanted, singly) if state is None else state.read(wanted, pipeline)
        try:
            for request, file, counts in stack.enter_context(closing(counted)):
                totals.add_file(request, file.path, counts)
        except UnknownColumn as error:
            if len(files) == 1:
                raise
            raise UnknownColumn(f"{error}. If only some files have it, pass --allow-missing-columns") from None
    check_present(totals.tallies, options.read, skipped)
    return totals


def pruned(files: Sequence[DataFile], options: Options) -> tuple[Wanted, list[DataFile]]:
    """The files to count, and those that a filter on their partition leaves out."""
    wanted: list[tuple[FileRequest, list[DataFile]]] = []
    skipped: list[DataFile] = []
    for (constants, stored), alike in groupby(files, attrgetter("constants", "stored")):
        run = list(alike)
        with naming(run[0].path):
            request = file_request(options.read, constants, stored)
        if request is None:
            skipped += run
        elif wanted and wanted[-1][0] == request:
            wanted[-1][1].extend(run)
        else:
            wanted.append((request, run))
    return wanted, skipped


def are_tiny(wanted: Wanted, singly: bool) -> bool:
    """Whether the work is nearly all Python's, in setting counts up. Threads would then only pass the GIL around."""
    counts = sum(1 if not singly and can_lead(run[0], asked.request) else len(run) for asked, run in wanted)
    return counts > MANY_FILES and 0 < sum(file.size for _, run in wanted for file in run) < counts * TINY_FILE


def choose_workers(
    stack: ExitStack, files: Sequence[DataFile], are_tiny: bool, options: Options, executor: Runner | None
) -> tuple[Workers, Workers]:
    """Who opens files, and who reads splits."""
    threads = options.threads or usable_cores()
    if all(file.size >= 0 for file in files):  # or else a pipe, which only this process can read
        if options.dask is not None:
            return (stack.enter_context(dask_workers(options.dask)),) * 2
        if executor is not None:
            return (Workers(executor, options.threads or max(getattr(executor, "_max_workers", 0), threads)),) * 2
    counters = stack.enter_context(thread_workers(threads))
    if any(file.remote for file in files):
        are_small = all(file.size <= TINY_FILE for file in files)  # so that twice as many take no more memory
        return stack.enter_context(thread_workers(REMOTE_FILES * (1 + are_small))), counters
    return stack.enter_context(thread_workers(1)) if are_tiny else counters, counters
