"""Counts a frame by the same rules as files.

A frame is data that is already in memory, or that another library streams.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import pyarrow as pa

from stream_priors.errors import RowError, UsageError
from stream_priors.kernels.count.tally import Tally
from stream_priors.messages import option
from stream_priors.model.options import Options
from stream_priors.readers.arrow import RecordBatchCounter, Traits
from stream_priors.readers.frames import describe_frame, read_frame
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import KeyTypes, add_tally
from stream_priors.results.estimate import Estimate
from stream_priors.results.tabulate import make_estimate
from stream_priors.results.totals import Totals
from stream_priors.scan.executors import thread_workers, usable_cores
from stream_priors.scan.pruning import check_present

TASK_ROWS = 1 << 21  # fixed, so that floats add up the same however the rows were batched


def count_frame(frame: object, options: Options) -> Estimate:
    """Count a frame, and return the estimate."""
    for name in "state", "as_of", "dask":
        if getattr(options, name) is not None:
            raise UsageError(t"{option(name)} applies to files, not to {describe_frame(frame)}")
    totals = Totals(options.max_classes)
    for key_types, tally in count_record_batches(read_frame(frame, options.read), options).items():
        totals.add(describe_frame(frame), key_types, tally)
    check_present(totals.tallies, options.read)
    return make_estimate(totals, options)


def count_record_batches(
    batches: Iterable[pa.RecordBatch], options: Options, traits: Traits | None = None
) -> dict[KeyTypes, Tally]:
    """Return the raw counts of Arrow record batches. Threads are used only if the rows fill more than one task."""

    def count(before: int, task: Sequence[pa.RecordBatch]) -> dict[KeyTypes, Tally]:
        counter = RecordBatchCounter(Request(options.read), options.max_classes, traits=traits)
        try:
            for batch in task:
                counter.add(batch)
        except RowError as error:
            raise error.at("row", before) from None
        return counter.finish()

    tasks = group_into_tasks(batches)
    first, second = next(tasks), next(tasks, None)
    if second is None:
        return count(*first)
    tasks = chain([first, second], tasks)
    tallies: dict[KeyTypes, Tally] = {}
    size = options.threads or usable_cores()
    with thread_workers(size) as workers:
        untagged = ((None, partial(count, *task)) for task in tasks)
        for _, counted in workers.run_in_order(untagged, poll=lambda: None):
            for key_types, tally in counted.items():
                add_tally(tallies, key_types, tally)
    return tallies


def group_into_tasks(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, list[pa.RecordBatch]]]:
    """Yield the record batches in tasks of TASK_ROWS rows, each with the number of rows before it.

    The last task may be shorter. There is always at least one, even if it is empty.
    """
    task: list[pa.RecordBatch] = []
    before = held = 0  # the rows in earlier tasks, and in this one
    for batch in batches:
        while held + batch.num_rows > TASK_ROWS:
            yield before, [*task, batch.slice(0, TASK_ROWS - held)]
            batch = batch.slice(TASK_ROWS - held)
            before += TASK_ROWS
            task, held = [], 0
        task.append(batch)
        held += batch.num_rows
    yield before, task
