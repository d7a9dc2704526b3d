"""Runs a scan over files: it lists them, reads those that are not cached, and applies the label rules."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from stream_priors.errors import DataError, UnknownColumn, UsageError
from stream_priors.messages import option
from stream_priors.model.options import Options
from stream_priors.readers.opening import column_names
from stream_priors.results.estimate import Estimate
from stream_priors.results.tabulate import make_estimate
from stream_priors.scan.executors import Runner, Workers, dask_workers, thread_workers, usable_cores
from stream_priors.scan.pipeline import Pipeline, Progress, Run, can_start_batch
from stream_priors.scan.pruning import check_present, group_into_runs, prune_files
from stream_priors.scan.totals import ScanTotals
from stream_priors.sources.listing import list_files

if TYPE_CHECKING:
    from stream_priors.scan.cache.state import State

REMOTE_FILES = 32  # to read at once: they wait on the network, not on a core
MANY_FILES = 32
TINY_FILE = 128 << 10  # bytes


def scan(
    sources: Sequence[str], options: Options, executor: Runner | None = None, progress: Progress | None = None
) -> Estimate:
    """Count the files that `sources` name, and return the estimate. They are read on `executor` if there is one."""

    def count(singly: bool) -> ScanTotals:
        try:
            return count_files(runs, singly, options, executor, progress, state)
        except UnknownColumn as error:
            if len(files) > 1:
                error.with_advice(t"If only some files have it, pass {option('allow_missing_columns', True)}")
            raise

    def finish(totals: ScanTotals) -> Estimate:
        return make_estimate(totals, options, totals.inputs, totals.stats(), [*warnings, *totals.warnings()], tables)

    if executor is not None and options.dask is not None:
        raise UsageError("give an executor or a Dask address, not both")
    with ExitStack() as stack:
        state = None
        if options.state is not None:
            from stream_priors.scan.cache.state import State

            state = stack.enter_context(State(options.state, options.max_classes))
        files, warnings, tables = list_files(sources, options)
        kept, skipped = prune_files(files, options.read)
        runs = group_into_runs(kept, options.read)
        # The state file has an entry for each file, and a pipe cannot be read again to trace an error.
        totals = count(singly=state is not None or any(file.is_pipe for file in kept))
        check_present(totals.tallies, options.read, skipped)
        if state is not None:
            state.prune(sources, files, options)
    try:
        return finish(totals)
    except DataError as error:
        if error.message.path not in totals.batch_starts:
            raise
    # The error names the first of a batch of files that were counted as one. Counted singly, they show which it is.
    return finish(count(singly=True))


def read_first_columns(sources: Sequence[str], options: Options) -> Sequence[str]:
    """Return the columns of the first readable file or table in `sources`, for a message, or none if there is none."""
    try:
        files = list_files(sources, options).files
    except UnknownColumn as error:  # a table's columns are matched as it is listed
        return error.columns
    except DataError:
        return ()
    for file in files:
        if names := column_names(file, options.read):
            return names
    return ()


def count_files(
    runs: Sequence[Run],
    singly: bool,
    options: Options,
    executor: Runner | None,
    progress: Progress | None,
    state: State | None,
) -> ScanTotals:
    """Add up the raw counts of the files. Unless `singly`, a batch of small files may be counted as one."""
    totals = ScanTotals(options.max_classes)
    with ExitStack() as stack:
        openers, counters = choose_workers(stack, runs, singly, options, executor)
        pipeline = Pipeline(openers, counters, options.max_classes, progress)
        stack.callback(pipeline.control.stop)
        counted = pipeline.read(runs, singly) if state is None else state.read(runs, pipeline)
        for run, counts in stack.enter_context(closing(counted)):
            totals.add_files(run, counts)
    return totals


def choose_workers(
    stack: ExitStack, runs: Sequence[Run], singly: bool, options: Options, executor: Runner | None
) -> tuple[Workers, Workers]:
    """Return the workers that open files, and those that count splits. `stack` shuts them down."""
    files, threads = [file for run in runs for file in run.files], options.threads or usable_cores()
    if not any(file.is_pipe for file in files):  # only this process can read a pipe
        if options.dask is not None:
            cluster = stack.enter_context(dask_workers(options.dask))
            return cluster, cluster
        if executor is not None:
            given = Workers(executor, options.threads or max(getattr(executor, "_max_workers", 0), threads))
            return given, given
    counters = stack.enter_context(thread_workers(threads))
    if any(file.remote for file in files):
        are_small = all(file.size <= TINY_FILE for file in files)  # so that twice as many take no more memory
        return stack.enter_context(thread_workers(2 * REMOTE_FILES if are_small else REMOTE_FILES)), counters
    if is_mostly_setup(runs, singly):
        return stack.enter_context(thread_workers(1)), counters
    return counters, counters


def is_mostly_setup(runs: Sequence[Run], singly: bool) -> bool:
    """Return whether the work is nearly all in setting up many tiny counts.

    That is done in Python, so more threads would only pass the GIL around.
    """
    setups = 0
    for file_request, files in runs:
        is_batched = not singly and can_start_batch(files[0], file_request.request)
        setups += 1 if is_batched else len(files)
    return setups > MANY_FILES and 0 < sum(file.size for run in runs for file in run.files) < setups * TINY_FILE
