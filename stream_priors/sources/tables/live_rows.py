"""A table's data file, less its deleted rows.

The table libraries can do this too, but only for a whole table (deltalake) or with a whole file in memory
(pyiceberg). Done here a file at a time, it is bounded, runs in parallel, and is cached and pruned like any file.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from stream_priors.errors import DataError
from stream_priors.model.files import Constant, DataFile
from stream_priors.rules.names import find_column
from stream_priors.sources.tables.columns import Column, Field
from stream_priors.sources.tables.deletes import Deletes

if TYPE_CHECKING:
    import pyarrow as pa
    from pyroaring import BitMap64

FIELD_ID = b"PARQUET:field_id"


def with_deletes(file: DataFile, columns: Mapping[str, Column], deletes: Sequence[Deletes]) -> DataFile:
    from hashlib import sha256

    digest = sha256(repr(sorted(delete.identity for delete in deletes)).encode()).hexdigest()[:32]
    scan = LiveRows(file, tuple(columns.items()), tuple(deletes))
    return file._replace(version=file.version and f"{file.version}-{digest}", library=scan)


class LiveRows(NamedTuple):
    file: DataFile
    columns: tuple[tuple[str, Column], ...]
    deletes: tuple[Deletes, ...]

    def batches(self) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa
        from pyroaring import BitMap64

        from stream_priors.sources.parquet_rows import open_parquet

        deleted = BitMap64().union(*(delete.positions() for delete in self.deletes), BitMap64())
        with open_parquet(self.file) as parquet:
            if deleted and deleted.max() >= parquet.rows:
                raise DataError("the table deletes rows that this file does not have; restore the file")
            paths = {name: _path_in(parquet.schema, column) for name, column in self.columns}
            start = 0
            for batch in parquet.batches([".".join(path) for path in paths.values() if path]):
                arrays = {name: _values(batch, paths[name], column[-1].default) for name, column in self.columns}
                rows = pa.record_batch(arrays or {"": pa.nulls(batch.num_rows)})
                yield _without(rows, deleted, start)
                start += batch.num_rows
            if start != parquet.rows:
                raise DataError(f"it holds {start:,} rows but states {parquet.rows:,}; restore the file")


def _path_in(schema: pa.Schema, column: Column) -> list[str] | None:
    """What a file calls each step to a column; None if the column was added after the file was written."""
    path, fields = [], list(schema)
    for step in column:
        if (at := _position(step, fields)) is None:
            return None
        path.append(fields[at].name)
        fields = [fields[at].type.field(child) for child in range(fields[at].type.num_fields)]
    return path


def _position(wanted: Field, fields: Sequence[pa.Field]) -> int | None:
    ids = [int(field.metadata.get(FIELD_ID, -1)) if field.metadata else -1 for field in fields]
    if wanted.id is not None and max(ids, default=-1) >= 0:
        return ids.index(wanted.id) if wanted.id in ids else None
    positions = (find_column(name, [field.name for field in fields]) for name in wanted.stored_names)
    return next((at for at in positions if at is not None), None)


def _values(batch: pa.RecordBatch, path: Sequence[str] | None, default: Constant | None) -> pa.Array:
    import pyarrow as pa

    if path is None:
        if default is None or default.text is None:
            return pa.nulls(batch.num_rows)
        types = {"integer": pa.int64(), "float": pa.float64(), "boolean": pa.bool_()}
        return pa.repeat(pa.scalar(default.text).cast(types.get(default.kind, pa.string())), batch.num_rows)
    values = batch[path[0]]
    for name in path[1:]:
        values = values.flatten()[values.type.get_field_index(name)]  # unlike `field`, it keeps the struct's nulls
    return values


def _without(rows: pa.RecordBatch, deleted: BitMap64, start: int) -> pa.RecordBatch:
    import numpy as np
    import pyarrow as pa

    gone = deleted & type(deleted)(range(start, start + rows.num_rows))
    if not gone:
        return rows
    keep = np.ones(rows.num_rows, bool)
    keep[np.asarray(gone.to_array()) - np.uint64(start)] = False
    bits = pa.py_buffer(np.packbits(keep, bitorder="little"))  # `pa.array` would import pandas
    return rows.filter(pa.Array.from_buffers(pa.bool_(), rows.num_rows, [None, bits]))
