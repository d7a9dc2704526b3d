"""Has pyarrow read the row groups whose encoding or codec the kernel does not take."""

from collections.abc import Sequence

from stream_priors.errors import damaged
from stream_priors.kernels.parquet.column import WRONG_ROWS
from stream_priors.kernels.tally import Tally
from stream_priors.plan import Bytes
from stream_priors.readers.arrow import BatchCounter
from stream_priors.readers.parquet.selection import Selection
from stream_priors.readers.wiring import Wiring
from stream_priors.readers.work import Errand
from stream_priors.rules.totals import Layout
from stream_priors.sources.parquet_rows import Parquet, as_data_errors


def count_with_pyarrow(
    source: Bytes, errand: Errand, selection: Selection, wiring: Wiring, row_groups: Sequence[int], rows: int
) -> tuple[Layout, Tally]:
    paths = {name: chosen.path for name, chosen in selection.columns.items()}
    traits = {name: {"names": wiring.types[name].names} for name in paths}
    counter = BatchCounter(errand.request, errand.max_classes, paths, traits, selection.absent, errand.watch.halt)
    with as_data_errors():
        parquet = Parquet(source, errand.file.size)
        for batch in parquet.batches_of([leaf for leaf, _ in selection.wanted], row_groups):
            counter.add(batch)
    if counter.rows != rows:
        raise damaged(WRONG_ROWS)
    [counted] = counter.finish().items()
    return counted
