"""Reads an Iceberg snapshot's manifests, and pairs each data file with its own deletes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

from pyiceberg import manifest
from pyiceberg.avro.file import AvroFile
from pyiceberg.avro.resolver import resolve_reader
from pyiceberg.expressions import BooleanExpression
from pyiceberg.io import FileIO
from pyiceberg.manifest import DataFileContent, FileFormat, ManifestEntry, ManifestEntryStatus
from pyiceberg.table import ManifestGroupPlanner
from pyiceberg.table.delete_file_index import DeleteFileIndex
from pyiceberg.table.puffin import PuffinFile
from pyiceberg.table.snapshots import Snapshot

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile, Deletes
from stream_priors.sources.tables.deletes import FRAME, PositionFile, StoredVector, damaged_vector
from stream_priors.sources.tables.iceberg_log import Log

SCHEMA = manifest.MANIFEST_ENTRY_SCHEMAS[3]
LOWER, UPPER, REFERENCED, OFFSET, SIZE = map(
    [field.name for field in manifest.DATA_FILE_TYPE[3].fields].index,
    ("lower_bounds", "upper_bounds", "referenced_data_file", "content_offset", "content_size_in_bytes"),
)


class _Manifest(manifest.ManifestFile):
    """pyiceberg's own drops the fields of format 3, and rounds a double partition key, which here stays 8 bytes."""

    def fetch_manifest_entry(self, io: FileIO, discard_deleted: bool = True) -> list[ManifestEntry]:
        types: dict[int, Any] = {-1: ManifestEntry, 2: manifest.DataFile}
        enums: dict[int, Any] = {0: ManifestEntryStatus, 101: FileFormat, 134: DataFileContent}
        with AvroFile[ManifestEntry](io.new_input(self.manifest_path), SCHEMA, types, enums) as file:
            meta = file.header.meta
            if '"double"' in meta["avro.schema"]:
                meta["avro.schema"] = json.dumps(json.loads(meta["avro.schema"], object_hook=_doubles_as_bytes))
                file.reader = resolve_reader(file.header.get_schema(), SCHEMA, types, enums)
            entries = [entry for entry in file if entry.status != ManifestEntryStatus.DELETED]
        for entry in entries:
            entry.data_file.spec_id = self.partition_spec_id
            if entry.sequence_number is None:
                entry.sequence_number = self.sequence_number
            if entry.data_file.content == DataFileContent.DATA:  # the bounds of a promoted date would be misread
                entry.data_file[LOWER] = entry.data_file[UPPER] = None
        return entries


def _doubles_as_bytes(field: dict[str, Any]) -> dict[str, Any]:
    fixed = {"type": "fixed", "name": "double_bytes", "size": 8}
    if isinstance(field.get("type"), list):
        return field | {"type": [fixed if kind == "double" else kind for kind in field["type"]]}
    return field | {"type": fixed} if field.get("type") == "double" else field


class ManifestScan:
    def __init__(self, log: Log, snapshot: Snapshot | None, partitions: BooleanExpression) -> None:
        self._log = log
        self.entries: list[ManifestEntry] = []  # of the data files
        self._by_target: dict[str, list[ManifestEntry]] = defaultdict(list)
        self._others = DeleteFileIndex()  # by partition, and by the bounds of their paths
        self._targets: dict[str, set[str]] = {}  # by position delete file
        self._vectors = cache(self._read_puffin)
        listed = manifest.read_manifest_list(log.new_input(snapshot.manifest_list)) if snapshot else ()
        manifests = [_Manifest(*(one[at] for at in range(len(one)))) for one in listed]
        planner = ManifestGroupPlanner(log.metadata, log, partitions)
        for entry in chain.from_iterable(planner.plan_manifest_entries(manifests)):
            file = entry.data_file
            if file.content == DataFileContent.EQUALITY_DELETES:
                raise DataError("it has equality deletes, which cannot be applied here; compact the table first")
            if file.content == DataFileContent.DATA:
                self.entries.append(entry)
            elif file[REFERENCED]:
                self._by_target[file[REFERENCED]].append(entry)
            else:
                self._others.add_delete_file(entry, file.partition)

    def parquet(self, file: manifest.DataFile) -> DataFile:
        location = self._log.locate(file.file_path)
        if file.file_format != FileFormat.PARQUET:
            raise DataError(f"{location.path} is {file.file_format.name}; only a table of Parquet files can be read")
        return location.parquet(file.file_size_in_bytes, file.record_count)

    def deletes(self, entry: ManifestEntry) -> Iterator[Deletes]:
        """A delete file that does not say whose rows it holds is looked into once, here, and not once for each file."""
        target, sequence = entry.data_file.file_path, entry.sequence_number or 0
        named = [one.data_file for one in self._by_target.get(target, ()) if (one.sequence_number or 0) >= sequence]
        for file in (*named, *self._others.for_data_file(sequence, entry.data_file, entry.data_file.partition)):
            if file.file_format != FileFormat.PUFFIN:
                positions = PositionFile(self.parquet(file), target)
                is_named = file[REFERENCED] or target.encode() in (file[LOWER] or {}).values()
                if not is_named and file.file_path not in self._targets:
                    self._targets[file.file_path] = positions.targets()
                if is_named or target in self._targets[file.file_path]:
                    yield positions
            elif file[REFERENCED] and file[OFFSET] is not None:
                location = self._log.locate(file.file_path)
                yield StoredVector(location, file[OFFSET], file[SIZE] - FRAME, file.record_count)
            elif vector := self._vectors(file.file_path).get(target):
                yield vector

    def _read_puffin(self, path: str) -> dict[str, StoredVector]:
        location = self._log.locate(path)
        try:
            blobs = PuffinFile(location.read()).footer.blobs
        except ValueError:
            raise damaged_vector(location.path) from None
        return {
            target: StoredVector(location, blob.offset, blob.length - FRAME, int(blob.properties["cardinality"]))
            for blob in blobs
            if (target := blob.properties.get("referenced-data-file"))
        }
