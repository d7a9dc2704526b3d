"""Turns the locations in a table's log into files that can be opened."""

import os
from typing import TYPE_CHECKING, NamedTuple, cast

from stream_priors.errors import DataError, needs_extra
from stream_priors.kernels.base.status import file_facts
from stream_priors.model.files import DataFile
from stream_priors.sources.disk import real_folder
from stream_priors.sources.tree import TableRoot, Tree
from stream_priors.sources.urls import is_url, is_web, redact_url

if TYPE_CHECKING:
    from stream_priors.sources.cloud.client import Client


class Location(NamedTuple):
    path: str
    client: Client | None  # None for the local disk

    def read(self, byte_range: tuple[int, int] | None = None) -> bytes:
        if self.client:
            return self.client.read(self.path, byte_range)
        try:
            with open(self.path, "rb") as file:
                file.seek(byte_range[0] if byte_range else 0)
                return file.read(byte_range[1] - byte_range[0] if byte_range else -1)
        except OSError as error:
            raise DataError(f"the table needs {self.path}: {error.strerror}") from None

    def parquet(self, size: int, stamp: int) -> DataFile:
        """A file that is gone or altered is an error only when it is opened, so that --where can pass over it."""
        if self.client:
            return DataFile(self.path, size, f"log:{size}-{stamp}", "parquet", remote=self.client)
        try:
            found, version, _ = file_facts(self.path)
        except OSError, DataError:
            return DataFile(self.path, size, "", "parquet")
        return DataFile(self.path, size, version if found == size else "", "parquet")


class Storage:
    def __init__(self, tree: Tree, table: TableRoot) -> None:
        self.tree, self.table = tree, table
        self.client = cast("Client | None", tree.remote)
        self._clients = {self.client.root: self.client} if self.client else {}
        self._real_folders: dict[str, str] = {}

    def inside(self, relative: str) -> Location:
        return Location(self.table.root + relative, self.client)

    def at(self, location: str) -> Location:
        """A location that is absolute, as a path or a URL. Neither is percent-encoded."""
        if is_web(location) or (self.client and (location.startswith("file:") or not is_url(location))):
            raise DataError(f"its log points to {redact_url(location)}, which is outside the table's kind of storage")
        if location.startswith("file:") or not is_url(location):
            folder, name = os.path.split(location.removeprefix("file:"))
            if folder not in self._real_folders:
                self._real_folders[folder] = real_folder(folder)
            return Location(self._real_folders[folder] + name, None)
        with needs_extra("cloud", f"reading {redact_url(location)}"):
            from stream_priors.sources.cloud.bucket import split_url
            from stream_priors.sources.cloud.client import Client
        root, key = split_url(location)
        if root not in self._clients:
            self._clients[root] = Client(
                root, self.client.given if self.client and self.client.root[:2] == root[:2] else None
            )
        return Location(root + key, self._clients[root])
