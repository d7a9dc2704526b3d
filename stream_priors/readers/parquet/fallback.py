"""Counts through pyarrow the row groups whose encoding or codec the kernel cannot read."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from stream_priors.errors import damage_error
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.parquet.pages import WRONG_ROWS
from stream_priors.model.files import OpenFile
from stream_priors.readers.arrow import RecordBatchCounter
from stream_priors.readers.count_plan import CountPlan
from stream_priors.readers.parquet.selection import Selection
from stream_priors.readers.tasks import FileTask, KeyTypes
from stream_priors.sources.arrow_files import Parquet, as_data_errors


def count_with_pyarrow(
    source: OpenFile, task: FileTask, selection: Selection, count_plan: CountPlan, row_groups: Sequence[int], rows: int
) -> dict[KeyTypes, Tally]:
    """Count these row groups, which should hold `rows` rows in all."""
    with as_data_errors("parquet"):
        batches = Parquet(source, task.file.size).read_leaves([leaf for leaf, _ in selection.wanted], row_groups)
        return count_record_batches(batches, rows, task, selection, count_plan)


def count_record_batches(
    batches: Iterable[pa.RecordBatch], rows: int, task: FileTask, selection: Selection, count_plan: CountPlan
) -> dict[KeyTypes, Tally]:
    """Count record batches from a Parquet file. Raise unless they hold exactly `rows` rows."""
    paths = {name: chosen.path for name, chosen in selection.columns.items()}
    # Take these two facts from our own reading of the footer, so that the types agree with the kernel's.
    types = count_plan.types
    traits = {name: {"names": types[name].names, "may_be_zoned": types[name].may_be_zoned} for name in paths}
    counter = RecordBatchCounter(task.request, task.max_classes, paths, traits, task.control.halt)
    for batch in batches:
        counter.add(batch)
    if counter.rows != rows:
        raise damage_error(WRONG_ROWS)
    return counter.finish()
