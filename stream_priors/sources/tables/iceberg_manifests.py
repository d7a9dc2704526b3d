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
from stream_priors.sources.tables.deletes import FRAME_BYTES, PositionFile, StoredVector, damaged_vector_error
from stream_priors.sources.tables.iceberg_log import IcebergLog

ENTRY_SCHEMA = manifest.MANIFEST_ENTRY_SCHEMAS[3]

# The positions of some fields in a manifest's record of a file, in format version 3.
_FIELD_NAMES = [field.name for field in manifest.DATA_FILE_TYPE[3].fields]
LOWER_BOUNDS = _FIELD_NAMES.index("lower_bounds")
UPPER_BOUNDS = _FIELD_NAMES.index("upper_bounds")
REFERENCED_FILE = _FIELD_NAMES.index("referenced_data_file")
CONTENT_OFFSET = _FIELD_NAMES.index("content_offset")
CONTENT_SIZE = _FIELD_NAMES.index("content_size_in_bytes")


class _Manifest(manifest.ManifestFile):
    """A manifest that is read without loss.

    pyiceberg's own class drops the fields of format version 3, and rounds a partition key that is a double. Here such a
    key stays as its 8 bytes.
    """

    def fetch_manifest_entry(self, io: FileIO, discard_deleted: bool = True) -> list[ManifestEntry]:
        # The classes to read records and enums into, by Iceberg's field id. pyiceberg uses -1 for the root.
        types: dict[int, Any] = {-1: ManifestEntry, 2: manifest.DataFile}
        enums: dict[int, Any] = {0: ManifestEntryStatus, 101: FileFormat, 134: DataFileContent}
        with AvroFile[ManifestEntry](io.new_input(self.manifest_path), ENTRY_SCHEMA, types, enums) as file:
            meta = file.header.meta
            if '"double"' in meta["avro.schema"]:
                meta["avro.schema"] = json.dumps(json.loads(meta["avro.schema"], object_hook=_doubles_as_bytes))
                file.reader = resolve_reader(file.header.get_schema(), ENTRY_SCHEMA, types, enums)
            entries = [entry for entry in file if entry.status != ManifestEntryStatus.DELETED]
        for entry in entries:
            entry.data_file.spec_id = self.partition_spec_id
            if entry.sequence_number is None:
                entry.sequence_number = self.sequence_number
            if entry.data_file.content == DataFileContent.DATA:  # the bounds of a promoted date would be misread
                entry.data_file[LOWER_BOUNDS] = entry.data_file[UPPER_BOUNDS] = None
        return entries


def _doubles_as_bytes(field: dict[str, Any]) -> dict[str, Any]:
    """Rewrite a field of an Avro schema so that a double is read as its 8 bytes."""
    fixed = {"type": "fixed", "name": "double_bytes", "size": 8}
    if isinstance(field.get("type"), list):
        return field | {"type": [fixed if kind == "double" else kind for kind in field["type"]]}
    return field | {"type": fixed} if field.get("type") == "double" else field


class ManifestScan:
    """The data files and the delete files of one snapshot, in the partitions that pass a filter."""

    def __init__(self, log: IcebergLog, snapshot: Snapshot | None, partitions: BooleanExpression) -> None:
        self._log = log
        self.entries: list[ManifestEntry] = []  # of the data files
        self._deletes_by_target: dict[str, list[ManifestEntry]] = defaultdict(list)  # by their data file's path
        self._other_deletes = DeleteFileIndex()  # by partition, and by the bounds of their paths
        self._targets: dict[str, set[str]] = {}  # the data files that each position delete file refers to
        self._vectors = cache(self._read_puffin)
        listed = manifest.read_manifest_list(log.new_input(snapshot.manifest_list)) if snapshot else ()
        manifests = [_Manifest(*(record[at] for at in range(len(record)))) for record in listed]
        planner = ManifestGroupPlanner(log.metadata, log, partitions)
        for entry in chain.from_iterable(planner.plan_manifest_entries(manifests)):
            file = entry.data_file
            if file.content == DataFileContent.EQUALITY_DELETES:
                raise DataError("it has equality deletes, which cannot be applied here; compact the table first")
            if file.content == DataFileContent.DATA:
                self.entries.append(entry)
            elif file[REFERENCED_FILE]:
                self._deletes_by_target[file[REFERENCED_FILE]].append(entry)
            else:
                self._other_deletes.add_delete_file(entry, file.partition)

    def describe_parquet(self, file: manifest.DataFile) -> DataFile:
        """Return a manifest's file as a `DataFile`. Raise if it is not Parquet."""
        location = self._log.locate(file.file_path)
        if file.file_format != FileFormat.PARQUET:
            raise DataError(f"{location.path} is {file.file_format.name}; only a table of Parquet files can be read")
        return location.describe_parquet(file.file_size_in_bytes, file.record_count)

    def find_deletes(self, entry: ManifestEntry) -> Iterator[Deletes]:
        """Yield the deletes that apply to one data file.

        A delete file that does not say which data files it refers to is read once here, and not once for each of them.
        """
        target, sequence = entry.data_file.file_path, entry.sequence_number or 0
        candidates = self._deletes_by_target.get(target, ())
        named = [delete.data_file for delete in candidates if (delete.sequence_number or 0) >= sequence]
        for file in (*named, *self._other_deletes.for_data_file(sequence, entry.data_file, entry.data_file.partition)):
            if file.file_format != FileFormat.PUFFIN:
                positions = PositionFile(self.describe_parquet(file), target)
                is_named = file[REFERENCED_FILE] or target.encode() in (file[LOWER_BOUNDS] or {}).values()
                if not is_named and file.file_path not in self._targets:
                    self._targets[file.file_path] = positions.read_targets()
                if is_named or target in self._targets[file.file_path]:
                    yield positions
            elif file[REFERENCED_FILE] and file[CONTENT_OFFSET] is not None:
                location = self._log.locate(file.file_path)
                yield StoredVector(location, file[CONTENT_OFFSET], file[CONTENT_SIZE] - FRAME_BYTES, file.record_count)
            elif vector := self._vectors(file.file_path).get(target):
                yield vector

    def _read_puffin(self, path: str) -> dict[str, StoredVector]:
        """Return the deletion vectors in a Puffin file, by the path of the data file that each applies to."""
        location = self._log.locate(path)
        try:
            blobs = PuffinFile(location.read()).footer.blobs
        except ValueError:
            raise damaged_vector_error(location.path) from None
        return {
            target: StoredVector(location, blob.offset, blob.length - FRAME_BYTES, int(blob.properties["cardinality"]))
            for blob in blobs
            if (target := blob.properties.get("referenced-data-file"))
        }
