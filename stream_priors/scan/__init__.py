"""From sources to counts: lists the files, reads those that are not cached, and applies the label rules."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from stream_priors.errors import OwnColumn, UnknownColumn, UsageError
from stream_priors.model.counts import Input, ScanStats
from stream_priors.model.files import DataFile
from stream_priors.model.options import Options
from stream_priors.readers.request import FileRequest, divide
from stream_priors.readers.tasks import FileCounts, naming
from stream_priors.results.estimate import Estimate, make_estimate
from stream_priors.rules.derived import with_sources
from stream_priors.rules.totals import Totals
from stream_priors.scan.columns import check_present, check_skipped, demoted
from stream_priors.scan.executors import Runner, Workers, dask_workers, thread_workers, usable_cores
from stream_priors.scan.pipeline import Pipeline, Progress
from stream_priors.sources import REMOTE_TASKS, list_files
from stream_priors.sources.tree import some_paths

if TYPE_CHECKING:
    from stream_priors.scan.cache import State

MOST_FILE_WARNINGS = 10

Wanted = Sequence[tuple[DataFile, FileRequest]]


def scan(
    sources: Sequence[str], options: Options, executor: Runner | None = None, progress: Progress | None = None
) -> Estimate:
    if executor is not None and options.dask is not None:
        raise UsageError("give an executor or a Dask address, not both")
    with ExitStack() as stack:
        state = None
        if options.state is not None:
            from stream_priors.scan.cache import State

            state = stack.enter_context(State(options.state, options.max_classes))
        files, warnings, tables = list_files(sources, options)
        if any(file.size < 0 for file in files):  # a pipe cannot be read again
            files = demoted(files, with_sources(options.read.columns), "default")
        while True:
            try:
                wanted, ledger = count_files(files, options, executor, progress, state)
                break
            except OwnColumn as found:
                files = demoted(files, found.names, found.role)
        if state is not None:
            state.prune(sources, files, options)
    inputs = [Input(file.path, file.version, division.filters) for file, division in wanted]
    stats = ScanStats(len(wanted), len(wanted) - ledger.reused, ledger.reused, ledger.bytes_read)
    return make_estimate(ledger.totals, options, inputs, stats, [*warnings, *ledger.warnings()], tables)


def count_files(
    files: Sequence[DataFile],
    options: Options,
    executor: Runner | None,
    progress: Progress | None,
    state: "State | None",
) -> tuple[Wanted, "Ledger"]:
    wanted = list(pruned(files, options))
    read = {file.path for file, _ in wanted} if len(wanted) < len(files) else None
    skipped = [] if read is None else [file for file in files if file.path not in read]
    check_skipped(skipped, [file for file, _ in wanted], options.read)
    ledger = Ledger(options.max_classes)
    with ExitStack() as stack:
        pipeline = Pipeline(*choose_workers(stack, wanted, options, executor), options.max_classes, progress)
        stack.callback(pipeline.watch.stop)
        try:
            for (file, division), (counts, is_reused) in zip(
                wanted, each_file(stack, wanted, pipeline, state), strict=True
            ):
                ledger.add(file, division, counts, is_reused)
        except UnknownColumn as error:
            if len(files) == 1:
                raise
            raise UnknownColumn(f"{error}. If only some files have it, pass --allow-missing-columns") from None
    check_present(ledger.totals.piles, options.read, skipped)
    return wanted, ledger


def pruned(files: Sequence[DataFile], options: Options) -> Iterator[tuple[DataFile, FileRequest]]:
    last, division = None, None
    for file in files:
        if last != (last := (file.constants, file.stored)):
            with naming(file.path):
                division = divide(options.read, *last)
        if division is not None:
            yield file, division


def choose_workers(
    stack: ExitStack, wanted: Wanted, options: Options, executor: Runner | None
) -> tuple[Workers, Workers]:
    """Who opens files, and who reads splits."""
    threads = options.threads or usable_cores()
    if all(file.size >= 0 for file, _ in wanted):  # or else a pipe, which only this process can read
        if options.dask is not None:
            return (stack.enter_context(dask_workers(options.dask)),) * 2
        if executor is not None:
            return (Workers(executor, options.threads or max(getattr(executor, "_max_workers", 0), threads)),) * 2
    counters = stack.enter_context(thread_workers(threads))
    if any(file.remote for file, _ in wanted):
        return stack.enter_context(thread_workers(REMOTE_TASKS)), counters
    return counters, counters


def each_file(
    stack: ExitStack, wanted: Wanted, pipeline: Pipeline, state: "State | None"
) -> Iterator[tuple[FileCounts, bool]]:
    """Each file's counts, and whether they came from the cache."""
    files = [(file, division.request) for file, division in wanted]
    cached = [state is not None and state.has(*file) for file in files]
    unread = [file for file, is_cached in zip(files, cached, strict=True) if not is_cached]
    if state is not None:
        pipeline.meanwhile = state.flush_if_due
        state.let_settle([file for file, _ in unread])
    fresh = stack.enter_context(closing(pipeline.read(unread)))
    for file, is_cached in zip(files, cached, strict=True):
        if state is not None and is_cached and (counts := state.load(*file)):
            yield counts, True
            continue
        [counts] = pipeline.read([file]) if is_cached else [next(fresh)]  # another run may have dropped the entry
        if state is not None:
            state.save(*file, counts)
        yield counts, False


class Ledger:
    """Adds up files, in the order of their paths."""

    def __init__(self, max_classes: int) -> None:
        self.totals = Totals(max_classes)
        self.reused = self.bytes_read = 0
        self.notes: list[str] = []
        self.bad_rows: dict[str, int] = {}

    def add(self, file: DataFile, division: FileRequest, counts: FileCounts, is_reused: bool) -> None:
        with naming(file.path):
            for layout, tally in counts.tallies.items():
                if division.groups:
                    layout = layout._replace(groups=division.groups + layout.groups)
                self.totals.add(file.path, layout, tally, division.values)
        self.reused += is_reused
        self.bytes_read += 0 if is_reused else counts.bytes_read
        for warning in counts.warnings:
            self.notes.append(f"{file.path}: {warning}")
        if counts.bad_rows:
            self.bad_rows[file.path] = counts.bad_rows

    def warnings(self) -> list[str]:
        warnings = self.notes[:MOST_FILE_WARNINGS]
        if len(self.notes) > MOST_FILE_WARNINGS:
            warnings.append(f"{len(self.notes) - MOST_FILE_WARNINGS:,} more warnings about files are not shown")
        if skipped := sum(self.bad_rows.values()):
            rows = "row" if skipped == 1 else "rows"
            warnings.append(f"skipped {skipped:,} {rows} of the wrong width in {some_paths(self.bad_rows)}")
        return warnings
