"""Lists the live files of a Delta table, using deltalake to read its log."""

import json
from base64 import z85decode
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote, unquote
from uuid import UUID

from deltalake import DeltaTable

from stream_priors.errors import DataError
from stream_priors.messages import option, quote_some
from stream_priors.model.files import DataFile, Deletes, PartitionValues
from stream_priors.model.options import Options
from stream_priors.sources.tables import history
from stream_priors.sources.tables.columns import SchemaField, make_partition_value, make_table_column, resolve_columns
from stream_priors.sources.tables.deletes import InlineVector, StoredVector, attach_deletes
from stream_priors.sources.tables.storage import Location, Storage

# A reader must refuse a table that needs a feature that it does not know.
READER_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"}
READER_FEATURES |= {"vacuumProtocolCheck", "variantType", "variantShredding"}
ICEBERG_TYPE_NAMES = {"timestamp": "timestamptz", "timestamp_ntz": "timestamp"}  # where the two formats differ
BINARY_KEY_REFUSAL = "writers escape a binary partition key in different ways"


def list_live_files(storage: Storage, outer: PartitionValues, options: Options) -> tuple[int | None, list[DataFile]]:
    """Return the table's version and its data files. `outer` has the keys of the folders around it."""
    table = _load_table(storage, options.as_of)
    metadata = table.metadata()
    mapping = metadata.configuration.get("delta.columnMapping.mode", "none").lower()
    fields = json.loads(table.schema().to_json())["fields"]
    columns, outer = resolve_columns(options.read, _convert_fields(fields, mapping, metadata.partition_columns), outer)
    keys = {name: path[0] for name, path in columns.items() if path and path[0].name in metadata.partition_columns}
    table_columns = tuple(
        (name, make_table_column(column, ignores_case=True)) for name, column in columns.items() if name not in keys
    )
    interned: dict[PartitionValues, PartitionValues] = {}  # so that the files of a partition share one tuple
    files = []
    for path, size, modified, partition, vector in _read_add_actions(table, with_partitions=bool(keys)):
        partition_values = outer + tuple(
            (name, make_partition_value(key.name, partition[key.name], key.type)) for name, key in keys.items()
        )
        file = _locate(storage, path).describe_parquet(size, modified)
        file = file._replace(partition=interned.setdefault(partition_values, partition_values), stored=table_columns)
        files.append(attach_deletes(file, [_locate_vector(storage, vector)]) if vector else file)
    return table.version(), files


def _load_table(storage: Storage, as_of: str | None) -> DeltaTable:
    """Load the table at the version that `as_of` names, if any. Raise if it needs a feature that is unknown here."""
    root, client = storage.table.root, storage.client
    table: DeltaTable | None
    if table := storage.table.loaded:
        if as_of is not None:  # the caller's object stays at its version
            table = DeltaTable(table.table_uri, storage_options=table._storage_options)
    else:
        url = root[: len(client.root)] + quote(client.key(root)) if client else "file://" + quote(root)
        table = DeltaTable(url, storage_options=client.storage_options() if client else None)
    if as_of is not None:
        version = int(as_of) if history.is_version(as_of) else _version_at(table, as_of)
        if version > table.version():
            raise DataError(t"{option('as_of')} {as_of} is past the table's latest version, {table.version()}")
        table.load_as_version(version)
    needed = {feature.removesuffix("-preview") for feature in table.protocol().reader_features or ()}
    if unknown := sorted(needed - READER_FEATURES):
        raise DataError(f"the table needs the Delta feature {quote_some(unknown)}, which cannot be read rightly here")
    return table


def _version_at(table: DeltaTable, as_of: str) -> int:
    """Return the last version that was committed at or before the time `as_of`.

    This goes by the times inside the commits. deltalake goes by the log files' own times, which a copy changes.
    """
    moment = committed = history.parse_milliseconds(as_of)
    for commit in table.history():
        committed = commit.get("inCommitTimestamp") or commit.get("timestamp") or 0
        if not committed:
            raise DataError(
                f"version {commit['version']} does not record its time", t"give {option('as_of')} a version"
            )
        if committed <= moment:
            return int(commit["version"])
    raise history.too_early_error(as_of, committed)


def _read_add_actions(table: DeltaTable, with_partitions: bool) -> list[tuple[Any, ...]]:
    """Return each live file's path, size, modification time, partition values and deletion vector."""
    actions = table.get_add_actions()
    nulls = [None] * actions.num_rows

    def read_column(name: str) -> Iterable[Any]:
        return actions[name].to_pylist() if name in actions.column_names else nulls

    return list(
        zip(
            read_column("path"),
            read_column("size_bytes"),
            read_column("modification_time"),
            read_column("partition") if with_partitions else nulls,
            read_column("deletion_vector"),
            strict=True,
        )
    )


def _convert_fields(
    fields: Sequence[dict[str, Any]], mapping: str, partition_keys: Sequence[str] = ()
) -> tuple[SchemaField, ...]:
    """Convert the fields of a Delta schema. `mapping` is the table's column mapping mode: "none", "name" or "id"."""
    found = []
    for field in fields:
        name, kind, metadata = field["name"], field["type"], field["metadata"]
        while isinstance(kind, dict) and kind["type"] == "array":
            kind = kind["elementType"]
        if isinstance(kind, dict):
            type_name, children = kind["type"], _convert_fields(kind.get("fields", ()), mapping)
        else:
            type_name, children = ICEBERG_TYPE_NAMES.get(kind, kind), ()
        id = metadata["delta.columnMapping.id"] if mapping == "id" else None
        stored_name = name if mapping == "none" else metadata["delta.columnMapping.physicalName"]
        refusal = BINARY_KEY_REFUSAL if type_name == "binary" and name in partition_keys else None
        found.append(SchemaField(name, id, (stored_name,), type_name, children, refusal=refusal))
    return tuple(found)


def _locate(storage: Storage, uri: str) -> Location:
    """Return the location of a percent-encoded path from the log, which may be relative to the table's root."""
    is_absolute = uri.startswith(("/", "file:/")) or "://" in uri
    return storage.locate_absolute(unquote(uri)) if is_absolute else storage.locate_relative(unquote(uri))


def _locate_vector(storage: Storage, vector: dict[str, Any]) -> Deletes:
    """Return the deletion vector that a descriptor in the log holds or points to."""
    text, size, count = vector["pathOrInlineDv"], vector["sizeInBytes"], vector["cardinality"]
    if vector["storageType"] == "i":  # inline
        return InlineVector(z85decode(text)[:size], count)
    offset = vector["offset"] or 1  # the file's first byte is its format version
    if vector["storageType"] == "p":  # an absolute path
        return StoredVector(_locate(storage, text), offset, size, count)
    # A relative path is an optional folder, and then a UUID in 20 characters of Z85.
    folder, uuid = text[:-20], UUID(bytes=z85decode(text[-20:]))
    name = f"deletion_vector_{uuid}.bin"
    return StoredVector(storage.locate_relative(f"{folder}/{name}" if folder else name), offset, size, count)
