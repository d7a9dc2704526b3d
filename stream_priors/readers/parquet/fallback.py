"""Has pyarrow read the row groups whose encoding or codec the kernel does not take."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from stream_priors.errors import damage_error
from stream_priors.kernels.count.tally import Tally
from stream_priors.kernels.parquet.pages import WRONG_ROWS
from stream_priors.model.files import OpenFile
from stream_priors.readers.arrow import BatchCounter
from stream_priors.readers.count_plan import CountPlan
from stream_priors.readers.parquet.selection import Selection
from stream_priors.readers.tasks import FileTask, KeyTypes
from stream_priors.sources.arrow_files import Parquet, as_data_errors


def count_with_pyarrow(
    source: OpenFile, task: FileTask, selection: Selection, count_plan: CountPlan, row_groups: Sequence[int], rows: int
) -> dict[KeyTypes, Tally]:
    with as_data_errors("parquet"):
        batches = Parquet(source, task.file.size).batches_of([leaf for leaf, _ in selection.wanted], row_groups)
        return count_batches(batches, rows, task, selection, count_plan)


def count_batches(
    batches: Iterable[pa.RecordBatch], rows: int, task: FileTask, selection: Selection, count_plan: CountPlan
) -> dict[KeyTypes, Tally]:
    paths = {name: chosen.path for name, chosen in selection.columns.items()}
    traits = {
        name: {trait: getattr(count_plan.types[name], trait) for trait in ("names", "may_be_zoned")} for name in paths
    }
    counter = BatchCounter(task.request, task.max_classes, paths, traits, task.control.halt)
    for batch in batches:
        counter.add(batch)
    if counter.rows != rows:
        raise damage_error(WRONG_ROWS)
    return counter.finish()
