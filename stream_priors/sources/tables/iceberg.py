"""Lists the live files of an Iceberg table, using pyiceberg to read its manifests."""

import struct
from collections.abc import Mapping, Sequence
from datetime import date, time
from typing import Any
from uuid import UUID

from pyiceberg import types
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.transforms import IdentityTransform
from pyiceberg.utils import datetime as moments

from stream_priors.errors import DataError
from stream_priors.messages import option
from stream_priors.model.files import DataFile, PartitionValue, PartitionValues
from stream_priors.model.options import Options
from stream_priors.rules.derived import partition_passes
from stream_priors.sources.tables import history
from stream_priors.sources.tables.columns import (
    FieldPath,
    SchemaField,
    dotted_name,
    make_partition_value,
    make_table_column,
    resolve_columns,
)
from stream_priors.sources.tables.deletes import attach_deletes
from stream_priors.sources.tables.iceberg_log import IcebergLog
from stream_priors.sources.tables.iceberg_manifests import ManifestScan
from stream_priors.sources.tables.iceberg_pruning import hidden_partition_filter
from stream_priors.sources.tables.storage import Storage

_UNMAPPED = MappedField(names=[])
_TYPE_NAMES = {types.MapType: "map", types.UnknownType: "variant"}  # the log is parsed with "unknown" for "variant"
_FROM_NUMBER = {
    "date": moments.days_to_date,
    "time": moments.micros_to_time,
    "timestamp": moments.micros_to_timestamp,
    "timestamptz": moments.micros_to_timestamptz,
}


def list_live_files(storage: Storage, outer: PartitionValues, options: Options) -> tuple[int | None, list[DataFile]]:
    """Return the snapshot's id and its data files, without the partitions that `--where` rules out.

    `outer` has the keys of the folders around the table.
    """
    log = IcebergLog(storage)
    metadata = log.metadata
    snapshot = metadata.current_snapshot() if options.as_of is None else _find_snapshot(metadata, options.as_of)
    schema_id = snapshot.schema_id if snapshot and options.as_of is not None else None
    schema = next((schema for schema in metadata.schemas if schema.schema_id == schema_id), metadata.schema())
    mapping = metadata.name_mapping()
    columns, outer = resolve_columns(
        options.read, _convert_fields(schema.fields, mapping.root if mapping else None), outer
    )
    scan = ManifestScan(log, snapshot, hidden_partition_filter(metadata, columns, options.read.where))
    # Both of these are by partition spec, since a table's partitioning can change.
    keys = {id: _partition_positions(spec, columns) for id, spec in metadata.specs().items()}
    table_columns = {
        id: tuple((name, make_table_column(columns[name])) for name in columns if name not in keys[id]) for id in keys
    }
    interned: dict[PartitionValues, PartitionValues] = {}  # so that the files of a partition share one tuple
    files = []
    for entry in scan.entries:
        spec, values = entry.data_file.spec_id, entry.data_file.partition
        partition_values = outer + tuple(
            (name, _decode_value(dotted_name(columns[name]), columns[name][-1].type, values[at]))
            for name, at in keys[spec].items()
        )
        file = scan.describe_parquet(entry.data_file)
        file = file._replace(
            partition=interned.setdefault(partition_values, partition_values), stored=table_columns[spec]
        )
        if partition_passes(options.read.where, partition_values):  # tested first, as finding deletes may read files
            files.append(attach_deletes(file, scan.find_deletes(entry)))
    return snapshot.snapshot_id if snapshot else None, files


def _partition_positions(spec: PartitionSpec, columns: Mapping[str, FieldPath]) -> dict[str, int]:
    """Return the position in the spec of each requested column that is a partition key. Files need not hold these."""
    fields = enumerate(spec.fields)
    positions = {field.source_id: at for at, field in fields if isinstance(field.transform, IdentityTransform)}
    return {name: positions[path[-1].id] for name, path in columns.items() if path and path[-1].id in positions}


def _find_snapshot(metadata: TableMetadata, as_of: str) -> Snapshot:
    """Return the snapshot that `as_of` names: by a branch or a tag, by its id, or by a time."""
    if as_of in metadata.refs:
        chosen = metadata.refs[as_of].snapshot_id
    elif history.is_version(as_of):
        chosen = int(as_of)
    else:
        moment = history.parse_milliseconds(as_of)
        earlier = [entry.snapshot_id for entry in metadata.snapshot_log if entry.timestamp_ms <= moment]
        if not earlier:
            first = metadata.snapshot_log[0].timestamp_ms if metadata.snapshot_log else metadata.last_updated_ms
            raise history.too_early_error(as_of, first)
        chosen = earlier[-1]
    if (snapshot := metadata.snapshot_by_id(chosen)) is None:
        raise DataError(
            f"it has no snapshot {chosen}",
            t"give {option('as_of')} a snapshot id that has not expired, a tag or a time",
        )
    return snapshot


def _convert_fields(
    fields: Sequence[types.NestedField], mapping: Sequence[MappedField] | None
) -> tuple[SchemaField, ...]:
    """Convert the fields of an Iceberg schema. `mapping` has their names in files without field ids, if any."""
    mapped = {entry.field_id: entry for entry in mapping or ()}
    found = []
    for field in fields:
        entry, kind = mapped.get(field.field_id, _UNMAPPED), field.field_type
        names = (field.name,) if mapping is None else tuple(entry.names)
        while isinstance(kind, types.ListType):
            entry, kind = next(iter(entry.fields), _UNMAPPED), kind.element_type
        inner = kind.fields if isinstance(kind, types.StructType) else ()
        children = _convert_fields(inner, None if mapping is None else entry.fields)
        type_name = _TYPE_NAMES.get(type(kind)) or str(kind)
        default = field.initial_default if field.field_type.is_primitive else None
        default_value = None if default is None else _decode_value(field.name, type_name, default)
        found.append(SchemaField(field.name, field.field_id, names, type_name, children, default_value))
    return tuple(found)


def _decode_value(name: str, type_name: str, value: Any) -> PartitionValue:
    """Return a partition value or a default from the form in which the log stores it."""
    if type_name.startswith("timestamp") and type_name.endswith("_ns"):
        raise DataError(f"{name!r} holds nanoseconds in the table's log, which cannot be read rightly here")
    if type_name == "double" and isinstance(value, bytes):
        (value,) = struct.unpack("<d", value)
    if value is not None and type_name in _FROM_NUMBER and not isinstance(value, date | time):
        value = _FROM_NUMBER[type_name](value)
    if type_name == "uuid" and isinstance(value, bytes):
        value = UUID(bytes=value)
    return make_partition_value(name, value, type_name)
