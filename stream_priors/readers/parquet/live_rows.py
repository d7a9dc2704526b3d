"""Counts a table's data file, less its deleted rows.

The table libraries can do this too, but only for a whole table (deltalake) or with a whole file in memory
(pyiceberg). Done here a file at a time, it is bounded, runs in parallel, and is cached and pruned like any file.
"""

from collections.abc import Iterator

import pyarrow as pa
from pyroaring import BitMap64

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.parquet.footer import Footer
from stream_priors.readers.parquet.fallback import count_batches
from stream_priors.readers.parquet.selection import count_plan_for, select
from stream_priors.readers.tasks import FileCounts, FileTask, open_and_verify
from stream_priors.sources.arrow_files import Parquet, as_data_errors


def count_live_rows(task: FileTask) -> FileCounts:
    file, deletes = task.file, task.file.deletes
    assert deletes is not None
    deleted = BitMap64().union(*(part.positions() for part in deletes.parts), BitMap64())
    with open_and_verify(file._replace(version=deletes.file_version)) as source, as_data_errors("parquet"):
        footer, parquet = Footer(source, file.size), Parquet(source, file.size)
        if deleted and deleted.max() >= parquet.rows:
            raise DataError("the table deletes rows that this file does not have; restore the file")
        selection, count_plan = select(footer.schema, task.request), count_plan_for(footer.schema, task.request, None)
        batches = _without(parquet.batches_of([leaf for leaf, _ in selection.wanted]), deleted)
        try:
            counted = count_batches(batches, parquet.rows - len(deleted), task, selection, count_plan)
        except RowError as error:
            raise error.at("live row") from None
    return FileCounts(counted, file.size)


def _without(batches: Iterator[pa.RecordBatch], deleted: BitMap64) -> Iterator[pa.RecordBatch]:
    import numpy as np

    end = 0
    for batch in batches:
        start, end = end, end + batch.num_rows
        gone = deleted & BitMap64(range(start, end))
        if not (gone and batch.num_columns):
            yield batch.slice(len(gone))
            continue
        keep = np.ones(batch.num_rows, bool)
        keep[np.asarray(gone.to_array()) - np.uint64(start)] = False
        bits = pa.py_buffer(np.packbits(keep, bitorder="little"))  # `pa.array` would import pandas
        yield batch.filter(pa.Array.from_buffers(pa.bool_(), batch.num_rows, [None, bits]))
