"""The live files of a Delta table, as deltalake finds them in its log."""

import json
from base64 import z85decode
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, unquote

from deltalake import DeltaTable

from stream_priors.errors import DataError
from stream_priors.messages import option, quote_some
from stream_priors.model.files import DataFile, Deletes, PartitionValues
from stream_priors.model.options import Options
from stream_priors.sources.tables import history
from stream_priors.sources.tables.columns import SchemaField, constant, resolve, stored
from stream_priors.sources.tables.deletes import InlineVector, StoredVector, with_deletes
from stream_priors.sources.tables.storage import Location, Storage

# A reader must refuse a table that needs a feature that it does not know.
READER_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"}
READER_FEATURES |= {"vacuumProtocolCheck", "variantType", "variantShredding"}
TYPES = {"timestamp": "timestamptz", "timestamp_ntz": "timestamp"}  # where Iceberg's name is another
BINARY_KEY = "writers escape a binary partition key in different ways"


def live_files(storage: Storage, outer: PartitionValues, options: Options) -> tuple[int | None, list[DataFile]]:
    table = _load(storage, options.as_of)
    metadata = table.metadata()
    mapping = metadata.configuration.get("delta.columnMapping.mode", "none").lower()
    fields = json.loads(table.schema().to_json())["fields"]
    columns, outer = resolve(options.read, _fields(fields, mapping, metadata.partition_columns), outer)
    keys = {name: path[0] for name, path in columns.items() if path and path[0].name in metadata.partition_columns}
    places = tuple((name, stored(column, ignores_case=True)) for name, column in columns.items() if name not in keys)
    shared: dict[PartitionValues, PartitionValues] = {}
    files = []
    for path, size, stamp, partition, vector in _add_actions(table, bool(keys)):
        constants = outer + tuple(
            (name, constant(key.name, partition[key.name], key.type)) for name, key in keys.items()
        )
        file = _locate(storage, path).parquet(size, stamp)
        file = file._replace(partition=shared.setdefault(constants, constants), stored=places)
        files.append(with_deletes(file, [_deletes(storage, vector)]) if vector else file)
    return table.version(), files


def _load(storage: Storage, as_of: str | None) -> DeltaTable:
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
    """By the times in the commits. deltalake goes by the log files' own times, which a copy changes."""
    moment = committed = history.milliseconds(as_of)
    for commit in table.history():
        committed = commit.get("inCommitTimestamp") or commit.get("timestamp") or 0
        if not committed:
            raise DataError(
                f"version {commit['version']} does not record its time", t"give {option('as_of')} a version"
            )
        if committed <= moment:
            return int(commit["version"])
    raise history.too_early(as_of, committed)


def _add_actions(table: DeltaTable, with_partitions: bool) -> list[tuple[Any, ...]]:
    actions = table.get_add_actions()
    names = "path", "size_bytes", "modification_time", "partition" if with_partitions else "", "deletion_vector"
    absent = [None] * actions.num_rows
    return list(zip(*(actions[n].to_pylist() if n in actions.column_names else absent for n in names), strict=True))


def _fields(
    fields: Sequence[dict[str, Any]], mapping: str, partition_keys: Sequence[str] = ()
) -> tuple[SchemaField, ...]:
    found = []
    for field in fields:
        name, kind, about = field["name"], field["type"], field["metadata"]
        while isinstance(kind, dict) and kind["type"] == "array":
            kind = kind["elementType"]
        children = _fields(kind.get("fields", ()), mapping) if isinstance(kind, dict) else ()
        kind = kind["type"] if isinstance(kind, dict) else TYPES.get(kind, kind)
        id = about["delta.columnMapping.id"] if mapping == "id" else None
        stored_name = name if mapping == "none" else about["delta.columnMapping.physicalName"]
        refusal = BINARY_KEY if kind == "binary" and name in partition_keys else None
        found.append(SchemaField(name, id, (stored_name,), kind, children, refusal=refusal))
    return tuple(found)


def _locate(storage: Storage, uri: str) -> Location:
    is_absolute = uri.startswith(("/", "file:/")) or "://" in uri
    return storage.at(unquote(uri)) if is_absolute else storage.inside(unquote(uri))


def _deletes(storage: Storage, vector: dict[str, Any]) -> Deletes:
    text, size, count = vector["pathOrInlineDv"], vector["sizeInBytes"], vector["cardinality"]
    if vector["storageType"] == "i":
        return InlineVector(z85decode(text)[:size], count)
    if vector["storageType"] == "p":
        return StoredVector(_locate(storage, text), vector["offset"] or 1, size, count)
    from uuid import UUID

    folder, name = text[:-20], f"deletion_vector_{UUID(bytes=z85decode(text[-20:]))}.bin"
    return StoredVector(storage.inside(f"{folder}/{name}" if folder else name), vector["offset"] or 1, size, count)
