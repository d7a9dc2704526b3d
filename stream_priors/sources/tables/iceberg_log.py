"""Finds an Iceberg table's metadata without a catalog, and serves its log to pyiceberg."""

import gzip
import io
import re
from typing import NoReturn

from pyiceberg.io import FileIO, InputFile, InputStream
from pyiceberg.table.metadata import TableMetadata, TableMetadataUtil

from stream_priors.errors import DataError
from stream_priors.sources.tables.storage import Location, Storage
from stream_priors.sources.tree import METADATA_SUFFIXES, metadata_number, parent_folder, quote_paths

VERSION_HINT = "version-hint.text"
NAME_THE_FILE = "give the metadata file that its catalog names as the source"


class IcebergLog(FileIO):
    """An Iceberg table's metadata, and the `FileIO` through which pyiceberg reads the rest of its log.

    It reads through this package's own storage, so it uses the same credentials as the data, and needs no pyarrow.
    """

    def __init__(self, storage: Storage) -> None:
        super().__init__()
        self._storage = storage
        if loaded := storage.table.loaded:  # its catalog has said what is current, and where the files are
            self.metadata: TableMetadata = loaded.metadata
            self._is_self_contained = False
            return
        chosen = storage.table.metadata
        self._folder = parent_folder(chosen) if chosen else storage.table.root + "metadata/"
        self._names = set(storage.tree.list_folder(self._folder)[1])
        self.metadata = (
            self._read_metadata(chosen.removeprefix(self._folder)) if chosen else self._find_current_metadata()
        )
        # A log holds absolute paths. In a table that was copied or moved, they stand for the files that came along.
        self._logged_root = self.metadata.location.rstrip("/") + "/"
        manifest_lists = (
            snapshot.manifest_list.removeprefix(self._logged_root + "metadata/") for snapshot in self.metadata.snapshots
        )
        self._is_self_contained = self._folder.endswith("/metadata/") and not self._names.isdisjoint(manifest_lists)

    def locate(self, location: str) -> Location:
        """Return where a file that the log names is now."""
        if self._is_self_contained and location.startswith(self._logged_root):
            return self._storage.locate_relative(location.removeprefix(self._logged_root))
        return self._storage.locate_absolute(location)

    def _read(self, name: str) -> bytes:
        return Location(self._folder + name, self._storage.client).read()

    def _read_metadata(self, name: str) -> TableMetadata:
        data = self._read(name)
        text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()
        # pyiceberg does not know the variant type, and would refuse the table's other columns too.
        return TableMetadataUtil.parse_raw(re.sub(r'("(?:type|element|value)"\s*:\s*)"variant"', r'\1"unknown"', text))

    def _find_current_metadata(self) -> TableMetadata:
        """Return the metadata that the version hint names, or else the newest. Raise if that is ambiguous."""
        # A hint that is a number may lag: such a table commits by creating the next file.
        hint = self._read(VERSION_HINT).decode().strip() if VERSION_HINT in self._names else ""
        for name in (hint, hint + METADATA_SUFFIXES[0]):
            if name in self._names:
                return self._read_metadata(name)
        numbered = sorted((number, name) for name in self._names if (number := metadata_number(name)) is not None)
        if not numbered:
            raise DataError(f"it has no metadata file; {NAME_THE_FILE}")
        newest = [name for number, name in numbered if number == numbered[-1][0]]
        if len(newest) > 1:
            raise DataError(f"{quote_paths(newest)} are equally new; {NAME_THE_FILE}")
        current = self._read_metadata(newest[0])
        if "table_uuid" in current.model_fields_set:  # it is optional in format version 1
            oldest = (self._read_metadata(name) for number, name in numbered[:-1] if number == numbered[0][0])
            others = [first for first in oldest if first.table_uuid != current.table_uuid]
            # "Create if not exists" leaves a first file behind. It is dead if this table was written to afterwards.
            later = [number for number, _ in numbered if number != numbered[0][0]]
            is_newer = any(first.last_updated_ms >= current.last_updated_ms for first in others)
            has_repeated_numbers = len(set(later)) < len(later)
            if is_newer or (others and has_repeated_numbers):
                raise DataError(f"the folder holds the logs of more than one table; {NAME_THE_FILE}")
        return current

    def new_input(self, location: str) -> InputFile:
        return _InMemoryFile(self.locate(location))

    def new_output(self, location: str) -> NoReturn:
        raise PermissionError("tables are only read")

    def delete(self, location: object) -> NoReturn:
        raise PermissionError("tables are only read")


class _InMemoryFile(InputFile):
    """A file of the log, read whole, in the form that pyiceberg takes."""

    def __init__(self, location: Location) -> None:
        super().__init__(location.path)
        self._data = location.read()

    def __len__(self) -> int:
        return len(self._data)

    def exists(self) -> bool:
        return True

    def open(self, seekable: bool = True) -> InputStream:
        return io.BytesIO(self._data)
