"""Counts the live rows of a Delta or Iceberg table's data file: those that are not deleted.

The table libraries can do this too, but only for a whole table (deltalake) or with a whole file in memory
(pyiceberg). Done here a file at a time, it is bounded, runs in parallel, and is cached and pruned like any file.
"""

from collections.abc import Iterator

import pyarrow as pa
from pyroaring import BitMap64

from stream_priors.errors import DataError, RowError
from stream_priors.kernels.parquet.footer import Footer
from stream_priors.readers.parquet.fallback import count_record_batches
from stream_priors.readers.parquet.selection import count_plan_for, select_leaves
from stream_priors.readers.tasks import FileCounts, FileTask, open_and_verify
from stream_priors.sources.arrow_files import Parquet, as_data_errors


def count_live_rows(task: FileTask) -> FileCounts:
    """Count a file that has deleted rows, through pyarrow and without splitting it."""
    file, deletes = task.file, task.file.deletes
    assert deletes is not None
    deleted = BitMap64()
    for part in deletes.parts:
        deleted |= part.positions()
    with open_and_verify(file._replace(version=deletes.file_version)) as source, as_data_errors("parquet"):
        footer, parquet = Footer(source, file.size), Parquet(source, file.size)
        if deleted and deleted.max() >= parquet.rows:
            raise DataError("the table deletes rows that this file does not have; restore the file")
        selection = select_leaves(footer.schema, task.request)
        count_plan = count_plan_for(footer.schema, task.request, None)
        batches = drop_deleted_rows(parquet.read_leaves([leaf for leaf, _ in selection.wanted]), deleted)
        try:
            counted = count_record_batches(batches, parquet.rows - len(deleted), task, selection, count_plan)
        except RowError as error:
            raise error.at("live row") from None
    return FileCounts(counted, file.size)


def drop_deleted_rows(batches: Iterator[pa.RecordBatch], deleted: BitMap64) -> Iterator[pa.RecordBatch]:
    """Yield a file's record batches without the rows whose positions in the file are in `deleted`."""
    import numpy as np

    end = 0
    for batch in batches:
        start, end = end, end + batch.num_rows
        deleted_here = deleted & BitMap64(range(start, end))
        if not deleted_here or not batch.num_columns:  # with no columns, only the number of rows matters
            yield batch.slice(len(deleted_here))
            continue
        keep = np.ones(batch.num_rows, bool)
        keep[np.asarray(deleted_here.to_array()) - np.uint64(start)] = False
        bits = pa.py_buffer(np.packbits(keep, bitorder="little"))  # `pa.array` would import pandas
        yield batch.filter(pa.Array.from_buffers(pa.bool_(), batch.num_rows, [None, bits]))
