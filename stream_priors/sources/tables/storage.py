"""Turns the locations in a table's log into files that can be opened."""

import os
from typing import TYPE_CHECKING, NamedTuple, cast

from stream_priors.errors import DataError, needs_extra
from stream_priors.kernels.base.status import stat_file
from stream_priors.model.files import DataFile
from stream_priors.sources.disk import real_folder
from stream_priors.sources.tree import TableRoot, Tree
from stream_priors.sources.urls import is_url, is_web, redact_url

if TYPE_CHECKING:
    from stream_priors.sources.cloud.client import Client


class Location(NamedTuple):
    """A file that a table's log names, on the local disk or in a bucket."""

    path: str
    client: Client | None  # None for the local disk

    def read(self, byte_range: tuple[int, int] | None = None) -> bytes:
        """Return the whole file, or one range of it."""
        if self.client:
            return self.client.read(self.path, byte_range)
        try:
            with open(self.path, "rb") as file:
                if byte_range is None:
                    return file.read()
                start, end = byte_range
                file.seek(start)
                return file.read(end - start)
        except OSError as error:
            raise DataError(f"the table needs {self.path}: {error.strerror}") from None

    def describe_parquet(self, size: int, stamp: int) -> DataFile:
        """Return this Parquet file as a `DataFile`. `size` and `stamp` come from the log, and version a remote file.

        A local file that is gone or has another size gets no version. That is an error only once the file is opened, so
        that `--where` can skip it.
        """
        if self.client:
            return DataFile(self.path, size, f"log:{size}-{stamp}", "parquet", remote=self.client)
        try:
            actual_size, version, _ = stat_file(self.path)
        except OSError, DataError:
            return DataFile(self.path, size, "", "parquet")
        return DataFile(self.path, size, version if actual_size == size else "", "parquet")


class Storage:
    """The place where a table is kept, with a client for each bucket that its log points to."""

    def __init__(self, tree: Tree, table: TableRoot) -> None:
        self.tree, self.table = tree, table
        self.client = cast("Client | None", tree.remote)
        self._clients = {self.client.root: self.client} if self.client else {}
        self._real_folders: dict[str, str] = {}

    def locate_relative(self, relative: str) -> Location:
        """Return the location of a path below the table's root."""
        return Location(self.table.root + relative, self.client)

    def locate_absolute(self, location: str) -> Location:
        """Return the location of an absolute path or a URL, neither of which is percent-encoded.

        Raise if it is on a web server, or if a table in a bucket points to the local disk.
        """
        is_local = location.startswith("file:") or not is_url(location)
        if is_web(location) or (self.client and is_local):
            raise DataError(f"its log points to {redact_url(location)}, which is outside the table's kind of storage")
        if is_local:
            folder, name = os.path.split(location.removeprefix("file:"))
            if folder not in self._real_folders:
                self._real_folders[folder] = real_folder(folder)
            return Location(self._real_folders[folder] + name, None)
        with needs_extra("cloud", f"reading {redact_url(location)}"):
            from stream_priors.sources.cloud.bucket import split_url
            from stream_priors.sources.cloud.client import Client
        root, key = split_url(location)
        if root not in self._clients:
            settings = None
            if self.client and self.client.root.partition("://")[0] == root.partition("://")[0]:  # the same cloud
                settings = self.client.given_settings
            self._clients[root] = Client(root, settings)
        return Location(root + key, self._clients[root])
