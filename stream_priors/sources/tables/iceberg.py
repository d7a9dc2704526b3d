"""The live files of an Iceberg table, as pyiceberg plans them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time
from typing import Any
from uuid import UUID

from pyiceberg import manifest, types
from pyiceberg.table import DataScan, FileScanTask
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.transforms import IdentityTransform
from pyiceberg.utils import datetime as moments

from stream_priors.errors import DataError
from stream_priors.model.files import Constant, DataFile
from stream_priors.model.options import Options
from stream_priors.sources.partitions import Constants
from stream_priors.sources.tables import history
from stream_priors.sources.tables.columns import Column, Field, constant, name_of, resolve, stored
from stream_priors.sources.tables.deletes import Deletes, PositionFile, PuffinVector
from stream_priors.sources.tables.iceberg_log import Log
from stream_priors.sources.tables.iceberg_pruning import hidden_partition_filter
from stream_priors.sources.tables.live_rows import with_deletes
from stream_priors.sources.tables.storage import Storage

_UNMAPPED = MappedField(names=[])
_FROM_NUMBER = {
    "date": moments.days_to_date,
    "time": moments.micros_to_time,
    "timestamp": moments.micros_to_timestamp,
    "timestamptz": moments.micros_to_timestamptz,
}


def live_files(storage: Storage, outer: Constants, options: Options) -> tuple[int | None, list[DataFile]]:
    log = Log(storage)
    metadata = log.metadata
    scan = DataScan(metadata, log, snapshot_id=None if options.as_of is None else _snapshot(metadata, options.as_of))
    schema, mapping = scan.projection(), metadata.name_mapping()
    columns, outer = resolve(options.read.columns, _fields(schema.fields, mapping.root if mapping else None), outer)
    scan = scan.filter(hidden_partition_filter(metadata, columns, options.read.where))
    kinds = {name: str(schema.find_type(column[-1].id or 0)) for name, column in columns.items()}
    layouts = {spec: _Layout(metadata, spec, columns) for spec in metadata.specs()}
    shared: dict[Constants, Constants] = {}
    files = []
    for task in _plan(scan):
        layout = layouts[task.file.spec_id]
        constants = outer + tuple(
            (name, _constant(name_of(columns[name]), kinds[name], task.file.partition[at])) for name, at in layout.keys
        )
        file = _parquet(log, task.file)._replace(
            constants=shared.setdefault(constants, constants), stored=layout.stored
        )
        if task.delete_files or layout.has_aliases:
            deletes = [_deletes(log, delete, task.file.file_path) for delete in task.delete_files]
            file = with_deletes(file, layout.in_files, deletes)
        files.append(file)
    snapshot = scan.snapshot()
    return snapshot.snapshot_id if snapshot else None, files


class _Layout:
    """Where the requested columns are, for the files of one partition spec."""

    def __init__(self, metadata: TableMetadata, spec: int, columns: Mapping[str, Column]) -> None:
        fields = enumerate(metadata.specs()[spec].fields)
        positions = {field.source_id: at for at, field in fields if isinstance(field.transform, IdentityTransform)}
        # pyiceberg rounds a manifest's doubles to float32, so those are read from the files, which hold them too.
        doubles = {column[-1].id for column in columns.values() if column[-1].is_double}
        positions = {id: at for id, at in positions.items() if id not in doubles}
        self.keys = [(name, positions[path[-1].id]) for name, path in columns.items() if path[-1].id in positions]
        self.in_files = {name: column for name, column in columns.items() if column[-1].id not in positions}
        self.stored = tuple((name, stored(column)) for name, column in self.in_files.items())
        # Imported files have no ids, so after a rename only each file's own schema tells which name it uses.
        self.has_aliases = any(len(field.stored_names) > 1 for column in self.in_files.values() for field in column)


def _snapshot(metadata: TableMetadata, as_of: str) -> int:
    if as_of in metadata.refs:
        return metadata.refs[as_of].snapshot_id
    if history.is_version(as_of):
        chosen = int(as_of)
    else:
        moment = history.milliseconds(as_of)
        earlier = [entry.snapshot_id for entry in metadata.snapshot_log if entry.timestamp_ms <= moment]
        if not earlier:
            first = metadata.snapshot_log[0].timestamp_ms if metadata.snapshot_log else metadata.last_updated_ms
            raise history.too_early(as_of, first)
        chosen = earlier[-1]
    if metadata.snapshot_by_id(chosen) is None:
        raise DataError(
            f"it has no snapshot {chosen}; give --as-of a snapshot id that has not expired, a tag or a time"
        )
    return chosen


def _plan(scan: DataScan) -> Iterable[FileScanTask]:
    try:
        return scan.plan_files()
    except ValueError as error:
        if "equality deletes" in str(error):
            raise DataError("it has equality deletes, which cannot be applied here; compact the table first") from None
        raise


def _fields(fields: Sequence[types.NestedField], mapping: Sequence[MappedField] | None) -> tuple[Field, ...]:
    mapped = {entry.field_id: entry for entry in mapping or ()}
    found = []
    for field in fields:
        entry = mapped.get(field.field_id, _UNMAPPED)
        names = (field.name,) if mapping is None else tuple(entry.names)
        inner = field.field_type.fields if isinstance(field.field_type, types.StructType) else ()
        children = _fields(inner, None if mapping is None else entry.fields)
        default = field.initial_default
        fill = None if default is None or inner else _constant(field.name, str(field.field_type), default)
        is_double = str(field.field_type) in ("double", "list<double>")
        found.append(Field(field.name, field.field_id, names, children, fill, is_double=is_double))
    return tuple(found)


def _constant(name: str, type_name: str, value: Any) -> Constant:
    if type_name.startswith("timestamp") and type_name.endswith("_ns"):
        raise DataError(f"{name!r} holds nanoseconds in the table's log, which cannot be read rightly here")
    if value is not None and type_name in _FROM_NUMBER and not isinstance(value, date | time):
        value = _FROM_NUMBER[type_name](value)
    return constant(name, UUID(bytes=value) if type_name == "uuid" and isinstance(value, bytes) else value, type_name)


def _parquet(log: Log, file: manifest.DataFile) -> DataFile:
    location = log.locate(file.file_path)
    if file.file_format != manifest.FileFormat.PARQUET:
        raise DataError(f"{location.path} is {file.file_format.name}; only a table of Parquet files can be read")
    return location.parquet(file.file_size_in_bytes, file.record_count)


def _deletes(log: Log, file: manifest.DataFile, target: str) -> Deletes:
    if file.file_format == manifest.FileFormat.PUFFIN:
        return PuffinVector(log.locate(file.file_path), target)
    return PositionFile(_parquet(log, file), target)
